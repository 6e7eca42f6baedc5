"""search."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_repos,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import Cell, paged, print_json, say
from sessrec.cli.reading import AllOption, ProjectOption, SinceOption, chosen_project

if TYPE_CHECKING:
    from sessrec.config.registry import Repo
    from sessrec.record.journal import Journal
    from sessrec.record.search import Hit


def _print(hit: "Hit", everywhere: bool) -> None:
    where = f"{hit.repo} {hit.feature}" if everywhere else hit.feature
    which = hit.commit[:8] if hit.commit else f"turn {hit.turn}"
    say((where, "bold"), (f" · {hit.kind} · {which} · {clock.day(hit.at)}", "dim"))
    cells: list[Cell] = ["  "]
    done = 0
    for start, end in hit.marks:
        cells += [hit.text[done:start], (hit.text[start:end], "red")]
        done = end
    say(*cells, hit.text[done:])


def _feature(db: "Journal", repos: "list[Repo]", name: str) -> str:
    from sessrec.record import features

    known = next(filter(None, (features.find(db, repo.id, name) for repo in repos)), None)
    if known is None and len(repos) != 1:
        names = (one for repo in repos for one in features.names(db, repo.id))
        raise SessrecError(unknown("feature", name, names), "See: sessrec log --all")
    return str((known or features.require(db, repos[0].id, name))["name"])


def search(
    words: Annotated[
        list[str], typer.Argument(help='All must occur. "a b" is a phrase.', metavar="WORDS")
    ],
    repo: RepoOption = None,
    everywhere: AllOption = False,
    feature: Annotated[
        str | None, typer.Option(help="Only this feature.", autocompletion=feature_names)
    ] = None,
    project: ProjectOption = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's work.")] = None,
    kind: Annotated[
        str | None, typer.Option(help="prompt, reply, command, error, subagent or commit.")
    ] = None,
    since: SinceOption = None,
    until: Annotated[
        str | None, typer.Option(help="Only up to then, that day included.", metavar="DATE")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most hits to show.")] = 20,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Search prompts, replies, commands, errors and commits, best match first."""
    from sessrec.record import search, search_index

    if kind and kind not in search_index.KINDS:
        raise UsageError(unknown("kind", kind, search_index.KINDS), "See: sessrec search --help")
    span = (
        clock.parse(since) if since else 0,
        clock.parse(until, day_end=True) if until else clock.FOREVER,
    )
    with the_record() as record:
        repos = chosen_repos(record.registry, repo, everywhere)
        record.refresh(() if everywhere else repos)
        if search_index.is_behind(record.db):
            with record.exclusive():
                search_index.catch_up(record.db)
        if agent:
            from sessrec.agents import AGENTS

            if agent not in (known := [*AGENTS, *search.agents(record.db)]):
                fix = "Name an agent by its layer, or leave out --agent."
                raise UsageError(unknown("agent", agent, known), fix)
        only = None if everywhere else repos[0].id
        feature = feature and _feature(record.db, repos, feature)
        filters = search.Filters(only, feature, chosen_project(repos, project), agent, kind, *span)
        hits = list(
            islice(search.hits(record.db, record.registry.repos, " ".join(words), filters), limit)
        )
    if as_json:
        print_json({"hits": [vars(hit) | {"at": clock.iso(hit.at)} for hit in hits]})
    elif hits:
        with paged():
            for hit in hits:
                _print(hit, everywhere)
    else:
        say("Nothing matches." + ("" if everywhere else " --all searches every repo."), err=True)
    return int(not hits)

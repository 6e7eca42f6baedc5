"""search."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.cli.common import (
    AllOption,
    ConfigOption,
    JsonOption,
    ProjectOption,
    RepoOption,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import Cell, paged, present, say

if TYPE_CHECKING:
    from sessrec.query.search import Hit, SearchResult


def _print_hit(hit: "Hit", everywhere: bool) -> None:
    where = f"{hit.repo} {hit.feature}" if everywhere else hit.feature
    which = hit.commit[:8] if hit.commit else f"turn {hit.turn}"
    say((where, "bold"), (f" · {hit.kind} · {which} · {clock.day(hit.at)}", "dim"))
    cells: list[Cell] = ["  "]
    done = 0
    for start, end in hit.marks:
        cells += [hit.text[done:start], (hit.text[start:end], "red")]
        done = end
    say(*cells, hit.text[done:])


@paged()
def _print(result: "SearchResult", everywhere: bool) -> None:
    for hit in result.hits:
        _print_hit(hit, everywhere)
    if not result.hits:
        hint = "" if everywhere else " --all searches every repo."
        say(f"Nothing matches.{hint}", err=True)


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
        str | None,
        typer.Option(help="prompt, reply, remark, decision, command, error, subagent or commit."),
    ] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most hits to show.")] = 20,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Search prompts, replies, decisions, commands, errors and commits, best match first."""
    from sessrec.service import reading

    request = reading.SearchRequest(
        words=" ".join(words),
        repo=repo,
        everywhere=everywhere,
        feature=feature,
        project=project,
        agent=agent,
        kind=kind,
        period=clock.parse_period(since, until),
        limit=limit,
    )
    with the_record(config) as record:
        result = reading.search(record, request)
    present(result, as_json, partial(_print, everywhere=everywhere))
    return 0 if result.hits else 1

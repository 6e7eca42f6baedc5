"""The `search` command."""

import shlex
from functools import partial
from itertools import groupby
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
from sessrec.cli.output import Cell, paged, present, say, wrapped

if TYPE_CHECKING:
    from sessrec.views.search.hits import Hit, SearchResult


def _marked(hit: "Hit") -> list[Cell]:
    """Fold a hit's text and mark its matches, found again by the characters that aren't spaces."""
    marked = {place for start, end in hit.marks for place in range(start, end)}
    places = (place for place, character in enumerate(hit.text) if not character.isspace())
    cells: list[Cell] = []
    letters = [
        (each, not each.isspace() and next(places, -1) in marked) for each in wrapped(hit.text, 2)
    ]
    for is_match, run in groupby(letters, key=lambda letter: letter[1]):
        cells.append(("".join(each for each, _ in run), "red" if is_match else ""))
    return cells


def _print_hit(hit: "Hit", everywhere: bool, is_near: bool = False) -> None:
    where = f"{hit.repo} {hit.feature}" if everywhere else hit.feature
    which = hit.commit[:8] if hit.commit else f"turn {hit.turn}"
    command = f"sessrec show --turn {hit.turn}"
    if hit.commit:
        repo = f" --repo {shlex.quote(hit.repo)}" if everywhere else ""
        command = f"sessrec why {which}{repo}"
    near = " · near" if is_near else ""
    say((where, "bold"), (f" · {hit.kind} · {which} · {clock.day(hit.at)}{near}", "dim"))
    say("  ", *_marked(hit))
    say((f"  {command}", "dim"))


@paged()
def _print(result: "SearchResult", everywhere: bool) -> None:
    for hit in result.hits:
        _print_hit(hit, everywhere)
    if result.near:
        say(("Near, without all the words together:", "yellow"))
    for hit in result.near:
        _print_hit(hit, everywhere, is_near=True)
    if not result.hits and not result.near:
        hint = "" if everywhere else " --all searches every repo."
        say(f"Nothing matches.{hint}", err=True)


def search(
    words: Annotated[
        list[str], typer.Argument(help='Words, or a question. "a b" is a phrase.', metavar="WORDS")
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
        typer.Option(
            help="prompt, reply, remark, decision, command, error, subagent, edit, commit, name"
            " or title."
        ),
    ] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most hits to show.")] = 20,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Search prompts, replies, decisions, commands, errors, paths and commits, best first."""
    from sessrec.service import searching

    request = searching.SearchRequest(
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
        result = searching.search(record, request)
    present(result, as_json, partial(_print, everywhere=everywhere))
    return 0 if result.hits else 1

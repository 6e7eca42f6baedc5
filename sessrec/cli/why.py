"""why."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import SessrecError, suggest
from sessrec.base.paths import abbreviate, absolute, real
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_repo,
    not_recorded,
    the_record,
)
from sessrec.cli.output import paged, print_json, say

if TYPE_CHECKING:
    from sessrec.config.registry import Repo
    from sessrec.drain import Record
    from sessrec.record.why import Answers


def _about_file(record: "Record", file: Path, lines: tuple[int, int] | None) -> "Answers":
    from sessrec.git.checkouts import checkout_around
    from sessrec.record import why

    checkout = checkout_around(file.parent)
    repo = record.registry.of(checkout.common_dir) if checkout else None
    if checkout is None or repo is None:
        raise not_recorded(file)
    record.refresh([repo])
    length = len(file.read_bytes().removesuffix(b"\n").split(b"\n"))
    if lines and not 1 <= lines[0] <= min(lines[1], length):
        fix = f"Give a line from 1 to {length}, or a range such as {file.name}:1-{length}."
        raise SessrecError(f"there is no such line: {file.name} has {length}", fix)
    return why.of_lines(
        record.db, repo, checkout.top, file, lines and (lines[0], min(lines[1], length))
    )


def _no_such_file(file: Path) -> SessrecError:
    beside = [one.name for one in file.parent.glob("*") if one.is_file()]
    hint = f". {suggest(file.name, beside)}" if beside else ""
    fix = "A path starts at the current folder or, with --repo, at that repo's top."
    return SessrecError(f"there is no file {abbreviate(file)}{hint}", fix)


def _about_commit(record: "Record", repo: "Repo", top: Path, revision: str) -> "Answers":
    from sessrec.git import history
    from sessrec.record import why

    sha = history.resolve(top, revision)
    if sha is None:
        raise SessrecError(
            f"{revision!r} is neither a file nor a commit",
            "Give FILE:LINE, FILE:FROM-TO or a commit.",
        )
    record.refresh([repo])
    return {sha: why.of_commit(record.db, repo, sha)}


def _print(answers: "Answers") -> None:
    from sessrec.cli.story_view import print_turn

    for sha, match in answers.items():
        title = (sha[:8] if sha else "Not committed yet", "bold")
        if match is None:
            reason = " It was made before sessrec or somewhere else, or has been forgotten."
            say(title, ": never recorded.", reason if sha else "")
            continue
        say(
            title,
            f" {match.subject or ''}".rstrip(),
            (f" · {match.feature or 'since replaced'}", "dim"),
        )
        if match.inferred:
            say(("A squash merge. Its link to these turns is inferred from its diff.", "yellow"))
        for turn in match.turns:
            print_turn(turn, brief=True)
        say("" if match.turns else "No recorded turn led to it.")


def why(
    target: Annotated[str, typer.Argument(help="FILE:LINE, FILE:FROM-TO, FILE or a commit.")],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Show the commit behind a line, and the turns that produced it."""
    from sessrec.cli.story_view import turn_json

    place = (
        None
        if os.path.isfile(target)
        else re.fullmatch(r"(.+?):(\d{1,9})(?:[-,](\d{1,9})|:\d+)?:?", target)
    )
    lines = (int(place[2]), int(place[3] or place[2])) if place else None
    with the_record() as record:
        start = record.registry.find(repo).top if repo else Path.cwd()
        file = absolute(place[1] if place else target, start)
        if file.is_file():
            answers = _about_file(record, real(file), lines)
        elif place:
            raise _no_such_file(file)
        else:
            answers = _about_commit(record, chosen_repo(record.registry, repo), start, target)
    matches = [match for match in answers.values() if match]
    if as_json:
        found = [vars(match) | {"turns": list(map(turn_json, match.turns))} for match in matches]
        print_json({"matches": found, "unrecorded": [sha for sha in answers if not answers[sha]]})
    else:
        with paged():
            _print(answers)
    return int(not matches)

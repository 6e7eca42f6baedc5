"""why."""

import os
import re
from pathlib import Path

from sessrec.base.errors import SessrecError, suggest
from sessrec.base.paths import abbreviate, absolute, real
from sessrec.git import history
from sessrec.git.checkouts import checkout_around
from sessrec.query import why as answers
from sessrec.query.why import WhyResult
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record

# Editors and compilers also give FILE:LINE:COLUMN, and a colon at the end.
_FILE_AND_LINES = re.compile(r"(?P<file>.+?):(?P<first>\d{1,9})(?:[-,](?P<last>\d{1,9})|:\d+)?:?")


def _within(file: Path, first: int, last: int) -> tuple[int, int]:
    length = file.read_bytes().removesuffix(b"\n").count(b"\n") + 1
    last = min(last, length)
    if not 1 <= first <= last:
        fix = f"Give a line from 1 to {length}, or a range such as {file.name}:1-{length}."
        raise SessrecError(f"there is no such line: {file.name} has {length}", fix)
    return first, last


def _about_file(record: Record, file: Path, lines: tuple[int, int] | None) -> WhyResult:
    checkout = checkout_around(file.parent)
    repo = record.registry.of(checkout.common_dir) if checkout else None
    if checkout is None or repo is None:
        raise choosing.not_recorded(file)
    if lines:
        lines = _within(file, *lines)
    with reading(record, [repo]) as more_coming:
        result = answers.of_lines(record.db, repo, checkout.top, file, lines)
    result.more_coming = more_coming
    return result


def _about_commit(record: Record, repo: str | None, folder: Path, revision: str) -> WhyResult:
    chosen = choosing.repo(record, repo)
    sha = history.resolve(folder, revision)
    if sha is None:
        raise SessrecError(
            f"{revision!r} is neither a file nor a commit",
            "Give FILE:LINE, FILE:FROM-TO or a commit.",
        )
    with reading(record, [chosen]) as more_coming:
        result = answers.of_commit(record.db, chosen, sha)
    result.more_coming = more_coming
    return result


def _no_such_file(file: Path) -> SessrecError:
    message = f"there is no file {abbreviate(file)}"
    beside = [other.name for other in file.parent.glob("*") if other.is_file()]
    if beside:
        message += f". {suggest(file.name, beside)}"
    fix = "A path starts at the current folder or, with --repo, at that repo's top."
    return SessrecError(message, fix)


def why(record: Record, target: str, repo: str | None) -> WhyResult:
    """`target` is FILE:LINE, FILE:FROM-TO, a file or a commit."""
    folder = record.registry.find(repo).top if repo else record.here
    if os.path.isfile(absolute(target, folder)):
        return _about_file(record, real(absolute(target, folder)), None)
    place = _FILE_AND_LINES.fullmatch(target)
    if place is None:
        return _about_commit(record, repo, folder, target)
    file = absolute(place["file"], folder)
    if not file.is_file():
        raise _no_such_file(file)
    lines = int(place["first"]), int(place["last"] or place["first"])
    return _about_file(record, real(file), lines)

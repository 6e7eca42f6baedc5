"""Resolving what `why` and `blame` are asked about, and answering them."""

import os
import re
import shlex
from pathlib import Path

from sessrec.base.clock import ALWAYS, Period
from sessrec.base.errors import SessrecError, suggest
from sessrec.base.paths import abbreviate, absolute, real
from sessrec.git import history
from sessrec.git.checkouts import checkout_around
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE
from sessrec.record.intake.places import superproject, worktree_name
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.links.authorship import TrackedFile, split_lines
from sessrec.views.why import blame as blaming
from sessrec.views.why import why as answers
from sessrec.views.why.blame import BlameResult
from sessrec.views.why.why import WhyResult

# Editors and compilers also give FILE:LINE:COLUMN, and a colon at the end.
_FILE_AND_LINES = re.compile(r"(?P<file>.+?):(?P<first>\d{1,9})(?:[-,](?P<last>\d{1,9})|:\d+)?:?")


def _start_folder(record: Record, repo: str | None) -> Path:
    return record.registry.find(repo).top if repo else record.here


def _no_such_file(file: Path) -> SessrecError:
    if file.is_dir():
        return SessrecError(f"{abbreviate(file)} is a folder", "Name one of its files.")
    message = f"there is no file {abbreviate(file)}"
    beside = [other.name for other in file.parent.glob("*") if other.is_file()]
    if beside:
        message += f". {suggest(file.name, beside)}"
    fix = "A path starts at the current folder or, with --repo, at that repo's top."
    return SessrecError(message, fix)


def _open(record: Record, file: Path) -> tuple[RepoContext, TrackedFile]:
    """Read a file, and find the repo that records it. That may be the one around a submodule."""
    if not file.is_file():
        raise _no_such_file(file)
    file = real(file)
    innermost = outer = checkout_around(file.parent)
    while innermost and outer:
        repo = record.registry.of(outer.common_dir)
        if repo:
            path = str(file.relative_to(innermost.top))
            prefix = str(file.relative_to(outer.top)).removesuffix(path)
            lines = split_lines(file.read_bytes())
            tracked = TrackedFile(innermost, path, prefix, worktree_name(repo, outer.top), lines)
            return RepoContext(record.db, repo, record.redact), tracked
        outer = superproject(outer)
    raise choosing.not_recorded(file)


def _about_lines(record: Record, path: Path, first: int = 1, last: int | None = None) -> WhyResult:
    context, file = _open(record, path)
    length = len(file.lines)
    if not length:
        raise SessrecError(f"{path.name} is empty", "Give a file that has lines, or a commit.")
    last = length if last is None else min(last, length)
    if not 1 <= first <= last:
        fix = f"Give a line from 1 to {length}, or a range such as {path.name}:1-{length}."
        raise SessrecError(f"there is no such line: {path.name} has {length}", fix)
    with reading(record, [context.repo], costs=True) as more_coming:
        result = answers.of_lines(context, file, range(first, last + 1))
    result.more_coming = more_coming
    return result


def _about_commit(record: Record, repo: str | None, folder: Path, revision: str) -> WhyResult:
    context = RepoContext(record.db, choosing.repo(record, repo), record.redact)
    sha = history.resolve(folder, revision)
    if sha is None:
        raise SessrecError(
            f"{revision!r} is neither a file nor a commit",
            "Give FILE:LINE, FILE:FROM-TO or a commit.",
        )
    commit = history.commits(folder, [sha])[sha]
    with reading(record, [context.repo], costs=True) as more_coming:
        result = answers.of_commit(context, context.repo.top, commit)
    result.more_coming = more_coming
    return result


def why(record: Record, target: str, repo: str | None, period: Period = ALWAYS) -> WhyResult:
    """Find the turns behind `target`, which is FILE:LINE, FILE:FROM-TO, a file or a commit."""
    result = _about(record, target, repo)
    if period != ALWAYS:
        answers.keep_turns_between(result, period)
    return result


def _about(record: Record, target: str, repo: str | None) -> WhyResult:
    folder = _start_folder(record, repo)
    if os.path.isfile(absolute(target, folder)):
        return _about_lines(record, absolute(target, folder))
    place = _FILE_AND_LINES.fullmatch(target)
    if place is None:
        return _about_commit(record, repo, folder, target)
    first = int(place["first"])
    return _about_lines(record, absolute(place["file"], folder), first, int(place["last"] or first))


def blame(record: Record, path: str, repo: str | None, period: Period = ALWAYS) -> BlameResult:
    context, file = _open(record, absolute(path, _start_folder(record, repo)))
    fix = f"For the turns that changed it: sessrec why {shlex.quote(path)}"
    if file.is_binary:
        raise SessrecError(f"{path} is binary, or not UTF-8, so it has no lines to show", fix)
    if file.is_huge:
        raise SessrecError(f"{path} is over {LARGEST_FILE >> 20} MiB, too large to match", fix)
    with reading(record, [context.repo]) as more_coming:
        result = blaming.of_file(context, file)
    if period != ALWAYS:
        blaming.keep_turns_between(result, period)
    result.more_coming = more_coming
    return result

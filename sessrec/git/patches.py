"""The lines that commits add, file by file."""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.text import decode_exactly
from sessrec.git.command import GitError, ask, fields, stream, unquoted
from sessrec.git.environment import BETWEEN_COMMITS

_MOST_PATHS = 1000  # More would slow git down, and might not fit on a command line.
_COMMIT_ID = re.compile(rb"[0-9a-f]{40,64}\n")


@dataclass
class FilePatch:
    old_path: str | None  # None if the commit creates the file.
    path: str | None = None  # None if it deletes it.
    added: list[list[bytes]] = field(default_factory=list)  # A list for each hunk.

    @property
    def names(self) -> set[str]:
        return set(filter(None, (self.old_path, self.path)))


@dataclass
class Patch:
    sha: str
    files: list[FilePatch] = field(default_factory=list)
    is_whole: bool = True  # False if the clone lacks some of its files, which are left out.
    renames_a_file: bool = False


def _path(header: bytes) -> str | None:
    """Read a line such as `+++ b/src/a.py`. Git ends a name that holds a space with a tab."""
    name = unquoted(decode_exactly(header[4:].rstrip(b"\t\n")))
    return None if name == "/dev/null" else name[2:]


def _read_header(patch: Patch, line: bytes) -> None:
    if line.startswith(b"--- "):
        patch.files.append(FilePatch(old_path=_path(line)))
    elif line.startswith(b"+++ "):
        patch.files[-1].path = _path(line)
    elif line.startswith(b"rename from "):
        patch.renames_a_file = True


def _parse(lines: Iterable[bytes]) -> Iterator[Patch]:
    patch = Patch("")
    in_header = False  # A hunk's own lines can look like a header's.
    for line in lines:
        sign = line[:1]
        if sign in b"+-" and not in_header:
            if sign == b"+":
                patch.files[-1].added[-1].append(line[1:].removesuffix(b"\n"))
        elif sign == b"@":
            in_header = False
            patch.files[-1].added.append([])
        elif _COMMIT_ID.fullmatch(line):
            if patch.sha:
                yield patch
            patch = Patch(decode_exactly(line).strip())
        elif line.startswith(b"diff --git "):
            in_header = True
        else:
            _read_header(patch, line)
    if patch.sha:
        yield patch


def _diff(
    top: Path, shas: list[str], largest_file: int, patterns: list[str], renames: bool
) -> Iterator[Patch]:
    with tempfile.TemporaryFile("w+") as listing:
        listing.writelines(f"{sha}\n" for sha in shas)
        listing.seek(0)
        detection = "--find-renames" if renames else "--no-renames"
        options = ("--stdin", "--always", "--root", "-r", "-p", "-U0", detection, "--")
        settings = [*BETWEEN_COMMITS, f"core.bigFileThreshold={largest_file}"]
        yield from _parse(
            stream(top, "diff-tree", *options, *patterns, istream=listing, settings=settings)
        )


def _absent_files(top: Path, sha: str) -> list[str]:
    """List the commit's changed files whose content, before or after, the clone lacks."""
    trees = (f"{sha}^{{tree}}", f"{sha}~^{{tree}}")
    objects = ask(top, "rev-list", "--objects", "--missing=print", "--ignore-missing", *trees)
    missing = {line[1:] for line in objects.split("\n") if line.startswith("?")}
    entries = fields(ask(top, "diff-tree", "--no-commit-id", "--root", "-r", "-z", sha))
    changes = zip(entries[::2], entries[1::2], strict=True)
    return [path for status, path in changes if not missing.isdisjoint(status.split())]


def of_commits(
    top: Path,
    shas: Iterable[str],
    largest_file: int,
    paths: Collection[str] = (),
    renames: bool = True,
) -> Iterator[Patch]:
    """Yield each commit's patch, of all files or at least of `paths`.

    Binary and larger files are left out. One git reads all the commits, but it gives up at a file
    that a partial clone lacks.
    """
    patterns = [f":(literal){path}" for path in paths] if len(paths) <= _MOST_PATHS else []
    waiting = dict.fromkeys(shas)
    while waiting:
        try:
            for patch in _diff(top, list(waiting), largest_file, patterns, renames):
                waiting.pop(patch.sha)
                yield patch
            return
        except GitError:
            if not waiting:
                raise
        sha = next(iter(waiting))
        del waiting[sha]
        absent = [f":(exclude,literal){path}" for path in _absent_files(top, sha)]
        for patch in _diff(top, [sha], largest_file, patterns + absent, renames):
            patch.is_whole = not absent
            yield patch

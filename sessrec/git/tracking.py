"""Which files of a work tree git tracks, ignores and sees as changed."""

from collections.abc import Iterable
from pathlib import Path

from sessrec.base.files import read_bytes
from sessrec.git.checkouts import Checkout
from sessrec.git.command import fields, run

_HEADERS_WITH_WHOLE_PATHS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")  # Version 4 shortens them.
# The mark of a split index or of a sparse one, with the first byte of its length.
_ENTRIES_ELSEWHERE = (b"link\0", b"sdir\0")


def tracked(top: Path, paths: Iterable[str], ignore_case: bool = False) -> list[str]:
    """List the files in the index at or under `paths`."""
    magic = ":(literal,icase)" if ignore_case else ":(literal)"
    patterns = [magic + path for path in paths]
    if not patterns:
        return []
    return fields(run(top, "ls-files", "-z", "--", *patterns))


def _index_lacks(checkout: Checkout, path: str) -> bool:
    """Tell whether the index's bytes show that a path is not in it. In doubt, this is false."""
    index = read_bytes(checkout.git_dir / "index") or b""
    if not index.startswith(_HEADERS_WITH_WHOLE_PATHS):
        return False
    if any(mark in index for mark in _ENTRIES_ELSEWHERE):
        return False
    return path.isascii() and path.encode() not in index  # macOS has two spellings of accents.


def is_tracked(checkout: Checkout, path: str) -> bool:
    """Tell whether git tracks a file. For most that sessrec writes, this starts no process."""
    if _index_lacks(checkout, path):
        return False
    return path in tracked(checkout.top, [path])


def unignored(top: Path, paths: Iterable[str]) -> tuple[list[str], list[str]]:
    """List the tracked files at or under `paths`, and the untracked ones that git would add."""
    patterns = [f":(literal){path}" for path in paths]
    output = run(top, "ls-files", "-zcot", "--exclude-standard", "--", *patterns)
    in_index, untracked = [], []
    for entry in fields(output):
        tag, _, path = entry.partition(" ")
        if tag == "?":
            untracked.append(path)
        else:
            in_index.append(path)
    return in_index, untracked


def matching(top: Path, glob: str) -> list[str]:
    """List the files at or under a glob's matches, but for those that git ignores."""
    patterns = (f":(glob){glob}", f":(glob){glob}/**")
    return fields(run(top, "ls-files", "-zco", "--exclude-standard", "--", *patterns))


def is_ignored(top: Path, path: str) -> bool:
    """Tell whether git ignores the file. It never ignores a tracked one."""
    return bool(run(top, "check-ignore", "--", f"./{path}", accept=(0, 1)))


def status_lines(top: Path) -> list[str]:
    return fields(run(top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"))


def dirty_paths(top: Path) -> list[str]:
    return [entry[3:] for entry in status_lines(top)]


def untracked_matching(top: Path, globs: Iterable[str]) -> list[str]:
    """List the untracked files that match, ignored ones too, and the ignored folders.

    Such a folder ends in a slash. It isn't searched, since it may be as large as node_modules.
    """
    patterns = [f":(glob,icase){glob}" for glob in globs]
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
    entries = fields(run(top, "status", *options, "--", *patterns, accept=(0, 128)))
    return [entry[3:] for entry in entries if entry[0] in "?!"]

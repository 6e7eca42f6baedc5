"""The lines that commits add and remove, file by file."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.text import decode_exactly
from sessrec.git.command import stream, unquoted

_COMMIT_ID = re.compile(rb"[0-9a-f]{40,64}\n")


@dataclass
class FilePatch:
    old_path: str | None  # None if the commit creates the file.
    path: str | None = None  # None if it deletes it.
    added: list[list[bytes]] = field(default_factory=list)  # A list for each hunk.
    removed: list[bytes] = field(default_factory=list)


def _path(header: bytes) -> str | None:
    """From a line such as `+++ b/src/a.py`. Git ends a name that holds a space with a tab."""
    name = unquoted(decode_exactly(header[4:].rstrip(b"\t\n")))
    return None if name == "/dev/null" else name[2:]


def _parse(lines: Iterable[bytes]) -> Iterator[tuple[str, list[FilePatch]]]:
    sha = ""
    files: list[FilePatch] = []
    in_header = False  # A hunk's own lines can look like a header's.
    for line in lines:
        if line.startswith(b"diff --git "):
            in_header = True
        elif line.startswith(b"@@"):
            in_header = False
            files[-1].added.append([])
        elif in_header and line.startswith(b"--- "):
            files.append(FilePatch(old_path=_path(line)))
        elif in_header and line.startswith(b"+++ "):
            files[-1].path = _path(line)
        elif line.startswith(b"+"):
            files[-1].added[-1].append(line[1:].removesuffix(b"\n"))
        elif line.startswith(b"-"):
            files[-1].removed.append(line[1:].removesuffix(b"\n"))
        elif _COMMIT_ID.fullmatch(line):
            yield sha, files
            sha = decode_exactly(line).strip()
            files = []
    yield sha, files


def of_commits(
    top: Path, shas: Iterable[str], largest_file: int
) -> Iterator[tuple[str, list[FilePatch]]]:
    """One git for them all. Merges, binary files and larger files give nothing."""
    with tempfile.TemporaryFile("w+") as listing:
        listing.writelines(f"{sha}\n" for sha in shas)
        listing.seek(0)
        options = ("--stdin", "--root", "-r", "--patch", "--unified=0", "--find-renames")
        treats_as_binary = f"core.bigFileThreshold={largest_file}"
        output = stream(top, "diff-tree", *options, istream=listing, settings=[treats_as_binary])
        for sha, files in _parse(output):
            if files:
                yield sha, files

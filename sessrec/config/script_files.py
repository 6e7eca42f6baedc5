"""The files that one entry of a profile's `scripts` stands for."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.paths import absolute
from sessrec.base.text import decode_exactly
from sessrec.config import globs
from sessrec.config.models import Script

# Neither an import nor a folder or a glob in `scripts` takes a file with such a part in its path.
_LEFT_BEHIND = {
    "installed or cached": r"\.git|node_modules|\.?venv|__pycache__|(?:.*[._-])?caches?|\.?te?mp"
    r"|.*\.pyc|\.DS_Store|.*\.sw[op]|.*~|.*\.sessrec-tmp",
    "a log": r"\.?logs?|.*\.log(?:\.\d+)?|.*\.jsonl",
    "it may hold secrets": r"\.env(?:rc)?(?:\..*)?|.*\.(?:env|pem|key|p12)|id_(?:rsa|ed25519)"
    r"|\.?(?:credentials|secrets?|auth|tokens?)(?:\.(?:json|ya?ml|toml|txt))?|\.(?:netrc|npmrc)",
    "settings hold permissions": r"settings(?:\.local)?\.json|\.claude\.json|\.mcp\.json",
    "its name has a control character": r"(?s).*[\x00-\x1f].*",
}


@dataclass(frozen=True)
class ScriptFile:
    to: str
    source: Path = field(compare=False)
    text: str
    executable: bool


def why_left_behind(path: str) -> str | None:
    """Say why a file is never copied as a script, or return None if it may be."""
    for reason, pattern in _LEFT_BEHIND.items():
        if any(re.fullmatch(pattern, name) for name in path.split("/")):
            return reason
    return None


def files_under(folder: Path) -> Iterator[Path]:
    """Yield the files under a folder. A folder that is never copied is yielded, not entered."""
    for parent, folders, files in os.walk(folder):
        left = [name for name in folders if why_left_behind(name)]
        folders[:] = sorted(set(folders) - set(left))
        yield from (Path(parent, name) for name in sorted(files + left))


def read_one(source: Path, to: str) -> ScriptFile:
    executable = bool(source.stat().st_mode & stat.S_IXUSR)
    return ScriptFile(to, source, decode_exactly(source.read_bytes()), executable)


def _found_from(script: Script, start: Path) -> list[ScriptFile]:
    source = absolute(script.source, start)
    if source.is_file():
        return [read_one(source, script.to)]
    matches = [source] if source.is_dir() else []
    if not matches and globs.has_wildcard(script.source):
        plain_folders, pattern = globs.split_at_wildcard(script.source)
        source = absolute(plain_folders, start)
        matches = globs.expand(pattern, source)
    files = []
    for match in matches:
        for file in files_under(match) if match.is_dir() else [match]:
            name = str(file.relative_to(source))
            if not why_left_behind(name):
                files.append(read_one(file, f"{script.to}/{name}"))
    return files


def read(script: Script, starts: list[Path]) -> list[ScriptFile]:
    """Read a `scripts` entry's files from the first of `starts` that has any.

    For a folder or a glob, `to` is a folder.
    """
    for start in starts:
        files = _found_from(script, start)
        if files:
            return files
    raise FileNotFoundError(
        errno.ENOENT, os.strerror(errno.ENOENT), str(absolute(script.source, starts[0]))
    )

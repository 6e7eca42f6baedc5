"""The globs that a config can hold: `*`, `?`, `[...]` and `**`, and no other special character.

wcmatch is imported only once a glob is matched, since most workers never need it.
"""

import functools
import re
from pathlib import Path

from sessrec.base.paths import absolute


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def _for_wcmatch(pattern: str) -> str:
    """Escape what only wcmatch takes as special: a backslash, `[^...]` and `[:alpha:]`."""
    pattern = pattern.replace("\\", "\\\\")
    pattern = pattern.replace("[^", "[\\^")
    return pattern.replace("[:", "[\\:")


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE
    expressions, _ = glob.translate(_for_wcmatch(pattern), flags=flags)
    return re.compile(expressions[0])


def matches_folder(pattern: str, folder: str) -> bool:
    """By name alone. A wildcard matches a hidden folder too."""
    # The slash lets `apps/**` match `apps` itself.
    return _compiled(pattern).match(f"{folder}/") is not None


def split_at_wildcard(pattern: str) -> tuple[str, str]:
    """The folders before the first that has a wildcard, and the rest of the pattern."""
    before_wildcard = re.split(r"[*?\[]", pattern)[0]
    end = before_wildcard.rfind("/") + 1
    return pattern[:end], pattern[end:]


def expand(pattern: str, start: Path) -> list[Path]:
    """The paths that match, in order. Wildcards follow symlinks and pass over hidden names."""
    from wcmatch import glob

    # wcmatch would list each plain folder to find the next, and some can only be passed through.
    plain_folders, rest = split_at_wildcard(pattern)
    root = start / plain_folders
    flags = glob.GLOBSTAR | glob.FOLLOW | glob.CASE
    matches = glob.glob(_for_wcmatch(rest), root_dir=root, flags=flags)
    if plain_folders and set(rest.rstrip("/").split("/")) == {"**"} and root.is_dir():
        matches.append("")  # `work/**` matches `work` itself.
    return [absolute(root / match) for match in sorted(matches)]


def expand_listed(path: str, config_folder: Path) -> list[Path]:
    """Only what the user wrote is a pattern, not the folder that it starts from."""
    if path.startswith("~"):
        home, _, pattern = path.partition("/")
        return expand(pattern, absolute(home))
    return expand(path, config_folder)

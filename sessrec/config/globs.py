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
    """Test a folder's path against a glob, without the disk. Wildcards match hidden names too."""
    # The slash lets `apps/**` match `apps` itself.
    return _compiled(pattern).match(f"{folder}/") is not None


def split_at_wildcard(pattern: str) -> tuple[str, str]:
    """Split a pattern before its first part that has a wildcard."""
    before_wildcard = re.split(r"[*?\[]", pattern)[0]
    end = before_wildcard.rfind("/") + 1
    return pattern[:end], pattern[end:]


def expand(pattern: str, start: Path) -> list[Path]:
    """Return the paths that match, sorted. Wildcards follow symlinks and skip hidden names."""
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
    """Expand a config entry's glob, taking the home or config folder's own path literally."""
    if path.startswith("~"):
        home, _, pattern = path.partition("/")
        return expand(pattern, absolute(home))
    return expand(path, config_folder)

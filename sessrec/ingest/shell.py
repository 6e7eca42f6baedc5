"""What a recorded shell command looks like it does. Nothing is ever run."""

import re
from functools import lru_cache

_LOOKS = frozenset(
    """ls ll cat head tail wc pwd cd grep egrep rg ag find fd tree stat file which type
    echo printf less more sort uniq cut tr nl du df date whoami basename dirname
    realpath true sed jq""".split()
)
_GIT_LOOKS = frozenset(
    ["status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse", "shortlog"]
)
_HARMLESS_REDIRECTS = re.compile(r"\d?>&\d|[\d&]?>\s?/dev/null")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*\"""")
_ACTS = re.compile(r"[>`]|[$<]\(|\s-(?:delete|exec|execdir|x|X|o|-in-place)\b|\bsed\b.*\s-\w*i")
_GIT = r"\bgit(?:\s+-[cC]\s+\S+|\s+--[\w-]+(?:=\S+)?){0,8}\s+"
_COMMITS = re.compile(_GIT + r"(?:commit|cherry-pick|revert|merge|am)(?![\w-])")
_MERGES = re.compile(_GIT + r"merge\s+(?:-\S+\s+){0,8}(\w[\w./-]*)")
_CREATES = re.compile(
    r"(?:\s-\w?[bBcC]|\s--(?:create|orphan)|\bbranch(?:\s+-q)?)[ =]['\"]?([^\s'\";&|]+)"
)
_WRITES = r"""(?:>\s*|\btee\s+(?:-a\s+)?|\b(?:sed|perl)\s+-\w*i[^\n]{0,1000}\s)['"]?"""
_LONGEST_LOOK = 1000


def _only_reads(words: list[str]) -> bool:
    if words[0] == "git":
        return len(words) > 1 and words[1] in _GIT_LOOKS
    return words[0] in _LOOKS


@lru_cache(maxsize=256)  # Rendering a turn asks twice about each command.
def is_look_around(command: str) -> bool:
    """True if every part of the command only reads. In doubt, False."""
    if len(command) > _LONGEST_LOOK:
        return False
    bare = _HARMLESS_REDIRECTS.sub("", _QUOTED.sub("Q", command))
    if _ACTS.search(bare):
        return False
    for part in re.split(r"[;&|\n]+", bare):
        words = part.split()
        if words and not _only_reads(words):
            return False
    return True


def may_commit(command: str) -> bool:
    return "git" in command and bool(_COMMITS.search(command))


def writes_to(command: str, path: str) -> bool:
    """True if the command sends its output to a file of that name, or edits one in place."""
    name = path.rpartition("/")[2]
    if name not in command:
        return False
    return bool(re.search(rf"""{_WRITES}(?:[^\s'"]*/)?{re.escape(name)}(?![\w.-])""", command))


def merged_branches(command: str) -> list[str]:
    return _MERGES.findall(command) if "merge" in command else []


def creates_branch(command: str, branch: str) -> bool:
    return "git" in command and branch in _CREATES.findall(command)

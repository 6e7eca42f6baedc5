"""What jj leaves in the git repo that it shares a folder with. jj itself is never run."""

from pathlib import Path

from sessrec.base.patterns import lazy_pattern
from sessrec.git.command import ask, fields

REFLOG_MESSAGE = "export from jj"
OWN_REFS = "refs/jj/*"  # They hold every snapshot of the working copy.
_CHANGE_ID = lazy_pattern(r"(?m)^change-id ([k-z]+)$")
_TO_LETTERS = str.maketrans("0123456789abcdef", "zyxwvutsrqponmlk")


def is_colocated(top: Path) -> bool:
    return (top / ".jj").is_dir()


def implied_change_id(sha: str) -> str:
    """Give the change id that jj assigns to a commit made by git: its last 128 bits, reversed."""
    bits = f"{int(sha[-32:], 16):0128b}"
    return f"{int(bits[::-1], 2):032x}".translate(_TO_LETTERS)


def change_ids(top: Path, since: int) -> dict[str, str | None]:
    """Map the commits from that second on to their change ids, or to None if git made them.

    A change id stays the same through every rewrite. Children come before their parents.
    """
    options = ("--header", "--date-order", f"--max-age={since}", "--ignore-missing")
    found = {}
    for record in fields(ask(top, "rev-list", *options, "HEAD", "--branches", "--reflog", "--")):
        headers = record.partition("\n\n")[0]
        change_id = _CHANGE_ID.search(headers)
        found[headers.partition("\n")[0]] = change_id[1] if change_id else None
    return found

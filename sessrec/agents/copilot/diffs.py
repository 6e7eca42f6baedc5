"""The diff that Copilot CLI's transcript has for a finished edit. Its hooks have none."""

import os
import re

from sessrec.agents import changes
from sessrec.agents.changes import NO_LINES, Precision, TextChange
from sessrec.agents.facts import Fact, Json, Kind, string, table

_FILE_START = re.compile(r"(?m)^diff --git ")
# The paths are absolute, and never quoted.
_NAMES = re.compile(r"(?m)^--- a(/.+)\n\+\+\+ b(/.+)$")
_NO_FILE = "/dev/null"


def changes_by_path(completion: Json) -> dict[str, TextChange]:
    """In the order of the call's patch, with a moved file under both of its paths."""
    if not completion.get("success"):
        return {}
    diff = string(table(completion, "result"), "detailedContent") or ""
    parts: dict[str, list[TextChange]] = {}
    for section in _FILE_START.split(diff)[1:]:
        names = _NAMES.search(section.partition("\n@@")[0])
        if not names:
            continue
        old_path, new_path = names.groups()
        if new_path == _NO_FILE:
            new_path = old_path
        if old_path not in (new_path, _NO_FILE):
            parts.setdefault(old_path, []).append(NO_LINES)
        parts.setdefault(new_path, []).append(changes.of_unified_diff(section) or NO_LINES)
    return {path: changes.joined(its_parts) for path, its_parts in parts.items()}


def make_exact(facts: list[Fact], completion: Json) -> None:
    """Put the diff's whole lines in place of what the call's arguments told."""
    for fact in facts:
        is_exact = fact.change and fact.change.precision is Precision.EXACT
        if fact.kind is Kind.EDIT and not is_exact:
            path = os.path.normpath(os.path.join(fact.cwd or "", fact.text))
            fact.change = changes_by_path(completion).get(path, fact.change)

"""Entries in a settings file's `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`.

Some agents have no groups, and list each event's handlers flat.

Entries are known by their command, because agents erase marker keys when they save the file.
"""

import json
from abc import abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from sessrec.agents.facts import Json
from sessrec.agents.our_commands import is_ported, launcher_source, ported_id
from sessrec.base.files import read_text
from sessrec.base.formats import Format, Items, Unparsable
from sessrec.hooks.planner.formats import json_document

# The fields of a handler that tell one of the user's hooks from another.
_IDENTIFYING_FIELDS = ("command", "args", "prompt", "url", "server", "tool", "if", "bash")


class Entry(NamedTuple):
    event: str
    matcher: str | None
    handler: Json

    @property
    def command(self) -> str:
        command = self.handler.get("command") or self.handler.get("bash")
        return command if isinstance(command, str) else ""


def _hooks_table(text: str) -> Json:
    hooks = json_document.parse(text).get("hooks", {})
    if not isinstance(hooks, dict):
        raise Unparsable(f'"hooks" at line {json_document.line_of(text, "hooks")} is not an object')
    return hooks


def _is_group(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("hooks"), list)


def _entries_in(event: str, matcher: str | None, handlers: list[Any]) -> list[Entry]:
    return [Entry(event, matcher, handler) for handler in handlers if isinstance(handler, dict)]


def entries(text: str, flat: bool = False) -> list[Entry]:
    return entries_of(_hooks_table(text), flat)


def entries_in_file(file: Path, flat: bool = False) -> list[Entry]:
    """Return a settings file's entries, or none if it cannot be read or parsed."""
    try:
        return entries(read_text(file) or "", flat)
    except (Unparsable, OSError):
        return []


def entries_of(hooks: Json, flat: bool = False) -> list[Entry]:
    """Return the entries in a table of hooks, skipping whatever has another shape."""
    found = []
    for event, listed in hooks.items():
        if not isinstance(listed, list):
            continue
        if flat:
            found += _entries_in(event, None, listed)
            continue
        for group in listed:
            if _is_group(group):
                found += _entries_in(event, group.get("matcher"), group["hooks"])
    return found


def _kept_handlers(
    event: str, matcher: str | None, handlers: list[Any], drop: Callable[[Entry], bool]
) -> list[Any]:
    kept = []
    for handler in handlers:
        dropped = isinstance(handler, dict) and drop(Entry(event, matcher, handler))
        if not dropped:
            kept.append(handler)
    return kept


def _kept_groups(event: str, groups: list[Any], drop: Callable[[Entry], bool]) -> list[Any]:
    """Return the groups without the dropped handlers, and without groups that this empties."""
    kept = []
    for group in groups:
        if not _is_group(group) or not group["hooks"]:
            kept.append(group)
            continue
        handlers = _kept_handlers(event, group.get("matcher"), group["hooks"], drop)
        if handlers:
            kept.append({**group, "hooks": handlers})
    return kept


def _drop_entries(hooks: Json, drop: Callable[[Entry], bool], flat: bool) -> set[str]:
    """Remove entries from `hooks` in place, and return the events that changed."""
    changed = set()
    for event, listed in hooks.items():
        if not isinstance(listed, list):
            continue
        if flat:
            kept = _kept_handlers(event, None, listed, drop)
        else:
            kept = _kept_groups(event, listed, drop)
        if kept != listed:
            hooks[event] = kept
            changed.add(event)
    return changed


def _as_listed(entry: Entry, flat: bool) -> Json:
    if flat:
        return entry.handler
    if entry.matcher is None:
        return {"hooks": [entry.handler]}
    return {"matcher": entry.matcher, "hooks": [entry.handler]}


def rewrite(
    text: str, drop: Callable[[Entry], bool], add: Collection[Entry] = (), flat: bool = False
) -> str:
    """Remove the entries that `drop` picks, and put `add` after their event's other hooks."""
    hooks = _hooks_table(text)
    changed = _drop_entries(hooks, drop, flat)
    for entry in add:
        listed = hooks.setdefault(entry.event, [])
        if not isinstance(listed, list):
            line = json_document.line_of(text, "hooks")
            raise Unparsable(f'"{entry.event}" in the "hooks" at line {line} is not a list')
        listed.append(_as_listed(entry, flat))
        changed.add(entry.event)
    if not changed:
        return text
    for event in changed:
        if not hooks[event]:
            del hooks[event]
    return json_document.with_member(text, "hooks", hooks or None)


class HookEntries(Format):
    """Hook entries in a JSON file. An item is a list of one entry, or more if duplicated."""

    holds_user_edits = False

    def __init__(self, flat: bool = False) -> None:
        self._flat = flat

    @abstractmethod
    def key_of(self, entry: Entry, layer: str) -> str | None: ...

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        found: dict[str, list[Entry]] = {}
        for entry in entries(text, self._flat):
            key = self.key_of(entry, layer)
            if key and (self.self_evident or key in keys):
                found.setdefault(key, []).append(entry)
        return found

    def write(self, text: str, layer: str, edits: Items) -> str:
        def is_replaced(entry: Entry) -> bool:
            return self.key_of(entry, layer) in edits

        added: list[Entry] = []
        for item in edits.values():
            if item:
                added += item
        if self._flat and added and "version" not in json_document.parse(text):
            text = json_document.with_member(text, "version", 1)
        return rewrite(text, is_replaced, added, self._flat)

    def is_blank(self, text: str) -> bool:
        document = json_document.parse(text)
        if self._flat and document == {"version": 1}:
            return True
        return not document


class LauncherEntries(HookEntries):
    def key_of(self, entry: Entry, layer: str) -> str | None:
        if launcher_source(entry.command) == layer:
            return entry.event
        return None

    def label(self, key: str) -> str:
        return f"the {key} hook"


def ported_key(entry: Entry) -> str:
    values = [entry.handler[name] for name in _IDENTIFYING_FIELDS if name in entry.handler]
    return json.dumps([entry.event, entry.matcher, *values])


class PortedEntries(HookEntries):
    self_evident = False
    holds_user_edits = True

    def key_of(self, entry: Entry, layer: str) -> str:
        return ported_key(entry)

    def label(self, key: str) -> str:
        event, _, *values = json.loads(key)
        if not values:
            return f"the {event} hook"
        command = str(values[0])
        if is_ported(command) and ported_id(command) is None:
            return f"the {event} hook that an earlier release ported"
        return f"the {event} hook {ported_id(command) or command[:60]!r}"

"""Entries in a settings file's `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`.

Some agents have no groups, and list each event's handlers flat.

Entries are known by their command, because agents erase marker keys when they save the file.
"""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from sessrec.agents.facts import Json
from sessrec.base.paths import LAUNCHER_NAME
from sessrec.planner.formats import json_document
from sessrec.planner.formats.base import Format, Items, Unparsable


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


def _groups(hooks: Json, flat: bool) -> Iterator[tuple[str, Json]]:
    for event, groups in hooks.items():
        for group in groups if isinstance(groups, list) else []:
            if isinstance(group, dict) and (flat or isinstance(group.get("hooks"), list)):
                yield event, group


def entries(text: str, flat: bool = False) -> list[Entry]:
    return [
        Entry(event, None if flat else group.get("matcher"), handler)
        for event, group in _groups(_hooks_table(text), flat)
        for handler in ([group] if flat else group["hooks"])
        if isinstance(handler, dict)
    ]


def rewrite(
    text: str, drop: Callable[[Entry], bool], add: Collection[Entry] = (), flat: bool = False
) -> str:
    """The text without the entries to `drop`, and with `add` after the event's other hooks."""
    hooks = _hooks_table(text)
    changed = {entry.event for entry in add}
    for event, group in list(_groups(hooks, flat)):
        matcher, handlers = (None, [group]) if flat else (group.get("matcher"), group["hooks"])
        kept = [h for h in handlers if not (isinstance(h, dict) and drop(Entry(event, matcher, h)))]
        if len(kept) < len(handlers):
            changed.add(event)
            group["hooks"] = kept
            hooks[event] = [other for other in hooks[event] if kept or other is not group]
    for entry in add:
        if not isinstance(hooks.setdefault(entry.event, []), list):
            line = json_document.line_of(text, "hooks")
            raise Unparsable(f'"{entry.event}" in the "hooks" at line {line} is not a list')
        matching = {} if entry.matcher is None else {"matcher": entry.matcher}
        hooks[entry.event].append(entry.handler if flat else {**matching, "hooks": [entry.handler]})
    hooks = {event: groups for event, groups in hooks.items() if groups or event not in changed}
    return json_document.with_member(text, "hooks", hooks or None) if changed else text


def launcher_source(command: str) -> str | None:
    """The SOURCE of a command that runs sessrec's launcher."""
    found = re.search(rf"/{LAUNCHER_NAME}['\"]? ([\w-]+) ", command)
    return found[1] if found else None


class _Entries(Format):
    """Each item is a list of entries: one, unless somebody has duplicated it."""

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

    def write(self, text: str | None, layer: str, edits: Items) -> str:
        added = [entry for item in edits.values() for entry in item or []]
        text = text or ""
        if self._flat and added and "version" not in json_document.parse(text):
            text = json_document.with_member(text, "version", 1)
        return rewrite(text, lambda entry: self.key_of(entry, layer) in edits, added, self._flat)

    def is_blank(self, text: str) -> bool:
        return json_document.parse(text) in ({}, {"version": 1} if self._flat else {})


class LauncherEntries(_Entries):
    def key_of(self, entry: Entry, layer: str) -> str | None:
        return entry.event if launcher_source(entry.command) == layer else None

    def label(self, key: str) -> str:
        return f"the {key} hook"


def ported_key(entry: Entry) -> str:
    identifying = ("command", "args", "prompt", "url", "server", "tool", "if")
    what: list[Any] = [entry.handler[name] for name in identifying if name in entry.handler]
    return json.dumps([entry.event, entry.matcher, *what])


class PortedEntries(_Entries):
    self_evident = False
    holds_user_edits = True

    def key_of(self, entry: Entry, layer: str) -> str:
        return ported_key(entry)

    def label(self, key: str) -> str:
        event, _, *what = json.loads(key)
        return f"the {event} hook" + "".join(f" {str(first)[:60]!r}" for first in what[:1])

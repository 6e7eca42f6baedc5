"""One named entry in a client's table of MCP servers. An item's key is `TABLE.NAME`."""

import tomllib
from collections.abc import Collection
from typing import Any

from sessrec.base.formats import Format, Items, Unparsable
from sessrec.hooks.planner.formats import json_document


def _table(document: dict[str, Any], name: str) -> dict[str, Any]:
    table = document.get(name, {})
    if not isinstance(table, dict):
        raise Unparsable(f'"{name}" is not a table of servers')
    return table


def _entries(document: dict[str, Any], keys: Collection[str]) -> Items:
    found = {}
    for key in keys:
        table, _, name = key.partition(".")
        if name in _table(document, table):
            found[key] = document[table][name]
    return found


class JsonServers(Format):
    self_evident = False

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        return _entries(json_document.parse(text), keys)

    def write(self, text: str, layer: str, edits: Items) -> str:
        for key, entry in edits.items():
            table, _, name = key.partition(".")
            servers = _table(json_document.parse(text), table) | {name: entry}
            if entry is None:
                del servers[name]
            text = json_document.with_member(text, table, servers or None)
        return text

    def is_blank(self, text: str) -> bool:
        return json_document.parse(text).keys() <= {"$schema"}  # Which OpenCode adds by itself.


class TomlServers(Format):
    self_evident = False

    def read(self, text: str, layer: str, keys: Collection[str]) -> Items:
        try:
            return _entries(tomllib.loads(text), keys)
        except tomllib.TOMLDecodeError as error:
            raise Unparsable(f"not valid TOML: {error}") from None

    def write(self, text: str, layer: str, edits: Items) -> str:
        import tomlkit

        document = tomlkit.parse(text)
        for key, entry in edits.items():
            table, _, name = key.partition(".")
            servers = document.setdefault(table, tomlkit.table(is_super_table=True))
            if entry is None:
                del servers[name]
            else:
                servers[name] = entry
        return tomlkit.dumps(document)

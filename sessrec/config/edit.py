"""Listing and unlisting repos in sessrec.toml, keeping the user's comments and order."""

import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.base.paths import abbreviate, real
from sessrec.base.text import BOM, newline_of
from sessrec.config.load import Config, identity, is_glob, members
from sessrec.config.models import Defaults, RepoEntry
from sessrec.git.checkouts import home_checkout

TEMPLATE = """\
# sessrec records coding-agent sessions and commits in the repos listed here.
# After a change, run `sessrec sync`. `sessrec audit` says whether it all works.

[defaults]  # Any of these keys can also be set on one repo.
# profile = "default"          # See `sessrec profile list`.
# notes_dir = "docs/notes"
# ignore_file = "exclude"      # .git/info/exclude; or "gitignore"
# trunks = ["main", "master"]

# `sessrec add PATH` lists a repo below. A path can be a glob, such as "~/Work/clients/*".
"""


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _split_tables(text: str) -> list[str]:
    """The text before the first header, then one part for each table."""
    first, *rest = re.split(r"(?m)^(?=[ \t]*\[)", text)
    parts = [first]
    for part in rest:
        if _is_toml(parts[-1]):
            parts.append(part)
        else:
            parts[-1] += part  # The bracket was inside a string or an array.
    return parts


class _Entries:
    """The `repos` of a config, written as `[[repos]]` tables or as an inline array.

    tomlkit gets one table at a time, because given the whole file it gathers `[[repos]]` tables
    that stand apart, and so moves them away from their comments.
    """

    def __init__(self, text: str) -> None:
        self._original = text
        self._parts = _split_tables(text.removeprefix(BOM).replace("\r\n", "\n"))
        self._inline = "repos" in tomllib.loads(self._parts[0])
        self._positions = [
            n for n, part in enumerate(self._parts) if "repos" in tomllib.loads(part)
        ]

    def _edit(self, index: int, change: Callable[[Any, int], object]) -> None:
        position = 0 if self._inline else self._positions[index]
        # Comments at the end of a part are about what comes next.
        lines = self._parts[position].splitlines(keepends=True)
        end = len(lines)
        while lines[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        document = tomlkit.parse("".join(lines[:end]).rstrip("\n") + "\n")
        change(document["repos"], index if self._inline else 0)
        self._parts[position] = document.as_string() + "".join(lines[end:])

    def update(self, index: int, values: dict[str, Any]) -> None:
        self._edit(index, lambda tables, at: tables[at].update(values))

    def delete(self, index: int) -> None:
        if self._inline:
            self._edit(index, lambda tables, at: tables.pop(at))
            return
        position = self._positions[index]
        comments = "".join(re.findall(r"(?m)^[ \t]*#.*\n?", self._parts[position]))
        self._parts[position] = comments
        if not comments and position == len(self._parts) - 1:
            self._parts[position - 1] = re.sub(r"\n\n$", "\n", self._parts[position - 1])

    def append(self, values: dict[str, Any]) -> None:
        if self._inline:
            entry = tomlkit.inline_table()
            entry.update(values)
            self._edit(0, lambda tables, _: tables.append(entry))
            return
        last = self._parts[-1]
        gap = "" if not last or last.endswith("\n\n") else "\n" if last.endswith("\n") else "\n\n"
        self._parts.append(f"{gap}[[repos]]\n{tomlkit.dumps(values)}")

    def text(self) -> str:
        bom = BOM if self._original.startswith(BOM) else ""
        return bom + "".join(self._parts).replace("\n", newline_of(self._original))


def _listings(config: Config) -> tuple[dict[Path, int], dict[Path, RepoEntry]]:
    """For each repo, the position of its own entry and the glob that matches it."""
    explicit, globbed = {}, {}
    for index, entry in enumerate(config.settings.repos):
        for path, checkout in members(entry, config.file):
            if is_glob(entry, config.file):
                globbed[identity(path, checkout)] = entry
            else:
                explicit[identity(path, checkout)] = index
    return explicit, globbed


def with_moves(config: Config, text: str, moves: dict[Path, Path]) -> str:
    """The config's text with the entries of moved repos given their new paths."""
    entries = _Entries(text)
    explicit, _ = _listings(config)
    for old, new in moves.items():
        if real(old) in explicit and identity(new, home_checkout(new)) not in explicit:
            entries.update(explicit[real(old)], {"path": abbreviate(new)})
    return entries.text()


def with_repos(config: Config, text: str, paths: Iterable[Path], profile: str | None) -> str:
    """The config's text with these repos listed and enabled."""
    entries = _Entries(text)
    explicit, globbed = _listings(config)
    chosen = {"profile": profile} if profile else {}
    for key, path in {identity(path, home_checkout(path)): path for path in paths}.items():
        glob = globbed.get(key)
        if key in explicit:
            enable = {} if config.settings.repos[explicit[key]].enabled else {"enabled": True}
            if enable or chosen:
                entries.update(explicit[key], enable | chosen)
        elif not glob or not glob.enabled or chosen:
            # An entry of its own replaces the glob's, so it starts with the glob's settings.
            keys = set(Defaults.model_fields)
            inherited = glob.model_dump(include=keys, exclude_unset=True) if glob else {}
            entries.append({"path": abbreviate(path), **inherited, **chosen})
    return entries.text()


def without_repos(config: Config, text: str, paths: Iterable[Path]) -> str:
    """The config's text with these repos unlisted, or disabled where a glob would list them."""
    entries = _Entries(text)
    explicit, globbed = _listings(config)
    doomed = []
    for key, path in {identity(path, home_checkout(path)): path for path in paths}.items():
        if key in globbed and key in explicit:
            entries.update(explicit[key], {"enabled": False})
        elif key in globbed:
            entries.append({"path": abbreviate(path), "enabled": False})
        elif key in explicit:
            doomed.append(explicit[key])
    for index in sorted(doomed, reverse=True):
        entries.delete(index)
    return entries.text()

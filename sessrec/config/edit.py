"""Editing the repos and pins in sessrec.toml, keeping the user's comments and order."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from sessrec.base.paths import abbreviate, real
from sessrec.base.text import newline_of, split_mark
from sessrec.config.load import Config, identity, is_glob, members
from sessrec.config.models import Defaults, RepoEntry
from sessrec.git.checkouts import home_checkout

_Names = str | list[str] | None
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
    """Split TOML into the text before the first header, and then one section for each table."""
    first, *rest = re.split(r"(?m)^(?=[ \t]*\[)", text)
    sections = [first]
    for section in rest:
        if _is_toml(sections[-1]):
            sections.append(section)
        else:
            sections[-1] += section  # The bracket was inside a string or an array.
    return sections


def _split_closing_comments(section: str) -> tuple[str, str]:
    """Split the comments off the end of a section, since they are about what comes next."""
    lines = section.splitlines(keepends=True)
    end = len(lines)
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return "".join(lines[:end]), "".join(lines[end:])


def _gap_after(section: str) -> str:
    """Return the line breaks that leave one empty line after a section."""
    if not section or section.endswith("\n\n"):
        return ""
    if section.endswith("\n"):
        return "\n"
    return "\n\n"


class _RepoListEditor:
    """The `repos` of a config, written as `[[repos]]` tables or as an inline array.

    tomlkit gets one table at a time, because given the whole file it gathers `[[repos]]` tables
    that stand apart, and so moves them away from their comments.
    """

    def __init__(self, text: str) -> None:
        self._mark, body = split_mark(text)
        self._newline = newline_of(body)
        self._sections = _split_tables(body.replace("\r\n", "\n"))
        self._positions = []  # Of the sections that hold repos.
        for position, section in enumerate(self._sections):
            if "repos" in tomllib.loads(section):
                self._positions.append(position)
        self._inline = 0 in self._positions

    @contextmanager
    def _editing(self, position: int) -> Iterator[Any]:
        """Yield the `repos` of one section, to be changed in place."""
        toml, comments = _split_closing_comments(self._sections[position])
        document = tomlkit.parse(toml.rstrip("\n") + "\n")
        yield document["repos"]
        self._sections[position] = document.as_string() + comments

    def update(self, index: int, values: dict[str, Any]) -> None:
        if self._inline:
            with self._editing(0) as repos:
                repos[index].update(values)
        else:
            with self._editing(self._positions[index]) as repos:
                repos[0].update(values)

    def delete(self, index: int) -> None:
        if self._inline:
            with self._editing(0) as repos:
                repos.pop(index)
            return
        position = self._positions[index]
        comments = re.findall(r"(?m)^[ \t]*#.*\n?", self._sections[position])
        self._sections[position] = "".join(comments)
        if not comments and position == len(self._sections) - 1:
            # The empty line that `append` put before it goes too.
            self._sections[position - 1] = re.sub(r"\n\n$", "\n", self._sections[position - 1])

    def append(self, values: dict[str, Any]) -> None:
        if self._inline:
            entry = tomlkit.inline_table()
            entry.update(values)
            with self._editing(0) as repos:
                repos.append(entry)
            return
        gap = _gap_after(self._sections[-1])
        self._sections.append(f"{gap}[[repos]]\n{tomlkit.dumps(values)}")

    def text(self) -> str:
        body = "".join(self._sections)
        return self._mark + body.replace("\n", self._newline)


def _entries_by_repo(config: Config) -> tuple[dict[Path, list[int]], dict[Path, RepoEntry]]:
    """Map each repo to the positions of its own entries, and to the glob that matches it.

    A repo has several entries only if they spell its folder in different ways.
    """
    own_entries: dict[Path, list[int]] = {}
    glob_entries = {}
    for index, entry in enumerate(config.settings.repos):
        for path, checkout in members(entry, config.file):
            if is_glob(entry, config.file):
                glob_entries[identity(path, checkout)] = entry
            else:
                own_entries.setdefault(identity(path, checkout), []).append(index)
    return own_entries, glob_entries


def _by_identity(paths: Iterable[Path]) -> dict[Path, Path]:
    return {identity(path, home_checkout(path)): path for path in paths}


def with_moves(config: Config, text: str, moves: dict[Path, Path]) -> str:
    """Return the config's text with the entries of moved repos given their new paths."""
    editor = _RepoListEditor(text)
    own_entries, _ = _entries_by_repo(config)
    for old, new in moves.items():
        indexes = own_entries.get(real(old))
        if indexes and identity(new, home_checkout(new)) not in own_entries:
            editor.update(indexes[0], {"path": abbreviate(new)})
    return editor.text()


def _new_entry(path: Path, glob: RepoEntry | None, profile: _Names) -> dict[str, Any]:
    values: dict[str, Any] = {"path": abbreviate(path)}
    if glob:
        # An entry of its own replaces the glob's, so it starts with the glob's settings.
        values.update(glob.model_dump(include=set(Defaults.model_fields), exclude_unset=True))
    if profile:
        values["profile"] = profile
    return values


def _changes_to(entry: RepoEntry, profile: _Names) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if not entry.enabled:
        changes["enabled"] = True
    if profile:
        changes["profile"] = profile
    return changes


def with_repos(config: Config, text: str, paths: Iterable[Path], profile: _Names) -> str:
    """Return the config's text with these repos listed and enabled."""
    editor = _RepoListEditor(text)
    own_entries, glob_entries = _entries_by_repo(config)
    for key, path in _by_identity(paths).items():
        glob = glob_entries.get(key)
        if key in own_entries:
            for index in own_entries[key]:
                changes = _changes_to(config.settings.repos[index], profile)
                if changes:
                    editor.update(index, changes)
        elif glob is None or not glob.enabled or profile:
            editor.append(_new_entry(path, glob, profile))
    return editor.text()


def without_repos(config: Config, text: str, paths: Iterable[Path]) -> str:
    """Return the config's text with these repos unlisted, or disabled if a glob lists them."""
    editor = _RepoListEditor(text)
    own_entries, glob_entries = _entries_by_repo(config)
    to_delete = []
    for key, path in _by_identity(paths).items():
        if key in glob_entries and key in own_entries:
            for index in own_entries[key]:
                editor.update(index, {"enabled": False})
        elif key in glob_entries:
            editor.append({"path": abbreviate(path), "enabled": False})
        elif key in own_entries:
            to_delete += own_entries[key]
    # From the end, so that the indexes still to come stay true.
    for index in sorted(to_delete, reverse=True):
        editor.delete(index)
    return editor.text()


def with_profile(text: str, name: str, values: dict[str, Any]) -> str:
    """Return the config's text with a new `[profiles.NAME]` table at its end."""
    addition = _gap_after(text.replace("\r\n", "\n")) + tomlkit.dumps({"profiles": {name: values}})
    return text + addition.replace("\n", newline_of(text))


def with_pin_moved(text: str, name: str, values: dict[str, Any]) -> str:
    """Return the text of the config, or of a profile's own file, with new values for a pin."""
    mark, body = split_mark(text)
    sections = _split_tables(body.replace("\r\n", "\n"))
    for position, section in enumerate(sections):
        keys = tomllib.loads(section)
        if "url" not in keys.get("profiles", {}).get(name, keys):
            continue
        toml, comments = _split_closing_comments(section)
        document: Any = tomlkit.parse(toml.rstrip("\n") + "\n")
        table = document if "url" in keys else document["profiles"][name]
        table.update(values)
        sections[position] = document.as_string() + comments
    return mark + "".join(sections).replace("\n", newline_of(body))

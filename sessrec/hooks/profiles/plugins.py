"""Finding the Claude Code plugins in a folder, and the files that a plugin's hooks read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.common import read_commented_settings
from sessrec.agents.facts import Json, table
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text
from sessrec.base.formats import Unparsable
from sessrec.base.paths import abbreviate, absolute, is_inside, real
from sessrec.config.script_files import files_under, why_left_behind
from sessrec.hooks.planner.formats import json_document

MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
HOOKS_FILE = "hooks/hooks.json"
_BEFORE_A_NAME = r"""(?:[/"'`.]|\b(?:import|from|cd|source|cat|\w*sh|node|python3?|-m) +)"""
_LISTS_A_FOLDER = re.compile(r"glob|listdir|iterdir|readdir|scandir|\bwalk|\bfind |\bls ")


def settings_in(file: Path) -> Json:
    """Read a JSON file, which may have comments. A missing one is empty."""
    try:
        return read_commented_settings(file) or json_document.parse(read_text(file) or "")
    except Unparsable as error:
        raise SessrecError(f"{abbreviate(file)}: {error}", "Correct the file.") from None


def inside(folder: Path, name: str) -> Path:
    """Return the path that a source names, and refuse one that leads out of the source."""
    path = absolute(name, folder)
    if not is_inside(real(path), real(folder)):
        fix = "Put what it names inside that folder."
        raise SessrecError(f"{name!r} leads out of {abbreviate(folder)}", fix)
    return path


@dataclass(frozen=True)
class Plugin:
    folder: Path
    name: str | None
    tables: list[Json]  # Each has hooks by their events.


def _tables(folder: Path, declared: object) -> Iterator[Json]:
    """Yield the hooks of a manifest's `hooks`, which is a path, the hooks, or a list of those."""
    for each in declared if isinstance(declared, list) else [declared]:
        if isinstance(each, str):
            file = inside(folder, each)
            if not file.is_file():
                fix = "Correct `hooks` in the plugin's manifest."
                raise SessrecError(f"the plugin's hooks, {abbreviate(file)}, are missing", fix)
            each = settings_in(file)
        if isinstance(each, dict):
            yield table(each, "hooks") if "hooks" in each else each


def _plugin(folder: Path, listing: Json) -> Plugin | None:
    """Return the plugin in a folder, if it has hooks. `listing` is its entry in a marketplace."""
    manifest = settings_in(inside(folder, MANIFEST))
    if not (manifest or listing) and (folder / "gemini-extension.json").exists():
        return None  # Its hooks have the same place, but another dialect.
    tables = [table(settings_in(inside(folder, HOOKS_FILE)), "hooks")]
    tables += _tables(folder, manifest.get("hooks"))
    tables += _tables(folder, listing.get("hooks"))
    if not any(isinstance(groups, list) and groups for each in tables for groups in each.values()):
        return None
    name = manifest.get("name") or listing.get("name")
    return Plugin(folder, str(name) if name else None, tables)


def with_hooks_in(folder: Path) -> list[Plugin]:
    """Return the plugin that a folder is, or else those that its marketplace keeps inside it."""
    if own := _plugin(folder, {}):
        return [own]
    marketplace = settings_in(inside(folder, MARKETPLACE))
    start = table(marketplace, "metadata").get("pluginRoot", ".")
    listings = marketplace.get("plugins")
    found = []
    for listing in listings if isinstance(listings, list) else []:
        source = listing.get("source") if isinstance(listing, dict) else None
        if isinstance(source, str):
            place = inside(folder, source)
            place = place if place.is_dir() else inside(folder, f"{start}/{source}")
            found.append(_plugin(place, listing))
    return list(filter(None, found))


def _is_named(path: Path, text: str) -> bool:
    """Tell whether a text has this name as part of a path, or as a module to import."""
    names = f"{re.escape(path.name)}|{re.escape(path.stem)}(?!\\.\\w+[\"'])"
    return bool(re.search(rf"{_BEFORE_A_NAME}(?:{names})(?![\w-])", text))


def files_named_in(text: str, folder: Path, is_top: bool = True) -> Iterator[Path]:
    """Yield the files under a folder that a text leads to, one part of the path at a time.

    A folder counts whole if the text names nothing in it, lists it, or computes a name in it.
    """
    named = [child for child in sorted(folder.iterdir()) if _is_named(child, text)]
    is_computed = re.search(rf"""{re.escape(folder.name)}["']?/["']?[\w.-]*[*${{]""", text)
    is_a_package = (folder / "__init__.py").exists()
    if not is_top and (not named or is_computed or is_a_package or _LISTS_A_FOLDER.search(text)):
        yield from files_under(folder)
        return
    for child in named:
        if child.is_dir() and not child.is_symlink() and not why_left_behind(child.name):
            yield from files_named_in(text, child, is_top=False)
        else:
            yield child

"""The builds that follow a symlink out of a work tree, and whether a repo has one.

Such a build publishes what is behind the link, or fails on it. Each row was tried with the real
program. Where a setting is too intricate to judge, the build is taken to reach the link.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatch, translate
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sessrec.base.files import read_text
from sessrec.base.paths import is_inside, real, relative
from sessrec.base.patterns import lazy_pattern

# From the text of a build's settings file to the paths or globs that it reads, relative to it.
Sources = Callable[[str], list[str]]
_EVERYTHING = ["."]


class Build(NamedTuple):
    name: str
    file: str  # A glob for the name of its settings file.
    sources: Sources
    reads_dot_folders: bool = True


def _always(*folders: str) -> Sources:
    return lambda settings: list(folders)


def _if_it_says(pattern: str) -> Sources:
    """Return sources that are the whole folder if the settings match `pattern`, or else none."""
    return lambda settings: _EVERYTHING if re.search(pattern, settings) else []


def _values_of(key: str, settings: str) -> list[str]:
    """Return the plain values that a key has in YAML, TOML or JavaScript."""
    return re.findall(rf"""(?m)^[^#\n]*?\b{key}["']?\s*[:=]\s*["']?([^\s"',#!}}]+)""", settings)


def _docs_dir(settings: str) -> list[str]:
    return _values_of("docs_dir", settings) or ["docs"]


def _docusaurus(settings: str) -> list[str]:
    """Return the default folders of Docusaurus's plugins, and each `path` that is set."""
    return ["docs", "blog", "src/pages", "static", *_values_of("path", settings)]


def _manifest(settings: str) -> list[str]:
    sources = []
    for command, arguments in re.findall(r"(?m)^\s*([a-z-]+)[ \t]+(\S.*)", settings):
        words = arguments.split()
        if command in ("graft", "include"):
            sources += [word for word in words if command == "graft" or "/" in word]
        elif command == "recursive-include":
            sources += [f"{words[0]}/**/{word}" for word in words[1:]]
        elif command == "global-include":
            sources += [f"**/{word}" for word in words]
    return sources


def _listed(settings: str, dotted_key: str) -> list[str]:
    """Return the paths under a key of pyproject.toml. Poetry's may be tables with a `path`."""
    keys = dotted_key.split(".")
    if keys[1] not in settings:
        return []
    import tomllib

    found: Any = tomllib.loads(settings)
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    entries = found if isinstance(found, list) else []
    return [str(entry.get("path") if isinstance(entry, dict) else entry) for entry in entries]


def _included_by(dotted_key: str) -> Sources:
    return lambda settings: _listed(settings, dotted_key)


def _hatchling(settings: str) -> list[str]:
    if "hatchling.build" not in settings:
        return []
    for table in ("tool.hatch.build.targets.sdist", "tool.hatch.build"):
        chosen = _listed(settings, f"{table}.only-include") or _listed(settings, f"{table}.include")
        if chosen:
            return [pattern.lstrip("/") for pattern in chosen]
    return _EVERYTHING


BUILDS = (
    Build("MkDocs", "mkdocs*.y*ml", _docs_dir),
    Build("Zensical", "zensical.toml", _docs_dir),
    Build("Sphinx", "conf.py", _if_it_says(r"\b(?:project|extensions|source_suffix)\b|import \*")),
    Build("Docusaurus", "docusaurus.config.*", _docusaurus),
    Build("VitePress", ".vitepress", _always("."), reads_dot_folders=False),
    Build("VitePress", "package.json", _if_it_says(r'"vitepress"\s*:'), reads_dot_folders=False),
    Build("Eleventy", "*eleventy.*js", _always(".")),
    Build("Eleventy", "package.json", _if_it_says(r'"@11ty/eleventy"')),
    Build("Astro", "astro.config.*", _always("src", "public")),
    Build("Jekyll", "_config.*ml", _always("."), reads_dot_folders=False),
    Build("Doxygen", "Doxyfile*", _if_it_says(r"RECURSIVE\s*=\s*YES"), reads_dot_folders=False),
    Build("hatchling", "pyproject.toml", _hatchling),
    Build("setuptools", "MANIFEST.in", _manifest),
    Build("Flit", "pyproject.toml", _included_by("tool.flit.sdist.include")),
    Build("Poetry", "pyproject.toml", _included_by("tool.poetry.include")),
    Build("scikit-build-core", "pyproject.toml", _included_by("tool.scikit-build.sdist.include")),
)
_SETTINGS_FILE = lazy_pattern("|".join(translate(build.file) for build in BUILDS))


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []


def _settings_files(top: Path, place: Path) -> Iterator[Path]:
    """Yield the builds' settings files in the folders down to `place` and those at the top.

    Those at the top count because a `website/` can read `../docs`.
    """
    on_the_way = [folder for folder in (place, *place.parents) if is_inside(folder, top)]
    at_the_top = [top / name for name in _names_in(top)]
    for folder in dict.fromkeys(on_the_way + at_the_top):
        for name in filter(_SETTINGS_FILE.match, _names_in(folder)):
            yield folder / name


def _sources(build: Build, file: Path) -> list[str]:
    import tomllib  # Late, since every turn loads this module.

    try:
        settings = read_text(file) if file.is_file() else None
        return build.sources(settings or "")
    except (OSError, tomllib.TOMLDecodeError):
        return _EVERYTHING


def _reaches(build: Build, folder: Path, source: str, place: Path) -> bool:
    """Tell whether one of a build's sources takes in Markdown files at `place`."""
    pattern = PurePosixPath(source)
    is_for_other_files = pattern.suffix and not fnmatch("raw.md", pattern.name)
    if "*" in source and is_for_other_files:
        return False
    before_any_glob = takewhile(lambda part: not re.search(r"[*?\[]", part), pattern.parts)
    start = real(folder.joinpath(*before_any_glob))
    if not is_inside(place, start):
        return is_inside(start, place)
    is_hidden = any(part.startswith(".") for part in place.parts[len(start.parts) :])
    return build.reads_dot_folders or not is_hidden


def following_links_at(top: Path, place: Path) -> str | None:
    """Name the build that would follow a link at or under `place`, as `MkDocs (mkdocs.yml)`."""
    for file in _settings_files(top, place):
        for build in BUILDS:
            if not fnmatch(file.name, build.file):
                continue
            if any(_reaches(build, file.parent, each, place) for each in _sources(build, file)):
                return f"{build.name} ({relative(file, top)})"
    return None

"""Loading sessrec.toml and expanding its entries into a list of repos."""

import glob
import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.base.errors import UsageError, suggest
from sessrec.base.paths import absolute, config_file, real, shell_word
from sessrec.config.memory import MemorySettings
from sessrec.config.models import Defaults, RepoEntry, Settings
from sessrec.config.profiles import GLOBAL_LAYERS, ResolvedProfile, resolve_profiles
from sessrec.config.validation import Location, mistake, parse, read_config_text
from sessrec.git.checkouts import Checkout, home_checkout


@dataclass(frozen=True)
class ListedRepo:
    name: str
    path: Path  # As listed, made absolute.
    checkout: Checkout | None  # None if there is no repo at `path`.
    options: Defaults
    profile: ResolvedProfile
    global_layers: tuple[str, ...]


@dataclass(frozen=True)
class Config:
    file: Path
    settings: Settings
    profiles: dict[str, ResolvedProfile]
    repos: list[ListedRepo]

    def memory(self) -> MemorySettings:
        """With a path in `command` made absolute, since it runs from another folder."""
        values = self.settings.memory.model_dump()
        for program in [one for one in values["command"][:1] if "/" in one]:
            values["command"][0] = str(absolute(program, self.file.parent))
        return MemorySettings(**values)


def is_glob(entry: RepoEntry, file: Path) -> bool:
    return glob.has_magic(entry.path) and not absolute(entry.path, file.parent).exists()


def members(entry: RepoEntry, file: Path) -> list[tuple[Path, Checkout | None]]:
    """The paths that an entry lists. A glob lists only git repos."""
    if not is_glob(entry, file):
        path = absolute(entry.path, file.parent)
        return [(path, home_checkout(path))]
    # Only what the user wrote is a pattern, not the folder that it starts from.
    start, pattern = file.parent, entry.path
    if pattern.startswith("~"):
        home, _, pattern = pattern.partition("/")
        start = absolute(home)
    matches = sorted(glob.glob(pattern, root_dir=start, recursive=True))
    found = ((path, home_checkout(path)) for path in (absolute(start / m) for m in matches))
    return [(path, home) for path, home in found if home and "node_modules" not in path.parts]


def identity(path: Path, checkout: Checkout | None) -> Path:
    """The same for every path that leads to one repo."""
    return checkout.common_dir if checkout else real(path)


def _tell_apart(repos: list[ListedRepo], named: set[Path]) -> list[ListedRepo]:
    """Put parent folders before the names that several repos share."""
    for depth in range(2, max((len(repo.path.parts) for repo in repos), default=0) + 1):
        uses = Counter(repo.name for repo in repos)
        if len(uses) == len(repos):
            break
        repos = [
            replace(repo, name=os.path.join(*repo.path.parts[-depth:]))
            if uses[repo.name] > 1 and repo.path not in named
            else repo
            for repo in repos
        ]
    return repos


def _check_names(file: Path, settings: Settings, profiles: dict[str, ResolvedProfile]) -> None:
    tables: list[tuple[Location, Defaults]] = [(["defaults"], settings.defaults)]
    tables += [(["repos", index], entry) for index, entry in enumerate(settings.repos)]
    for location, table in tables:
        if table.profile not in profiles:
            problem = f"unknown profile {table.profile!r}. {suggest(table.profile, profiles)}"
            raise mistake(file, [*location, "profile"], problem)
    for index, layer in enumerate(settings.global_layers):
        if layer not in GLOBAL_LAYERS:
            problem = f"{layer!r} is not a global layer. {suggest(layer, GLOBAL_LAYERS)}"
            raise mistake(file, ["global", "layers", index], problem)
    taken = set()
    for index, entry in enumerate(settings.repos):
        if entry.name and is_glob(entry, file):
            raise mistake(file, ["repos", index, "name"], "a glob's repos cannot share one name")
        if entry.name and entry.name in taken:
            raise mistake(file, ["repos", index, "name"], f"{entry.name!r} is used twice")
        taken.add(entry.name)


def _options(
    entry: RepoEntry, defaults: Defaults, profiles: dict[str, ResolvedProfile]
) -> Defaults:
    """The repo's own keys outrank its profile's, which outrank `[defaults]`."""
    own = {key: getattr(entry, key) for key in entry.model_fields_set & set(Defaults.model_fields)}
    if ignore_file := profiles[own.get("profile", defaults.profile)].ignore_file:
        own.setdefault("ignore_file", ignore_file)
    return defaults.model_copy(update=own)


def _list_repos(
    file: Path, settings: Settings, profiles: dict[str, ResolvedProfile]
) -> list[ListedRepo]:
    chosen: dict[Path, tuple[RepoEntry, Path, Checkout | None]] = {}
    explicit: dict[Path, int] = {}
    for index, entry in enumerate(settings.repos):
        from_glob = is_glob(entry, file)
        for path, checkout in members(entry, file):
            key = identity(path, checkout)
            if key in explicit and not from_glob:
                problem = f"this repo is already listed as repos[{explicit[key]}]"
                raise mistake(file, ["repos", index, "path"], problem)
            if not from_glob:
                explicit[key] = index
            # Of two globs the later wins; a glob also meets a repo again through its worktrees.
            if not from_glob or (key not in explicit and chosen.get(key, [None])[0] is not entry):
                chosen[key] = entry, checkout.top if checkout and from_glob else path, checkout
    repos = []
    for entry, path, checkout in chosen.values():
        if entry.enabled:
            options = _options(entry, settings.defaults, profiles)
            name = entry.name or path.name
            repos.append(
                ListedRepo(
                    name,
                    path,
                    checkout,
                    options,
                    profiles[options.profile],
                    tuple(settings.global_layers),
                )
            )
    return _tell_apart(repos, {path for entry, path, _ in chosen.values() if entry.name})


def from_text(file: Path, text: str) -> Config:
    settings = parse(file, text, Settings)
    profiles = resolve_profiles(file, settings.profiles)
    _check_names(file, settings, profiles)
    return Config(file, settings, profiles, _list_repos(file, settings, profiles))


def load(file: Path) -> Config:
    if not file.exists():
        option = "" if file == config_file() else f" --config {shell_word(file)}"
        fix = f"Create one with: sessrec add PATH{option}"
        raise UsageError(f"there is no config at {file}", fix)
    return from_text(file, read_config_text(file))


def load_or_empty(file: Path) -> Config:
    return load(file) if file.exists() else from_text(file, "")

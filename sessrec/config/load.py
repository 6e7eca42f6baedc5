"""Loading sessrec.toml and expanding its entries into a list of repos."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.base.errors import UsageError, suggest, unknown
from sessrec.base.paths import absolute, config_file, know, real, shell_word
from sessrec.config import globs
from sessrec.config.memory import MemorySettings
from sessrec.config.models import Defaults, RepoEntry, Settings, names_in
from sessrec.config.pins import Pin, PinProblem
from sessrec.config.profiles import (
    GLOBAL_LAYERS,
    ResolvedProfile,
    combine,
    find_pins,
    resolve_profiles,
)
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
    glob: str | None = None  # The one that lists it, as it is written.


@dataclass(frozen=True)
class Config:
    file: Path
    settings: Settings
    profiles: dict[str, ResolvedProfile]
    repos: list[ListedRepo]

    def glob_entries(self) -> list[RepoEntry]:
        return [each for each in self.settings.repos if each.enabled and is_glob(each, self.file)]

    def profile_problems(self) -> list[UsageError]:
        problems = (profile.problem for profile in self.profiles.values())
        return list(dict.fromkeys(filter(None, problems)))

    def require_a_working_repo(self) -> None:
        """Raise the first mistake in a profile, unless some repo has a profile that works."""
        problems = [repo.profile.problem for repo in self.repos]
        if all(problems):
            for problem in filter(None, (*problems, *self.profile_problems())):
                if not isinstance(problem, PinProblem):
                    raise problem

    def unused_profile_problems(self) -> list[UsageError]:
        used = [repo.profile.problem for repo in self.repos]
        return [problem for problem in self.profile_problems() if problem not in used]

    def memory(self) -> MemorySettings:
        """Return the `[memory]` settings, with a program's path in `command` made absolute."""
        values = self.settings.memory.model_dump()
        command = values["command"]
        if command and "/" in command[0]:
            command[0] = str(absolute(command[0], self.file.parent))
        return MemorySettings(**values)


@dataclass(frozen=True)
class _Listing:
    """A repo, and the entry whose settings it gets."""

    entry: RepoEntry
    path: Path
    checkout: Checkout | None
    glob: str | None = None


def is_glob(entry: RepoEntry, file: Path) -> bool:
    return globs.has_wildcard(entry.path) and not absolute(entry.path, file.parent).exists()


def members(entry: RepoEntry, file: Path) -> list[tuple[Path, Checkout | None]]:
    """Return the paths that an entry lists, with their checkouts. A glob lists only git repos."""
    if not is_glob(entry, file):
        path = absolute(entry.path, file.parent)
        return [(path, home_checkout(path))]
    repos: list[tuple[Path, Checkout | None]] = []
    for path in globs.expand_listed(entry.path, file.parent):
        checkout = home_checkout(path)
        if checkout and "node_modules" not in path.parts:
            repos.append((path, checkout))
    return repos


def identity(path: Path, checkout: Checkout | None) -> Path:
    """Return a key that is the same for every path that leads to one repo."""
    if checkout is None:
        return real(path)
    know(checkout.top)
    return Path(know(real(checkout.common_dir)))


def _check_profile_name(
    file: Path, location: Location, names: str | list[str], profiles: dict[str, ResolvedProfile]
) -> None:
    for name in names_in(names):
        if name not in profiles:
            problem = f"unknown profile {name!r}. {suggest(name, profiles)}"
            raise mistake(file, [*location, "profile"], problem)


def _check_repo_names(file: Path, entries: list[RepoEntry]) -> None:
    taken = set()
    for index, entry in enumerate(entries):
        if not entry.name:
            continue
        if is_glob(entry, file):
            raise mistake(file, ["repos", index, "name"], "a glob's repos cannot share one name")
        if entry.name in taken:
            raise mistake(file, ["repos", index, "name"], f"{entry.name!r} is used twice")
        taken.add(entry.name)


def mistyped_ids(names: Sequence[str], profiles: Sequence[ResolvedProfile]) -> list[str]:
    """Describe each name that is no hook's id in these profiles.

    A profile that can't be read may have any id, so with one of those no name is mistyped.
    """
    if any(profile.problem for profile in profiles):
        return []
    ids = {name for profile in profiles for hook in profile.hooks for name in hook.ids}
    return [unknown("ported hook", name, ids) for name in names if name not in ids]


def _check_skips(file: Path, settings: Settings, profiles: dict[str, ResolvedProfile]) -> None:
    used = [_profile_of(entry, settings.defaults, profiles) for entry in settings.repos]
    for index, entry in enumerate(settings.repos):
        for problem in mistyped_ids(entry.skip, [used[index]]) if entry.enabled else ():
            raise mistake(file, ["repos", index, "skip"], problem)
    for_new_repos = [profiles[name] for name in names_in(settings.defaults.profile)]
    for problem in mistyped_ids(settings.defaults.skip, used + for_new_repos) if used else ():
        raise mistake(file, ["defaults", "skip"], problem)


def _check_names(file: Path, settings: Settings, profiles: dict[str, ResolvedProfile]) -> None:
    _check_profile_name(file, ["defaults"], settings.defaults.profile, profiles)
    for index, entry in enumerate(settings.repos):
        _check_profile_name(file, ["repos", index], entry.profile, profiles)
    for index, layer in enumerate(settings.global_layers):
        if layer not in GLOBAL_LAYERS:
            problem = f"{layer!r} is not a global layer. {suggest(layer, GLOBAL_LAYERS)}"
            raise mistake(file, ["global", "layers", index], problem)
    _check_repo_names(file, settings.repos)
    _check_skips(file, settings, profiles)


def _is_respelled(first: _Listing, entry: RepoEntry, path: Path) -> bool:
    """Tell whether an entry only repeats the first, with its folder spelled in another way."""
    has_same_settings = first.entry.model_copy(update={"path": entry.path}) == entry
    is_spelled_otherwise = os.path.realpath(first.path) != os.path.realpath(path)
    return has_same_settings and is_spelled_otherwise and real(first.path) == real(path)


def _choose_listings(file: Path, entries: list[RepoEntry]) -> list[_Listing]:
    """Choose one entry for each repo. Its own beats a glob, and of two globs the later wins."""
    listings: dict[Path, _Listing] = {}
    own_entries: dict[Path, int] = {}
    for index, entry in enumerate(entries):
        from_glob = is_glob(entry, file)
        for path, checkout in members(entry, file):
            key = identity(path, checkout)
            if not from_glob:
                if key in own_entries and _is_respelled(listings[key], entry, path):
                    continue
                if key in own_entries:
                    problem = f"this repo is already listed as repos[{own_entries[key]}]"
                    raise mistake(file, ["repos", index, "path"], problem)
                own_entries[key] = index
                listings[key] = _Listing(entry, path, checkout)
            elif checkout and key not in own_entries:
                # A glob meets a repo again through its worktrees.
                met_already = key in listings and listings[key].entry is entry
                if not met_already:
                    listings[key] = _Listing(entry, checkout.top, checkout, entry.path)
    return list(listings.values())


def _profile_of(
    entry: RepoEntry, defaults: Defaults, profiles: dict[str, ResolvedProfile]
) -> ResolvedProfile:
    names = entry.profile if "profile" in entry.model_fields_set else defaults.profile
    return combine([profiles[name] for name in names_in(names)])


def _options(entry: RepoEntry, defaults: Defaults, profile: ResolvedProfile) -> Defaults:
    """Return a repo's settings: its own keys, then its profile's, then `[defaults]`."""
    own_keys = entry.model_fields_set & set(Defaults.model_fields)
    overrides = {key: getattr(entry, key) for key in own_keys}
    overrides["env"] = defaults.env | entry.env
    if profile.ignore_file:
        overrides.setdefault("ignore_file", profile.ignore_file)
    return defaults.model_copy(update=overrides)


def _tell_apart(repos: list[ListedRepo], named_by_user: set[Path]) -> list[ListedRepo]:
    """Put parent folders before the names that several repos share."""
    repos = list(repos)
    deepest = max((len(repo.path.parts) for repo in repos), default=0)
    for depth in range(2, deepest + 1):
        uses = Counter(repo.name for repo in repos)
        if len(uses) == len(repos):
            break
        for index, repo in enumerate(repos):
            if uses[repo.name] > 1 and repo.path not in named_by_user:
                longer_name = os.path.join(*repo.path.parts[-depth:])
                repos[index] = replace(repo, name=longer_name)
    return repos


def _list_repos(
    file: Path, settings: Settings, profiles: dict[str, ResolvedProfile]
) -> list[ListedRepo]:
    defaults = settings.defaults
    repos = []
    named_by_user = set()
    # Once for each entry, since a glob's repos share theirs.
    profile_of = {id(each): _profile_of(each, defaults, profiles) for each in settings.repos}
    for listing in _choose_listings(file, settings.repos):
        entry = listing.entry
        if entry.name:
            named_by_user.add(listing.path)
        if not entry.enabled or (entry.optional and not os.path.exists(listing.path)):
            continue
        profile = profile_of[id(entry)]
        repo = ListedRepo(
            name=entry.name or listing.path.name,
            path=listing.path,
            checkout=listing.checkout,
            options=_options(entry, defaults, profile),
            profile=profile,
            global_layers=tuple(settings.global_layers),
            glob=listing.glob,
        )
        repos.append(repo)
    return _tell_apart(repos, named_by_user)


def from_text(file: Path, text: str) -> Config:
    """Load a config from its text. `file` anchors relative paths and is named in errors."""
    settings = parse(file, text, Settings)
    profiles = resolve_profiles(file, settings.profiles)
    _check_names(file, settings, profiles)
    config = Config(file, settings, profiles, _list_repos(file, settings, profiles))
    if any(profiles[name].problem for name in settings.profiles):
        config.require_a_working_repo()
    return config


def load(file: Path) -> Config:
    if not file.exists():
        fix = "Create one with: sessrec add PATH"
        if file != config_file():
            fix += f" --config {shell_word(file)}"
        raise UsageError(f"there is no config at {file}", fix)
    config = from_text(file, read_config_text(file))
    config.require_a_working_repo()
    return config


def load_settings(file: Path) -> Settings:
    """Load the config's settings, without looking at any repo or profile."""
    return parse(file, read_config_text(file), Settings)


def load_pins(file: Path) -> dict[str, tuple[Path, Pin]]:
    """Load each pinned profile's file and pin, without resolving any profile."""
    return find_pins(file, load_settings(file).profiles if file.exists() else {})


def load_or_empty(file: Path) -> Config:
    return from_text(file, read_config_text(file) if file.exists() else "")

"""profile list, show and import."""

import re
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError, UsageError, suggest, unknown
from sessrec.base.paths import absolute
from sessrec.config.load import Config, load_or_empty
from sessrec.config.profiles import ResolvedProfile
from sessrec.git.checkouts import checkout_around
from sessrec.sync import profile_import


@dataclass(frozen=True)
class ScriptCopy:
    from_: Path
    to: str


@dataclass(frozen=True)
class ProfileView:
    name: str
    description: str
    file: Path | None  # None for a built-in one.
    layers: tuple[str, ...]
    ignore_file: str | None
    hooks: list[Json]  # Each has the keys that its agent takes.
    scripts: list[ScriptCopy]


@dataclass(frozen=True)
class ProfileList:
    profiles: list[ProfileView]


@dataclass(frozen=True)
class ProfileImportResult:
    profile: str
    file: Path
    hooks: list[Json]
    scripts: list[str]
    permissions_left: int
    remarks: list[str]


def how_to_combine(profile: str, layer: str) -> str:
    return (
        "give the repo a profile of your own. In the config:\n"
        f'  [profiles.mine]\n  extends = "{profile}"\n  layers = ["{layer}"]\n'
        "Then: sessrec add PATH --profile mine"
    )


def _view(profile: ResolvedProfile) -> ProfileView:
    return ProfileView(
        name=profile.name,
        description=profile.description,
        file=profile.file,
        layers=profile.layers,
        ignore_file=profile.ignore_file,
        hooks=[hook.model_dump(mode="json", exclude_none=True) for hook in profile.hooks],
        scripts=[ScriptCopy(script.source, script.to) for script in profile.scripts],
    )


def list_profiles(config: Path) -> ProfileList:
    return ProfileList(list(map(_view, load_or_empty(config).profiles.values())))


def show(config: Path, name: str) -> ProfileView:
    profiles = load_or_empty(config).profiles
    if name not in profiles:
        raise SessrecError(unknown("profile", name, profiles), "See: sessrec profile list")
    return _view(profiles[name])


def _check_new_name(config: Config, name: str) -> None:
    fix = "Choose another with --name."
    if name in config.profiles:
        raise UsageError(f"the profile name {name!r} is taken", fix)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(
            f"the profile name {name!r} must be letters, digits, '.', '-' and '_'", fix
        )


def _top_of(config: Config, repo: str) -> Path:
    listed = {each.name: each.checkout for each in config.repos}
    checkout = listed.get(repo)
    if checkout is None and absolute(repo).exists():
        checkout = checkout_around(absolute(repo))
    if checkout is None:
        raise SessrecError(
            f"{repo!r} is neither a git repo nor a listed name. {suggest(repo, listed)}",
            "Give the path of the repo whose hooks you want.",
        )
    return checkout.top


def import_hooks(config_file: Path, repo: str, name: str) -> ProfileImportResult:
    config = load_or_empty(config_file)
    _check_new_name(config, name)
    top = _top_of(config, repo)
    found = profile_import.read(top)
    file = config.file.parent / "profiles" / f"{name}.toml"
    profile_import.save(found, top, file)
    return ProfileImportResult(
        name, file, found.hooks, found.scripts, found.permissions_left, found.remarks
    )

"""Listing, showing, importing, updating and exporting profiles."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError, UsageError, suggest, unknown
from sessrec.base.paths import absolute, real
from sessrec.config.load import Config, load_or_empty, load_pins
from sessrec.config.models import Hook
from sessrec.config.pins import ImportReport
from sessrec.config.profiles import FILE_IN_FOLDER, ResolvedProfile
from sessrec.git import urls
from sessrec.git.checkouts import checkout_around, is_bare
from sessrec.hooks.profiles import exporting, imported, importing, plugin_folder
from sessrec.hooks.profiles.hook_files import AGENT_FOLDERS, HookSource
from sessrec.hooks.profiles.imported import ProfileUpdate
from sessrec.redaction.redactor import make_redactor
from sessrec.service import pins
from sessrec.service.pins import PinUpdate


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
    problem: str | None
    url: str | None
    rev: str | None
    commit: str | None


@dataclass(frozen=True)
class ProfileList:
    profiles: list[ProfileView]


@dataclass
class ProfileImportResult(ImportReport):
    profile: str
    file: Path
    scripts: list[str]
    url: str | None = None
    rev: str | None = None
    commit: str | None = None


@dataclass(frozen=True)
class PluginExport:
    profile: str
    folder: Path
    plugin: str  # As `claude plugin install` takes it.
    version: str
    hooks: list[str]
    files: list[str]
    left: list[exporting.Left]
    settings: Json  # For a repo's .claude/settings.json.


def _hook_view(hook: Hook) -> Json:
    unused = {key for key in ("also", "projects") if not getattr(hook, key)}
    return hook.model_dump(mode="json", exclude_none=True, exclude=unused)


def _view(profile: ResolvedProfile) -> ProfileView:
    pin = profile.pin
    return ProfileView(
        name=profile.name,
        description=profile.description,
        file=profile.file,
        layers=profile.layers,
        ignore_file=profile.ignore_file,
        hooks=list(map(_hook_view, profile.hooks)),
        scripts=[ScriptCopy(script.source, script.to) for script in profile.scripts],
        problem=str(profile.problem) if profile.problem else None,
        url=pin.shown_url if pin else None,
        rev=pin.rev if pin else None,
        commit=pin.commit if pin else None,
    )


def list_profiles(config: Path) -> ProfileList:
    loaded = load_or_empty(config)
    loaded.require_a_working_repo()
    return ProfileList(list(map(_view, loaded.profiles.values())))


def _find(config: Config, name: str) -> ResolvedProfile:
    if name not in config.profiles:
        raise SessrecError(unknown("profile", name, config.profiles), "See: sessrec profile list")
    return config.profiles[name]


def _usable(config: Config, name: str) -> ResolvedProfile:
    profile = _find(config, name)
    if profile.problem:
        raise profile.problem
    return profile


def show(config: Path, name: str) -> ProfileView:
    return _view(_usable(load_or_empty(config), name))


def _check_new_name(config: Config, name: str) -> None:
    fix = "Choose another with --name."
    if name in config.profiles:
        raise UsageError(f"the profile name {name!r} is taken", fix)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(
            f"the profile name {name!r} must be letters, digits, '.', '-' and '_'", fix
        )


def _source_folder(config: Config, source: str) -> Path:
    """Return the folder to import from, given a listed repo's name or any path in a source."""
    listed = {each.name: each.checkout.top for each in config.repos if each.checkout}
    if source in listed:
        return listed[source]
    path = absolute(source)
    if not path.exists():
        raise SessrecError(
            f"{source!r} is neither a folder nor a listed name. {suggest(source, listed)}",
            "Give the path of the repo whose hooks you want, or a folder such as ~/.claude.",
        )
    folder = path if path.is_dir() else path.parent
    if HookSource.at(folder).agent:
        return folder
    if folder.name in AGENT_FOLDERS and importing.is_published(folder.parent):
        return folder  # It stands for the repo's own hooks, not those that the repo publishes.
    checkout = checkout_around(folder)
    if checkout is None:
        is_part_of_one = folder.name in (*AGENT_FOLDERS, "hooks", ".claude-plugin")
        return folder.parent if is_part_of_one and not importing.is_a_source(folder) else folder
    for each in (real(folder), *real(folder).parents):
        if each == real(checkout.top):
            break
        # A plugin without hooks is an error, and no reason to take those of the repo around it.
        if importing.is_a_source(each) or (each / ".claude-plugin").is_dir():
            return each
    return checkout.top


def _import_url(config: Path, url: str, name: str, rev: str | None) -> ProfileImportResult:
    pin, reading = pins.create(config, name, url, rev)
    if pin.shown_url != pin.url:
        remark = "The URL in the config holds your login. Take it out before you share it."
        reading.remarks.append(remark)
    return ProfileImportResult(
        name, config, reading.scripts, pin.shown_url, pin.rev, pin.commit, **reading.reported()
    )


def import_hooks(
    config_file: Path, source: str, name: str, rev: str | None = None
) -> ProfileImportResult:
    """Make a profile from a source's hooks. A URL, a bare repo or a `rev` gives a pinned one."""
    config = load_or_empty(config_file)
    _check_new_name(config, name)
    path = absolute(source)
    if urls.is_remote(source) and not os.path.exists(path):
        return _import_url(config_file, source, name, rev)
    if is_bare(path):
        return _import_url(config_file, str(path), name, rev)
    if rev is not None:
        return _import_url(config_file, str(_source_folder(config, source)), name, rev)
    folder = _source_folder(config, source)
    found = importing.read(folder)
    file = config.file.parent / "profiles" / f"{name}.toml"
    imported.create(found, folder, file)
    return ProfileImportResult(name, file, list(found.files), **found.reported())


def update(
    config: Path, name: str, dry_run: bool, force: bool, rev: str | None = None
) -> ProfileUpdate | PinUpdate:
    """Move a pinned profile's commit, or take an imported one from its source again."""
    pinned = load_pins(config)
    if name in pinned:
        defined_in, pin = pinned[name]
        return pins.update(name, defined_in, pin, rev, dry_run)
    file = _find(load_or_empty(config), name).file
    if rev is not None:
        raise UsageError(f"{name!r} has no `url`, so it has no revs", "Leave out --rev.")
    if file is None:
        raise UsageError(f"{name!r} is built in", "Only an imported profile has a source.")
    folder = real(file).parent if real(file).name == FILE_IN_FOLDER else file.with_suffix("")
    return imported.update(name, folder, dry_run, force)


def _place_in_repo(folder: Path) -> str:
    """Return a folder's path from the top of its repo. Outside one, that is only its name."""
    tops = [parent for parent in folder.parents if (parent / ".git").exists()]
    return f"./{folder.relative_to(tops[0] if tops else folder.parent)}"


def export(config_file: Path, name: str, output: str) -> PluginExport:
    """Write a profile's hooks to the folder `output` as a Claude Code plugin."""
    config = load_or_empty(config_file)
    profile = _usable(config, name)
    plugin = exporting.as_plugin(profile, make_redactor(config.settings.redact.patterns))
    folder = real(absolute(output))
    files = plugin_folder.write(folder, plugin.files)
    full_name = f"{plugin.name}@{plugin.marketplace}"
    source = {"source": "directory", "path": _place_in_repo(folder)}
    settings = {
        "extraKnownMarketplaces": {plugin.marketplace: {"source": source}},
        "enabledPlugins": {full_name: True},
        # Without this, the first `claude -p` on a machine runs before the plugin is there.
        "env": {"CLAUDE_CODE_SYNC_PLUGIN_INSTALL": "1"},
    }
    return PluginExport(
        name, folder, full_name, plugin.version, plugin.hooks, files, plugin.left, settings
    )

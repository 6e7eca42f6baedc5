"""Finding profiles and folding each one's parents into it."""

import os
import stat
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from sessrec.agents import AGENTS
from sessrec.base.errors import UsageError, describe, suggest
from sessrec.base.paths import absolute
from sessrec.base.text import decode_exactly
from sessrec.config.models import Hook, IgnoreFile, Profile
from sessrec.config.validation import Location, mistake, parse, read_config_text

LAYERS = ("launcher", *AGENTS, "git", "ignore", "hooks", "bin", "memory")
_GLOBAL_AGENTS = [agent.name for agent in AGENTS.values() if agent.user_hook_file]
GLOBAL_LAYERS = (*_GLOBAL_AGENTS, "memory")

# Hooks that git runs in a client's repo, and whether git writes to their standard input.
GIT_EVENTS = {
    "applypatch-msg": False,
    "pre-applypatch": False,
    "post-applypatch": False,
    "pre-commit": False,
    "pre-merge-commit": False,
    "prepare-commit-msg": False,
    "commit-msg": False,
    "post-commit": False,
    "pre-rebase": False,
    "post-checkout": False,
    "post-merge": False,
    "pre-auto-gc": False,
    "sendemail-validate": False,
    "post-index-change": False,
    "pre-push": True,
    "post-rewrite": True,
    "reference-transaction": True,
}


@dataclass(frozen=True)
class ScriptFile:
    to: str
    source: Path
    text: str
    executable: bool


@dataclass(frozen=True)
class ResolvedProfile:
    name: str
    description: str
    file: Path | None  # None for a built-in one.
    layers: tuple[str, ...]
    ignore_file: IgnoreFile | None
    hooks: tuple[Hook, ...]
    scripts: tuple[ScriptFile, ...]


@dataclass(frozen=True)
class _Definition:
    name: str
    profile: Profile
    file: Path
    location: Location = ()
    built_in: bool = False

    def mistake(self, location: Location, problem: str) -> UsageError:
        return mistake(self.file, [*self.location, *location], problem)


def _built_in_folder() -> Path:
    package = Path(__file__).parent.parent
    # A wheel carries the profiles inside the package; a checkout has them beside it.
    if (package / "profiles").is_dir():
        return package / "profiles"
    return package.parent / "profiles"


def _read_folder(folder: Path, built_in: bool) -> dict[str, _Definition]:
    definitions = {}
    for file in sorted(folder.glob("[!.]*.toml")):
        profile = parse(file, read_config_text(file), Profile)
        definitions[file.stem] = _Definition(file.stem, profile, file, built_in=built_in)
    return definitions


def _check_git_hook(file: Path, location: Location, hook: Hook) -> None:
    if hook.event not in GIT_EVENTS:
        problem = f"unknown git hook {hook.event!r}. {suggest(hook.event, GIT_EVENTS)}"
        raise mistake(file, [*location, "event"], problem)
    unused_keys = hook.model_fields_set - {"source", "event", "command"}
    if unused_keys:
        problem = "a git hook takes only 'source', 'event' and 'command'"
        raise mistake(file, [*location, min(unused_keys)], problem)


def _event_meant(event: str, known_events: frozenset[str]) -> str | None:
    """Agents gain events often, so only a near miss counts as a mistake."""
    if event in known_events:
        return None
    by_lower_case = {known.lower(): known for known in known_events}
    near = get_close_matches(event.lower(), by_lower_case, cutoff=0.85)
    if not near:
        return None
    return by_lower_case[near[0]]


def _check_agent_hook(file: Path, location: Location, hook: Hook) -> None:
    agent = AGENTS.get(hook.source)
    if agent is None:
        hint = suggest(hook.source, [*AGENTS, "git"])
        problem = f"expected an agent or 'git', not {hook.source!r}. {hint}"
        raise mistake(file, [*location, "source"], problem)
    if agent.layout == "plugin":
        problem = f"{agent.title} has plugins, not hooks; port one with 'scripts'"
        raise mistake(file, [*location, "source"], problem)
    meant = _event_meant(hook.event, agent.known_events)
    if meant:
        problem = f"unknown event {hook.event!r}. Did you mean {meant!r}?"
        raise mistake(file, [*location, "event"], problem)


def check_hook(file: Path, location: Location, hook: Hook) -> None:
    if hook.source == "git":
        _check_git_hook(file, location, hook)
    else:
        _check_agent_hook(file, location, hook)


def _check_layer_names(definition: _Definition, key: str, names: list[str]) -> None:
    for name in names:
        if name not in LAYERS:
            raise definition.mistake([key], f"unknown layer {name!r}. {suggest(name, LAYERS)}")


def _check(definition: _Definition) -> None:
    profile = definition.profile
    _check_layer_names(definition, "layers", profile.layers)
    _check_layer_names(definition, "without", profile.without)
    if "launcher" in profile.without:
        raise definition.mistake(["without"], "every other layer needs 'launcher'")
    for index, hook in enumerate(profile.hooks):
        check_hook(definition.file, [*definition.location, "hooks", index], hook)


def _find_script(source: str, profile_file: Path, config_file: Path) -> Path:
    beside_profile = absolute(source, profile_file.parent)
    beside_config = absolute(source, config_file.parent)
    if not os.path.exists(beside_profile) and os.path.exists(beside_config):
        return beside_config
    return beside_profile


def _read_scripts(definition: _Definition, config_file: Path) -> list[ScriptFile]:
    scripts = []
    for index, script in enumerate(definition.profile.scripts):
        source = _find_script(script.source, definition.file, config_file)
        try:
            text = decode_exactly(source.read_bytes())
            executable = bool(source.stat().st_mode & stat.S_IXUSR)
        except OSError as error:
            problem = f"cannot read {describe(error)}"
            raise definition.mistake(["scripts", index, "from"], problem) from None
        scripts.append(ScriptFile(script.to, source, text, executable))
    return scripts


def _fold(lineage: list[_Definition], config_file: Path) -> ResolvedProfile:
    layers = {"launcher"}
    hooks: list[Hook] = []
    scripts: dict[str, ScriptFile] = {}
    ignore_file = None
    for definition in reversed(lineage):
        profile = definition.profile
        if "hooks" in profile.without:
            hooks.clear()
            scripts.clear()
        layers.update(profile.layers)
        layers.difference_update(profile.without)
        hooks += [hook for hook in profile.hooks if hook not in hooks]
        for script in _read_scripts(definition, config_file):
            scripts[script.to] = script
        ignore_file = profile.ignore_file or ignore_file
    # This layer is on whenever there is something to port, whatever `layers` says.
    if hooks or scripts:
        layers.add("hooks")
    else:
        layers.discard("hooks")
    own = lineage[0]
    return ResolvedProfile(
        name=own.name,
        description=own.profile.description,
        file=None if own.built_in else own.file,
        layers=tuple(layer for layer in LAYERS if layer in layers),
        ignore_file=ignore_file,
        hooks=tuple(hooks),
        scripts=tuple(scripts.values()),
    )


def _lineage(
    definition: _Definition, definitions: dict[str, _Definition], built_in: dict[str, _Definition]
) -> list[_Definition]:
    """The profile itself, then its parent, and so on."""
    lineage = [definition]
    child = definition
    while child.profile.extends:
        parent_name = child.profile.extends
        # A profile that takes a built-in one's name can still extend the built-in one.
        shadows = parent_name == child.name and parent_name in built_in
        if child.built_in or shadows:
            parent = built_in.get(parent_name)
        else:
            parent = definitions.get(parent_name)
        if parent is None:
            hint = suggest(parent_name, definitions.keys() - {child.name})
            raise child.mistake(["extends"], f"unknown profile {parent_name!r}. {hint}")
        if parent in lineage:
            circle = " -> ".join(member.name for member in [*lineage, parent])
            raise child.mistake(["extends"], f"these profiles extend in a circle: {circle}")
        lineage.append(parent)
        child = parent
    return lineage


def resolve_profiles(config_file: Path, inline: dict[str, Profile]) -> dict[str, ResolvedProfile]:
    """The built-in profiles, those in `profiles/` beside the config, and those inside it."""
    built_in = _read_folder(_built_in_folder(), built_in=True)
    own = _read_folder(config_file.parent / "profiles", built_in=False)
    for name, profile in inline.items():
        if name in own:
            raise mistake(config_file, ["profiles", name], f"also defined in {own[name].file}")
        own[name] = _Definition(name, profile, config_file, ("profiles", name))
    definitions = built_in | own
    for definition in definitions.values():
        _check(definition)
    resolved = {}
    for name, definition in definitions.items():
        lineage = _lineage(definition, definitions, built_in)
        resolved[name] = _fold(lineage, config_file)
    return resolved

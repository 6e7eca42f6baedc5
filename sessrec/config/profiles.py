"""Finding profiles and folding each one's parents into it."""

import os
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from sessrec.agents import AGENTS
from sessrec.base.errors import UsageError, describe, suggest
from sessrec.base.paths import absolute
from sessrec.base.text import decode_exactly
from sessrec.config.models import Hook, IgnoreFile, Profile
from sessrec.config.validation import Location, mistake, parse, read_config_text

LAYERS = ("launcher", *AGENTS, "git", "ignore", "hooks", "bin", "memory")
GLOBAL_LAYERS = (*(agent.name for agent in AGENTS.values() if agent.user_hook_file), "memory")

# Hooks that git runs in a client's repo, and whether git writes to their standard input.
GIT_EVENTS = {
    **dict.fromkeys(("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit"), False),
    **dict.fromkeys(("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"), False),
    **dict.fromkeys(("pre-rebase", "post-checkout", "post-merge", "pre-auto-gc"), False),
    **dict.fromkeys(("sendemail-validate", "post-index-change"), False),
    **dict.fromkeys(("pre-push", "post-rewrite", "reference-transaction"), True),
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
    return package / "profiles" if (package / "profiles").is_dir() else package.parent / "profiles"


def _read_folder(folder: Path) -> dict[str, _Definition]:
    return {
        file.stem: _Definition(file.stem, parse(file, read_config_text(file), Profile), file)
        for file in sorted(folder.glob("[!.]*.toml"))
    }


def check_hook(file: Path, location: Location, hook: Hook) -> None:
    def fail(key: str, problem: str) -> UsageError:
        return mistake(file, [*location, key], problem)

    if hook.source == "git":
        if hook.event not in GIT_EVENTS:
            raise fail(
                "event", f"unknown git hook {hook.event!r}. {suggest(hook.event, GIT_EVENTS)}"
            )
        if unused := sorted(hook.model_fields_set - {"source", "event", "command"}):
            raise fail(unused[0], "a git hook takes only 'source', 'event' and 'command'")
    elif hook.source not in AGENTS:
        hint = suggest(hook.source, [*AGENTS, "git"])
        raise fail("source", f"expected an agent or 'git', not {hook.source!r}. {hint}")
    elif AGENTS[hook.source].layout == "plugin":
        raise fail(
            "source", f"{AGENTS[hook.source].title} has plugins, not hooks; port one with 'scripts'"
        )
    else:
        # Agents gain events often, so only a near miss counts as a mistake.
        known = AGENTS[hook.source].known_events
        near = get_close_matches(hook.event.lower(), [e.lower() for e in known], cutoff=0.85)
        if hook.event not in known and near:
            meant = next(event for event in known if event.lower() == near[0])
            raise fail("event", f"unknown event {hook.event!r}. Did you mean {meant!r}?")


def _check(definition: _Definition) -> None:
    profile = definition.profile
    for key, names in (("layers", profile.layers), ("without", profile.without)):
        for name in names:
            if name not in LAYERS:
                raise definition.mistake([key], f"unknown layer {name!r}. {suggest(name, LAYERS)}")
    if "launcher" in profile.without:
        raise definition.mistake(["without"], "every other layer needs 'launcher'")
    for index, hook in enumerate(profile.hooks):
        check_hook(definition.file, [*definition.location, "hooks", index], hook)


def _read_scripts(definition: _Definition, config_file: Path) -> list[ScriptFile]:
    scripts = []
    for index, script in enumerate(definition.profile.scripts):
        places = [absolute(script.source, f.parent) for f in (definition.file, config_file)]
        source = next(filter(os.path.exists, places), places[0])
        try:
            text, executable = (
                decode_exactly(source.read_bytes()),
                bool(source.stat().st_mode & 0o100),
            )
        except OSError as error:
            problem = f"cannot read {describe(error)}"
            raise definition.mistake(["scripts", index, "from"], problem) from None
        scripts.append(ScriptFile(script.to, source, text, executable))
    return scripts


def _fold(lineage: list[_Definition], config_file: Path) -> ResolvedProfile:
    layers = {"launcher"}
    hooks: list[Hook] = []
    scripts: dict[str, ScriptFile] = {}
    for definition in reversed(lineage):
        profile = definition.profile
        if "hooks" in profile.without:
            hooks, scripts = [], {}
        layers = (layers | set(profile.layers)) - set(profile.without) - {"hooks"}
        hooks += [hook for hook in profile.hooks if hook not in hooks]
        scripts |= {script.to: script for script in _read_scripts(definition, config_file)}
    if hooks or scripts:
        layers.add("hooks")
    own = lineage[0]
    return ResolvedProfile(
        name=own.name,
        description=own.profile.description,
        file=None if own.built_in else own.file,
        layers=tuple(layer for layer in LAYERS if layer in layers),
        ignore_file=next(filter(None, (link.profile.ignore_file for link in lineage)), None),
        hooks=tuple(hooks),
        scripts=tuple(scripts.values()),
    )


def resolve_profiles(config_file: Path, inline: dict[str, Profile]) -> dict[str, ResolvedProfile]:
    """The built-in profiles, those in `profiles/` beside the config, and those inside it."""
    built_in = {
        name: replace(found, built_in=True)
        for name, found in _read_folder(_built_in_folder()).items()
    }
    own = _read_folder(config_file.parent / "profiles")
    for name, profile in inline.items():
        if name in own:
            raise mistake(config_file, ["profiles", name], f"also defined in {own[name].file}")
        own[name] = _Definition(name, profile, config_file, ("profiles", name))
    definitions = built_in | own

    def lineage(definition: _Definition) -> list[_Definition]:
        chain = [definition]
        while parent_name := (child := chain[-1]).profile.extends:
            # A profile that takes a built-in one's name can still extend the built-in one.
            shadows = parent_name == child.name and parent_name in built_in
            parent = (built_in if child.built_in or shadows else definitions).get(parent_name)
            if parent is None:
                hint = suggest(parent_name, definitions.keys() - {child.name})
                raise child.mistake(["extends"], f"unknown profile {parent_name!r}. {hint}")
            if parent in chain:
                circle = " -> ".join(link.name for link in [*chain, parent])
                raise child.mistake(["extends"], f"these profiles extend in a circle: {circle}")
            chain.append(parent)
        return chain

    for definition in definitions.values():
        _check(definition)
    return {name: _fold(lineage(found), config_file) for name, found in definitions.items()}

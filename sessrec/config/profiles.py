"""Finding profiles, folding each one's parents into it, and combining several."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.agents import hook_names
from sessrec.agents.table import AGENTS
from sessrec.base.errors import UsageError, describe, suggest
from sessrec.base.paths import abbreviate, absolute, real
from sessrec.config import hook_ids, pins, script_files
from sessrec.config.hook_checks import check_hook
from sessrec.config.models import Hook, IgnoreFile, Profile, names_in
from sessrec.config.pins import Pin
from sessrec.config.script_files import ScriptFile
from sessrec.config.validation import Location, mistake, parse, read_config_text
from sessrec.git import urls

LAYERS = ("launcher", *AGENTS, "git", "ignore", "hooks", "bin", "memory")
GLOBAL_LAYERS = (*AGENTS, "memory", "mcp")
FILE_IN_FOLDER = "profile.toml"  # For a profile that is a folder, with its scripts in it.


@dataclass(frozen=True)
class ResolvedProfile:
    name: str
    description: str = ""
    file: Path | None = None  # None for a built-in one.
    layers: tuple[str, ...] = ("launcher",)
    ignore_file: IgnoreFile | None = None
    hooks: tuple[Hook, ...] = ()  # Each has its id.
    scripts: tuple[ScriptFile, ...] = ()
    owners: dict[str, str] = field(default_factory=dict)  # The profile of each hook's identity.
    problem: UsageError | None = None  # With one, it can't be used.
    pin: Pin | None = None  # Its own, not a parent's.


@dataclass(frozen=True)
class _Definition:
    name: str
    file: Path
    inline: Profile | None = None
    built_in: bool = False

    @property
    def location(self) -> Location:
        return () if self.inline is None else ("profiles", self.name)

    def read(self) -> Profile:
        return self.inline or parse(self.file, read_config_text(self.file), Profile)

    def mistake(self, location: Location, problem: str) -> UsageError:
        return mistake(self.file, [*self.location, *location], problem)


def _built_in_folder() -> Path:
    package = Path(__file__).parent.parent
    # A wheel carries the profiles inside the package; a checkout has them beside it.
    if (package / "profiles").is_dir():
        return package / "profiles"
    return package.parent / "profiles"


def _in_folder(folder: Path, built_in: bool) -> dict[str, _Definition]:
    files = {file.parent.name: file for file in sorted(folder.glob(f"[!.]*/{FILE_IN_FOLDER}"))}
    files |= {file.stem: file for file in sorted(folder.glob("[!.]*.toml"))}
    return {name: _Definition(name, file, built_in=built_in) for name, file in files.items()}


def _check_layer_names(definition: _Definition, key: str, names: list[str]) -> None:
    for name in names:
        if name not in LAYERS:
            raise definition.mistake([key], f"unknown layer {name!r}. {suggest(name, LAYERS)}")


def _check(definition: _Definition, profile: Profile) -> None:
    _check_layer_names(definition, "layers", profile.layers)
    _check_layer_names(definition, "without", profile.without)
    if "launcher" in profile.without:
        raise definition.mistake(["without"], "every other layer needs 'launcher'")
    for index, hook in enumerate(profile.hooks):
        check_hook(definition.file, [*definition.location, "hooks", index], hook)


def _read_scripts(definition: _Definition, profile: Profile, config: Path) -> list[ScriptFile]:
    file = definition.file
    starts = [real(file).parent, file.with_suffix(""), file.parent, config.parent]
    scripts = []
    for index, script in enumerate(profile.scripts):
        try:
            scripts += script_files.read(script, starts)
        except OSError as error:
            problem = f"cannot read {describe(error)}"
            raise definition.mistake(["scripts", index, "from"], problem) from None
    return scripts


def _pin_of(definition: _Definition, profile: Profile) -> Pin | None:
    if profile.url is None:
        if profile.rev or profile.commit:
            raise definition.mistake(["url"], "this key is required beside `rev` or `commit`")
        return None
    url = profile.url
    if urls.is_safe(url) and not urls.is_remote(url):
        url = str(absolute(url, real(definition.file).parent))
    return Pin(url, profile.rev, profile.commit or "")


def _with_fetched(definition: _Definition, pin: Pin, inherited: ResolvedProfile) -> ResolvedProfile:
    """Put a pinned commit's hooks and scripts on top of the parents'."""
    wrong = pin.mistake()
    if wrong:
        key, problem = wrong
        raise definition.mistake([key], problem)
    hooks, scripts = pins.fetched(definition.name, pin)
    return replace(
        inherited,
        hooks=hook_ids.overriding(inherited.hooks, hooks),
        scripts=(*inherited.scripts, *scripts),
        owners={hook.identity(): definition.name for hook in hooks} | inherited.owners,
    )


def _with_agents(hook: Hook, also: Sequence[str]) -> Hook:
    """Add agents to a Claude Code hook's `also`. Only a command can run in another agent."""
    if not also or hook.source != hook_names.SOURCE or hook.type != "command":
        return hook
    return hook.model_copy(update={"also": names_in([*hook.also, *also])})


def _in_order(layers: set[str]) -> tuple[str, ...]:
    return tuple(layer for layer in LAYERS if layer in layers)


def _without_clashes(scripts: Sequence[ScriptFile]) -> tuple[ScriptFile, ...]:
    by_path: dict[str, ScriptFile] = {}
    for script in scripts:
        other = by_path.setdefault(script.to, script)
        if other.text != script.text:
            raise UsageError(
                f"two different files are to become {script.to}:"
                f" {abbreviate(other.source)} and {abbreviate(script.source)}",
                "Give one of them another `to`, or make them the same.",
            )
    return tuple(by_path.values())


def _combined(profiles: Sequence[ResolvedProfile]) -> ResolvedProfile:
    for profile in profiles:
        if profile.problem:
            raise profile.problem
    ignore_files = [profile.ignore_file for profile in profiles if profile.ignore_file]
    return ResolvedProfile(
        name=", ".join(profile.name for profile in profiles),
        layers=_in_order({layer for profile in profiles for layer in profile.layers}),
        ignore_file=ignore_files[-1] if ignore_files else None,
        hooks=hook_ids.side_by_side([(profile.name, profile.hooks) for profile in profiles]),
        scripts=_without_clashes([script for profile in profiles for script in profile.scripts]),
        owners={key: name for each in reversed(profiles) for key, name in each.owners.items()},
    )


def combine(profiles: Sequence[ResolvedProfile]) -> ResolvedProfile:
    """Merge the profiles that a repo lists into one. A clash becomes the result's `problem`."""
    if len(profiles) == 1:
        return profiles[0]
    try:
        return _combined(profiles)
    except UsageError as error:
        return ResolvedProfile(", ".join(profile.name for profile in profiles), problem=error)


def _fold(
    definition: _Definition, profile: Profile, parents: ResolvedProfile, config: Path
) -> ResolvedProfile:
    if "hooks" in profile.without:
        parents = replace(parents, hooks=(), scripts=())
    pin = _pin_of(definition, profile)
    if pin:
        parents = _with_fetched(definition, pin, parents)
    hooks = hook_ids.overriding(parents.hooks, profile.hooks)
    own_scripts = _without_clashes(_read_scripts(definition, profile, config))
    scripts = {script.to: script for script in (*parents.scripts, *own_scripts)}
    layers = {"launcher", *parents.layers, *profile.layers} - {"hooks", *profile.without}
    # This layer is on whenever there is something to port, whatever `layers` says.
    if hooks or scripts:
        layers.add("hooks")
    return ResolvedProfile(
        name=definition.name,
        description=profile.description,
        file=None if definition.built_in else definition.file,
        layers=_in_order(layers),
        ignore_file=profile.ignore_file or parents.ignore_file,
        hooks=tuple(_with_agents(hook, profile.also) for hook in hooks),
        scripts=tuple(scripts.values()),
        owners={hook.identity(): definition.name for hook in profile.hooks} | parents.owners,
        pin=pin,
    )


class _Resolver:
    def __init__(self, config: Path, inline: dict[str, Profile]) -> None:
        self._config = config
        self._built_in = _in_folder(_built_in_folder(), built_in=True)
        own = _in_folder(config.parent / "profiles", built_in=False)
        for name, profile in inline.items():
            if name in own:
                raise mistake(config, ["profiles", name], f"also defined in {own[name].file}")
            own[name] = _Definition(name, config, profile)
        self.definitions = self._built_in | own
        self._resolved: dict[tuple[str, bool], ResolvedProfile] = {}

    def _parent(self, child: _Definition, name: str, descendants: list[_Definition]) -> _Definition:
        # A profile that takes a built-in one's name can still extend the built-in one.
        shadows = name == child.name and name in self._built_in
        parent = (self._built_in if child.built_in or shadows else self.definitions).get(name)
        if parent is None:
            hint = suggest(name, self.definitions.keys() - {child.name})
            raise child.mistake(["extends"], f"unknown profile {name!r}. {hint}")
        if parent in descendants:
            circle = " -> ".join(member.name for member in [*descendants, parent])
            raise child.mistake(["extends"], f"these profiles extend in a circle: {circle}")
        return parent

    def _load(self, definition: _Definition, lineage: list[_Definition]) -> ResolvedProfile:
        profile = definition.read()
        _check(definition, profile)
        parents = []
        for name in names_in(profile.extends):
            parents.append(self.resolve(self._parent(definition, name, lineage), lineage))
        return _fold(definition, profile, _combined(parents), self._config)

    def resolve(
        self, definition: _Definition, descendants: Sequence[_Definition] = ()
    ) -> ResolvedProfile:
        key = definition.name, definition.built_in
        if key not in self._resolved:
            try:
                self._resolved[key] = self._load(definition, [*descendants, definition])
            except UsageError as error:
                self._resolved[key] = ResolvedProfile(
                    definition.name, "", definition.file, problem=error
                )
        return self._resolved[key]


def find_pins(config_file: Path, inline: dict[str, Profile]) -> dict[str, tuple[Path, Pin]]:
    """Return each pinned profile's file and pin, whether or not the profile can be used yet."""
    found = {}
    for name, definition in _Resolver(config_file, inline).definitions.items():
        with suppress(UsageError):  # Resolving the profile reports it.
            pin = _pin_of(definition, definition.read())
            if pin:
                found[name] = (definition.file, pin)
    return found


def resolve_profiles(config_file: Path, inline: dict[str, Profile]) -> dict[str, ResolvedProfile]:
    """Resolve the built-in profiles, those in `profiles/` beside the config, and those in it.

    A broken one is returned too, with its problem, so that it fails only the repos that use it.
    """
    resolver = _Resolver(config_file, inline)
    return {name: resolver.resolve(each) for name, each in resolver.definitions.items()}

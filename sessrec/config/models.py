"""The shape of sessrec.toml and of a profile."""

import json
import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
    model_validator,
)

from sessrec.config.memory import MemorySettings
from sessrec.redaction.user_patterns import check_pattern


def is_inside_repo(value: str) -> bool:
    """Tell whether a path stays in a work tree, and out of its git folder."""
    path = PurePosixPath(value)
    outside = path.is_absolute() or value.startswith("~") or ".." in path.parts
    in_git = ".git" in (part.lower() for part in path.parts)
    has_control_character = any(character < " " for character in value)
    return not (outside or in_git or has_control_character or not path.parts)


def _inside_repo(value: str) -> str:
    if not is_inside_repo(value):
        raise ValueError("expected a relative path inside the work tree, without '..'")
    return str(PurePosixPath(value))


def _usable_pattern(value: str) -> str:
    check_pattern(value)
    return value


def _without_nul(value: str) -> str:
    if "\0" in value:
        raise ValueError("expected text without NUL characters")
    return value


def _usable_id(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}", value):
        raise ValueError("expected up to 64 letters, digits, '-' and '_'")
    return value


def _variable_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value):
        raise ValueError("expected a variable's name, of letters, digits and '_'")
    return value


def _one_or_more_names(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Validate a name or a list of names, with one error in place of Pydantic's two."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(f"expected a profile's name or a list of names, not {value!r}") from None


def names_in(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(dict.fromkeys(value or ()))


Text = Annotated[str, Field(min_length=1), AfterValidator(_without_nul)]
ProfileNames = Annotated[
    Text | Annotated[list[Text], Field(min_length=1)], WrapValidator(_one_or_more_names)
]
RepoPath = Annotated[str, AfterValidator(_inside_repo)]
HookId = Annotated[str, AfterValidator(_usable_id)]
Environment = dict[
    Annotated[str, AfterValidator(_variable_name)], Annotated[str, AfterValidator(_without_nul)]
]
IgnoreFile = Literal["exclude", "gitignore"]
_Positive = Annotated[StrictInt | StrictFloat, Field(gt=0)]
_Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_OtherAgent = Literal["codex", "gemini", "copilot"]
_IGNORE_FILE = "Where ignore lines go: .git/info/exclude, or .gitignore."


class _StrictTable(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Defaults(_StrictTable):
    """Settings for every repo. Each can also be set on one."""

    profile: ProfileNames = Field(default="default", description="A list combines profiles.")
    notes_dir: RepoPath = Field(default="docs/notes", description="Inside the main checkout.")
    ignore_file: IgnoreFile = Field(default="exclude", description=_IGNORE_FILE)
    trunks: list[Text] = Field(default=["main", "master"], description="They name no feature.")
    projects: list[RepoPath] = Field(default=[], description="Globs for a monorepo's sub-projects.")
    skip: list[Text] = Field(default=[], description="The ids of ported hooks to leave out.")
    env: Environment = Field(default={}, description="For ported hooks; outranks their own.")


class RepoEntry(Defaults):
    """One `[[repos]]` table. Only the keys that it sets override `[defaults]`."""

    path: Text = Field(description="Absolute, with ~, relative to this file, or a glob.")
    name: Text | None = Field(default=None, description="Defaults to the folder's name.")
    enabled: bool = Field(default=True, description="false leaves the repo out.")
    optional: bool = Field(default=False, description="It may be missing on this machine.")
    auto_sync: bool = Field(default=False, description="For a glob: sync its new clones unasked.")


class Script(_StrictTable):
    """A file, a folder or a glob's files, to copy into each worktree."""

    source: Text = Field(alias="from", description="Relative to the file that defines the profile.")
    to: RepoPath = Field(description="Relative to the worktree.")


_NOT_FOR_THE_AGENT = set(
    "id enabled env source event matcher also projects files if_exists os plugin_root".split()
)


class Hook(_StrictTable):
    """One of the user's own hooks. Fields that sessrec doesn't know go to the agent as they are."""

    model_config = ConfigDict(extra="allow")

    id: HookId = Field(default="", description="Its name. Defaults to one made from the hook.")
    enabled: bool = Field(default=True, description="false leaves the hook out.")
    source: Text = Field(description="An agent, or git.")
    event: Text = Field(description="As that source names it.")
    matcher: str | None = Field(default=None, description="The tools that it fires for.")
    type: Text = Field(default="command", description="The agent's kind of hook.")
    command: Text | None = Field(default=None, description="A shell line.")
    timeout: _Positive | None = Field(default=None, description="In the agent's own unit.")
    onFailure: Text | None = Field(
        default=None, description='With "block", a hook that cannot answer refuses the call.'
    )
    env: Environment = Field(default={}, description="Variables to set for the command.")
    also: list[_OtherAgent] = Field(
        default=[], description="Other agents to run a Claude Code hook in."
    )
    projects: list[RepoPath] = Field(default=[], description="Only for events in these folders.")
    files: list[Text] = Field(default=[], description="Only if the call or commit touches one.")
    if_exists: list[RepoPath] = Field(default=[], description="Only in repos with one of these.")
    os: list[Literal["linux", "macos"]] = Field(default=[], description="Only on these systems.")
    plugin_root: RepoPath | None = Field(
        default=None, description="The folder of `scripts` that is its CLAUDE_PLUGIN_ROOT."
    )
    _twins: tuple["Hook", ...] = ()

    @model_validator(mode="after")
    def _has_command(self) -> Self:
        if self.type == "command" and self.command is None:
            raise ValueError("expected a 'command' key")
        return self

    @property
    def blocks_on_failure(self) -> bool:
        return self.onFailure == "block"

    @property
    def twins(self) -> tuple["Hook", ...]:
        """The definitions that were merged into this hook, or else the hook alone.

        Each has its own id and conditions.
        """
        return self._twins or (self,)

    @property
    def ids(self) -> list[str]:
        """Every id by which it can be skipped."""
        return list(dict.fromkeys(hook.id for hook in (self, *self._twins)))

    def handler(self) -> dict[str, Any]:
        """Return the entry as an agent's settings file holds it."""
        return self.model_dump(mode="json", exclude=_NOT_FOR_THE_AGENT, exclude_none=True)

    def identity(self) -> str:
        """Return a key that is equal for two hooks that do the same thing at the same event."""
        action = {key: value for key, value in self.handler().items() if key != "timeout"}
        values = [self.source, self.event, self.matcher or None, action, self.env, self.plugin_root]
        return json.dumps(values, sort_keys=True)


class Profile(_StrictTable):
    """A set of layers, with any hooks and scripts of the user's own."""

    description: str = Field(default="", description="Shown by `sessrec profile list`.")
    extends: ProfileNames | None = Field(default=None, description="The parents.")
    layers: list[Text] = Field(default=[], description="Added to the parent's.")
    without: list[Text] = Field(default=[], description="Layers taken from the parent's.")
    ignore_file: IgnoreFile | None = Field(default=None, description=_IGNORE_FILE)
    url: Text | None = Field(default=None, description="A git remote to take hooks from.")
    rev: Text | None = Field(default=None, description="What `profile update` follows there.")
    commit: Text | None = Field(default=None, description="The full id of the commit to use.")
    also: list[_OtherAgent] = Field(
        default=[], description="Other agents to run each of its Claude Code hooks in."
    )
    scripts: list[Script] = []
    hooks: list[Hook] = []


class Redact(_StrictTable):
    """What to redact beside the built-in rules."""

    patterns: list[Annotated[str, AfterValidator(_usable_pattern)]] = Field(
        default=[], description="RE2 expressions. With a group named `secret`, only that goes."
    )


class Prices(_StrictTable):
    """A model's prices, in dollars for a million tokens. They outrank the built-in list."""

    input: _Price = Field(description="Input that is not cached.")
    output: _Price = Field(description="Output, reasoning included.")
    cache_read: _Price | None = Field(default=None, description="Defaults to `input`.")
    cache_write: _Price | None = Field(default=None, description="Defaults to `input`.")
    cache_write_1h: _Price | None = Field(default=None, description="Defaults to `cache_write`.")


class Mcp(_StrictTable):
    """What `sessrec mcp` may tell an agent."""

    all_repos: bool = Field(
        default=False, description="Also the records of repos that it isn't in."
    )


class Global(_StrictTable):
    """Hooks in the user's own settings, in place of each repo's."""

    layers: list[Text] = Field(default=[], description="Any agent, memory and mcp.")


class Memory(_StrictTable):
    """Used only where the memory layer is on."""

    backend: Literal["claude", "command", "digest"] = Field(
        default="claude", description="What writes the memories. digest uses no model."
    )
    command: list[Annotated[str, AfterValidator(_without_nul)]] = Field(
        default=[], description="The command backend's program and its arguments."
    )
    model: Text = Field(default=MemorySettings.model, description="For the default backend.")
    max_turns: int = Field(default=MemorySettings.max_turns, gt=0, description="In one run.")
    max_files: int = Field(default=MemorySettings.max_files, gt=0, description="In one run.")
    cooldown_seconds: float = Field(
        default=MemorySettings.cooldown_seconds,
        ge=0,
        allow_inf_nan=False,
        description="Between calls for one project.",
    )
    daily_calls: int = Field(
        default=MemorySettings.daily_calls, ge=0, description="For all projects together."
    )
    timeout_seconds: float = Field(
        default=MemorySettings.timeout_seconds, gt=0, le=86400, description="For one call."
    )

    @model_validator(mode="after")
    def _has_command(self) -> Self:
        has_program = bool(self.command and self.command[0])
        if self.backend == "command" and not has_program:
            raise ValueError('expected a command, such as command = ["prog", "arg"]')
        return self


class _Settings(_StrictTable):
    defaults: Defaults = Field(default_factory=Defaults)
    repos: list[RepoEntry] = []
    profiles: dict[str, Profile] = {}
    memory: Memory = Field(default_factory=Memory)
    redact: Redact = Field(default_factory=Redact)
    mcp: Mcp = Field(default_factory=Mcp)
    prices: dict[str, Prices] = Field(
        default={}, description="By the model's name, with any tier after it: `gpt-5.5 (priority)`."
    )

    @property
    def global_layers(self) -> list[str]:
        return list(getattr(self, "global").layers)


# `global` is a keyword, so it can't be declared in a class body.
_GLOBAL: dict[str, Any] = {"global": (Global, Field(default_factory=Global))}
if TYPE_CHECKING:
    Settings = _Settings
else:
    Settings = create_model("Settings", __base__=_Settings, **_GLOBAL)

"""The shape of sessrec.toml and of a profile."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    create_model,
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from sessrec.config.memory import MemorySettings
from sessrec.redaction.user_patterns import check_pattern


def _inside_repo(value: str) -> str:
    path = PurePosixPath(value)
    outside = path.is_absolute() or value.startswith("~") or ".." in path.parts
    in_git = ".git" in (part.lower() for part in path.parts)
    if outside or in_git or not path.parts or min(value) < " ":
        raise ValueError("expected a relative path inside the work tree, without '..'")
    return str(path)


def _usable_pattern(value: str) -> str:
    check_pattern(value)
    return value


def _without_nul(value: str) -> str:
    if "\0" in value:
        raise ValueError("expected text without NUL characters")
    return value


Text = Annotated[str, Field(min_length=1), AfterValidator(_without_nul)]
RepoPath = Annotated[str, AfterValidator(_inside_repo)]
IgnoreFile = Literal["exclude", "gitignore"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Defaults(_Table):
    profile: Text = "default"
    notes_dir: RepoPath = "docs/notes"
    ignore_file: IgnoreFile = "exclude"
    trunks: list[Text] = ["main", "master"]
    projects: list[RepoPath] = []


class RepoEntry(Defaults):
    """One `[[repos]]` table. Only the keys that it sets override `[defaults]`."""

    path: Text
    name: Text | None = None
    enabled: bool = True


class Script(_Table):
    source: Text = Field(alias="from")
    to: RepoPath


class Hook(_Table):
    """One of the user's own hooks. Fields that sessrec doesn't know go to the agent as they are."""

    model_config = ConfigDict(extra="allow")

    source: Text
    event: Text
    matcher: str | None = None
    type: Text = "command"
    command: Text | None = None
    timeout: Annotated[StrictInt | StrictFloat, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _has_command(self) -> Self:
        if self.type == "command" and self.command is None:
            raise ValueError("expected a 'command' key")
        return self

    def handler(self) -> dict[str, Any]:
        """The entry as an agent's settings file holds it."""
        return self.model_dump(
            mode="json", exclude={"source", "event", "matcher"}, exclude_none=True
        )


class Profile(_Table):
    description: str = ""
    extends: Text | None = None
    layers: list[Text] = []
    without: list[Text] = []
    ignore_file: IgnoreFile | None = None
    scripts: list[Script] = []
    hooks: list[Hook] = []


class Redact(_Table):
    patterns: list[Annotated[str, AfterValidator(_usable_pattern)]] = []


class Global(_Table):
    layers: list[Text] = []


class Memory(_Table):
    backend: Literal["claude", "command", "digest"] = "claude"
    command: list[Annotated[str, AfterValidator(_without_nul)]] = []
    model: Text = MemorySettings.model
    max_turns: int = Field(default=MemorySettings.max_turns, gt=0)
    max_files: int = Field(default=MemorySettings.max_files, gt=0)
    cooldown_seconds: float = Field(
        default=MemorySettings.cooldown_seconds, ge=0, allow_inf_nan=False
    )
    daily_calls: int = Field(default=MemorySettings.daily_calls, ge=0)
    timeout_seconds: float = Field(default=MemorySettings.timeout_seconds, gt=0, le=86400)

    @model_validator(mode="after")
    def _has_command(self) -> Self:
        if self.backend == "command" and not any(self.command[:1]):
            raise ValueError('expected a command, such as command = ["prog", "arg"]')
        return self


class _Settings(BaseSettings):
    model_config = SettingsConfigDict(
        defer_build=True,
        env_prefix="SESSREC_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
    )

    defaults: Defaults = Field(default_factory=Defaults)
    repos: list[RepoEntry] = []
    profiles: dict[str, Profile] = {}
    memory: Memory = Field(default_factory=Memory)
    redact: Redact = Field(default_factory=Redact)

    @property
    def global_layers(self) -> list[str]:
        return list(getattr(self, "global").layers)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file arrives as keyword arguments, and the environment outranks it.
        return env_settings, init_settings


# `global` is a keyword, so it can't be declared in a class body.
_GLOBAL: dict[str, Any] = {"global": (Global, Field(default_factory=Global))}
if TYPE_CHECKING:
    Settings = _Settings
else:
    Settings = create_model("Settings", __base__=_Settings, **_GLOBAL)

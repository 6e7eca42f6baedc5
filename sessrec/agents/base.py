"""What sessrec needs to know about an agent."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from sessrec.agents.facts import Fact, HookReport, Json


@dataclass(frozen=True)
class Event:
    """An event that sessrec registers a hook for."""

    name: str
    matcher: str | None = None
    wakes: bool = False  # Starts the worker.
    greets: bool = False  # Its output can reach the user.


@dataclass(frozen=True)
class Obstacle:
    """A reason, outside sessrec's own entries, why the agent won't run them."""

    state: str
    file: Path
    problem: str
    remedy: str


class TranscriptReader(Protocol):
    """Turns a transcript's records into facts, and can stop and go on in another process."""

    def feed(self, record: Json) -> Iterable[Fact]:
        """Raises Unreadable for a malformed record, and Unknown for one of an unknown type."""

    def finish(self) -> Iterable[Fact]:
        """What was held back in wait of a later record."""

    def state(self) -> Json:
        """What the next reader of this file needs. It is stored, so it holds no recorded text."""


class Unknown(Exception):
    """A transcript record of a type that the reader has never heard of."""


@dataclass(frozen=True)
class Agent:
    name: str  # Also the name of its layer.
    title: str
    hook_file: str  # Relative to the checkout.
    shared_hook_file: str  # The team's, which sessrec reads but never writes.
    events: tuple[Event, ...]
    known_events: frozenset[str]
    permission_events: Mapping[str, bool]  # Events that can grant; True if that is all they do.
    project_variable: str  # Set by the agent for its hooks.
    session_variable: str  # Set by the agent for its shell, and so for git's hooks.
    handler: Callable[[str], Json]  # The settings entry that runs a command.
    obstacles: Callable[[Path], list[Obstacle]]
    read_hook: Callable[[str, Json], HookReport]
    reader: Callable[[Path, Json], TranscriptReader]
    companions: Callable[[Path], list[Path]]  # A transcript's subagent files.
    past_transcripts: Callable[[Iterable[Path]], Iterator[Path]]  # Those near these folders.


@dataclass(frozen=True)
class Answer:
    """What came of asking a model."""

    output: Any = None
    error: str | None = None
    usage: str | None = None
    logged_out: bool = False


@dataclass(frozen=True)
class MemoryHost:
    """The agent whose sessions are consolidated, and whose client can do the consolidating."""

    agent: Agent
    folder: str  # Its folder in a project.
    start_event: str
    turn_event: str
    end_event: str
    context_limit: int  # In UTF-16 units.
    context_payload: Callable[[str], str]
    config_folder: Callable[[], Path]
    user_obstacles: Callable[[], list[Obstacle]]
    program: Callable[[], str | None]
    arguments: Callable[[str, int, Json], list[str]]
    environment: Callable[[Mapping[str, str]], dict[str, str]]
    read_answer: Callable[[Any], Answer]

    @property
    def events(self) -> tuple[str, str, str]:
        return self.start_event, self.turn_event, self.end_event

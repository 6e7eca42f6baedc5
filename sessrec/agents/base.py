"""What sessrec needs to know about an agent."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from sessrec.agents import TITLES
from sessrec.agents.facts import Fact, HookReport, Json


class HookEvent(NamedTuple):
    """An event that sessrec registers a hook for."""

    name: str
    matcher: str | None = None
    wakes: bool = False  # Starts the worker.
    greets: bool = False  # Its output can reach the user.
    is_last: bool = False  # Of a session.


class Obstacle(NamedTuple):
    """A reason why the agent won't run sessrec's hooks, though they are installed."""

    state: str
    file: Path
    problem: str
    remedy: str
    command: str | None = None  # To run in the folder. Without one, the file is to be edited.
    for_ported: bool | None = None  # It stops only the user's ported hooks, or only sessrec's own.


class McpRegistry(NamedTuple):
    """Where an agent keeps the user's MCP servers."""

    file: Callable[[], Path]
    table: str
    entry: Callable[[list[str]], Json] = lambda words: {"command": words[0], "args": words[1:]}
    is_locked_by_a_folder: bool = False  # The client makes FILE.lock while it rewrites the file.


class HookTable(NamedTuple):
    """The hooks that one file gives an agent, by event."""

    file: Path
    hooks: Json
    plugin_root: Path | None = None
    is_occasional: bool = False  # They run only while a skill or a subagent is at work.


class TranscriptReader(Protocol):
    """Turns a transcript's records into facts, and can stop and go on in another process."""

    def feed(self, record: Json) -> Iterable[Fact]:
        """Return the facts in one record.

        Raises Unreadable for a malformed record, and Unknown for one of an unknown type.
        """

    def finish(self) -> Iterable[Fact]:
        """Return the facts that were held back for a later record."""

    def state(self) -> Json:
        """Return what the next reader needs. It is stored, so it holds no recorded text."""


class Unknown(Exception):
    """A transcript record of a type that the reader has never heard of."""


class Source(NamedTuple):
    """Where one session is kept."""

    path: Path
    part: str = ""  # The session's id, in a file that holds many.
    folder: str | None = None  # The one that it began in, if that can be told without reading on.


class Transcripts(NamedTuple):
    """One of the formats in which an agent keeps its sessions."""

    agent: str
    suffix: str
    reader: Callable[[Path, Json], TranscriptReader]
    stored: Callable[[], Iterable[Path]]  # Lists the user's files, without subagents'.
    # Tells by one of a file's first records whether it is in this format. For a database, the
    # record lists its "tables".
    recognises: Callable[[Json], bool]
    sessions_in: Callable[[Path], list[Source]] = lambda path: [Source(path)]
    # Reads a format that has no record on each line. Such a file is read whole every time.
    records: Callable[[Source], Iterable[Json]] | None = None
    companions: Callable[[Path], list[Path]] = lambda path: []  # Its subagents' files.
    is_bookkeeping: Callable[[Path], bool] = lambda path: False  # Such a file is no transcript.
    # Returns the folder that holds all the files of a session that is spread over many.
    spread_under: Callable[[Path], Path] | None = None
    # Finds a session's files by its id, which must be safe as a file name.
    of_session: Callable[[str], Iterable[Path]] = lambda name: []
    # Picks a session's folder from a list, for a format that keeps only a digest of it.
    folder_among: Callable[[Path, list[Path]], Path | None] | None = None
    # Tells from a file's path whether its session may have begun in or under one of these folders.
    may_be_under: Callable[[Path, list[Path]], bool] | None = None
    names_branches: bool = False  # On every record. Otherwise the reflog is asked.
    is_resumable: bool = True  # A reading can go on where the last one stopped.


class Agent(NamedTuple):
    """How to install hooks in an agent, read what they send, and find its transcripts."""

    name: str  # Also the name of its layer.
    programs: tuple[str, ...]
    config_folder: Callable[[], Path]
    hook_file: str  # Relative to the checkout.
    user_hook_file: str  # Relative to `config_folder`.
    events: tuple[HookEvent, ...]
    read_hook: Callable[[str, Json], HookReport]
    # Its entries come in matcher groups or in flat lists, or else it takes a plugin file.
    layout: Literal["groups", "flat", "plugin"] = "groups"
    handler: Callable[[str], Json] = lambda command: {"type": "command", "command": command}
    plugin: Path | None = None
    known_events: frozenset[str] = frozenset()
    shared_hook_files: tuple[str, ...] = ()  # The team's, which sessrec reads but never writes.
    # Lists the hooks in effect at a checkout's top: the repo's, user's, system's and plugins'.
    hook_tables: Callable[[Path], list[HookTable]] = lambda top: []
    # Lists the hooks of the skills, commands and subagents in a plugin or in the agent's folder.
    hooks_in_skills: Callable[[Path], Iterable[HookTable]] = lambda folder: []
    runs_git_hooks: bool = True
    runs_equal_hooks_once: bool = False  # So the user's and the repo's can both be in place.
    command_key: str = "command"
    timeout_key: str = "timeout"
    timeouts_per_second: int = 1
    shell: str = "bash"  # The one that runs its hooks.
    project_variable: str | None = None  # For its hooks: the folder that it was started in.
    # What a linked worktree needs: nothing, the hook file's folder, or the file itself.
    in_worktrees: Literal["nothing", "folder", "file"] = "file"
    in_projects: bool = False  # It reads hooks only from the folder that it starts in.
    session_variable: str | None = None  # Set for its shell, and so for git's hooks.
    folder_variable: str | None = None  # Names the project, if its hooks run somewhere else.
    # Lists what stops a hook file from working. The folder is None for the user's own file.
    obstacles: Callable[[Path, Path | None], list[Obstacle]] = lambda file, folder: []
    # Its names for a session's start, a turn's end and a session's end, for the `memory` layer.
    memory_events: tuple[str, ...] = ()
    # The key for context in a start-up hook's answer, if that isn't in Claude Code's form.
    context_key: str | None = None
    briefing_event: str | None = None  # Its prompt event, if the briefing must wait for that.
    keeps_briefing: bool = False  # A resumed session still holds what it was told at its start.
    mcp: McpRegistry | None = None
    resume: Callable[[str], list[str]] | None = None  # The command that goes on with a session.
    start: Callable[[str], list[str]] | None = None  # Opens an interactive session on a prompt.
    own_environment: tuple[str, ...] = ()  # Flags that give its hooks the variables it starts with.
    formats: tuple[Transcripts, ...] = ()

    @property
    def title(self) -> str:
        return TITLES[self.name]

    def is_on_this_machine(self) -> bool:
        return self.config_folder().exists() or any(map(shutil.which, self.programs))


class Answer(NamedTuple):
    """The result of asking a model."""

    output: Any = None  # Structured output.
    text: str = ""
    error: str | None = None
    usage: str | None = None
    logged_out: bool = False


class MemoryHost(NamedTuple):
    """The agent whose sessions are consolidated, and whose client can do the consolidating."""

    agent: Agent
    folder: str  # Its folder in a project.
    start_event: str
    turn_event: str
    end_event: str
    context_limit: int  # In UTF-16 units.
    context_payload: Callable[[str], str]
    program: Callable[[], str | None]
    arguments: Callable[[str, int, Json | None], list[str]]  # No schema asks for prose.
    environment: Callable[[Mapping[str, str], Path], dict[str, str]]  # Also given the project.
    read_answer: Callable[[Any], Answer]

    @property
    def events(self) -> tuple[str, str, str]:
        return self.start_event, self.turn_event, self.end_event

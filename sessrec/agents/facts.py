"""What any agent's hooks and transcripts are translated into. Nothing here is redacted yet."""

from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from sessrec.agents.changes import Precision, TextChange

Json = dict[str, Any]

# In a reader's state: it holds text that awaits a later record, so this stretch is read again.
UNSETTLED = "unsettled"
# Starts a turn id taken from a transcript record. No hook reports it, and a fork's copy keeps it.
RECORD_KEY = "record:"
NO_ID = "spooled:"  # Starts the key of a call that its agent gave no id.
MADE_KEY = f"{NO_ID}made:"  # Likewise, where a reader made one that every reading gives again.


class Kind(StrEnum):
    """What a fact tells of. The journal stores these values."""

    PROMPT = "prompt"
    RESUME = "resume"  # Machine text woke the agent, so what follows continues an earlier turn.
    COMMAND = "command"
    EDIT = "edit"
    SUBAGENT = "subagent"
    LAUNCH = "launch"  # A subagent began. Not kept: it only ties `launched` to this turn.
    TOOL = "tool"  # Any other call. Kept if it failed, or because it changed the worktree.
    RESULT = "result"  # The outcome of a call that was reported while it still ran.
    REPORT = "report"  # A subagent's closing message.
    REMARK = "remark"  # What the agent said between its calls.
    QUESTION = "question"  # Put to the user. `detail` is the answer.
    PLAN = "plan"  # `detail` is what the user said to it.
    ELSEWHERE = "elsewhere"  # An edit in a repo that isn't listed. Only the recorder makes these.
    TASK_LIST = "task-list"  # The agent's whole task list. See task_lists.py.
    TASK = "task"  # One task was added or changed. `detail` is its description.
    NAME = "name"  # The one that the user gave the session.
    TITLE = "title"  # The one that the client made up for it.
    PULL_REQUEST = "pull-request"  # `text` is its link, and `detail` its title if that is known.
    HAND_OVER = "hand-over"  # Stored for the prompt of `resume --with`. `text` is the feature.
    REPLY = "reply"
    USAGE = "usage"
    HOOK_RUN = "hook-run"  # No part of a turn. `text` is the hook's command, and `tool` its event.
    END = "end"  # The turn ended; `text` says how, unless it ended normally.


LABELS = frozenset({Kind.NAME, Kind.TITLE, Kind.PULL_REQUEST})
TASKS = frozenset({Kind.TASK_LIST, Kind.TASK})


class Status(StrEnum):
    """How a call, a question or a plan ended."""

    OK = "ok"
    FAILED = "failed"
    PENDING = "pending"
    DECLINED = "declined"  # The user said no. `detail` is their words, if they gave any.
    APPROVED = "approved"  # Of a plan.
    TYPED = "typed"  # Of a question: the answer is more than a choice of the offered options.
    CANCELLED = "cancelled"  # The client dropped the call before it ran, as when another failed.


class HookOutcome(StrEnum):
    """How one run of a hook ended."""

    PASSED = "passed"
    REFUSED = "refused"
    FAILED = "failed"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"  # It was ended from outside, with no sign that its time was up.
    SKIPPED = "skipped"  # Its event came but did not concern it. This is no run.


class Tokens(NamedTuple):
    input: int = 0  # Not counting cached input.
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def stand_in_key(self) -> str:
        """A key for a call that has no id, made of the input counts, which its reports share."""
        return f"input:{self.input}:{self.cache_read}:{self.cache_write}"


class Billing(NamedTuple):
    """What bears on a call's price, beside its tokens and its model."""

    hour_cache_write: int = 0  # The part of `cache_write` that is kept for an hour, and costs more.
    usd: float | None = None  # The agent's own figure for the call.
    usd_so_far: float | None = None  # Or for the whole session, in a fact that has no tokens.
    tier: str | None = None  # Such as "fast" or "priority". None for the standard one.
    itemised: bool = False  # One step of a reply. It outranks a report of their sum.


class AddedLines(NamedTuple):
    precision: Precision
    hashes: list[int]  # One for each new line.
    distinctive: list[int]  # Those of the lines that are long enough to be looked up alone.


class WrittenFile(NamedTuple):
    path: str  # Absolute.
    lines: AddedLines | None  # None unless the command line holds some of them.


@dataclass(slots=True)
class Fact:
    """One thing that a hook or a transcript reports. `kind` says which fields apply."""

    kind: Kind
    session: str
    turn: str | None = None  # The agent's id for the turn.
    key: str | None = None  # The agent's id for the call or message.
    text: str = ""  # The prompt, command, path, task or reply.
    detail: str = ""  # A failure's output, a subagent's instructions, or the user's answer.
    tool: str | None = None
    status: Status = Status.OK
    exit_code: int | None = None
    cwd: str | None = None
    branch: str | None = None  # Transcripts only; the launcher stamps hook events.
    at: int | None = None  # Nanoseconds. Transcripts only, likewise.
    duration: int | None = None  # Nanoseconds.
    subagent: str | None = None  # The subagent that did this.
    launched: str | None = None  # The subagent that this call started.
    opens_turn: bool | None = None  # For a prompt; None if the source can't tell.
    hook_turn: str | None = None  # For a transcript's fact, the id that hooks gave its turn.
    commits: tuple[str, ...] = ()  # Ids, maybe short, that a command's output reports as made.
    tokens: Tokens | None = None
    # For a transcript's prompt or machine text: what hooks took for the prompt, if not `text`.
    hook_text: str | None = None
    change: TextChange | None = None  # For an edit. The recorder swaps it for `added_lines`.
    added_lines: AddedLines | None = None
    written: tuple[WrittenFile, ...] = ()  # The files that the recorder finds a command to write.
    model: str | None = None  # The one that was answering.
    output: str = ""  # A command's. The recorder swaps it for `outcome` and `verdicts`.
    outcome: str | None = None
    verdicts: str | None = None
    billing: Billing | None = None
    workdir: str | None = None  # Where a command was told to run, if not in `cwd`.
    # For a prompt that no hook may have heard: its turn's commands and paths, to find that by.
    calls: tuple[str, ...] = ()
    pull_request: str | None = None  # The link of the one that a command opened.
    may_be_automatic: bool = False  # For a name: its client also makes one of the first prompt.
    detail_is_clean: bool = False  # Set by the recorder, once it has redacted and cut `detail`.

    def __reduce__(self) -> tuple[type["Fact"], tuple[Any, ...]]:
        # An import sends facts between processes, and pickle's own way with slots is slow.
        return Fact, _fields_of(self)


_fields_of = attrgetter(*Fact.__match_args__)


class HookReport(NamedTuple):
    """What one hook's payload tells: its session, its transcripts and its facts."""

    session: str
    cwd: str | None
    transcripts: tuple[str, ...]
    facts: tuple[Fact, ...]
    agent: str | None = None  # If it isn't the hook's own.
    identity: str | None = None  # Equal for copies of one event, where its facts have no ids.


class Unreadable(ValueError):
    """A payload or a transcript line lacks the shape its kind must have."""


def string(record: Json, key: str) -> str | None:
    """Return the field if it is text and not empty, and else None."""
    value = record.get(key)
    if isinstance(value, str) and value:
        return value
    return None


def table(record: Json, key: str) -> Json:
    """Return the field if it is an object, and else an empty one."""
    value = record.get(key)
    if isinstance(value, dict):
        return value
    return {}


def count(record: Json, key: str) -> int:
    """Return the field if it is a plausible count, and else 0."""
    value = record.get(key)
    if isinstance(value, (int, float)) and 0 <= value < 2**40:
        return int(value)
    return 0


def dollars(record: Json, key: str) -> float | None:
    """Return the field if it is a price. An agent says 0 of a model that it has no price for."""
    value = record.get(key)
    if isinstance(value, (int, float)) and 0 < value < 1e9:
        return float(value)
    return None

"""The records of a backup, one on each line. A later version may add fields, with defaults.

`repo` is a repo's handle in the header, and `turn` is a turn's number in this file. Times are
nanoseconds, and bytes are base64. A worktree is `//MACHINE` and its path there, if it is linked.
"""

from dataclasses import dataclass, field
from typing import Literal

from sessrec.record.journal.texts import TextKind

FORMAT = "sessrec-backup"
VERSION = 1
THIS_TURN = "{turn}"  # Stands for the turn's number in an event's key.


@dataclass
class RepoRecord:
    repo: str
    name: str
    root: str
    remote: str
    shares_root: bool
    history: str = ""
    latest_recorded: str = ""


@dataclass(kw_only=True)
class Header:
    format: str = FORMAT
    version: int = VERSION
    made_at: int
    last_turn: int
    repos: list[RepoRecord]
    machine: str = ""
    # Each a repo, or "" for all, and a time. They count only on the machine that made the backup.
    cutoffs: list[tuple[str, int]] = field(default_factory=list)


@dataclass(kw_only=True)
class CutoffRecord:
    """A line that only 1.1.0 wrote. It is read and passed over."""

    type: Literal["cutoff"] = "cutoff"
    repo: str  # Empty for all.
    at: int


@dataclass(kw_only=True)
class ErasedRecord:
    type: Literal["erased"] = "erased"
    digest: str
    salt: str
    length: int
    anchor: str
    position: int
    at: int


@dataclass(kw_only=True)
class MoveRecord:
    type: Literal["move"] = "move"
    repo: str
    at: int
    old: str
    new: str
    agent: str
    session: str
    frees_name: bool


@dataclass(kw_only=True)
class TitleRecord:
    type: Literal["title"] = "title"
    repo: str
    at: int
    name: str
    text: str


@dataclass(kw_only=True)
class BranchRecord:
    type: Literal["branch"] = "branch"
    repo: str
    new: str
    old: str
    at: int


@dataclass(kw_only=True)
class RecordingRecord:
    type: Literal["recording"] = "recording"
    repo: str
    worktree: str
    name: str
    started: int
    ended: int


@dataclass(kw_only=True)
class RewriteRecord:
    type: Literal["rewrite"] = "rewrite"
    repo: str
    old: str
    new: str
    kind: str
    at: int
    worktree: str
    branch: str | None


@dataclass
class LinesRecord:
    precision: int
    hashes: list[int]
    distinctive: list[int]


@dataclass
class EventRecord:
    key: str
    kind: str
    status: str
    seen: int
    at: int
    duration: int | None
    repo: str | None
    worktree: str | None
    branch: str | None
    head: str | None
    tool: str | None
    text: str
    detail: str
    exit_code: int | None
    subagent: str | None
    commits: str | None
    outcome: str | None
    verdicts: str | None
    lines: LinesRecord | None
    launched: str | None = None


@dataclass
class UsageRecord:
    message: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    model: str | None
    hour_cache_write: int
    usd: float | None
    usd_so_far: float | None
    tier: str | None = None
    itemised: bool = False


@dataclass(kw_only=True)
class TurnRecord:
    type: Literal["turn"] = "turn"
    turn: int
    agent: str
    session: str
    hooked: bool
    born: int
    started: int
    ended: int
    model: str | None
    predates_hashes: bool
    forgotten: bool
    keys: list[tuple[str, str]]  # The agent's ids for it, each with the session that it is in.
    events: list[EventRecord] = field(default_factory=list)
    usage: list[UsageRecord] = field(default_factory=list)
    stretches: dict[str, str] = field(default_factory=dict)  # Its session-... name, by repo.


@dataclass(kw_only=True)
class CommitRecord:
    type: Literal["commit"] = "commit"
    repo: str
    sha: str
    at: int
    worktree: str
    branch: str | None
    action: str | None
    hooked: bool
    session: tuple[str, str] | None  # The agent, and its id for the session.
    turn: int | None
    replaced: bool
    subject: str
    body: str
    author: str
    parents: list[str]
    files: list[str]
    merged_name: str | None
    squashed: str | None
    forgotten: bool
    patch: str | None
    patch_lines: str | None
    stretch: str | None
    carries: list[tuple[int, str, int]]  # A turn, the key of its edit, and how many lines.
    added: int | None = None  # All the lines that it adds.


@dataclass(kw_only=True)
class TextRecord:
    type: Literal["text"] = "text"
    repo: str
    kind: TextKind
    name: str
    digest: str
    at: int
    earlier: list[str]  # The digests of the versions that it follows.
    by_sessrec: bool = False
    before: str
    after: str = ""


@dataclass(kw_only=True)
class EndRecord:
    type: Literal["end"] = "end"
    records: int  # Between the header and itself.


AnyRecord = (
    CutoffRecord
    | ErasedRecord
    | MoveRecord
    | TitleRecord
    | BranchRecord
    | RecordingRecord
    | RewriteRecord
    | TurnRecord
    | CommitRecord
    | TextRecord
    | EndRecord
)

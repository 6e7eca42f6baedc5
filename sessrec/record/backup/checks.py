"""Checking the values in a backup that become paths, git's arguments or the keys of look-ups."""

import re
from collections.abc import Iterable

from sessrec.agents.changes import Precision
from sessrec.agents.facts import Kind, Status
from sessrec.record.backup import records
from sessrec.record.backup.records import AnyRecord, EventRecord, Header, TextRecord
from sessrec.record.files.folder_names import safe_name
from sessrec.record.files.notes_layout import SAVED_EDIT
from sessrec.record.journal.events import CHANGED
from sessrec.shell.outcomes import Outcome, parse_verdicts

_SHA = re.compile(r"[0-9a-f]{7,64}")
_MEMORY_FILE = re.compile(r"[^./\\\0][^/\\\0]{0,200}\.md")
_SAVED_EDIT = re.compile(re.escape(SAVED_EDIT.format("@")).replace("@", r"[\d-]{1,40}"))
_KINDS = frozenset({*Kind, CHANGED})
_MOST_TURNS = 2**40


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _shas(shas: Iterable[str | None]) -> None:
    _require(all(_SHA.fullmatch(sha) for sha in shas if sha), "a commit's id is malformed")


def _branches(*names: str | None) -> None:
    is_sound = not any(name.startswith("-") or "\0" in name for name in names if name)
    _require(is_sound, "a branch's name is malformed")


def _features(*names: str | None) -> None:
    is_safe = all(name == safe_name(name) for name in names if name is not None)
    _require(is_safe, "a feature's name would lead out of the notes folder")


def _times(*times: int) -> None:
    _require(all(0 <= at < 2**62 for at in times), "a time is out of range")


def _event(event: EventRecord) -> None:
    _require(event.kind in _KINDS, "an event is of an unknown kind")
    Status(event.status)
    Outcome(event.outcome or Outcome.UNKNOWN)
    parse_verdicts(event.verdicts or "")
    _times(event.at, abs(event.duration or 0))
    _shas([event.head, *(event.commits or "").split()])
    _branches(event.branch)
    if event.lines:
        Precision(event.lines.precision)
        _require(all(0 <= each < 2**32 for each in event.lines.hashes), "a hash is out of range")


def _turn(turn: records.TurnRecord, header: Header) -> None:
    _require(0 < turn.turn <= header.last_turn, "a turn's number is out of range")
    _times(turn.born, turn.started, turn.ended)
    _features(*turn.stretches.values())
    for event in turn.events:
        _event(event)


def _text(text: TextRecord) -> None:
    if text.kind == "memory":
        _require(_MEMORY_FILE.fullmatch(text.name), "a memory's name would lead out of its folder")
    elif text.kind == "edit":
        feature, _, file = text.name.rpartition("/")
        _require(_SAVED_EDIT.fullmatch(file), "a saved edit's name is malformed")
        _features(feature)
    else:
        _features(text.name)


def check_header(header: Header) -> None:
    _require(0 <= header.last_turn < _MOST_TURNS, "a turn's number is out of range")
    _require(all(repo.repo.isalnum() for repo in header.repos), "a repo's handle is malformed")
    _times(*(at for _, at in header.cutoffs))


def check(record: AnyRecord, header: Header) -> None:
    """Raise ValueError if the record holds a malformed value."""
    match record:
        case records.ErasedRecord():
            is_sound = len(record.anchor) == 1 and 0 <= record.position < record.length
            _require(is_sound and record.length >= 4, "a forgotten string is malformed")
        case records.MoveRecord():
            _features(record.old, record.new)
        case records.TitleRecord():
            _features(record.name)
            _times(record.at)
        case records.BranchRecord():
            _branches(record.new, record.old)
        case records.RecordingRecord():
            _features(record.name)
        case records.RewriteRecord():
            _shas([record.old, record.new])
            _branches(record.branch)
        case records.TurnRecord():
            _turn(record, header)
        case records.CommitRecord():
            _shas([record.sha or "none", record.squashed, *record.parents])
            _branches(record.branch, record.merged_name)
            _features(record.stretch)
            _times(record.at)
            _require(0 <= (record.added or 0) < 2**62, "a number of lines is out of range")
        case records.TextRecord():
            _text(record)

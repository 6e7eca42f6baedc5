"""Reading transcripts from where the last reading stopped."""

import json
import os
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sessrec.agents import AGENTS
from sessrec.agents.base import Agent, TranscriptReader, Unknown
from sessrec.agents.facts import Fact, Json, Unreadable
from sessrec.base import forked
from sessrec.base.clock import SECOND
from sessrec.base.files import signature
from sessrec.record.branch_history import BranchHistory
from sessrec.record.decoding import MAX_BYTES, json_object
from sessrec.record.journal import TRANSCRIPT, Journal, first, rows, run, transaction
from sessrec.record.places import Locator
from sessrec.record.recorder import Recorder

# A killed client fires no last hook, so a transcript is looked at for a while after each event.
_WATCH = 24 * 3600 * SECOND
_CHECKED_BYTES = 256
_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 1 << 17
_WORTH_A_PROCESS_BYTES = 1 << 21


@dataclass
class Tally:
    files: int = 0
    lines: int = 0
    bad_lines: int = 0
    unknown_lines: int = 0
    mended_lines: int = 0  # Read, with replacement characters for what wasn't Unicode.
    unmanaged_files: int = 0

    def count_mended(self) -> None:
        self.mended_lines += 1

    def add(self, other: "Tally") -> None:
        for name, number in vars(other).items():
            setattr(self, name, getattr(self, name) + number)


class _Batch(NamedTuple):
    """Some facts, and all else that parsing has found, since it may run in another process."""

    facts: list[Fact]
    position: int
    tally: Tally  # Of the whole reading. Like `state`, it is set in the last batch only.
    state: Json


def watch(db: Journal, agent: str, path: str) -> None:
    run(
        db,
        "INSERT INTO transcripts (path, agent, watch_until) VALUES (?, ?, ?)"
        " ON CONFLICT (path) DO UPDATE SET watch_until = excluded.watch_until",
        path,
        agent,
        time.time_ns() + _WATCH,
    )


def is_read(db: Journal, path: Path) -> bool:
    row = first(db, "SELECT signature FROM transcripts WHERE path = ?", str(path))
    return bool(row and row["signature"] == signature(path))


def grown(db: Journal) -> list[tuple[Agent, Path]]:
    """The watched transcripts, and their subagents', that have something new."""
    found = []
    for row in rows(
        db, "SELECT agent, path FROM transcripts WHERE watch_until > ?", time.time_ns()
    ):
        agent, main = AGENTS.get(row["agent"]), Path(row["path"])
        if agent and agent.transcripts and os.path.isfile(main):
            files = (main, *agent.transcripts.companions(main))
            found += [(agent, path) for path in files if not is_read(db, path)]
    return found


def _checksum_before(file: BinaryIO, position: int) -> int:
    # Not through the file's buffer, which is out of step once a child has read the file.
    length = min(position, _CHECKED_BYTES)
    return zlib.crc32(os.pread(file.fileno(), length, position - length))


def _skip_line(file: BinaryIO) -> None:
    while (chunk := file.readline(_BUFFER_BYTES)) and not chunk.endswith(b"\n"):
        pass


def _facts(file: BinaryIO, reader: TranscriptReader, tally: Tally, live: bool) -> Iterator[Fact]:
    """Leaves the file at the start of a last line that may still be being written."""
    while line := file.readline(MAX_BYTES + 1):
        if line.isspace():
            continue
        tally.lines += 1
        try:
            yield from reader.feed(json_object(line, tally.count_mended))
        except Unknown:
            tally.unknown_lines += 1
        except Unreadable:
            unfinished = not line.endswith(b"\n")
            tally.bad_lines += not (live and unfinished and len(line) <= MAX_BYTES)
            if unfinished and len(line) > MAX_BYTES:
                _skip_line(file)
            elif unfinished:
                file.seek(-len(line), os.SEEK_CUR)
                break
    yield from reader.finish()


def _batches(
    file: BinaryIO, reader: TranscriptReader, live: bool, prepare: Callable[[Fact], None]
) -> Generator[_Batch, None, None]:
    tally, facts, start = Tally(), [], file.tell()
    for fact in _facts(file, reader, tally, live):
        prepare(fact)
        facts.append(fact)
        if file.tell() - start > _BATCH_BYTES:
            yield _Batch(facts, start := file.tell(), Tally(), {})
            facts = []
    yield _Batch(facts, file.tell(), tally, reader.state())


def read(
    db: Journal,
    agent: Agent,
    path: Path,
    locator: Locator,
    redact: Callable[[str], str],
    tally: Tally,
    *,
    live: bool = False,
    advance: Callable[[int], None] = lambda amount: None,
) -> None:
    """A live reading goes on from the last one. An import starts over, for repos added since."""
    format = agent.transcripts
    if format is None:
        return
    branches = None if live or format.names_branches else BranchHistory()
    seen_as, bad_before = signature(path), tally.bad_lines
    cursor = first(db, "SELECT * FROM transcripts WHERE path = ?", str(path)) if live else None
    with open(path, "rb", buffering=_BUFFER_BYTES) as file, transaction(db):
        if cursor is None or _checksum_before(file, cursor["position"]) != cursor["tail"]:
            cursor = None  # A file that was rewritten is read again; nothing is recorded twice.
        file.seek(cursor["position"] if cursor else 0)
        reader = format.reader(path, json.loads(cursor["state"]) if cursor else {})
        recorder = Recorder(db, locator, redact, TRANSCRIPT)
        status, facts, position = os.fstat(file.fileno()), 0, 0
        batches = _batches(file, reader, live, recorder.clean_detail)
        if not live and status.st_size > _WORTH_A_PROCESS_BYTES:
            batches = forked.ahead(batches)  # Parsing takes about as long as recording.
        with closing(batches):
            for batch in batches:
                for fact in batch.facts:
                    place = locator.of_transcript(fact.cwd)
                    if branches and place and fact.at:
                        fact.branch = branches.at(place, fact.at) or fact.branch
                    recorder.add(agent.name, fact, place, fact.at or status.st_mtime_ns)
                advance(batch.position - position)
                facts, position = facts + len(batch.facts), batch.position
        recorder.finish()
        tally.add(batch.tally)
        tally.files += 1
        tally.unmanaged_files += 0 < facts == recorder.unmanaged
        run(
            db,
            "INSERT OR IGNORE INTO transcripts (path, agent) VALUES (?, ?)",
            str(path),
            agent.name,
        )
        run(
            db,
            "UPDATE transcripts SET (position, tail, signature, state, bad_lines) = (?, ?, ?, ?, ?)"
            " WHERE path = ?",
            position,
            _checksum_before(file, position),
            seen_as,
            json.dumps(batch.state),
            (cursor["bad_lines"] if cursor else 0) + tally.bad_lines - bad_before,
            str(path),
        )

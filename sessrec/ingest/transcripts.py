"""Reading a transcript into the journal, from where the last reading stopped."""

import json
import os
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from sessrec import journal
from sessrec.agents.base import TranscriptReader, Unknown
from sessrec.agents.facts import Fact, Json, Unreadable
from sessrec.base import forked
from sessrec.base.files import signature
from sessrec.ingest.branch_history import BranchHistory
from sessrec.ingest.json_input import MAX_BYTES, json_object
from sessrec.ingest.places import Locator
from sessrec.ingest.recorder import Recorder
from sessrec.ingest.watching import TranscriptFile
from sessrec.journal import Journal
from sessrec.journal.events import TRANSCRIPT
from sessrec.journal.transcripts import Bookmark

_CHECKED_BYTES = 256
_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 1 << 17
_WORTH_A_PROCESS_BYTES = 1 << 21
_BEGINNING = Bookmark(position=0, tail=0, signature=None, state="{}", bad_lines=0)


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


def _checksum_before(file: BinaryIO, position: int) -> int:
    # Not through the file's buffer, which is out of step once a child has read the file.
    length = min(position, _CHECKED_BYTES)
    return zlib.crc32(os.pread(file.fileno(), length, position - length))


def _skip_rest_of_line(file: BinaryIO) -> None:
    while True:
        chunk = file.readline(_BUFFER_BYTES)
        if not chunk or chunk.endswith(b"\n"):
            return


def _facts(file: BinaryIO, reader: TranscriptReader, tally: Tally, live: bool) -> Iterator[Fact]:
    """Leaves the file at the start of a last line that may still be being written."""
    for line in iter(lambda: file.readline(MAX_BYTES + 1), b""):
        if line.isspace():
            continue
        tally.lines += 1
        try:
            yield from reader.feed(json_object(line, tally.count_mended))
        except Unknown:
            tally.unknown_lines += 1
        except Unreadable:
            if line.endswith(b"\n"):
                tally.bad_lines += 1
            elif len(line) > MAX_BYTES:
                tally.bad_lines += 1
                _skip_rest_of_line(file)
            else:
                tally.bad_lines += not live
                file.seek(-len(line), os.SEEK_CUR)
                break
    yield from reader.finish()


def facts_in(transcript: TranscriptFile) -> Iterator[Fact]:
    """For a look that records nothing."""
    agent, path = transcript
    if agent.transcripts:
        with suppress(OSError), open(path, "rb", buffering=_BUFFER_BYTES) as file:
            yield from _facts(file, agent.transcripts.reader(path, {}), Tally(), live=False)


def _batches(
    file: BinaryIO, reader: TranscriptReader, live: bool, prepare: Callable[[Fact], None]
) -> Generator[_Batch, None, None]:
    tally = Tally()
    facts = []
    start = file.tell()
    for fact in _facts(file, reader, tally, live):
        prepare(fact)
        facts.append(fact)
        if file.tell() - start > _BATCH_BYTES:
            start = file.tell()
            yield _Batch(facts, start, Tally(), {})
            facts = []
    yield _Batch(facts, file.tell(), tally, reader.state())


def _where_to_go_on(db: Journal, path: str, file: BinaryIO) -> Bookmark:
    bookmark = journal.transcripts.bookmark(db, path)
    if bookmark and _checksum_before(file, bookmark.position) == bookmark.tail:
        return bookmark
    return _BEGINNING  # A file that was rewritten is read again; nothing is recorded twice.


def read(
    db: Journal,
    transcript: TranscriptFile,
    locator: Locator,
    redact: Callable[[str], str],
    *,
    live: bool = False,
    advance: Callable[[int], None] = lambda amount: None,
    note_erased: Callable[[set[str]], None] = lambda strings: None,
) -> Tally:
    """A live reading goes on from the last one. An import starts over, for repos added since."""
    agent, path = transcript
    if agent.transcripts is None:
        return Tally()
    asks_reflog = not live and not agent.transcripts.names_branches
    branches = BranchHistory()
    seen_as = signature(path)
    with open(path, "rb", buffering=_BUFFER_BYTES) as file, journal.transaction(db):
        status = os.fstat(file.fileno())
        start = _where_to_go_on(db, str(path), file) if live else _BEGINNING
        file.seek(start.position)
        reader = agent.transcripts.reader(path, json.loads(start.state))
        recorder = Recorder(db, locator, redact, TRANSCRIPT)
        batches = _batches(file, reader, live, recorder.cleaner.clean)
        if not live and status.st_size > _WORTH_A_PROCESS_BYTES:
            batches = forked.ahead(batches)  # Parsing takes about as long as recording.
        facts = 0
        position = start.position
        with closing(batches):
            for batch in batches:
                for fact in batch.facts:
                    place = locator.of_transcript(fact.cwd)
                    if asks_reflog and place and fact.at:
                        fact.branch = branches.at(place, fact.at) or fact.branch
                    recorder.add(agent.name, fact, place, fact.at or status.st_mtime_ns)
                facts += len(batch.facts)
                advance(batch.position - position)
                position = batch.position
        recorder.finish()
        note_erased(recorder.erased)
        bookmark = Bookmark(
            position=position,
            tail=_checksum_before(file, position),
            signature=seen_as,
            state=json.dumps(batch.state),
            bad_lines=start.bad_lines + batch.tally.bad_lines,
        )
        journal.transcripts.set_bookmark(db, agent.name, str(path), bookmark)
    batch.tally.files = 1
    batch.tally.unmanaged_files = int(0 < facts == recorder.unmanaged)
    return batch.tally

"""From a transcript in any format to its facts. Nothing here touches the journal."""

import json
import os
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sessrec.agents.base import Source, Transcripts, Unknown
from sessrec.agents.facts import UNSETTLED, Fact, Json, Kind, Unreadable
from sessrec.agents.json_input import MAX_BYTES, json_object
from sessrec.agents.lines import BUFFER_BYTES, is_compressed, open_lines
from sessrec.base.files import signature
from sessrec.record.journal.transcripts import Bookmark

BEGINNING = Bookmark(position=0, tail=0, signature=None, state="{}", bad_lines=0)
_CHECKED_BYTES = 256


class TranscriptFile(NamedTuple):
    format: Transcripts
    source: Source

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def is_resumable(self) -> bool:
        has_lines = self.format.records is None and not is_compressed(self.path)
        return has_lines and self.format.is_resumable

    def with_subagents(self) -> list["TranscriptFile"]:
        """List this file, and then those of its subagents."""
        sources = [Source(path) for path in self.format.companions(self.path)]
        return [self, *(TranscriptFile(self.format, source) for source in sources)]


@dataclass(frozen=True)
class Unread:
    """A file that has content, of which all or some gave nothing."""

    file: str
    reason: str


@dataclass
class Tally:
    files: int = 0
    lines: int = 0
    bad_lines: int = 0
    unknown_lines: int = 0
    mended_lines: int = 0  # Read, with replacement characters for what wasn't Unicode.
    unmanaged_files: int = 0
    unread: list[Unread] = field(default_factory=list)

    def count_mended(self) -> None:
        self.mended_lines += 1

    def add(self, other: "Tally") -> None:
        for name, amount in vars(other).items():
            setattr(self, name, getattr(self, name) + amount)


def _checksum_before(file: BinaryIO, position: int) -> int:
    length = min(position, _CHECKED_BYTES)
    return zlib.crc32(os.pread(file.fileno(), length, position - length))


def is_unchanged_until(path: Path, bookmark: Bookmark) -> bool:
    with open(path, "rb") as file:
        return _checksum_before(file, bookmark.position) == bookmark.tail


def _skip_rest_of_line(file: BinaryIO) -> None:
    while True:
        chunk = file.readline(BUFFER_BYTES)
        if not chunk or chunk.endswith(b"\n"):
            return


class Pass:
    """One pass over a transcript. A live one leaves what may still be being written."""

    def __init__(
        self, transcript: TranscriptFile, start: Bookmark = BEGINNING, live: bool = False
    ) -> None:
        self._transcript = transcript
        self._start = start
        self._live = live
        self._signature = signature(transcript.path)
        self._is_resumable = transcript.is_resumable
        self._tail = 0
        state = json.loads(start.state)
        if not self._is_resumable:
            state |= {"cwd": transcript.source.folder, "live": live}
        self._reader = transcript.format.reader(transcript.path, state)
        self.position = start.position
        self.tally = Tally(files=1)

    def facts(self) -> Generator[Fact, None, None]:
        records = self._transcript.format.records
        try:
            if records:
                yield from self._of_records(iter(records(self._transcript.source)))
            else:
                yield from self._of_lines()
        except Unreadable as error:
            self.tally.unread.append(Unread(str(self._transcript.path), str(error)))
        yield from self._reader.finish()

    def bookmark(self) -> Bookmark:
        """Say where the next pass begins, once this one is over."""
        if not self._is_resumable:
            return BEGINNING._replace(signature=self._signature, bad_lines=self.tally.bad_lines)
        state = self._reader.state()
        if state.get(UNSETTLED):
            return self._start._replace(signature=self._signature)
        return Bookmark(
            position=self.position,
            tail=self._tail,
            signature=self._signature,
            state=json.dumps(state),
            bad_lines=self._start.bad_lines + self.tally.bad_lines,
        )

    def _of_records(self, records: Iterator[Json]) -> Iterator[Fact]:
        for record in records:
            self.tally.lines += 1
            try:
                yield from self._reader.feed(record)
            except Unknown:
                self.tally.unknown_lines += 1
            except Unreadable:
                self.tally.bad_lines += 1

    def _of_lines(self) -> Iterator[Fact]:
        tally = self.tally
        with open_lines(self._transcript.path) as file:
            file.seek(self.position)
            for line in iter(lambda: file.readline(MAX_BYTES + 1), b""):
                try:
                    if not line.isspace():
                        tally.lines += 1
                        yield from self._reader.feed(json_object(line, tally.count_mended))
                except Unknown:
                    tally.unknown_lines += 1
                except Unreadable:
                    is_cut = not line.endswith(b"\n")
                    if is_cut and len(line) <= MAX_BYTES:
                        tally.bad_lines += not self._live
                        break
                    tally.bad_lines += 1
                    if is_cut:
                        _skip_rest_of_line(file)
                self.position = file.tell()
            if self._is_resumable:
                self._tail = _checksum_before(file, self.position)


def facts_in(transcript: TranscriptFile, live: bool = False) -> Generator[Fact, None, None]:
    """Yield the facts of a transcript's turns, for a look that records nothing."""
    with suppress(OSError):
        for fact in Pass(transcript, live=live).facts():
            if fact.kind is not Kind.HOOK_RUN:
                yield fact


def first_folder(transcript: TranscriptFile) -> str | None:
    if transcript.source.folder:
        return transcript.source.folder
    with closing(facts_in(transcript)) as facts:
        return next((fact.cwd for fact in facts if fact.cwd), None)

"""A transcript's facts in batches, which another process may have parsed and cleaned."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import NamedTuple

from sessrec.agents.facts import Fact, Kind
from sessrec.base import forked
from sessrec.record.intake.cleaning import Cleaner
from sessrec.record.intake.parsing import BEGINNING, Pass, Tally, TranscriptFile
from sessrec.record.journal.transcripts import Bookmark

_BATCH_BYTES = 1 << 17
_WORTH_A_PROCESS_BYTES = 1 << 21


class Batch(NamedTuple):
    facts: list[Fact]
    hook_runs: list[Fact]
    position: int
    tally: Tally  # Of the whole pass. Like `bookmark`, it is set in the last batch only.
    bookmark: Bookmark
    is_last: bool


def batches_of(one_pass: Pass, cleaner: Cleaner | None) -> Generator[Batch, None, None]:
    facts: list[Fact] = []
    runs: list[Fact] = []
    start = one_pass.position
    for fact in one_pass.facts():
        if fact.kind is Kind.HOOK_RUN:
            runs.append(fact)
            continue
        if cleaner:
            cleaner.clean(fact)
        facts.append(fact)
        if one_pass.position - start > _BATCH_BYTES:
            start = one_pass.position
            yield Batch(facts, runs, start, Tally(), BEGINNING, is_last=False)
            facts, runs = [], []
    yield Batch(facts, runs, one_pass.position, one_pass.tally, one_pass.bookmark(), is_last=True)


def _of_all(files: list[TranscriptFile], cleaner: Cleaner) -> Iterator[tuple[int, Batch | OSError]]:
    for number, file in enumerate(files):
        try:
            for batch in batches_of(Pass(file), cleaner):
                yield number, batch
        except OSError as error:
            yield number, error


class ParsedAhead:
    """An import's files, parsed on the other core. That takes about as long as recording them."""

    def __init__(self, sessions: list[TranscriptFile], redact: Callable[[str], str]) -> None:
        sizes: dict[TranscriptFile, int] = {}
        for session in sessions:
            with suppress(OSError):
                if session.is_resumable:  # Other kinds may be databases, which a fork can't share.
                    sizes |= {file: file.path.stat().st_size for file in session.with_subagents()}
        chosen = list(sizes) if sum(sizes.values()) > _WORTH_A_PROCESS_BYTES else []
        self._waiting = {file: number for number, file in enumerate(chosen)}
        self._reached = -1
        self._items = forked.ahead(_of_all(chosen, Cleaner(redact)))

    def has(self, file: TranscriptFile) -> bool:
        """Tell whether the file is still to come.

        Files can be passed over, but not taken out of order.
        """
        return self._waiting.get(file, -1) > self._reached

    def take(self, file: TranscriptFile) -> Generator[Batch, None, None]:
        self._reached = self._waiting[file]
        try:
            for number, batch in self._items:
                if number != self._reached:
                    continue
                if isinstance(batch, OSError):
                    raise batch
                yield batch
                if batch.is_last:
                    return
        except ChildProcessError:  # The files after this one are parsed without it.
            self.close()
            raise

    def close(self) -> None:
        self._waiting.clear()
        self._items.close()

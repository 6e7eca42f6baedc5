"""Reading a session's transcripts into the journal, from where the last reading stopped."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from sessrec.agents.facts import Fact
from sessrec.record import journal
from sessrec.record.intake import hook_runs, parsing, watching
from sessrec.record.intake.batches import ParsedAhead, batches_of
from sessrec.record.intake.itinerary import Itinerary
from sessrec.record.intake.masks import Masks
from sessrec.record.intake.parsing import BEGINNING, Pass, Tally, TranscriptFile, Unread
from sessrec.record.intake.places import Locator
from sessrec.record.intake.recorder import Recorder
from sessrec.record.journal import Journal
from sessrec.record.journal.events import TRANSCRIPT
from sessrec.record.journal.transcripts import Bookmark

UNMANAGED = "it was made outside the managed repos; say where it goes with --repo"
_ORPHANED = "it is a subagent's, and the transcript of its session is missing"
EMPTY = "it holds no prompt, call or reply"


def with_folder(transcript: TranscriptFile, locator: Locator) -> TranscriptFile:
    """Fill in the session's folder, for a format that keeps only a digest of it."""
    among = transcript.format.folder_among
    if transcript.source.folder or among is None:
        return transcript
    folder = among(transcript.path, locator.likely_folders())
    if folder is None:
        return transcript
    return transcript._replace(source=transcript.source._replace(folder=str(folder)))


def is_visitor(transcript: TranscriptFile, locator: Locator) -> bool:
    return locator.of_transcript(parsing.first_folder(transcript)) is None


def scouted(db: Journal, transcript: TranscriptFile, locator: Locator) -> Itinerary:
    itinerary = Itinerary(db, locator, transcript.format.agent)
    for file in transcript.with_subagents():
        changed_at = os.stat(file.path).st_mtime_ns
        for fact in parsing.facts_in(file):
            itinerary.scout(fact, fact.at or changed_at)
    itinerary.note_commits()
    return itinerary


def _why_nothing(tally: Tally, facts: int, recorder: Recorder) -> str | None:
    if facts == 0 and tally.lines:
        if tally.bad_lines + tally.unknown_lines == tally.lines:
            return "none of its records can be read"
        return EMPTY
    if 0 < facts == recorder.unmanaged:
        return UNMANAGED
    if 0 < facts == recorder.unmanaged + recorder.orphaned:
        return _ORPHANED
    return None


@dataclass
class SessionReading:
    """A live reading goes on from the last one. An import starts over, for repos added since."""

    db: Journal
    locator: Locator
    redact: Masks
    live: bool = False
    erased: set[str] = field(default_factory=set)  # Forgotten strings that were read again.
    advance: Callable[[int], None] = lambda position: None  # Within the session's own file.
    ahead: ParsedAhead | None = None

    def read(self, transcript: TranscriptFile) -> Tally:
        """Record a session's transcript and those of its subagents."""
        transcript = with_folder(transcript, self.locator)
        began_in = self.locator.of_transcript(parsing.first_folder(transcript))
        if began_in is None:
            return self._read_visitor(transcript)
        self.redact.include_env_files(began_in.top)
        tally = Tally()
        for file in transcript.with_subagents():
            if not self.live or not watching.is_read(self.db, file.path):
                tally.add(self._read_file(file, self._where_to_go_on(file)))
        return tally

    def _read_visitor(self, transcript: TranscriptFile) -> Tally:
        itinerary = scouted(self.db, transcript, self.locator)
        is_kept = any(visit.places for visit in itinerary.visits)
        tally = Tally()
        for file in transcript.with_subagents():
            # From its start, since a turn can come to a repo after the last reading left it out.
            tally.add(self._read_file(file, BEGINNING, itinerary))
        if itinerary.visits and not is_kept:
            tally.unmanaged_files = tally.files
            tally.unread.append(Unread(str(transcript.path), UNMANAGED))
        return tally

    def _where_to_go_on(self, file: TranscriptFile) -> Bookmark:
        if not self.live or not file.is_resumable:
            return BEGINNING
        bookmark = journal.transcripts.bookmark(self.db, str(file.path))
        if bookmark and parsing.is_unchanged_until(file.path, bookmark):
            return bookmark
        return BEGINNING  # A file that was rewritten is read again; nothing is recorded twice.

    def _record(self, recorder: Recorder, file: TranscriptFile, fact: Fact, at: int) -> None:
        place = self.locator.of_transcript(fact.cwd or file.source.folder)
        agent = file.format.agent
        # Hooks stamp the branch to the instant, and the reflog only to the second.
        is_named = file.format.names_branches or (self.live and recorder.is_hooked(agent, fact))
        if place and fact.at and not is_named:
            fact.branch = self.locator.branch_at(place, at) or fact.branch
        recorder.add(agent, fact, place, at)

    def _read_file(
        self, file: TranscriptFile, start: Bookmark, itinerary: Itinerary | None = None
    ) -> Tally:
        status = os.stat(file.path)
        facts = 0
        with journal.transaction(self.db):
            recorder = Recorder(self.db, self.locator, self.redact, TRANSCRIPT)
            if self.ahead and self.ahead.has(file) and not itinerary:
                batches = self.ahead.take(file)
            else:
                # Most of a visitor's facts are left out, so they aren't worth cleaning ahead.
                cleaner = None if itinerary else recorder.cleaner
                batches = batches_of(Pass(file, start, self.live), cleaner)
            with closing(batches):
                for batch in batches:
                    if batch.facts and facts == 0 and start is BEGINNING:
                        recorder.begin_transcript(file.format.agent, batch.facts[0])
                    for fact in batch.facts:
                        at = fact.at or status.st_mtime_ns
                        if itinerary is None:
                            self._record(recorder, file, fact, at)
                            continue
                        for routed, place in itinerary.route(fact, at):
                            recorder.add(file.format.agent, routed, place, at)
                    hook_runs.take_told(
                        self.db, self.locator, self.redact, file.format.agent, batch.hook_runs
                    )
                    facts += len(batch.facts)
                    self.advance(batch.position)
            recorder.finish()
            agent = file.format.agent
            journal.transcripts.set_bookmark(self.db, agent, str(file.path), batch.bookmark)
        self.erased |= recorder.erased
        tally = batch.tally
        reason = _why_nothing(tally, facts, recorder)
        if reason and not tally.unread:
            tally.unread.append(Unread(str(file.path), reason))
        tally.unmanaged_files = int(reason == UNMANAGED)
        return tally

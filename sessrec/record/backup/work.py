"""Merging a backup's turns and commits. Of two versions, every machine picks the same."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass, field

from sessrec.agents.changes import Precision
from sessrec.agents.facts import AddedLines
from sessrec.record import journal
from sessrec.record.backup import identity
from sessrec.record.backup.records import THIS_TURN, CommitRecord, EventRecord, TurnRecord
from sessrec.record.intake.event_writer import EventWriter
from sessrec.record.intake.masks import without_forgotten
from sessrec.record.journal import ERASED, Journal, sql
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.commits import IMPORTED, CommitRow
from sessrec.record.journal.erased_texts import ErasedText
from sessrec.record.journal.events import HOOK, TRANSCRIPT, Event
from sessrec.record.journal.turns import TurnRef, WholeTurn
from sessrec.record.journal.usage import ModelCall
from sessrec.redaction.user_patterns import REDACTED


@dataclass
class Translator:
    """Puts a backup's repos, worktrees and text into this machine's terms."""

    machine: str
    repos: dict[str, str]  # Our ids, by the backup's handles.
    redact: Callable[[str], str]
    erased: list[ErasedText]  # Forgotten there, and not yet known to `redact`.

    def worktree(self, worktree: str) -> str:
        return identity.worktree_at_home(worktree, self.machine)

    def clean(self, text: str) -> str:
        return self.redact(without_forgotten(text, self.erased) if self.erased else text)


def _added_lines(event: EventRecord) -> AddedLines | None:
    if event.lines is None:
        return None
    return AddedLines(Precision(event.lines.precision), event.lines.hashes, event.lines.distinctive)


def _hidden(text: str) -> tuple[int, int]:
    return text.count(ERASED), text.count(REDACTED)


def _preference(commit: CommitRow) -> tuple[object, ...]:
    """Rank two machines' rows for one commit: the more masked first, then the better witnessed.

    It only chooses which facts to keep. Links are worked out from those afterwards.
    """
    return (
        _hidden(f"{commit.subject}{commit.body}{commit.author}{commit.files}"),
        bool(commit.hooked),
        commit.session is not None,
        commit.action not in (IMPORTED, "pulled"),
        -commit.at,
        commit.branch or "",
    )


@dataclass
class WorkMerger:
    db: Journal
    translator: Translator
    next_number: int  # For a turn whose own number is taken here.
    numbers: dict[int, int] = field(default_factory=dict)  # Ours, by the backup's.
    new_turns: int = 0
    new_commits: int = 0
    turns_to_forget: list[int] = field(default_factory=list)
    commits_to_forget: list[int] = field(default_factory=list)
    # Those in which the backup still has something that was forgotten here.
    outdated_repos: set[str] = field(default_factory=set)

    def _find_turn(self, record: TurnRecord, session: int) -> int | None:
        for key, name in record.keys:
            key_session = journal.sessions.find_or_add(self.db, record.agent, name)
            found = journal.turns.with_key(self.db, key, key_session)
            if found:
                return found.id
        return journal.turns.born_at(self.db, session, record.born, only_keyless=bool(record.keys))

    def _add_turn(self, record: TurnRecord, session: int) -> int:
        number = record.turn
        if journal.turns.exists(self.db, number):
            number = self.next_number
            self.next_number += 1
        times = (record.born, record.started, record.ended)
        whole = WholeTurn(number, session, *times, None, record.predates_hashes, record.forgotten)
        journal.turns.add_whole(self.db, whole)
        self.new_turns += not record.forgotten
        return number

    def take_turn(self, record: TurnRecord) -> None:
        db = self.db
        session = journal.sessions.find_or_add(db, record.agent, record.session)
        if record.hooked:
            journal.sessions.mark_hooked(db, session)
        turn = self._find_turn(record, session) or self._add_turn(record, session)
        self.numbers[record.turn] = turn
        for key, name in record.keys:
            key_session = journal.sessions.find_or_add(db, record.agent, name)
            journal.turns.add_key(db, key, key_session, turn)
        if journal.turns.is_forgotten(db, turn):
            self.outdated_repos.update(event.repo for event in record.events if event.repo)
        elif record.forgotten:
            self.turns_to_forget.append(turn)
        else:
            self._take_contents(record, TurnRef(turn, journal.turns.get(db, turn).session))

    def _take_contents(self, record: TurnRecord, turn: TurnRef) -> None:
        writer = EventWriter(self.db)
        for event in record.events:
            writer.store_copy(self._as_event(event, turn), _added_lines(event))
        for call in record.usage:
            writer.count_tokens(turn, ModelCall(**vars(call)))
        if record.model:
            writer.note_model(turn, record.model)
        for handle, name in record.stretches.items():
            repo = self.translator.repos[handle]
            if journal.trunk_names.keep(self.db, repo, turn.id, None, name):
                journal.changes.mark(self.db, Subject.TURN, repo, [turn.id])
        writer.finish()

    def _as_event(self, record: EventRecord, turn: TurnRef) -> Event:
        fields = vars(record).copy()
        del fields["lines"]
        key = record.key.replace(THIS_TURN, str(turn.id), 1)
        return Event(id=0, session=turn.session, turn=turn.id, **fields)._replace(
            key=self.translator.clean(key) if record.kind == "changed" else key,
            seen=record.seen & (HOOK | TRANSCRIPT),
            repo=self.translator.repos[record.repo] if record.repo else None,
            worktree=record.worktree and self.translator.worktree(record.worktree),
            text=self.translator.clean(record.text),
            detail=self.translator.clean(record.detail),
        )

    def _live_turn(self, number: int | None) -> int | None:
        turn = self.numbers.get(number or 0)
        return turn if turn and not journal.turns.is_forgotten(self.db, turn) else None

    def _as_commit(self, record: CommitRecord) -> CommitRow:
        db = self.db
        repo = self.translator.repos[record.repo]
        message = self.translator.clean(f"{record.subject}\n{record.body}")
        subject, _, body = message.partition("\n")
        squashed = journal.commits.find(db, repo, record.squashed) if record.squashed else None
        return CommitRow(
            id=0,
            repo=repo,
            sha=record.sha,
            at=record.at,
            worktree=self.translator.worktree(record.worktree),
            branch=record.branch,
            action=record.action,
            hooked=record.hooked,
            session=journal.sessions.find_or_add(db, *record.session) if record.session else None,
            turn=self._live_turn(record.turn),
            replaced=record.replaced,
            subject=subject,
            body=body,
            author=self.translator.clean(record.author),
            parents=" ".join(record.parents),
            files=json.dumps([self.translator.clean(path) for path in record.files]),
            merged_name=record.merged_name,
            squashed=squashed.id if squashed else None,
            added=record.added,
            forgotten=False,
        )

    def take_commit(self, record: CommitRecord) -> None:
        db = self.db
        new = self._as_commit(record)
        old = journal.commits.find(db, new.repo, new.sha)
        if old and old.forgotten:
            if not record.forgotten:
                self.outdated_repos.add(record.repo)
            return
        if record.forgotten:
            if old:
                self.commits_to_forget.append(old.id)
            else:
                journal.commits.mark_forgotten(db, [journal.commits.put(db, new)])
            return
        merged = new
        if old:
            best = new if old.subject is None or _preference(new) > _preference(old) else old
            counted = [row.added for row in (old, new) if row.added is not None]
            merged = best._replace(
                id=old.id, replaced=old.replaced or new.replaced, added=max(counted, default=None)
            )
        commit = merged.id if merged == old else journal.commits.put(db, merged)
        self.new_commits += old is None and not new.replaced
        if self._take_matches(record, new.repo, commit):
            journal.changes.mark(db, Subject.COMMIT, new.repo, [commit])

    def _take_matches(self, record: CommitRecord, repo: str, commit: int) -> bool:
        db = self.db
        if record.patch:
            lines = base64.b64decode(record.patch_lines) if record.patch_lines else None
            statement = "UPDATE commits SET patch = ?, lines = ? WHERE id = ? AND patch IS NULL"
            sql.run(db, statement, record.patch, lines, commit)
        carried = journal.lines.carried(db, commit)
        for number, key, count in record.carries:
            turn = self._live_turn(number)
            own_key = key.replace(THIS_TURN, str(turn), 1)
            edit = turn and journal.events.with_key(
                db, journal.turns.get(db, turn).session, own_key
            )
            if edit:
                carried[edit.id] = max(count, carried.get(edit.id, 0))
        is_news = journal.lines.set_carried(db, commit, carried)
        if record.stretch:
            is_news |= journal.trunk_names.keep(db, repo, 0, commit, record.stretch)
        return is_news

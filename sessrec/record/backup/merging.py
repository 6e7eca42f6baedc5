"""Merging a backup into the journal. Call inside one transaction, with the drain lock held.

What the backup says was forgotten is only listed here, since erasing also reaches into files.
"""

import base64
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import astuple

from sessrec.base.text import decode_exactly, encode
from sessrec.config.registry import Registry
from sessrec.record import journal
from sessrec.record.backup import checks, identity, records
from sessrec.record.backup.file import BadBackup
from sessrec.record.backup.records import AnyRecord, Header, TextRecord
from sessrec.record.backup.work import Translator, WorkMerger
from sessrec.record.files import memory_file
from sessrec.record.journal import Journal
from sessrec.record.journal.branches import Naming
from sessrec.record.journal.changes import Subject
from sessrec.record.journal.cutoffs import EVERY_REPO, Cutoff
from sessrec.record.journal.erased_texts import ErasedText
from sessrec.record.journal.identities import Identity
from sessrec.record.journal.moves import Move, Routes
from sessrec.record.journal.rewrites import Rewrite
from sessrec.record.journal.texts import Incoming, TextName
from sessrec.record.journal.titles import Title


def _repo_ids(db: Journal, registry: Registry, header: Header) -> dict[str, str]:
    """Map the backup's repos to ours. One that isn't here gets a record that waits for it."""
    identity.refresh(db, registry.repos.values())
    known = journal.identities.known(db)
    for repo in registry.repos.values():
        known.setdefault(repo.id, Identity(repo.id, repo.name, "", ""))
    ids = {}
    for record in header.repos:
        theirs = Identity(**vars(record))
        ours = identity.match_here(theirs, known, registry)
        if ours is None:
            ours = theirs._replace(repo=secrets.token_hex(8)) if theirs.repo in known else theirs
        if ours.repo not in registry.repos:
            journal.identities.store(db, theirs._replace(repo=ours.repo))
        ids[record.repo] = ours.repo
    return ids


class Merger:
    def __init__(
        self,
        db: Journal,
        registry: Registry,
        redact: Callable[[str], str],
        machine: str,
        header: Header,
    ) -> None:
        self._db = db
        self._registry = registry
        self._header = header
        self.made_at = header.made_at
        self.repos = _repo_ids(db, registry, header)
        self.erased = journal.erased_texts.known(db)
        self.new_erased: list[ErasedText] = []
        self._translator = Translator(machine, self.repos, redact, self.new_erased)
        next_number = max(journal.turns.last_number(db), header.last_turn) + 1
        self.work = WorkMerger(db, self._translator, next_number)
        self._routes_before: dict[str, Routes] = {}  # Of the repos with new moves.
        self.counts = Counter[str]()

    def take_all(self, found: Iterable[AnyRecord], shown: str) -> None:
        line = 1
        try:
            checks.check_header(self._header)
            self._take_own_cutoffs()
            for record in found:
                line += 1
                checks.check(record, self._header)
                self._take(record)
        except (ValueError, KeyError, OverflowError) as error:
            problem = "it names an unknown repo" if isinstance(error, KeyError) else error
            raise BadBackup(f"{shown} is refused at line {line}: {problem}") from None
        self._finish()

    def _take(self, record: AnyRecord) -> None:
        match record:
            case records.TurnRecord():
                self.work.take_turn(record)
            case records.CommitRecord():
                self.work.take_commit(record)
            case records.TextRecord():
                self._take_text(record)
            case records.CutoffRecord():
                pass  # It doesn't say whose it is, and the tombstones say what it erased.
            case records.ErasedRecord():
                erased = ErasedText(*astuple(record)[1:])
                if erased not in self.erased:
                    self.erased.append(erased)
                    self.new_erased.append(erased)
            case _:
                self._take_fact_of_a_repo(record)

    def _take_fact_of_a_repo(self, record: AnyRecord) -> None:
        match record:
            case records.MoveRecord():
                self._take_move(self.repos[record.repo], record)
            case records.TitleRecord():
                title = Title(record.at, record.name, self._translator.clean(record.text))
                self.counts["titles"] += journal.titles.add(
                    self._db, self.repos[record.repo], title
                )
            case records.BranchRecord():
                repo = self.repos[record.repo]
                journal.branches.add(self._db, repo, Naming(record.new, record.old, record.at))
            case records.RecordingRecord():
                repo = self.repos[record.repo]
                worktree = self._translator.worktree(record.worktree)
                span = (record.started, record.ended)
                journal.recordings.add_past(self._db, repo, worktree, record.name, *span)
            case records.RewriteRecord():
                worktree = self._translator.worktree(record.worktree)
                rewrite = Rewrite(
                    record.old, record.new, record.kind, record.at, worktree, record.branch
                )
                journal.rewrites.add_applied(self._db, self.repos[record.repo], rewrite)

    def _take_move(self, repo: str, record: records.MoveRecord) -> None:
        move = Move(
            record.at, record.old, record.new, record.agent, record.session, record.frees_name
        )
        before = self._routes_before.get(repo) or journal.moves.routes(self._db, repo)
        if journal.moves.add(self._db, repo, move):
            self._routes_before[repo] = before
            self.counts["moves"] += 1

    def _cleaned(self, packed: str) -> bytes:
        return encode(self._translator.clean(decode_exactly(base64.b64decode(packed))))

    def _is_known(self, name: TextName, record: TextRecord) -> bool:
        if name.kind == "edit":
            feature, _, file = name.name.rpartition("/")
            found = journal.features.find(self._db, name.repo, feature)
            return found is not None and file in dict(journal.notes.saved_edits(self._db, found.id))
        if name.kind == "notes":
            name = name._replace(name=journal.features.current_name(self._db, name.repo, name.name))
        return journal.texts.times(self._db, name).get(record.digest, -1) >= record.at

    def _take_text(self, record: TextRecord) -> None:
        name = TextName(self.repos[record.repo], record.kind, record.name)
        before = self._cleaned(record.before)
        after = self._cleaned(record.after)
        if record.kind == "edit" and record.repo in self.work.outdated_repos:
            return  # It is a whole copy of a raw.md, which may show what was forgotten.
        if record.kind == "memory":
            before = memory_file.renumbered(before, self.work.numbers)
            if self._is_drawn_from_the_forgotten(name.repo, before):
                return
        if self._is_known(name, record):
            return
        earlier = " ".join(record.earlier)
        text = Incoming(record.digest, record.at, earlier, record.by_sessrec, before, after)
        self.counts[record.kind] += journal.texts.add_arrival(self._db, name, text)

    def _is_drawn_from_the_forgotten(self, repo: str, text: bytes) -> bool:
        memory = memory_file.parse("", decode_exactly(text))
        if any(journal.turns.is_forgotten(self._db, turn) for turn in memory.turns):
            return True
        gone = [row.sha for row in journal.commits.erased(self._db, repo) if row.forgotten]
        return any(sha.startswith(tuple(memory.commits)) for sha in gone)

    def _take_own_cutoffs(self) -> None:
        """Put this machine's cutoffs back, as after the loss of its journal."""
        if self._header.machine != self._translator.machine:
            return
        for handle, at in self._header.cutoffs:
            repo = self.repos[handle] if handle else EVERY_REPO
            journal.cutoffs.add(self._db, Cutoff(repo, min(at, time.time_ns())))

    def _finish(self) -> None:
        for repo, earlier in self._routes_before.items():
            journal.features.follow_moves(self._db, repo, earlier)
        for repo in self.repos.values():
            journal.titles.settle(self._db, repo)
            journal.changes.mark(self._db, Subject.REPO, repo)


def awaited(db: Journal, registry: Registry) -> list[Identity]:
    return [
        each for each in journal.identities.known(db).values() if each.repo not in registry.repos
    ]


def attach(db: Journal, registry: Registry) -> None:
    """Give each awaited repo's record to the listed repo that it is, if there is one by now."""
    identity.refresh(db, registry.active())
    known = journal.identities.known(db)
    listed = [known[repo.id] for repo in registry.active() if repo.id in known]
    for theirs in awaited(db, registry):
        ours = identity.match(theirs, listed)
        if ours:
            earlier = journal.moves.routes(db, ours.repo)
            journal.identities.hand_over(db, theirs.repo, ours.repo)
            journal.features.follow_moves(db, ours.repo, earlier)
            journal.titles.settle(db, ours.repo)

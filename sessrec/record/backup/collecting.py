"""Turning the journal's facts into a backup's records. Call inside one snapshot."""

import base64
import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator

from sessrec.base.text import decode_exactly, encode
from sessrec.config.registry import Registry
from sessrec.record import journal
from sessrec.record.backup import identity, records
from sessrec.record.backup.records import THIS_TURN, AnyRecord, Header, TextRecord
from sessrec.record.files import memory_file
from sessrec.record.files.document import Document
from sessrec.record.journal import Journal
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event
from sessrec.record.journal.identities import Identity
from sessrec.record.journal.texts import Incoming, TextName, digest_of
from sessrec.record.journal.turns import WholeTurn


def portable_key(event: Event) -> str:
    """Give the event's key without the turn's number, which differs between machines."""
    if event.kind in ("prompt", "hand-over") and event.key.endswith(f":{event.turn}"):
        return event.key.removesuffix(str(event.turn)) + THIS_TURN
    start = f"{event.kind}:{event.turn}:"
    if event.key.startswith(start):
        return f"{event.kind}:{THIS_TURN}:{event.key.removeprefix(start)}"
    return event.key


def _packed(content: bytes) -> str:
    return str(base64.b64encode(content), "ascii")


def _identities(db: Journal, registry: Registry, unlisted: list[Identity]) -> list[Identity]:
    known = journal.identities.known(db) | {each.repo: each for each in unlisted}
    repos = []
    for repo in journal.identities.repos_on_record(db):
        name = registry.repos[repo].name if repo in registry.repos else "unknown"
        repos.append(known.get(repo) or Identity(repo, name, "", ""))
    # A repo that was removed and added again is no rival of itself.
    is_listed = {repo.id for repo in registry.active()}
    listed = identity.with_shared_roots_marked([each for each in repos if each.repo in is_listed])
    return listed + [each for each in repos if each.repo not in is_listed]


class Collector:
    """Collects the records, and redacts their text again by the patterns as they are now."""

    def __init__(
        self,
        db: Journal,
        registry: Registry,
        redact: Callable[[str], str],
        machine: str,
        unlisted: list[Identity],
    ) -> None:
        """`unlisted` are the repos of which only the memories are on record."""
        self._db = db
        self._redact = redact
        self._machine = machine
        repos = [records.RepoRecord(*each) for each in _identities(db, registry, unlisted)]
        last_turn = journal.turns.last_number(db)
        self.header = Header(
            made_at=time.time_ns(),
            last_turn=last_turn,
            repos=repos,
            machine=machine,
            cutoffs=[(each.repo, each.at) for each in journal.cutoffs.in_force(db)],
        )
        self.counts = Counter[str]()

    def everything(self) -> Iterator[AnyRecord]:
        """Yield every record: first what was forgotten, and each after those that it names."""
        for erased in journal.erased_texts.known(self._db):
            yield records.ErasedRecord(**erased._asdict())
        for repo in self.header.repos:
            yield from self._of_repo(repo.repo)
        for turn in journal.turns.every(self._db):
            self.counts["turns"] += not turn.forgotten
            yield self._turn(turn)
        squashes_last = "WHERE subject IS NOT NULL ORDER BY squashed IS NOT NULL, id"
        for commit in journal.commits.select(self._db, squashes_last):
            self.counts["commits"] += not (commit.forgotten or commit.replaced)
            yield self._commit(commit)
        for repo in self.header.repos:
            for text in self._texts(repo.repo):
                self.counts[text.kind] += 1
                yield text

    def _worktree(self, worktree: str) -> str:
        return identity.worktree_abroad(worktree, self._machine)

    def _of_repo(self, repo: str) -> Iterator[AnyRecord]:
        for move in journal.moves.of_repo(self._db, repo):
            move = move._replace(frees_name=bool(move.frees_name))
            yield records.MoveRecord(repo=repo, **move._asdict())
        for at, name, text in journal.titles.of_repo(self._db, repo):
            yield records.TitleRecord(repo=repo, at=at, name=name, text=self._redact(text))
        for naming in journal.branches.of_repo(self._db, repo):
            yield records.BranchRecord(repo=repo, **naming._asdict())
        for recording in journal.recordings.of_repo(self._db, repo):
            yield records.RecordingRecord(
                repo=repo,
                worktree=self._worktree(recording.worktree),
                name=recording.name,
                started=recording.started,
                ended=recording.ended or self.header.made_at,
            )
        for rewrite in journal.rewrites.applied(self._db, repo):
            rewrite = rewrite._replace(worktree=self._worktree(rewrite.worktree))
            yield records.RewriteRecord(repo=repo, **rewrite._asdict())

    def _event(self, event: Event) -> records.EventRecord:
        fields = event._asdict()
        for local in ("id", "session", "turn"):
            del fields[local]
        fields["key"] = portable_key(event)
        fields["text"] = self._redact(event.text)
        fields["detail"] = self._redact(event.detail)
        if event.worktree is not None:
            fields["worktree"] = self._worktree(event.worktree)
        lines = journal.lines.of_event(self._db, event.id) if event.kind == "edit" else None
        return records.EventRecord(**fields, lines=records.LinesRecord(*lines) if lines else None)

    def _turn(self, turn: WholeTurn) -> records.TurnRecord:
        db = self._db
        session = journal.sessions.get(db, turn.session)
        record = records.TurnRecord(
            turn=turn.id,
            agent=session.agent,
            session=session.name,
            hooked=journal.sessions.is_hooked(db, session.id),
            born=turn.born,
            started=turn.started,
            ended=turn.ended,
            model=turn.model,
            predates_hashes=bool(turn.predates_hashes),
            forgotten=bool(turn.forgotten),
            keys=journal.turns.keys_of(db, turn.id),
            events=list(map(self._event, journal.events.of_turn(db, turn.id))),
        )
        for call in journal.usage.calls_of(db, turn.id):
            record.usage.append(records.UsageRecord(**call._asdict()))
        for repo in {event.repo for event in record.events if event.repo}:
            name = journal.trunk_names.kept(db, repo, turn=turn.id)
            if name:
                record.stretches[repo] = name
        return record

    def _commit(self, commit: CommitRow) -> records.CommitRecord:
        db = self._db
        squashed = journal.commits.get(db, commit.squashed) if commit.squashed else None
        query = "SELECT patch, lines FROM commits WHERE id = ?"
        [(patch, patch_lines)] = db.execute(query, (commit.id,))
        carries = []
        for edit, lines in journal.lines.carried(db, commit.id).items():
            event = journal.events.get(db, edit)
            if event:
                carries.append((event.turn, portable_key(event), lines))
        subject, _, body = self._redact(f"{commit.subject}\n{commit.body}").partition("\n")
        session = journal.sessions.get(db, commit.session) if commit.session else None
        return records.CommitRecord(
            repo=commit.repo,
            sha=commit.sha,
            at=commit.at,
            worktree=self._worktree(commit.worktree),
            branch=commit.branch,
            action=commit.action,
            hooked=bool(commit.hooked),
            session=(session.agent, session.name) if session else None,
            turn=commit.turn,
            replaced=bool(commit.replaced),
            subject=subject,
            body=body,
            author=self._redact(commit.author or ""),
            parents=commit.parent_shas,
            files=list(map(self._redact, json.loads(commit.files or "[]"))),
            merged_name=commit.merged_name,
            squashed=squashed.sha if squashed else None,
            forgotten=bool(commit.forgotten),
            patch=patch,
            patch_lines=_packed(patch_lines) if patch_lines else None,
            stretch=journal.trunk_names.kept(db, commit.repo, commit=commit.id),
            carries=carries,
            added=commit.added,
        )

    def _text(self, name: TextName, text: Incoming) -> TextRecord:
        before, after = (encode(self._redact(decode_exactly(part))) for part in text[-2:])
        return TextRecord(
            **name._asdict(),
            digest=text.digest,
            at=text.at,
            earlier=text.earlier.split(),
            by_sessrec=bool(text.by_sessrec),
            before=_packed(before),
            after=_packed(after),
        )

    def _present(self, name: TextName, its_digest: str, before: bytes, after: bytes) -> TextRecord:
        times = journal.texts.times(self._db, name)
        at = times.pop(its_digest, 0)
        return self._text(name, Incoming(its_digest, at, " ".join(times), False, before, after))

    def _texts(self, repo: str) -> Iterator[TextRecord]:
        db = self._db
        for feature in journal.features.of_repo(db, repo):
            name = TextName(repo, "notes", feature.name)
            copy = journal.notes.copy_of(db, feature.id)
            own = Document(copy.before, copy.after) if copy else Document()
            if own.own_text or journal.texts.times(db, name):
                yield self._present(name, digest_of(own.own_text), own.before, own.after)
            for file, text in journal.notes.saved_edits(db, feature.id):
                name = TextName(repo, "edit", f"{feature.name}/{file}")
                yield self._present(name, digest_of(text), text, b"")
        for file, text in journal.memories.copies(db, repo).items():
            if file != memory_file.DIGEST:  # That one is made from the record.
                name = TextName(repo, "memory", file)
                record = self._present(name, memory_file.version_of(text), text, b"")
                record.by_sessrec = journal.memories.is_ours(db, hashlib.sha256(text).hexdigest())
                yield record
        for name in journal.texts.names_with_arrivals(db, repo):
            for arrival in journal.texts.arrivals(db, name):
                yield self._text(name, arrival)

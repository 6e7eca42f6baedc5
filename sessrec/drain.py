"""Bringing the journal and the notes up to date. The worker and the commands both do this."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sessrec.base.errors import SessrecError, describe
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.base.worker_log import log_failure
from sessrec.config.registry import Registry, Repo
from sessrec.notes.publish import publish
from sessrec.record import catchup, intake, journal, spool, state_file, transcripts
from sessrec.record.journal import Journal, column, is_unavailable, mark_pending, run, transaction
from sessrec.record.places import Locator
from sessrec.record.settle import settle
from sessrec.record.site import Site
from sessrec.redaction.redactor import make_redactor


@dataclass
class Record:
    """The open journal and what goes with it."""

    data: DataFolder
    db: Journal
    registry: Registry

    def __post_init__(self) -> None:
        self.redact = make_redactor(self.registry.redact_patterns)

    def site(self, repo: Repo) -> Site:
        return Site(self.db, repo, self.redact)

    def locator(self, only: Repo | None = None) -> Locator:
        return Locator(self.data, self.db, self.registry, only)

    def _pending(self) -> list[Repo]:
        identities = column(self.db, "SELECT id FROM repos WHERE pending")
        return [self.registry.repos[one] for one in identities if one in self.registry.repos]

    def _failed(self, error: Exception) -> str:
        if is_unavailable(error):
            raise error
        log_failure(self.data, error, self.redact)
        expected = isinstance(error, SessrecError | OSError)
        return self.redact(describe(error)) if expected else f"a bug; see {self.data.worker_log}"

    def _read_transcripts(self) -> None:
        locator = self.locator()
        for agent, path in transcripts.grown(self.db):
            try:
                transcripts.read(
                    self.db, agent, path, locator, self.redact, transcripts.Tally(), live=True
                )
            except Exception as error:
                self._failed(error)

    def _refresh_context(self, repo: Repo) -> None:
        if "memory" in (*repo.layers, *self.registry.global_layers):
            from sessrec.memory import context, project

            if (found := project.at(repo.top, self.registry)) and found.on:
                context.refresh(self.db, found, self.redact)

    def _work_out(self, repo: Repo, everything: bool) -> None:
        """One repo's trouble is noted for `flush` and `audit`, and holds up no other repo."""
        site, problems = self.site(repo), []
        try:
            settle(site)
        except Exception as error:
            problems.append(self._failed(error))
        try:
            if site.present and repo.active:
                problems += publish(site, everything)
                state_file.keep_true(site)
                self._refresh_context(repo)
        except Exception as error:
            problems.append(self._failed(error))
        problem = "; ".join(dict.fromkeys(problems)) or None
        run(self.db, "UPDATE repos SET pending = 0, problem = ? WHERE id = ?", problem, repo.id)

    def drain(self, thoroughly: Iterable[Repo] = (), also: Iterable[Repo] = ()) -> None:
        """Call with the drain lock held.

        Repos with no new events are left alone, but for those named: `thoroughly` also gets
        deleted notes back.
        """
        intake.take_spool(self.data, self.db, self.registry, self.redact, spool.waiting(self.data))
        self._read_transcripts()
        thorough = {repo.id for repo in thoroughly}
        with transaction(self.db):
            for identity in thorough | {repo.id for repo in also}:
                mark_pending(self.db, identity)
        for repo in self._pending():
            self._work_out(repo, repo.id in thorough)
        spool.tidy(self.data)
        for flag in (self.data.stalled, self.data.spool_full):
            with suppress(OSError):
                flag.unlink()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with locked(self.data.drain_lock):
            yield

    def refresh(self, repos: Iterable[Repo] = ()) -> None:
        """Drain before reading, and catch up on `repos`. With nothing to do, takes no lock."""
        behind = [r for r in repos if r.active and r.checkout() and catchup.is_behind(self.db, r)]
        if behind or spool.waiting(self.data) or self._pending() or transcripts.grown(self.db):
            with self.exclusive():
                self.drain(also=behind)


@contextmanager
def open_record(data: DataFolder, registry: Registry) -> Iterator[Record]:
    with journal.opened(data) as db:
        yield Record(data, db, registry)

"""One consolidation, from the decision to run to the memory files."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.agents.base import Answer
from sessrec.agents.table import MEMORY_HOST
from sessrec.base.errors import SessrecError, describe
from sessrec.base.locks import LONG_WAIT_SECONDS, LockIsHeld, locked
from sessrec.base.text import clipped
from sessrec.config.memory import MemorySettings
from sessrec.memory import answer, backends, briefing, digest, evidence, project, removals, runs
from sessrec.memory.evidence import Evidence
from sessrec.memory.project import Project
from sessrec.memory.store import Store
from sessrec.record import journal
from sessrec.service.drain import drain
from sessrec.service.record import Record
from sessrec.views.results import internal


@dataclass(frozen=True)
class RunResult:
    outcome: str
    files: list[str]
    failed: bool = internal()


def _did_nothing(reason: str, failed: bool = True) -> RunResult:
    return RunResult(reason, [], failed)


def gather_evidence(record: Record, found: Project) -> Evidence:
    memories = Store(record.db, found, record.redact).in_use()
    max_files = record.registry.memory.max_files
    return evidence.gather(record.db, found, memories, max_files, record.redact)


class _Consolidation:
    """One run of the backend. Make it with the drain lock held, and run it without: it is slow."""

    def __init__(self, record: Record, found: Project, trigger: str) -> None:
        self._record = record
        self._db = record.db
        self._project = found
        self._trigger = trigger
        self._settings = record.registry.memory
        self._last_erasure = runs.last_erasure(record.data)
        uses_client = self._settings.backend == MEMORY_HOST.agent.name
        self._lacks_client = uses_client and MEMORY_HOST.program() is None
        self._calls_a_model = self._settings.backend != "digest" and not self._lacks_client

    def _log(self, message: str) -> None:
        runs.log(self._record.data, self._record.redact(f"{self._project.name}: {message}"))

    def _store(self, reply: Answer, found: Evidence, off_limits: set[str]) -> RunResult:
        record = self._record
        if reply.error:
            raise answer.Refused(reply.error)
        with record.locked():
            if runs.last_erasure(record.data) != self._last_erasure:
                raise answer.Refused("something was forgotten meanwhile")
            memories = []
            for memory in answer.memories(reply.output, self._settings.max_files, record.redact):
                if not removals.is_forbidden(self._db, self._project.id, memory, found.news):
                    memories.append(replace(memory, commits=found.commits, turns=found.turns))
            store = Store(self._db, self._project, record.redact)
            written, left = store.write(memories, off_limits, found.stale)
            kept = off_limits | {memory.file.lower() for memory in memories}
            retired = store.retire(answer.to_retire(reply.output) - kept)
            briefing.refresh(self._db, self._project, record.redact)
        outcome = f"done: wrote {', '.join(written) or 'nothing'}"
        if retired:
            outcome += f"; retired {', '.join(retired)}"
        if left:
            outcome += f"; left {', '.join(left)} alone"
        return RunResult(outcome, written, failed=False)

    def _try_to_store(self, reply: Answer, found: Evidence, off_limits: set[str]) -> RunResult:
        try:
            return self._store(reply, found, off_limits)
        except (answer.Refused, SessrecError, OSError) as error:
            self._record.reload_settings()
            return _did_nothing(f"failed: {clipped(self._record.redact(describe(error)), 300)}")

    def _consult(self, found: Evidence) -> tuple[RunResult, bool]:
        """Ask the backend and store its answer. Also tell whether the evidence is now used up."""
        reply = Answer()
        if self._calls_a_model:
            reply = backends.ask(
                self._settings, found.prompt, self._record.data.root, self._project.here.top
            )
        obstacle = None
        if self._lacks_client:
            obstacle = "the client was not found"
        elif reply.logged_out:
            obstacle = f"the client is not logged in; run {MEMORY_HOST.agent.programs[0]} to log in"
        off_limits = found.unseen_memories
        if obstacle or not self._calls_a_model:
            reply = Answer(digest.output(self._db, self._project))
            off_limits = set()
        result = self._try_to_store(reply, found, off_limits)
        outcome = result.outcome
        if reply.usage:
            outcome += f" ({reply.usage})"
        if obstacle:
            outcome += f" (fell back to digest: {obstacle})"
        return replace(result, outcome=outcome), not result.failed and not obstacle

    def _begin(self, force: bool) -> int | str:
        """Record a new run and return its id, or say why there can't be one yet.

        It is recorded first, so that a run that crashes counts towards the limits too.
        """
        project_id = self._project.id
        with journal.transaction(self._db):
            if self._calls_a_model and not force:
                reason = runs.reason_to_wait(self._db, project_id, self._trigger, self._settings)
                if reason:
                    return reason
            worktree = str(self._project.here.top)
            return journal.memory_runs.begin(
                self._db, project_id, worktree, time.time_ns(), self._trigger, self._calls_a_model
            )

    def run(self, force: bool) -> RunResult:
        db, project_id = self._db, self._project.id
        was_waiting = journal.memory_runs.has_waiting_evidence(db, project_id)
        # A start only takes up what an earlier session left over.
        if self._trigger == MEMORY_HOST.start_event and not was_waiting:
            return _did_nothing("nothing new", failed=False)
        found = gather_evidence(self._record, self._project)
        if not found.is_new and not force:
            journal.memory_runs.set_waiting_evidence(db, project_id, False)
            return _did_nothing("nothing new", failed=False)
        begun = self._begin(force)
        if isinstance(begun, str):
            if not was_waiting:
                self._log(begun)
            journal.memory_runs.set_waiting_evidence(db, project_id, True)
            return _did_nothing(begun)
        backend = self._settings.backend
        self._log(f"started ({self._trigger}, {backend} backend, {len(found.prompt)} characters)")
        result, used_up = self._consult(found)
        journal.memory_runs.finish(db, begun, result.outcome, found.reach if used_up else None)
        journal.memory_runs.set_waiting_evidence(db, project_id, not used_up)
        self._log(result.outcome)
        return result


@contextmanager
def _project_lock(
    locks: Path, project_id: str, trigger: str, settings: MemorySettings
) -> Iterator[bool]:
    """Wait for the project's turn to run. Yields False if a run with this trigger waits already."""
    patience = LONG_WAIT_SECONDS if trigger == runs.BY_HAND else 0
    longest_queue = 4 * settings.timeout_seconds + 60
    with ExitStack() as held:
        try:
            with locked(locks / f"{project_id}-{trigger}", patience):
                held.enter_context(locked(locks / project_id, longest_queue))
        except LockIsHeld:
            yield False
        else:
            yield True


def consolidate(record: Record, folder: Path, trigger: str, force: bool = False) -> RunResult:
    """Update the memories of the project that `folder` is in."""
    turned_off = _did_nothing("the memory layer is not on")
    with record.locked():
        found = project.at(folder, record.registry)
        if found is None or not found.on:
            return turned_off
        project_id = found.id
    locks = record.data.root / "locks"
    with _project_lock(locks, project_id, trigger, record.registry.memory) as is_ours:
        if not is_ours:
            return _did_nothing("another run is under way")
        with record.locked():
            drain(record)
            # The wait may have been long, and the layer may have been taken out meanwhile.
            found = project.at(folder, record.registry)
            if found is None or not found.on:
                return turned_off
            if trigger != runs.BY_HAND:
                journal.repos.note_fired(record.db, project_id, "memory", time.time_ns())
            briefing.refresh(record.db, found, record.redact)
            consolidation = _Consolidation(record, found, trigger)
        return consolidation.run(force)

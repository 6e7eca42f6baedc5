"""One consolidation, from the decision to run to the files. The launcher starts this, detached.

    python -m sessrec.consolidator DATA_FOLDER EVENT FOLDER

It is apart from the worker so that a slow model never holds up recording, and so that it has the
environment, and with it the login, of the session whose hook fired.
"""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.agents import MEMORY_HOST
from sessrec.agents.base import Answer
from sessrec.base.errors import SessrecError, describe
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.base.text import clipped
from sessrec.base.worker_log import log_failure
from sessrec.config import registry as registries
from sessrec.config.memory import MemorySettings
from sessrec.drain import Record, open_record
from sessrec.memory import answer, backends, context, digest, evidence, project, runs
from sessrec.memory.evidence import Evidence
from sessrec.memory.project import Project
from sessrec.memory.store import Store
from sessrec.record import vitals
from sessrec.redaction.redactor import make_redactor
from sessrec.worker import detach

_OTHER_HOOKS_SECONDS = 0.2  # An event's hooks run side by side, and the turn's end is among them.


@dataclass(frozen=True)
class Outcome:
    message: str
    failed: bool = False
    files: tuple[str, ...] = ()


@dataclass
class Consolidation:
    record: Record
    project: Project
    settings: MemorySettings
    _last_erasure: str | None = field(default=None, init=False)

    def _history(self, identity: str) -> runs.History:
        return runs.History(self.record.db, identity, str(self.project.here.top), self.settings)

    def _store(self) -> Store:
        return Store(self.record.db, self.project, self.record.redact)

    def evidence(self) -> Evidence:
        reached = self._history(self.project.known_id).reached()
        stored, most = self._store().in_use(), self.settings.max_files
        return evidence.gather(
            self.record.db, self.project, stored, reached, most, self.record.redact
        )

    def _log(self, message: str) -> None:
        runs.log(self.record.data, self.record.redact(f"{self.project.name}: {message}"))

    def _write(self, reply: Answer, found: Evidence, by_model: bool) -> Outcome:
        try:
            if reply.error:
                raise answer.Refused(reply.error)
            memories = answer.memories(reply.output, self.settings.max_files, self.record.redact)
            sourced = [replace(one, commits=found.commits, turns=found.turns) for one in memories]
            with self.record.exclusive():
                if runs.last_erasure(self.record.data) != self._last_erasure:
                    raise answer.Refused("something was forgotten meanwhile")
                written, left = self._store().write(
                    sourced, found.unseen_memories if by_model else set()
                )
                context.refresh(self.record.db, self.project, self.record.redact)
        except (answer.Refused, SessrecError, OSError) as error:
            return Outcome(
                f"failed: {clipped(self.record.redact(describe(error)), 300)}", failed=True
            )
        kept = f"; left {', '.join(left)} alone" if left else ""
        return Outcome(f"done: wrote {', '.join(written) or 'nothing'}{kept}", files=tuple(written))

    def _consult(self, found: Evidence, no_client: bool) -> tuple[Outcome, bool]:
        """The outcome, and whether the evidence is now used up."""
        by_model = self.settings.backend != "digest" and not no_client
        reply = (
            backends.ask(self.settings, found.prompt, self.record.data.root)
            if by_model
            else Answer()
        )
        cause = "the client was not found" if no_client else None
        if reply.logged_out:
            cause = f"the client is not logged in; run {MEMORY_HOST.agent.programs[0]} to log in"
        if cause or not by_model:
            reply, by_model = Answer(digest.output(self.record.db, self.project)), False
        outcome = self._write(reply, found, by_model)
        remarks = "".join(
            f" ({one})" for one in (reply.usage, cause and f"fell back to digest: {cause}") if one
        )
        return replace(outcome, message=outcome.message + remarks), not outcome.failed and not cause

    def _run(self, history: runs.History, trigger: str, force: bool) -> Outcome:
        # A start only takes up what an earlier session left over.
        if trigger == MEMORY_HOST.start_event and not history.is_holding_work():
            return Outcome("nothing new")
        found = self.evidence()
        if not found.is_new and not force:
            history.hold_work(False)
            return Outcome("nothing new")
        backend = self.settings.backend
        no_client = backend == MEMORY_HOST.agent.name and MEMORY_HOST.program() is None
        begun = history.begin(trigger, backend != "digest" and not no_client, force)
        if isinstance(begun, str):
            if not history.is_holding_work():
                self._log(begun)
            history.hold_work(True)
            return Outcome(begun, failed=True)
        self._log(f"started ({trigger}, {backend} backend, {len(found.prompt)} characters)")
        outcome, used_up = self._consult(found, no_client)
        history.finish(
            begun, outcome.message, (found.turns_until, found.git_state) if used_up else None
        )
        self._log(outcome.message)
        return outcome

    @contextmanager
    def _turn(self, identity: str, trigger: str) -> Iterator[bool]:
        """One run at a time in a project. False if this trigger has one waiting already."""
        locks = self.record.data.root / "locks"
        with ExitStack() as held:
            try:
                with locked(
                    locks / f"{identity}-{trigger}", timeout=600 if trigger == runs.BY_HAND else 0
                ):
                    held.enter_context(
                        locked(locks / identity, timeout=4 * self.settings.timeout_seconds + 60)
                    )
            except SessrecError:
                yield False
            else:
                yield True

    def run(self, trigger: str, force: bool = False) -> Outcome:
        record = self.record
        with record.exclusive():
            identity = self.project.id
        with self._turn(identity, trigger) as ours:
            if not ours:
                return Outcome("another run is under way", failed=True)
            with record.exclusive():
                record.drain()
                self._last_erasure = runs.last_erasure(record.data)
                if trigger != runs.BY_HAND:
                    vitals.note_fired(record.db, identity, "memory", time.time_ns())
                context.refresh(record.db, self.project, record.redact)
            return self._run(self._history(identity), trigger, force)


def main(folder: str, event: str, cwd: str) -> None:
    data = DataFolder(Path(folder))
    detach()
    # An exception, unlike the default, ends the model's process group on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        registry = registries.load(data)
        found = project.at(Path(cwd), registry)
        if found and found.on and event in MEMORY_HOST.events:
            time.sleep(_OTHER_HOOKS_SECONDS)
            with open_record(data, registry) as record:
                Consolidation(record, found, registry.memory).run(event)
    except Exception as error:
        log_failure(data, error, make_redactor())


if __name__ == "__main__":
    main(*sys.argv[1:])

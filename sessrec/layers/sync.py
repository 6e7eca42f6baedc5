"""Planning and applying the layers of many repos. One bad repo never stops the rest."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from sessrec import git, notes_layout
from sessrec.checkouts import first_line, id_file, memory_state_folder
from sessrec.config import registry as registries
from sessrec.config.load import Config
from sessrec.config.registry import Registry, Repo
from sessrec.errors import SessrecError, describe
from sessrec.files import ChangedMeanwhile, temp_for, write_text
from sessrec.layers import launcher, registration, repo, user_level
from sessrec.layers.apply import Plan, apply
from sessrec.layers.pieces import Finding
from sessrec.layers.planner import FilePlan
from sessrec.layers.survey import Subject
from sessrec.layers.target import Target
from sessrec.paths import DataFolder, real

Progress = Callable[[], None]
Result = TypeVar("Result")
_ATTEMPTS = 20


@dataclass
class Outcome:
    subject: Subject
    target: Target | None = None
    plan: Plan | None = None
    entry: Repo | None = None  # Its settings after this sync.
    failure: list[Finding] = field(default_factory=list)
    written: list[FilePlan] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return self.failure or (self.plan.findings if self.plan else [])

    def fail(self, error: Exception) -> None:
        fix = getattr(error, "fix", None) or "sessrec sync  # once that is put right"
        state = "blocked" if isinstance(error, OSError) else "broken"
        self.failure = self.subject.everywhere(state, describe(error), fix)


@dataclass
class Global:
    written: list[FilePlan] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def inspect(subject: Subject, data: DataFolder, force: bool = False) -> Outcome:
    outcome = Outcome(subject)
    if subject.checkout is None:
        if subject.listed:
            outcome.failure = subject.everywhere("broken", *subject.absence())
        return outcome
    target = outcome.target = Target(subject.name, subject.checkout, subject.listed, data)
    try:
        outcome.plan = repo.plan(target, force)
        if subject.listed:
            outcome.entry = registration.entry_for(subject, subject.listed, target)
    except (SessrecError, OSError) as error:
        outcome.fail(error)
    return outcome


def each(
    work: Callable[[Subject], Result], subjects: Sequence[Subject], done: Progress
) -> list[Result]:
    """Much of the time goes on waiting for git, so threads help."""
    git.prepare()
    git.version()
    outcomes = []
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        for outcome in pool.map(work, subjects):
            outcomes.append(outcome)
            done()
    return outcomes


def _keep_notes_hidden(known: Repo | None) -> None:
    """The notes stay after a removal, even an unfinished one, and must stay out of git."""
    if known and "ignore" in known.layers and real(known.notes).is_relative_to(known.top):
        for path in filter(notes_layout.is_ours, git.unignored(known.top, [known.notes_dir])[1]):
            if not notes_layout.hide_in_place(known.notes):
                notes_layout.hide_in_place((known.top / path).parent)
            elif git.is_ignored(known.top, path):
                break


def _leave(target: Target, plan: Plan) -> None:
    shutil.rmtree(memory_state_folder(target.home.common_dir), ignore_errors=True)
    identity = id_file(target.home.common_dir)
    for file in (identity, temp_for(identity), temp_for(plan.receipt_file.path)):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        identity.parent.rmdir()


def _apply_until_settled(
    make: Callable[[], Plan], written: list[FilePlan], plan: Plan | None = None
) -> Plan:
    """Plan again whenever another program has changed a file since it was read."""
    for _ in range(_ATTEMPTS):
        with suppress(ChangedMeanwhile):
            apply(plan := plan or make(), written)
            return plan
        plan = None
    apply(plan := make(), written)
    return plan


def _carry_out(outcome: Outcome, force: bool) -> None:
    target, entry = outcome.target, outcome.entry
    if target is None or outcome.plan is None or outcome.failure:
        return
    try:
        if entry and first_line(id_file(target.home.common_dir)) != entry.id:
            write_text(id_file(target.home.common_dir), f"{entry.id}\n")
        outcome.plan = _apply_until_settled(
            lambda: repo.plan(target, force), outcome.written, outcome.plan
        )
        if outcome.written and any(one.external for one in outcome.plan.other_findings):
            # An obstacle, such as a missing approval, is about the files as they are now.
            outcome.plan.other_findings = repo.plan(target, force).other_findings
        if entry is None:
            _keep_notes_hidden(outcome.subject.known)
            if not any(file.after for file in outcome.plan.files):
                _leave(target, outcome.plan)
    except (SessrecError, OSError) as error:
        outcome.fail(error)


def run(
    config: Config | None,
    subjects: Sequence[Subject],
    data: DataFolder,
    registry: Registry,
    force: bool,
    done: Progress,
) -> list[Outcome]:
    """Make the subjects' layers match. Call with the sync lock held; `done` ticks twice each."""
    outcomes = each(lambda subject: inspect(subject, data, force), subjects, done)
    if config:
        registry.config = str(real(config.file))
        registry.redact_patterns = config.settings.redact.patterns
        registry.memory = config.memory()
    # Saved first, so that the worker knows a repo before its first hook can fire.
    for outcome in outcomes:
        registration.register(registry, outcome.subject, outcome.entry)
    registries.save(data, registry)
    for outcome in outcomes:
        _carry_out(outcome, force)
        known, left = outcome.subject.known, outcome.subject.listed is None
        if known and left and outcome.target and not known.is_at_home():
            known.active = False
        done()
    registries.save(data, registry)
    return outcomes


def sync_launcher(data: DataFolder, wanted: bool = True) -> list[FilePlan]:
    plan = launcher.plan(data, wanted)
    written: list[FilePlan] = []
    apply(plan, written)
    if failed := [finding for finding in plan.findings if not finding.mended]:
        raise SessrecError(failed[0].detail, failed[0].fix or "sessrec audit")
    return written


def sync_global(data: DataFolder, registry: Registry, layers: list[str], force: bool) -> Global:
    """The layers in the user's own settings."""
    registry.global_layers = layers
    registries.save(data, registry)
    written: list[FilePlan] = []
    plan = _apply_until_settled(lambda: user_level.plan(data, layers, force), written)
    plan.other_findings = user_level.plan(data, layers, force).other_findings
    return Global(written, plan.findings)

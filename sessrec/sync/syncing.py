"""Planning and applying the layers of many repos. One bad repo never stops the rest."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from sessrec.base import forked
from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import ChangedMeanwhile, temp_for, write_text
from sessrec.base.paths import DataFolder, real
from sessrec.config import registry as registries
from sessrec.config.load import Config
from sessrec.config.registry import Registry, Repo
from sessrec.git import setup, tracking
from sessrec.git.checkouts import first_line, id_file, memory_state_folder
from sessrec.layers import launcher, notes_layout, repo, user_level
from sessrec.layers.target import Target
from sessrec.planner.apply import Plan, apply
from sessrec.planner.compare import FilePlan
from sessrec.planner.findings import Finding
from sessrec.sync import registration
from sessrec.sync.survey import SurveyedRepo

Progress = Callable[[], None]
_ATTEMPTS = 20
_SMALLEST_BATCH = 10


@dataclass
class RepoSync:
    surveyed: SurveyedRepo
    target: Target | None = None
    plan: Plan | None = None
    entry: Repo | None = None  # Its settings after this sync.
    failure: list[Finding] = field(default_factory=list)
    checked: list[Finding] = field(default_factory=list)  # What the caller's own check found.
    written: list[FilePlan] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return self.failure or (self.plan.findings if self.plan else [])

    def fail(self, error: Exception) -> None:
        fix = getattr(error, "fix", None) or "sessrec sync  # once that is put right"
        state = "blocked" if isinstance(error, OSError) else "broken"
        self.failure = self.surveyed.findings_for_each_layer(state, describe(error), fix)


Check = Callable[[RepoSync], list[Finding]]


@dataclass
class GlobalSync:
    written: list[FilePlan] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def _make_plan(repo_sync: RepoSync, force: bool, check: Check) -> None:
    subject, target = repo_sync.surveyed, repo_sync.target
    if target is None and subject.listed:
        repo_sync.failure = subject.findings_for_each_layer("broken", *subject.absence())
    elif target:
        try:
            repo_sync.plan = repo.plan(target, force)
            if subject.listed:
                repo_sync.entry = registration.entry_for(subject, subject.listed, target)
        except (SessrecError, OSError) as error:
            repo_sync.fail(error)
    repo_sync.checked = check(repo_sync)


def inspect(
    subjects: Sequence[SurveyedRepo],
    data: DataFolder,
    done: Progress,
    force: bool = False,
    check: Check = lambda repo_sync: [],
) -> Iterator[RepoSync]:
    """Each repo's plan, and what `check` finds with it at hand. Nothing is written."""

    def results(
        repo_sync: RepoSync,
    ) -> tuple[Plan | None, Repo | None, list[Finding], list[Finding]]:
        # Only these come back from another process. The subject must stay the registry's own.
        _make_plan(repo_sync, force, check)
        return repo_sync.plan, repo_sync.entry, repo_sync.failure, repo_sync.checked

    setup.version()  # Asked once, for both processes.
    repo_syncs = [
        RepoSync(one, Target(one.name, one.checkout, one.listed, data) if one.checkout else None)
        for one in subjects
    ]
    # A repo that is new to us has all its files to be written, which this process does meanwhile.
    mostly_new = 2 * sum(one.known is None for one in subjects) > len(subjects)
    planned = forked.mapped(results, repo_syncs, own_every=5 if mostly_new else 2)
    for one, found in zip(repo_syncs, planned, strict=True):
        one.plan, one.entry, one.failure, one.checked = found
        done()
        yield one


def _keep_notes_hidden(known: Repo | None) -> None:
    """The notes stay after a removal, even an unfinished one, and must stay out of git."""
    if known and "ignore" in known.layers and real(known.notes).is_relative_to(known.top):
        for path in filter(
            notes_layout.is_ours, tracking.unignored(known.top, [known.notes_dir])[1]
        ):
            if not notes_layout.hide_in_place(known.notes):
                notes_layout.hide_in_place((known.top / path).parent)
            elif tracking.is_ignored(known.top, path):
                break


def _leave(target: Target, plan: Plan) -> None:
    shutil.rmtree(memory_state_folder(target.home.common_dir), ignore_errors=True)
    identity = id_file(target.home.common_dir)
    for file in (identity, temp_for(identity), temp_for(plan.receipt_file.path)):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        identity.parent.rmdir()


def _apply_with_retries(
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


def _carry_out(repo_sync: RepoSync, force: bool) -> None:
    target, entry = repo_sync.target, repo_sync.entry
    if target is None or repo_sync.plan is None or repo_sync.failure:
        return
    try:
        if entry and first_line(id_file(target.home.common_dir)) != entry.id:
            write_text(id_file(target.home.common_dir), f"{entry.id}\n")
        repo_sync.plan = _apply_with_retries(
            lambda: repo.plan(target, force), repo_sync.written, repo_sync.plan
        )
        if repo_sync.written and any(one.external for one in repo_sync.plan.other_findings):
            # An obstacle, such as a missing approval, is about the files as they are now.
            repo_sync.plan.other_findings = repo.plan(target, force).other_findings
        if entry is None:
            _keep_notes_hidden(repo_sync.surveyed.known)
            if not any(file.after for file in repo_sync.plan.files):
                _leave(target, repo_sync.plan)
    except (SessrecError, OSError) as error:
        repo_sync.fail(error)


def run(
    config: Config | None,
    subjects: Sequence[SurveyedRepo],
    data: DataFolder,
    registry: Registry,
    force: bool,
    done: Progress,
) -> list[RepoSync]:
    """Make the subjects' layers match. Call with the sync lock held; `done` ticks twice each."""
    if config:
        registry.config = str(real(config.file))
        registry.redact_patterns = config.settings.redact.patterns
        registry.memory = config.memory()
    repo_syncs: list[RepoSync] = []
    planned = inspect(subjects, data, done, force)
    # Each batch writes the whole registry, so with more repos they have to be larger.
    while batch := list(islice(planned, max(_SMALLEST_BATCH, len(repo_syncs) // 8))):
        changed = any(one.entry != one.surveyed.known for one in batch)
        for repo_sync in batch:
            registration.register(registry, repo_sync.surveyed, repo_sync.entry)
        if changed:  # Saved first, so that the worker knows a repo before its first hook can fire.
            registries.save(data, registry)
        for repo_sync in batch:
            _carry_out(repo_sync, force)
            known, left = repo_sync.surveyed.known, repo_sync.surveyed.listed is None
            if known and left and repo_sync.target and not known.is_at_home():
                known.active = False
            done()
        repo_syncs += batch
    registries.save(data, registry)
    return repo_syncs


def sync_launcher(data: DataFolder, wanted: bool = True) -> list[FilePlan]:
    plan = launcher.plan(data, wanted)
    written: list[FilePlan] = []
    apply(plan, written)
    if failed := [finding for finding in plan.findings if not finding.mended]:
        raise SessrecError(failed[0].detail, failed[0].fix or "sessrec audit")
    return written


def sync_global(data: DataFolder, registry: Registry, layers: list[str], force: bool) -> GlobalSync:
    """The layers in the user's own settings."""
    registry.global_layers = layers
    registries.save(data, registry)
    written: list[FilePlan] = []
    plan = _apply_with_retries(lambda: user_level.plan(data, layers, force), written)
    if written:  # Obstacles are about the files as they are now.
        plan.other_findings = user_level.plan(data, layers, force).other_findings
    return GlobalSync(written, plan.findings)

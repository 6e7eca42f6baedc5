"""Planning and applying the layers of many repos. One bad repo never stops the rest."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from sessrec.base import forked
from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import ChangedMeanwhile, temp_for, write_text
from sessrec.base.paths import DataFolder, real
from sessrec.config import registry as registries
from sessrec.config.load import Config
from sessrec.config.registry import Registry, Repo
from sessrec.git import setup, tracking
from sessrec.git.checkouts import fired_disabled_file, first_line, id_file, memory_state_folder
from sessrec.hooks.layers import launcher, mcp, user_level
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan, apply
from sessrec.hooks.planner.compare import FilePlan
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync import registration, repo_plan
from sessrec.hooks.sync.survey import SurveyedRepo
from sessrec.record.files import notes_layout, placement

Progress = Callable[[], None]
_ATTEMPTS = 20
_SMALLEST_BATCH = 10


@dataclass
class RepoSync:
    """One repo's plan, and what came of it."""

    surveyed: SurveyedRepo
    target: Target | None = None
    plan: Plan | None = None
    entry: Repo | None = None  # Its settings after this sync.
    failure: list[Finding] = field(default_factory=list)
    checked: list[Finding] = field(default_factory=list)  # What an audit's checks found.
    unlinked: dict[str, str] = field(default_factory=dict)  # See `placement.why_unlinked`.
    is_unsettled: bool = False  # Its work tree has notes or memories that a drain would take out.
    written: list[FilePlan] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        if self.failure:
            return self.failure
        if self.plan:
            return self.plan.findings
        return []

    def fail(self, error: Exception) -> None:
        fix = getattr(error, "fix", None) or "sessrec sync  # once that is put right"
        state = "blocked" if isinstance(error, OSError) else "broken"
        detail = describe(error)
        listed = self.surveyed.listed
        if listed and error is listed.profile.problem and self.surveyed.known:
            detail = f"{detail.removesuffix('.')}. The hooks stay as last synced"
        self.failure = self.surveyed.findings_for_each_layer(state, detail, fix)


Check = Callable[[RepoSync], None]


@dataclass
class GlobalSync:
    written: list[FilePlan] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def _new_repo_sync(surveyed: SurveyedRepo, data: DataFolder) -> RepoSync:
    if surveyed.checkout is None:
        return RepoSync(surveyed)
    target = Target(surveyed.name, surveyed.checkout, surveyed.listed, data)
    return RepoSync(surveyed, target)


def _make_plan(repo_sync: RepoSync, force: bool) -> None:
    surveyed = repo_sync.surveyed
    target = repo_sync.target
    if target is None:
        if surveyed.listed:
            detail, fix = surveyed.absence()
            repo_sync.failure = surveyed.findings_for_each_layer("broken", detail, fix)
        return
    try:
        if surveyed.listed and surveyed.listed.profile.problem:
            raise surveyed.listed.profile.problem
        repo_sync.plan = repo_plan.plan(target, force)
        if surveyed.listed:
            repo_sync.entry = registration.entry_for(surveyed, surveyed.listed, target)
    except (SessrecError, OSError) as error:
        repo_sync.fail(error)


def _look_at_notes(repo_sync: RepoSync) -> None:
    """Note what a sync has to say or do about the place of a repo's notes and memories."""
    if repo_sync.entry is None or repo_sync.plan is None:
        return
    repo_sync.is_unsettled = placement.is_unsettled(repo_sync.entry)
    if repo_sync.plan.changes:
        repo_sync.unlinked = placement.why_unlinked(repo_sync.entry)


def _inspect_repo(repo_sync: RepoSync, force: bool, check: Check) -> dict[str, Any]:
    """Plan and check a repo, and return the fields that a child process has to send back.

    The surveyed repo is left out, since it must remain the object that the registry holds.
    """
    _make_plan(repo_sync, force)
    check(repo_sync)
    fields = vars(repo_sync).items()
    return {name: value for name, value in fields if name not in ("surveyed", "target")}


def _own_every(repos: Sequence[SurveyedRepo]) -> int:
    """Return N such that this process plans every Nth repo, and its child the rest."""
    new_count = sum(surveyed.known is None for surveyed in repos)
    # A repo that is new to us has all its files to be written, which this process does meanwhile.
    if 2 * new_count > len(repos):
        return 3
    return 2


def inspect(
    repos: Sequence[SurveyedRepo],
    data: DataFolder,
    done: Progress,
    force: bool = False,
    check: Check = _look_at_notes,
) -> Iterator[RepoSync]:
    """Yield each repo's plan, with what `check` adds to it. Nothing is written."""
    setup.version()  # Asked once, for both processes.
    repo_syncs = [_new_repo_sync(surveyed, data) for surveyed in repos]
    inspect_repo = partial(_inspect_repo, force=force, check=check)
    inspections = forked.mapped(inspect_repo, repo_syncs, own_every=_own_every(repos))
    for repo_sync, inspection in zip(repo_syncs, inspections, strict=True):
        done()
        yield replace(repo_sync, **inspection)


def _keep_notes_hidden(known: Repo | None) -> None:
    """Hide from git the files of ours that stay in the notes folder after a removal."""
    if known is None or "ignore" not in known.layers:
        return
    if not real(known.notes_in_repo).is_relative_to(known.top):
        return
    _, untracked = tracking.unignored(known.top, [known.notes_dir])
    for path in untracked:
        if not notes_layout.is_ours(path):
            continue
        if not notes_layout.hide_in_place(known.notes_in_repo):
            notes_layout.hide_in_place((known.top / path).parent)
        elif tracking.is_ignored(known.top, path):
            break


def _clear_git_folder(target: Target, plan: Plan) -> None:
    shutil.rmtree(memory_state_folder(target.home.common_dir), ignore_errors=True)
    fired_disabled_file(target.home.common_dir).unlink(missing_ok=True)
    id_path = id_file(target.home.common_dir)
    for file in (id_path, temp_for(id_path), temp_for(plan.receipt_file.path)):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        id_path.parent.rmdir()


def _store_id(target: Target, entry: Repo) -> None:
    id_path = id_file(target.home.common_dir)
    if first_line(id_path) != entry.id:
        write_text(id_path, f"{entry.id}\n")


def _apply_with_retries(make_plan: Callable[[], Plan], written: list[FilePlan], plan: Plan) -> Plan:
    """Apply a plan, planning again whenever another program changed a file meanwhile."""
    for _ in range(_ATTEMPTS):
        try:
            apply(plan, written)
            return plan
        except ChangedMeanwhile:
            plan = make_plan()
    apply(plan, written)
    return plan


def _carry_out(repo_sync: RepoSync, force: bool) -> None:
    target = repo_sync.target
    if target is None or repo_sync.plan is None or repo_sync.failure:
        return
    make_plan = partial(repo_plan.plan, target, force)
    try:
        if repo_sync.entry:
            _store_id(target, repo_sync.entry)
        plan = _apply_with_retries(make_plan, repo_sync.written, repo_sync.plan)
        repo_sync.plan = plan
        if repo_sync.written and any(finding.external for finding in plan.other_findings):
            # An obstacle, such as a missing approval, is about the files as they are now.
            plan.other_findings = make_plan().other_findings
        if repo_sync.entry is None:
            _keep_notes_hidden(repo_sync.surveyed.known)
            if not any(file.after for file in plan.files):
                _clear_git_folder(target, plan)
    except (SessrecError, OSError) as error:
        repo_sync.fail(error)


def _batches(repo_syncs: Iterator[RepoSync]) -> Iterator[list[RepoSync]]:
    count = 0
    while True:
        # Each batch writes the whole registry, so with more repos they have to be larger.
        size = max(_SMALLEST_BATCH, count // 8)
        batch = list(islice(repo_syncs, size))
        if not batch:
            return
        yield batch
        count += len(batch)


def _register_batch(batch: list[RepoSync], data: DataFolder, registry: Registry) -> None:
    for repo_sync in batch:
        registration.register(registry, repo_sync.surveyed, repo_sync.entry)
    registries.save(data, registry)


def _deactivate_if_removed(repo_sync: RepoSync) -> None:
    known = repo_sync.surveyed.known
    is_unlisted = repo_sync.surveyed.listed is None
    if known and is_unlisted and repo_sync.target and not known.is_at_home():
        known.active = False


def run(
    config: Config | None,
    repos: Sequence[SurveyedRepo],
    data: DataFolder,
    registry: Registry,
    force: bool,
    done: Progress,
) -> list[RepoSync]:
    """Sync these repos' layers, calling `done` twice for each. Call with the sync lock held."""
    if config:
        registration.note_settings(registry, config)
    repo_syncs = []
    planned = inspect(repos, data, done, force)
    for batch in _batches(planned):
        # Saved first, so that the worker knows a repo before its first hook can fire.
        _register_batch(batch, data, registry)
        for repo_sync in batch:
            _carry_out(repo_sync, force)
            _deactivate_if_removed(repo_sync)
            done()
        repo_syncs += batch
    registries.save(data, registry)
    return repo_syncs


def sync_launcher(data: DataFolder, wanted: bool = True) -> list[FilePlan]:
    plan = launcher.plan(data, wanted)
    written: list[FilePlan] = []
    apply(plan, written)
    for finding in plan.findings:
        if not finding.mended:
            raise SessrecError(finding.detail, finding.fix or "sessrec audit")
    return written


def sync_global(
    data: DataFolder, registry: Registry, config: Config | None, force: bool
) -> GlobalSync:
    """Sync the layers in the user's own settings. Without a config, they are taken out."""
    layers = config.settings.global_layers if config else []
    carried = user_level.carried_hooks(data, config.repos, registry.active()) if config else {}
    registry.global_layers = layers
    registries.save(data, registry)
    make_plan = partial(user_level.plan, data, layers, carried, force)
    written: list[FilePlan] = []
    plan = make_plan()
    with mcp.client_locks_held([file.path for file in plan.changes]):
        plan = _apply_with_retries(make_plan, written, plan)
    if written:  # Obstacles are about the files as they are now.
        plan.other_findings = make_plan().other_findings
    return GlobalSync(written, plan.findings)

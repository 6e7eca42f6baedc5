"""Adding, syncing and removing repos.

Each command changes the config first, then the layers, and then the record.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.base.errors import SessrecError, UsageError, describe, unknown
from sessrec.base.files import signature, write_text
from sessrec.base.locks import LONG_WAIT_SECONDS, LockIsHeld, locked
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.config import load as configs
from sessrec.config import registry as registries
from sessrec.config.load import Config
from sessrec.config.pins import PinProblem
from sessrec.config.profiles import ResolvedProfile, combine
from sessrec.config.registry import Registry, Repo
from sessrec.config.validation import read_config_text
from sessrec.git.checkouts import checkout_around, first_line, home_checkout, memory_state_folder
from sessrec.hooks.layers import launcher, user_level
from sessrec.hooks.planner.compare import FilePlan
from sessrec.hooks.sync import registration, syncing
from sessrec.hooks.sync.results import SyncResult, sync_result
from sessrec.hooks.sync.survey import SurveyedRepo, find_repos, select, survey
from sessrec.hooks.sync.syncing import GlobalSync, Progress, RepoSync
from sessrec.record.files import placement
from sessrec.record.intake import spool

# Modules that edit the config or open the journal are imported late: most syncs need neither.


@dataclass(frozen=True)
class InitResult:
    config: Path
    created: bool


def init(file: Path) -> InitResult:
    from sessrec.config.edit import TEMPLATE

    if file.exists():
        return InitResult(file, created=False)
    write_text(file, TEMPLATE)
    return InitResult(file, created=True)


def where_notes_appear(repo: Repo) -> str:
    if placement.why_notes_are_unlinked(repo):
        return abbreviate(repo.notes)
    return repo.notes_dir


def count_past_transcripts(repos: list[Repo]) -> int:
    from sessrec.record.intake import past

    return sum(len(each.with_subagents()) for each in past.stored(None, repos).sure)


def _needing_new_notes(data: DataFolder, synced: Sequence[RepoSync]) -> list[Repo]:
    """Return the synced repos whose notes or memories a drain has to write again."""
    may_be_awaited = data.repos_awaited.exists()
    repos = []
    for repo in synced:
        if repo.entry is None:
            continue
        has_new_settings = repo.surveyed.known not in (None, repo.entry)
        # A repo that has memory files already gives them to its very next session.
        may_have_gained_memory = repo.written and "memory" in repo.entry.layers
        has_a_past = may_be_awaited or repo.surveyed.is_a_new_member
        if has_new_settings or may_have_gained_memory or has_a_past or repo.is_unsettled:
            repos.append(repo.entry)
    return repos


def _mask_the_record(data: DataFolder) -> list[str]:
    """Mask what is stored by the registry's patterns, and return what to tell the user."""
    from sessrec.record import journal
    from sessrec.record.intake.masks import PATTERNS
    from sessrec.service.catching_up import PATIENCE_SECONDS
    from sessrec.service.drain import drain
    from sessrec.service.masking import Masking
    from sessrec.service.record import open_record

    with open_record(data) as record, record.locked(PATIENCE_SECONDS):
        report = drain(record)
        if PATTERNS in record.new_masks():
            raise SessrecError("; ".join(report.failures), "sessrec flush")
        notices = journal.notices.untold(record.db)
        journal.notices.clear(record.db)
        masking = Masking(record, record.redact, in_users_text=False)
        return notices + [f"A secret is not masked: {each}" for each in masking.leftovers()]


def _moved(registry: Registry, paths: Sequence[Path]) -> dict[Path, Path]:
    """Map the old path of each listed repo that has moved to its new one among `paths`."""
    moves = {}
    for path in paths:
        home = home_checkout(path)
        known = registry.of(home.common_dir) if home else None
        if known and not os.path.exists(known.listed):
            moves[Path(known.listed)] = path
    return moves


def _check_usable(names: Sequence[str], profiles: dict[str, ResolvedProfile]) -> None:
    for name in names:
        if name not in profiles:
            raise UsageError(unknown("profile", name, profiles), "See: sessrec profile list")
    problem = combine([profiles[name] for name in names]).problem
    if problem:
        raise problem


def _unlisted(repos: list[SurveyedRepo]) -> list[SurveyedRepo]:
    return [replace(repo, listed=None) for repo in repos]


def _fetch_pins(file: Path) -> None:
    """Fetch the commits of pinned profiles that are not here yet."""
    pins = [pin for _, pin in configs.load_pins(file).values()]
    if pins:
        from sessrec.hooks.profiles import fetching

        fetching.fetch_each(pins)


def _unfetched(config: Config, names: Sequence[str]) -> list[SessrecError]:
    """Return, for a sync of everything, the problems of pinned profiles that no repo reports."""
    problems = [] if names else config.unused_profile_problems()
    return [problem for problem in problems if isinstance(problem, PinProblem)]


@dataclass
class Setup:
    """The commands that change repos' layers, for one config and one data folder."""

    data: DataFolder
    file: Path  # The config.
    force: bool
    progress: Callable[[int], AbstractContextManager[Progress]]

    def _drain(self, thoroughly: Sequence[Repo] = (), must_finish: bool = False) -> None:
        if not (thoroughly or spool.waiting(self.data) or self.data.stalled.exists()):
            return
        from sessrec.service.catching_up import PATIENCE_SECONDS
        from sessrec.service.drain import drain
        from sessrec.service.record import open_record

        # Whoever holds the lock takes the spool too, but knows nothing of the notes to write.
        timeout = LONG_WAIT_SECONDS if must_finish or thoroughly else PATIENCE_SECONDS
        # A damaged journal is for `audit` to report. It must not stop hooks being mended.
        with suppress(SessrecError), open_record(self.data) as record, record.locked(timeout):
            drain(record, thoroughly)

    def _update_record(
        self, synced: Sequence[RepoSync], new_patterns: Collection[str], result: SyncResult
    ) -> None:
        """Write the notes that a sync calls for, and mask what its new patterns match."""
        self._drain(_needing_new_notes(self.data, synced))
        if not new_patterns or not self.data.journal.exists():
            return
        try:
            result.notices = _mask_the_record(self.data)
        except LockIsHeld:  # Every drain ends by applying the new patterns.
            result.notices = [
                "Another sessrec is writing the record, so the new patterns have not masked what is"
                " stored yet. `sessrec flush` waits until they have."
            ]
        except (SessrecError, OSError) as error:
            message = f"masking what is stored by the new [redact] patterns: {describe(error)}"
            result.refuse(SessrecError(message, "sessrec flush  # once that is put right"))

    def _drain_before_removal(self) -> None:
        """Record waiting events and move notes out of the work trees before repos are unlisted."""
        repos = registries.load(self.data).active()
        self._drain(list(filter(placement.is_unsettled, repos)), must_finish=True)

    @contextmanager
    def _sync_lock(self) -> Iterator[Registry]:
        self.data.create()
        with locked(self.data.sync_lock):
            yield registries.load(self.data)

    def _check_owner(self, registry: Registry) -> None:
        if registry.belongs_to_another_config(self.file) and not self.force:
            raise UsageError(
                f"{abbreviate(self.data.root)} belongs to another config, {registry.config}",
                "Set SESSREC_HOME to another folder, or hand this one over with --force.",
            )

    def _sync_repos(
        self, config: Config | None, repos: list[SurveyedRepo], registry: Registry
    ) -> tuple[list[RepoSync], list[FilePlan]]:
        """Sync the launcher, which every hook runs, and then the repos.

        Returns the synced repos and the launcher's changes.
        """
        launcher_changes = []
        if any(repo.listed for repo in repos) or (config and config.settings.global_layers):
            launcher_changes = syncing.sync_launcher(self.data)
        with self.progress(2 * len(repos)) as done:
            synced = syncing.run(config, repos, self.data, registry, self.force, done)
        return synced, launcher_changes

    def _carries_hooks(self, config: Config, registry: Registry) -> bool:
        return bool(user_level.carried_hooks(self.data, config.repos, registry.active()))

    def _sync_global(
        self, config: Config, registry: Registry, is_due: bool = False
    ) -> GlobalSync | None:
        """Sync the user's own settings if that is due, or if the repos' hooks depend on them."""
        if is_due or self._carries_hooks(config, registry):
            return syncing.sync_global(self.data, registry, config, self.force)
        return None

    def _write_config(self, old: str | None, new: str) -> Path | None:
        """Write the config if it has changed, and return its path if so."""
        if new == old:
            return None
        write_text(self.file, new)
        return self.file

    def preview(self, names: Sequence[str]) -> SyncResult:
        """Return what a sync would change, after fetching the pinned commits that it needs."""
        _fetch_pins(self.file)
        return self.check(names)

    def check(self, names: Sequence[str]) -> SyncResult:
        """Return what a sync would change, without writing or fetching anything."""
        config = configs.load(self.file)
        registry = registries.load(self.data)
        self._check_owner(registry)
        repos = select(survey(config.repos, registry), names)
        with self.progress(len(repos)) as done:
            planned = list(syncing.inspect(repos, self.data, done, self.force))
        for repo in planned:
            if repo.plan:
                repo.written = repo.plan.changes
        layers = config.settings.global_layers
        launcher_changes = launcher.plan(self.data).changes if repos or layers else []
        wanted = replace(registry)
        registration.note_settings(wanted, config)
        everywhere = None
        carried = user_level.carried_hooks(self.data, config.repos, registry.active())
        if carried or not names:
            plan = user_level.plan(self.data, layers, carried, self.force)
            everywhere = GlobalSync(plan.changes, plan.findings)
            wanted.global_layers = layers
        refusals = _unfetched(config, names)
        result = sync_result(planned, launcher_changes, everywhere, dry_run=True, refusals=refusals)
        result.settings_changed = wanted != registry
        return result

    def sync(self, names: Sequence[str]) -> SyncResult:
        _fetch_pins(self.file)
        as_loaded = signature(self.file)
        config = configs.load(self.file)
        with self._sync_lock() as registry:
            self._check_owner(registry)
            patterns = registry.redact_patterns
            if signature(self.file) != as_loaded:
                config = configs.load(self.file)  # An `add` went first.
            repos = select(survey(config.repos, registry), names)
            synced, launcher_changes = self._sync_repos(config, repos, registry)
            everywhere = self._sync_global(config, registry, is_due=not names)
        refusals = _unfetched(config, names)
        result = sync_result(synced, launcher_changes, everywhere, refusals=refusals)
        self._update_record(synced, set(registry.redact_patterns) - set(patterns), result)
        return result

    def sync_new_clones(self, tops: Collection[Path]) -> list[Repo]:
        """Sync those of `tops` that a glob with `auto_sync` lists, and change nothing else."""
        config = configs.load(self.file)
        wanted = {entry.path for entry in config.glob_entries() if entry.auto_sync}
        with self._sync_lock() as registry:
            clones = []
            for repo in survey(config.repos, registry):
                is_wanted = repo.listed is not None and repo.listed.glob in wanted
                if is_wanted and repo.known is None and repo.path in tops:
                    clones.append(repo)
            if not clones:
                return []
            synced = syncing.run(None, clones, self.data, registry, self.force, lambda: None)
            if registry.global_layers == config.settings.global_layers:
                self._sync_global(config, registry)
        return [repo.entry for repo in synced if repo.entry]

    def add(self, given: Sequence[Path], names: Sequence[str], scan: bool) -> SyncResult:
        from sessrec.config import edit

        paths, refusals = find_repos(given, scan)
        _fetch_pins(self.file)
        profiles = configs.load_or_empty(self.file).profiles
        _check_usable(names, profiles)
        profile = names[0] if len(names) == 1 else list(names)
        with self._sync_lock() as registry:
            self._check_owner(registry)
            patterns = registry.redact_patterns
            old = read_config_text(self.file) if self.file.exists() else None
            text = edit.TEMPLATE if old is None else old
            moves = _moved(registry, paths)
            if moves:
                text = edit.with_moves(configs.from_text(self.file, text), text, moves)
            text = edit.with_repos(configs.from_text(self.file, text), text, paths, profile)
            config = configs.from_text(self.file, text)
            written = self._write_config(old, text)
            everything = survey(config.repos, registry)
            added = select(everything, list(map(str, paths)))
            synced, launcher_changes = self._sync_repos(config, added, registry)
            registration.rename_others(self.data, registry, everything)
            everywhere = self._sync_global(config, registry)
        result = sync_result(
            synced, launcher_changes, everywhere, config_written=written, refusals=refusals
        )
        self._update_record(synced, set(registry.redact_patterns) - set(patterns), result)
        return result

    def remove(self, names: Sequence[str]) -> SyncResult:
        from sessrec.config import edit

        configs.load(self.file)  # A mistake in it is reported before anything is done.
        self._drain_before_removal()
        with self._sync_lock() as registry:
            self._check_owner(registry)
            old = read_config_text(self.file)
            config = configs.from_text(self.file, old)
            repos = select(survey(config.repos, registry), names)
            carried_hooks = self._carries_hooks(config, registry)
            text = edit.without_repos(config, old, [repo.path for repo in repos if repo.listed])
            config = configs.from_text(self.file, text)
            written = self._write_config(old, text)
            synced, launcher_changes = self._sync_repos(config, _unlisted(repos), registry)
            registration.rename_others(self.data, registry, survey(config.repos, registry))
            everywhere = self._sync_global(config, registry, is_due=carried_hooks)
        return sync_result(synced, launcher_changes, everywhere, config_written=written)

    def _clear_memory_states(self) -> None:
        """Remove memory's state from the repos that only the global layer served. Memories stay."""
        from sessrec.record import journal

        if not self.data.journal.exists():
            return
        with suppress(SessrecError), journal.opened(self.data) as db:
            tops = [*journal.memory_runs.worktrees(db), *journal.memory_runs.homes(db)]
            for checkout in filter(None, map(checkout_around, map(Path, tops))):
                state = memory_state_folder(checkout.common_dir)
                shutil.rmtree(state / "context", ignore_errors=True)
                project_id = first_line(state / "id")
                has_memories = project_id and (self.data.memories / project_id).exists()
                if has_memories and not placement.memory_place(checkout.top).is_symlink():
                    continue  # With no link, only the id leads to them.
                shutil.rmtree(state, ignore_errors=True)
                with suppress(OSError):
                    state.parent.rmdir()

    def uninstall(self) -> SyncResult:
        """Take out every layer that was synced. This works even if the config is broken."""
        self._drain_before_removal()
        with self._sync_lock() as registry:
            repos = survey([], registry)
            if not registry.repos:  # The registry is lost, so the config is all there is.
                with suppress(UsageError):
                    repos = _unlisted(survey(configs.load(self.file).repos, registry))
            synced, _ = self._sync_repos(None, repos, registry)
            everywhere = syncing.sync_global(self.data, registry, None, self.force)
            launcher_changes = syncing.sync_launcher(self.data, wanted=False)
        self._clear_memory_states()
        return sync_result(synced, launcher_changes, everywhere)

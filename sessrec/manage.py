"""add, sync, remove and uninstall: the config, the layers and the record, in the right order."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.base.files import write_text
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.config import load as configs
from sessrec.config import registry as registries
from sessrec.config.load import Config
from sessrec.config.registry import Registry
from sessrec.config.validation import read_config_text
from sessrec.git.checkouts import home_checkout
from sessrec.layers import launcher, user_level
from sessrec.planner.compare import FilePlan
from sessrec.record import spool
from sessrec.sync import registration, syncing
from sessrec.sync.survey import SurveyedRepo, select, survey
from sessrec.sync.syncing import Progress, RepoSync


@dataclass
class Result:
    outcomes: list[RepoSync]
    launcher: list[FilePlan]
    dry_run: bool = False
    config_written: Path | None = None
    everywhere: syncing.GlobalSync = field(default_factory=syncing.GlobalSync)
    refused: list[SessrecError] = field(default_factory=list)


@dataclass
class Manager:
    data: DataFolder
    file: Path
    force: bool
    progress: Callable[[int], AbstractContextManager[Progress]]

    def _drain(self, outcomes: Sequence[RepoSync] = ()) -> None:
        """Record what waits, and write the notes again where their settings have changed."""
        changed = [o.entry for o in outcomes if o.entry and o.subject.known not in (None, o.entry)]
        # A repo that has memory files already gives them to its very next session.
        changed += [
            o.entry for o in outcomes if o.entry and o.written and "memory" in o.entry.layers
        ]
        if changed or spool.waiting(self.data) or self.data.stalled.exists():
            from sessrec.drain import open_record

            # A damaged journal is for `audit` to report. It must not stop hooks being mended.
            with (
                suppress(SessrecError),
                open_record(self.data, registries.load(self.data)) as record,
                record.exclusive(),
            ):
                record.drain(thoroughly=changed)

    @contextmanager
    def _turn(self) -> Iterator[Registry]:
        self.data.create()
        with locked(self.data.sync_lock):
            registry = registries.load(self.data)
            registration.check_config_owns(self.data, registry, self.file, self.force)
            yield registry

    def _apply(
        self, config: Config | None, subjects: list[SurveyedRepo], registry: Registry
    ) -> Result:
        installing = any(s.listed for s in subjects) or (config and config.settings.global_layers)
        written = syncing.sync_launcher(self.data) if installing else []
        with self.progress(2 * len(subjects)) as done:
            return Result(
                syncing.run(config, subjects, self.data, registry, self.force, done), written
            )

    def _rewrite(self, old: str | None, new: str) -> Config:
        config = configs.from_text(self.file, new)
        if new != old:
            write_text(self.file, new)
        return config

    def preview(self, names: Sequence[str]) -> Result:
        config, registry = configs.load(self.file), registries.load(self.data)
        registration.check_config_owns(self.data, registry, self.file, self.force)
        subjects = select(survey(config.repos, registry), names)
        with self.progress(len(subjects)) as done:
            outcomes = list(syncing.inspect(subjects, self.data, done, self.force))
        for outcome in outcomes:
            outcome.written = outcome.plan.changes if outcome.plan else []
        layers = config.settings.global_layers
        result = Result(
            outcomes, launcher.plan(self.data).changes if subjects or layers else [], True
        )
        if not names:
            plan = user_level.plan(self.data, layers, self.force)
            result.everywhere = syncing.GlobalSync(plan.changes, plan.findings)
        return result

    def sync(self, names: Sequence[str]) -> Result:
        config = configs.load(self.file)
        stamp = os.stat(self.file)
        with self._turn() as registry:
            if os.stat(self.file).st_mtime_ns != stamp.st_mtime_ns:
                config = configs.load(self.file)  # An `add` went first.
            result = self._apply(config, select(survey(config.repos, registry), names), registry)
            if not names:
                layers = config.settings.global_layers
                result.everywhere = syncing.sync_global(self.data, registry, layers, self.force)
        self._drain(result.outcomes)
        return result

    def add(self, paths: Sequence[Path], profile: str | None) -> Result:
        from sessrec.config import edit

        profiles = configs.load_or_empty(self.file).profiles
        if profile and profile not in profiles:
            raise UsageError(unknown("profile", profile, profiles), "See: sessrec profile list")
        with self._turn() as registry:
            old = read_config_text(self.file) if self.file.exists() else None
            text = edit.TEMPLATE if old is None else old
            moves = {}
            for path in paths:
                home = home_checkout(path)
                known = registry.of(home.common_dir) if home else None
                if known and not os.path.exists(known.listed):
                    moves[Path(known.listed)] = path
            text = (
                edit.with_moves(configs.from_text(self.file, text), text, moves) if moves else text
            )
            text = edit.with_repos(configs.from_text(self.file, text), text, paths, profile)
            config = self._rewrite(old, text)
            everything = survey(config.repos, registry)
            result = self._apply(config, select(everything, list(map(str, paths))), registry)
            registration.rename_others(self.data, registry, everything)
        self._drain(result.outcomes)
        return replace(result, config_written=self.file if text != old else None)

    def remove(self, names: Sequence[str]) -> Result:
        from sessrec.config import edit

        configs.load(self.file)
        self._drain()
        with self._turn() as registry:
            old = read_config_text(self.file)
            config = configs.from_text(self.file, old)
            subjects = select(survey(config.repos, registry), names)
            text = edit.without_repos(config, old, [one.path for one in subjects if one.listed])
            config = self._rewrite(old, text)
            result = self._apply(config, [replace(one, listed=None) for one in subjects], registry)
            registration.rename_others(self.data, registry, survey(config.repos, registry))
        return replace(result, config_written=self.file if text != old else None)

    def uninstall(self) -> Result:
        """Goes by what was synced, so that it works whatever state the config is in."""
        self._drain()
        self.data.create()
        with locked(self.data.sync_lock):
            registry = registries.load(self.data)
            subjects = survey([], registry)
            with suppress(UsageError):
                if not registry.repos:
                    subjects = [
                        replace(s, listed=None)
                        for s in survey(configs.load(self.file).repos, registry)
                    ]
            result = self._apply(None, subjects, registry)
            result.everywhere = syncing.sync_global(self.data, registry, [], self.force)
            result.launcher = syncing.sync_launcher(self.data, wanted=False)
        return result

"""Auditing repos: the checks on their files and on the record, gathered into one result."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.agents.table import AGENTS
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.config import registry as registries
from sessrec.config.load import Config, load
from sessrec.config.pins import PinProblem
from sessrec.config.registry import Repo
from sessrec.hooks.audit import health, hook_health, repo_checks, silence
from sessrec.hooks.audit.results import (
    AuditResult,
    RepoReport,
    captures_as_synced,
    captures_of,
    layer_report,
)
from sessrec.hooks.layers import launcher, user_level
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync import syncing
from sessrec.hooks.sync.survey import SurveyedRepo, select, survey
from sessrec.hooks.sync.syncing import Progress, RepoSync
from sessrec.record import journal
from sessrec.record.files import placement
from sessrec.record.journal import JournalError
from sessrec.service.catching_up import catch_up
from sessrec.service.record import Record, open_record, registry_seen_from
from sessrec.views.costs import stray_keys


def _orphaned(repo: SurveyedRepo) -> list[Finding]:
    if repo.checkout is None:
        detail = f"{abbreviate(repo.path)} is gone, and no entry of the config matches it"
        fix = "sessrec sync  # if it moved: sessrec add NEW_PATH"
    else:
        detail = "the config no longer lists this repo, but it still has its layers"
        fix = shlex.join(["sessrec", "sync", repo.name])
    return repo.findings_for_each_layer("orphaned", detail, fix)


def _has_carried_hooks(repo: SurveyedRepo) -> bool:
    """Tell whether some of a repo's ported hooks start from the user's own settings."""
    if repo.listed is None:
        return False
    agents = {name for hook in repo.listed.profile.hooks for name in (hook.source, *hook.also)}
    return not agents.isdisjoint(repo.listed.global_layers)


def _check(planned: RepoSync) -> None:
    if planned.surveyed.listed:
        planned.checked = repo_checks.of_repo(planned)
    else:
        planned.checked = _orphaned(planned.surveyed)


def _notes_on_profiles(config: Config) -> list[Finding]:
    """Name each pinned profile's version, and the problems of profiles that no repo uses."""
    details = []
    for problem in config.unused_profile_problems():
        if isinstance(problem, PinProblem):
            details.append(str(problem))
        else:
            details.append(f"a profile that no repo uses is broken: {problem}")
    for name, profile in config.profiles.items():
        pin = profile.pin
        if pin:
            details.append(f"the profile {name!r} is pinned to {pin.version} of {pin.shown_url}")
    return [Finding("config", "ok", detail) for detail in details]


@dataclass
class _RepoAudit:
    planned: RepoSync
    findings: list[Finding]
    last_fired: dict[str, int] = field(default_factory=dict)  # By layer.

    def layer_names(self) -> list[str]:
        repo = self.planned.surveyed
        names = list(repo.layers)
        if repo.listed:
            names += [layer for layer in repo.listed.global_layers if layer in AGENTS]
        names += [finding.layer for finding in self.findings]
        return list(dict.fromkeys(names))

    def report(self) -> RepoReport:
        names = self.layer_names()
        times = {name: self.last_fired.get(name, 0) for name in names}
        times["launcher"] = max(times.values(), default=0)
        layers = [layer_report(name, self.findings, times[name]) for name in names]
        repo = self.planned.surveyed
        captures = captures_of(layers)
        if repo.listed and repo.listed.profile.problem and repo.known and repo.known.active:
            captures = captures_as_synced(repo.known.layers)
        return RepoReport(repo.name, repo.path, layers, captures)


class Audit:
    """An audit of some repos. It checks their files at once, and the record in `consult`."""

    def __init__(
        self, config: Config, repos: Sequence[SurveyedRepo], data: DataFolder, done: Progress
    ) -> None:
        self._config = config
        self.of_no_repo: list[Finding] = []
        global_layers = config.settings.global_layers
        of_every_repo = launcher.plan(data).findings if repos or global_layers else []
        carried = user_level.carried_hooks(data, config.repos, registries.load(data).active())
        of_carried_hooks = []
        for finding in user_level.plan(data, global_layers, carried).findings:
            # An agent's global hooks stand in for its layer in every repo.
            if repos and finding.layer in AGENTS:
                of_every_repo.append(finding)
            elif finding.layer == "hooks" and any(map(_has_carried_hooks, repos)):
                of_carried_hooks.append(finding)
            else:
                self.of_no_repo.append(finding)
        self.of_no_repo += _notes_on_profiles(config) + health.of_sandbox(data)
        if not repos:
            self.of_no_repo += of_every_repo
        mistyped = hook_health.of_skip_variable(config.repos)
        self._repos = []
        for planned in syncing.inspect(repos, data, done, check=_check):
            findings = planned.checked + of_every_repo
            if _has_carried_hooks(planned.surveyed):
                findings += of_carried_hooks
            if planned.target and planned.target.all_hooks:
                findings += mistyped
            self._repos.append(_RepoAudit(planned, findings))

    def recorded(self) -> list[Repo]:
        known = [repo.planned.surveyed.known for repo in self._repos]
        return [repo for repo in known if repo and repo.active]

    def consult(self, record: Record) -> None:
        settings = self._config.memory()
        last_fired = journal.repos.last_fired(record.db)
        recorded = self.recorded()
        silences = silence.of_agents(record.data, record.db, record.registry, recorded)
        for repo in self._repos:
            known = repo.planned.surveyed.known
            if known is None:
                continue
            repo.last_fired = last_fired.get(known.id, {})
            unhooked = silences.get(known.id, [])
            if known.active and "git" in known.layers:
                unhooked += silence.of_git(record.db, known, repo.last_fired.get("git", 0))
                unhooked += silence.of_jj(known)
            if known.active and repo.planned.target and not repo.planned.failure:
                unhooked += hook_health.of_repo(record.db, known, repo.planned.target)
            # Where the cause is known, that finding says it better.
            troubled = {each.layer for each in repo.findings if each.state != "ok"}
            repo.findings += [each for each in unhooked if each.layer not in troubled]
            if not repo.planned.failure:
                repo.findings += health.of_last_drain(record.db, known, repo.findings)
                repo.findings += health.of_notes(record.data, record.db, known)
            if "memory" in repo.planned.surveyed.layers:
                repo.findings += health.of_memory(record.db, settings, known.id)
        self.of_no_repo += health.of_transcripts(record.db)
        for warning in stray_keys.warnings(record.db, self._config.settings.prices):
            self.of_no_repo.append(Finding("config", "ok", warning))
        if "memory" in self._config.settings.global_layers:
            self.of_no_repo += health.of_memory(record.db, settings, None)

    def probe(self, record: Record) -> None:
        from sessrec.service.probe import probe

        verdicts = probe(record, [repo.planned for repo in self._repos])
        for repo, findings in zip(self._repos, verdicts, strict=True):
            repo.findings += findings

    def repo_reports(self) -> list[RepoReport]:
        return [repo.report() for repo in self._repos]


def audit(
    data: DataFolder,
    config_file: Path,
    here: Path,
    names: Sequence[str],
    probing: bool,
    progress: Callable[[int], AbstractContextManager[Progress]],
    every_page: bool = True,
) -> AuditResult:
    """Audit the named repos, or all. `every_page` also reads the whole journal for damage."""
    if probing:
        data.require_writable()
    config = load(config_file)
    registry = registry_seen_from(data, here)
    repos = select(survey(config.repos, registry), names)
    findings = health.of_losses(data) + health.of_spool(data) + health.of_settings(config, registry)
    with progress(len(repos)) as done:
        checks = Audit(config, repos, data, done)
    more_coming = False
    try:
        if data.root.exists():
            with open_record(data) as record:
                if every_page:
                    journal.check(record.db)
                more_coming = catch_up(record, checks.recorded())
                unsettled = list(filter(placement.is_unsettled, checks.recorded()))
                if unsettled and not more_coming:
                    more_coming = catch_up(record, unsettled, visit=True)
                checks.consult(record)
                if probing:
                    checks.probe(record)
    except JournalError as error:
        findings.append(Finding("journal", "broken", str(error), error.fix))
    findings += health.of_unreadable(data) + health.of_data_folder(data)
    findings += [finding for finding in checks.of_no_repo if finding.state != "ok"]
    notes = [finding for finding in checks.of_no_repo if finding.state == "ok"]
    return AuditResult(
        repos=checks.repo_reports(),
        findings=findings,
        notes=[note.detail for note in notes],
        notes_by_layer=notes,
        more_coming=more_coming,
    )

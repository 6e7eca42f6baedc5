"""Putting an audit together."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.agents import AGENTS
from sessrec.audit import health
from sessrec.audit.memory import findings as memory_findings
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.config.load import Config
from sessrec.config.registry import Registry
from sessrec.drain import open_record
from sessrec.layers import launcher, user_level
from sessrec.planner.findings import STATES, Finding
from sessrec.record import vitals
from sessrec.record.journal import JournalError
from sessrec.sync import syncing
from sessrec.sync.survey import SurveyedRepo
from sessrec.sync.syncing import Progress, RepoSync


@dataclass(frozen=True)
class LayerReport:
    layer: str
    findings: list[Finding]  # Worst first.
    last_fired: int | None

    @property
    def state(self) -> str:
        return self.findings[0].state if self.findings else "ok"

    @property
    def detail(self) -> str | None:
        return "; ".join(dict.fromkeys(finding.detail for finding in self.findings)) or None

    @property
    def fix(self) -> str | None:
        return "\n".join(dict.fromkeys(one.fix for one in self.findings if one.fix)) or None


@dataclass(frozen=True)
class RepoReport:
    name: str
    path: Path
    layers: list[LayerReport]

    def _works(self, layer: str) -> bool:
        states = {one.layer: one.state for one in self.layers}
        return states.get(layer) == "ok" and states.get("launcher") in ("ok", "outdated")

    @property
    def session_detail(self) -> list[str]:
        return [name for name in AGENTS if self._works(name)]

    @property
    def commits(self) -> bool:
        return self._works("git")


@dataclass
class Report:
    repos: list[RepoReport] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)  # Those that belong to no repo.

    @property
    def is_ok(self) -> bool:
        states = [one.state for repo in self.repos for one in repo.layers]
        return not self.findings and set(states) <= {"ok"}


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (*STATES, "ok").index(finding.state))


def _orphaned(subject: SurveyedRepo) -> list[Finding]:
    if subject.checkout is None:
        detail = f"{abbreviate(subject.path)} is gone, and no entry of the config matches it"
        return subject.everywhere(
            "orphaned", detail, "sessrec sync  # if it moved: sessrec add NEW_PATH"
        )
    detail = "the config no longer lists this repo, but it still has its layers"
    return subject.everywhere("orphaned", detail, shlex.join(["sessrec", "sync", subject.name]))


def _repo_report(
    outcome: RepoSync, findings: list[Finding], fired: dict[tuple[str, str], int]
) -> RepoReport:
    subject = outcome.subject
    stand_ins = (
        [one for one in subject.listed.global_layers if one in AGENTS] if subject.listed else []
    )
    names = dict.fromkeys([*subject.layers, *stand_ins, *(finding.layer for finding in findings)])
    times = {name: fired.get((subject.known.id, name)) if subject.known else None for name in names}
    times["launcher"] = max(filter(None, times.values()), default=None)
    layers = [
        LayerReport(n, worst_first(f for f in findings if f.layer == n), times[n]) for n in names
    ]
    return RepoReport(subject.name, subject.path, layers)


def _check(outcome: RepoSync) -> list[Finding]:
    return health.of_repo(outcome) if outcome.subject.listed else _orphaned(outcome.subject)


def build(
    config: Config,
    subjects: Sequence[SurveyedRepo],
    data: DataFolder,
    registry: Registry,
    probing: bool,
    done: Progress,
) -> Report:
    report = Report(findings=health.of_spool(data) + health.of_settings(config, registry))
    remembers = "memory" in config.settings.global_layers
    everywhere = config.settings.global_layers
    shared = launcher.plan(data).findings if subjects or everywhere else []
    of_global = user_level.plan(data, everywhere).findings
    # An agent's global hooks stand in for its layer in every repo.
    shared += [finding for finding in of_global if subjects and finding.layer in AGENTS]
    of_global = [f for f in of_global if f not in shared] + ([] if subjects else shared)
    outcomes = list(syncing.inspect(subjects, data, done, check=_check))
    findings = [outcome.checked + shared for outcome in outcomes]
    fired = {}
    try:
        if data.root.exists():
            with open_record(data, registry) as record:
                record.refresh()
                fired = vitals.last_fired(record.db)
                for own, outcome in zip(findings, outcomes, strict=True):
                    own += health.of_record(record, outcome, own)
                    known = outcome.subject.known
                    if known and "memory" in outcome.subject.layers:
                        own += memory_findings(record.db, config.memory(), known.id)
                of_global += health.of_transcripts(record)
                if remembers:
                    of_global += memory_findings(record.db, config.memory(), None)
                if probing:
                    from sessrec.audit.probe import probe

                    for number, probed in probe(record, outcomes).items():
                        findings[number] += probed
    except JournalError as error:
        report.findings.append(Finding("journal", "broken", str(error), error.fix))
    report.findings += health.of_unreadable(data) + [f for f in of_global if f.state != "ok"]
    report.notes = [finding for finding in of_global if finding.state == "ok"]
    report.repos = [_repo_report(o, own, fired) for o, own in zip(outcomes, findings, strict=True)]
    return report

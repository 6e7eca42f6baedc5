"""`hooks test`: the audit's findings on the ported hooks, and a trial of each."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.base.paths import DataFolder
from sessrec.config import registry as registries
from sessrec.config.load import load
from sessrec.hooks.audit import hook_trials
from sessrec.hooks.audit.hook_trials import HookTrials, RepoTrials
from sessrec.hooks.audit.results import RepoReport
from sessrec.hooks.layers import launcher
from sessrec.hooks.layers.target import Target
from sessrec.hooks.sync.results import ReportedFinding, reported
from sessrec.hooks.sync.survey import SurveyedRepo, select, survey
from sessrec.service.auditing import Audit


def _runner_findings(data: DataFolder) -> list[ReportedFinding]:
    files = [file for file in launcher.plan(data).files if file.path == data.runner]
    return reported([finding for file in files for finding in file.findings])


def _try_repo(data: DataFolder, repo: SurveyedRepo, report: RepoReport) -> RepoTrials:
    problems = [each for layer in report.layers for each in layer.findings if each.state != "ok"]
    if repo.checkout is None or repo.listed is None or repo.listed.profile.problem:
        # Every layer has the same finding.
        return RepoTrials(repo.name, [], problems[:1], [], repo.path)
    target = Target(repo.name, repo.checkout, repo.listed, data)
    findings = [each for each in dict.fromkeys(problems) if each.layer == "hooks"]
    if target.hooks:
        findings += _runner_findings(data)
    return hook_trials.of_repo(target, findings)


def try_hooks(data: DataFolder, config_file: Path, names: Sequence[str]) -> HookTrials:
    config = load(config_file)
    chosen = select(survey(config.repos, registries.load(data)), names)
    repos = [repo for repo in chosen if repo.listed]
    reports = Audit(config, repos, data, done=lambda: None).repo_reports()
    tried = [_try_repo(data, repo, report) for repo, report in zip(repos, reports, strict=True)]
    return HookTrials(tried, ok=all(repo.is_ok for repo in tried))

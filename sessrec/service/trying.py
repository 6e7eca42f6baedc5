"""Listing and trying hooks for `hooks list` and `hooks test`, with the audit's findings."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.base.paths import DataFolder
from sessrec.config import registry as registries
from sessrec.config.load import load
from sessrec.hooks.audit import hook_list, hook_trials
from sessrec.hooks.audit.hook_list import HookList
from sessrec.hooks.audit.hook_trials import HookTrials, RepoTrials
from sessrec.hooks.audit.results import RepoReport
from sessrec.hooks.layers import launcher
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync.survey import SurveyedRepo, select, survey
from sessrec.service.auditing import Audit


def _runner_findings(data: DataFolder) -> list[Finding]:
    files = [file for file in launcher.plan(data).files if file.path == data.runner]
    return [finding for file in files for finding in file.findings]


def _problems(report: RepoReport) -> list[Finding]:
    found = [each for layer in report.layers for each in layer.findings if each.state != "ok"]
    return list(dict.fromkeys(found))


def _try_repo(data: DataFolder, repo: SurveyedRepo, report: RepoReport) -> RepoTrials:
    problems = _problems(report)
    if repo.checkout is None or repo.listed is None or repo.listed.profile.problem:
        # Every layer has the same finding.
        return RepoTrials(repo.name, [], problems[:1], [], repo.path)
    target = Target(repo.name, repo.checkout, repo.listed, data)
    findings = [each for each in problems if each.layer == "hooks"]
    if target.hooks:
        findings += _runner_findings(data)
    return hook_trials.of_repo(target, findings)


def list_hooks(data: DataFolder, config_file: Path, names: Sequence[str]) -> HookList:
    """List the hooks that are installed, and say what keeps ported ones from running."""
    config = load(config_file)
    chosen = select(survey(config.repos, registries.load(data)), names)
    result = hook_list.of_repos(chosen, data, config_file)
    readable = {repo.name: repo for repo in result.repos if not repo.problem}
    repos = [repo for repo in chosen if repo.listed and repo.name in readable]
    with_hooks = [repo for repo in repos if "hooks" in repo.layers]
    for report in Audit(config, with_hooks, data, done=lambda: None).repo_reports():
        of_hooks = [each for each in _problems(report) if each.layer == "hooks"]
        readable[report.name].findings.extend(of_hooks)
    return result


def try_hooks(data: DataFolder, config_file: Path, names: Sequence[str]) -> HookTrials:
    config = load(config_file)
    chosen = select(survey(config.repos, registries.load(data)), names)
    repos = [repo for repo in chosen if repo.listed]
    reports = Audit(config, repos, data, done=lambda: None).repo_reports()
    tried = [_try_repo(data, repo, report) for repo, report in zip(repos, reports, strict=True)]
    return HookTrials(tried, ok=all(repo.is_ok for repo in tried))

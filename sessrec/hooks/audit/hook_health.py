"""Finding hooks that keep failing, and ported hooks that never fire, from the record of runs."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sessrec.agents import TITLES
from sessrec.agents.facts import HookOutcome
from sessrec.base import clock
from sessrec.base.text import clipped, counted, one_line
from sessrec.config import conditions
from sessrec.config.load import ListedRepo, mistyped_ids
from sessrec.config.models import Hook
from sessrec.config.registry import Repo
from sessrec.hooks.audit import occasions, silence
from sessrec.hooks.layers import hook_lines, ported, scripts
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.record import journal
from sessrec.record.intake import hook_runs
from sessrec.record.journal import Journal
from sessrec.record.journal.hook_runs import HookRun

_IN_A_ROW = 3  # Fewer failures, or commits without a hook, may be chance or choice.
_TROUBLES = {HookOutcome.FAILED.value: "failed", HookOutcome.TIMEOUT.value: "timed out"}
_LONGEST_COMMAND = 80


class Installed(NamedTuple):
    """A ported hook that the runner has a file for. One that stays the repo's own has none."""

    caller: str  # An agent, or git.
    id: str
    at: int


def installed(repo: Repo) -> list[Installed]:
    found = []
    for path in sorted(Path(repo.common, ported.HOOKS_FOLDER).glob("[!.]*.*")):
        caller, hook, *_ = path.name.split(".")
        found.append(Installed(caller, hook, silence.modified_at(path)))
    return found


def _script_changed_at(target: Target, hook: Hook) -> int:
    """Return when one of the profile's scripts that the hook names was last installed."""
    line = hook_lines.shell_line(hook)
    named = [script.to for script in target.scripts if Path(script.to).name in line]
    return max(
        (silence.modified_at(scripts.spare_folder(target) / path) for path in named), default=0
    )


def _trouble(latest_first: list[HookRun]) -> str | None:
    """Say how a hook's latest runs went wrong, if enough of them in a row did."""
    failures = list(takewhile(lambda run: run.outcome in _TROUBLES, latest_first))
    if len(failures) < _IN_A_ROW:
        return None
    how = " or ".join(sorted({_TROUBLES[run.outcome] for run in failures}))
    latest = failures[0]
    where = TITLES.get(latest.agent, latest.agent)
    return f"{how} in its last {len(failures)} runs in {where}, the latest {clock.ago(latest.at)}"


def _failing(db: Journal, repo: Repo, hook: Hook, file: Installed, since: int) -> list[Finding]:
    runs = journal.hook_runs.recent(db, repo.id, hook.id, since, _IN_A_ROW)
    trouble = _trouble([run for run in runs if run.agent == file.caller])
    if trouble is None:
        return []
    fix = (
        f"{shlex.join(['sessrec', 'hooks', 'test', repo.name])}  # then mend {hook.id} or raise its"
        " `timeout`, and sync. A change to it, or a run that works, clears this"
    )
    return [Finding("hooks", "broken", f"the hook {hook.id} {trouble}", fix)]


def _never_fired(db: Journal, repo: Repo, hook: Hook, file: Installed) -> list[Finding]:
    since = max(file.at, journal.hook_runs.kept_since(db))
    # The notes first, since a drain may be moving a run from there to the journal.
    if hook_runs.is_under_way(repo.data, repo.id, hook.id, file.caller):
        return []
    if journal.hook_runs.has_fired(db, repo.id, hook.id, file.caller, since):
        return []
    times = occasions.times_of(db, repo, hook, file.caller, since)
    if not times:
        return []
    where = TITLES.get(file.caller, file.caller)
    detail = (
        f"the hook {hook.id} has never fired in {where} since it was installed, although its event"
        f" {hook.event} came {counted(len(times), 'time')}, the latest {clock.ago(max(times))}"
    )
    check = f"restart {where}, and see that it trusts this repo and its hooks"
    if file.caller == "git":
        check = "commit without --no-verify, and see that your git client runs hooks"
        if hook.event in occasions.SKIPPED_BY_NO_VERIFY and len(times) < _IN_A_ROW:
            return [Finding("hooks", "ok", f"{detail}. `git commit --no-verify` would explain it")]
    fix = f"{shlex.join(['sessrec', 'sync', repo.name])}  # then {check}. Its next run clears this"
    return [Finding("hooks", "shadowed", detail, fix)]


def _of_other_hooks(db: Journal, repo: Repo) -> list[Finding]:
    """Note each hook that isn't ported and keeps failing, as far as transcripts tell."""
    by_command = defaultdict(list)
    for run in journal.hook_runs.recent(db, repo.id, "", 0, _IN_A_ROW):
        by_command[run.command].append(run)
    notes = []
    for command, runs in by_command.items():
        trouble = _trouble(runs)
        if trouble:
            shown = clipped(one_line(command), _LONGEST_COMMAND)
            detail = (
                f"`{shown}`, a hook that isn't ported, {trouble}, as far as transcripts tell."
                " They leave out silent passes"
            )
            notes.append(Finding("hooks", "ok", detail))
    return notes


def of_hooks_that_are_off(target: Target) -> list[Finding]:
    """Note each of the profile's hooks that is off in this repo, and why."""
    notes = []
    for hook in target.all_hooks:
        reason = target.why_off(hook)
        if reason:
            notes.append(Finding("hooks", "ok", f"the hook {hook.id} is skipped: {reason}"))
    return notes


def of_skip_variable(repos: Sequence[ListedRepo]) -> list[Finding]:
    """Report each id in SESSREC_SKIP that no listed repo has."""
    problems = mistyped_ids(conditions.skipped_by_variable(), [repo.profile for repo in repos])
    fix = "unset SESSREC_SKIP  # or correct it"
    return [
        Finding("hooks", "broken", f"SESSREC_SKIP: {problem}", fix, external=True)
        for problem in problems
    ]


def of_repo(db: Journal, repo: Repo, target: Target) -> list[Finding]:
    """Report a repo's hooks that keep failing, and its ported hooks that have never fired."""
    hooks = {hook.id: hook for hook in target.hooks if not target.why_off(hook)}
    findings = []
    for file in installed(repo):
        if file.id not in hooks:
            continue
        hook = hooks[file.id]
        changed_at = max(file.at, _script_changed_at(target, hook))
        findings += _failing(db, repo, hook, file, changed_at)
        findings += _never_fired(db, repo, hook, file)
    return findings + _of_other_hooks(db, repo)

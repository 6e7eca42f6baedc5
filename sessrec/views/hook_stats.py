"""How often each hook ran, how its runs ended, and how long they took."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate

from sessrec.agents.facts import HookOutcome
from sessrec.base.clock import Period
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.hook_runs import HookRun
from sessrec.views.results import ReadResult, Time


@dataclass(frozen=True)
class HookStats:
    repo: str
    id: str  # For a hook that isn't ported, its command.
    runs: int
    refusals: int
    errors: int
    timeouts: int
    median_seconds: float | None
    last_run: Time | None
    ported: bool
    events: list[str]
    agents: list[str]
    skips: int  # Events that SESSREC_SKIP or one of its conditions kept it from.
    why_off: str | None


@dataclass
class HookStatsList(ReadResult):
    hooks: list[HookStats]


def _median_seconds(rows: list[HookRun]) -> float | None:
    """Return the median duration, where a row may stand for many runs."""
    timed = sorted((row.milliseconds, row.runs) for row in rows if row.milliseconds is not None)
    if not timed:
        return None
    so_far = list(accumulate(runs for _, runs in timed))
    middle = so_far[-1] / 2
    lower = next(time for (time, _), runs in zip(timed, so_far, strict=True) if runs >= middle)
    upper = next(time for (time, _), runs in zip(timed, so_far, strict=True) if runs > middle)
    return (lower + upper) / 2 / 1000


def _of_hook(
    repo: Repo, name: str, is_ported: bool, rows: list[HookRun], why_off: str | None = None
) -> HookStats:
    skips = sum(row.runs for row in rows if row.outcome == HookOutcome.SKIPPED)
    rows = [row for row in rows if row.outcome != HookOutcome.SKIPPED]
    outcomes: Counter[str] = Counter()
    for row in rows:
        outcomes[row.outcome] += row.runs
    return HookStats(
        repo=repo.name,
        id=name,
        runs=outcomes.total(),
        refusals=outcomes[HookOutcome.REFUSED],
        errors=outcomes[HookOutcome.FAILED],
        timeouts=outcomes[HookOutcome.TIMEOUT],
        median_seconds=_median_seconds(rows),
        last_run=Time(max(row.at for row in rows)) if rows else None,
        ported=is_ported,
        events=sorted({row.event for row in rows}),
        agents=sorted({row.agent for row in rows}),
        skips=skips,
        why_off=why_off,
    )


def of_repo(
    db: Journal, repo: Repo, installed: Iterable[str], off: dict[str, str], period: Period
) -> list[HookStats]:
    """Sum up a repo's hooks, ported ones first.

    Those `installed` are there even with no runs, and so are those that `off` gives a reason for.
    """
    ported: dict[str, list[HookRun]] = defaultdict(list, {hook: [] for hook in (*installed, *off)})
    others: dict[str, list[HookRun]] = defaultdict(list)
    for row in journal.hook_runs.grouped(db, repo.id, period):
        if row.id:
            ported[row.id].append(row)
        else:
            others[row.command].append(row)
    found = [_of_hook(repo, hook, True, ported[hook], off.get(hook)) for hook in sorted(ported)]
    return found + [_of_hook(repo, command, False, others[command]) for command in sorted(others)]


def _total(same: list[HookStats]) -> HookStats:
    """Add up one hook's runs in several repos. Medians can't be added, so the highest is taken."""
    medians = [hook.median_seconds for hook in same if hook.median_seconds is not None]
    return replace(
        same[0],
        runs=sum(hook.runs for hook in same),
        refusals=sum(hook.refusals for hook in same),
        errors=sum(hook.errors for hook in same),
        timeouts=sum(hook.timeouts for hook in same),
        median_seconds=max(medians, default=None),
        last_run=max((hook.last_run for hook in same if hook.last_run), default=None),
    )


def across_repos(hooks: list[HookStats]) -> list[tuple[HookStats, list[HookStats]]]:
    """Return each hook's total, with its part in each repo. Ported hooks come first."""
    by_id: dict[tuple[bool, str], list[HookStats]] = {}
    for hook in hooks:
        by_id.setdefault((not hook.ported, hook.id), []).append(hook)
    return [(_total(same), same) for _, same in sorted(by_id.items())]

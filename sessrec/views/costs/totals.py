"""Tokens and money, added up."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sessrec.agents.facts import Tokens
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal
from sessrec.views import overview_rows
from sessrec.views.costs import cost_table
from sessrec.views.costs.cost_table import TurnCost
from sessrec.views.overview_rows import Spending, WorkScope
from sessrec.views.results import ReadResult, internal

GROUPINGS = ("day", "repo", "feature", "model")
_DIGITS = 6


class Money(NamedTuple):
    usd: float | None  # Of the models that have a price. None if none has.
    unpriced: list[str]


NOTHING = Money(None, [])


@dataclass(frozen=True)
class CostRow:
    key: str
    tokens: Tokens
    cost_usd: float | None
    unpriced: list[str]
    repo: str | None = internal()  # With `feature`, for a feature's row.
    feature: str | None = internal()


@dataclass
class CostReport(ReadResult):
    rows: list[CostRow]
    total_usd: float | None
    unpriced: list[str]
    warnings: list[str] = field(default_factory=list)  # Of keys in `[prices]` that price nothing.


def rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, _DIGITS)


def added_up(costs: Iterable[TurnCost | Spending]) -> Money:
    amounts = []
    unpriced = set()
    for cost in costs:
        if cost.usd is None:
            unpriced.add(cost.model)
        else:
            amounts.append(cost.usd)
    return Money(rounded(sum(amounts) if amounts else None), sorted(unpriced))


def of_turns(db: Journal, turns: Iterable[int]) -> Money:
    return added_up(cost_table.of_turns(db, turns))


def _row(key: str, parts: list[Spending], repo: str | None, feature: str | None) -> CostRow:
    tokens = Tokens(*(round(sum(getattr(part, kind) for part in parts)) for kind in Tokens._fields))
    return CostRow(key, tokens, *added_up(parts), repo, feature)


def grouped(spending: list[Spending], repos: Mapping[str, Repo], by: str) -> CostReport:
    """Add up spending by day, repo, feature or model. Days are in order, the rest dearest first."""
    has_several_repos = len(repos) > 1

    def of_feature(part: Spending) -> str:
        return f"{repos[part.repo].name}: {part.feature}" if has_several_repos else part.feature

    keys: dict[str, Callable[[Spending], str]] = {
        "day": lambda part: part.day,
        "repo": lambda part: repos[part.repo].name,
        "feature": of_feature,
        "model": lambda part: part.model,
    }
    groups: dict[str, list[Spending]] = {}
    for part in spending:
        groups.setdefault(keys[by](part), []).append(part)
    rows = []
    for key, parts in sorted(groups.items()):
        rows.append(_row(key, parts, repos[parts[0].repo].name, parts[0].feature))
    if by != "day":
        rows.sort(key=lambda row: -(row.cost_usd or 0))
    total = added_up(spending)
    return CostReport(rows, total.usd if spending else 0.0, total.unpriced)


def report(db: Journal, repos: Mapping[str, Repo], scope: WorkScope, by: str) -> CostReport:
    return grouped(overview_rows.spending(db, scope), repos, by)

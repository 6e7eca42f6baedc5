"""The report that `cost` gives: tokens and money by day, repo, feature or model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sessrec.agents.facts import Tokens
from sessrec.base.clock import Period
from sessrec.config.registry import Repo
from sessrec.record.journal import Journal, sql
from sessrec.views.costs.totals import Money, added_up
from sessrec.views.results import ReadResult, internal
from sessrec.views.work_scope import IN_SCOPE, WorkScope

GROUPINGS = ("day", "repo", "feature", "model")
_DAY = "date(f.at / 1000000000, 'unixepoch', 'localtime')"


class Spending(NamedTuple):
    day: str
    repo: str
    feature: str
    model: str
    input: float
    output: float
    cache_read: float
    cache_write: float
    usd: float | None
    feature_id: int
    is_shared: bool  # Another feature has a part of one of these turns.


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
    warnings: list[str] = field(default_factory=list)  # Of idle `[prices]` and uncounted sessions.


def spending(db: Journal, scope: WorkScope) -> list[Spending]:
    """Add up tokens and cost by day, feature and model.

    A turn that is filed in several places is shared out between them, and so counts once.
    """
    columns = ("input", "output", "cache_read", "cache_write", "usd")
    sums = ", ".join(f"sum(c.{column} * share)" for column in columns)
    query = f"""
        WITH shares AS (
            SELECT {_DAY} AS day, f.repo, f.feature, f.turn,
                1.0 / (SELECT count(*) FROM filings WHERE turn = f.turn) AS share
            FROM filings f WHERE f.turn AND {IN_SCOPE} LIMIT -1  -- Or it is worked out five times.
        )
        SELECT day, s.repo, (SELECT name FROM features WHERE id = feature), c.model, {sums},
            feature, max(CASE WHEN share < 1 THEN EXISTS (
                SELECT 1 FROM filings other WHERE other.turn = s.turn AND other.feature != s.feature
            ) ELSE 0 END)
        FROM shares s CROSS JOIN costs c ON c.turn = s.turn
        GROUP BY day, feature, c.model, c.usd IS NULL"""
    return sql.rows(db, Spending, query, *scope.parameters())


def sessions_without_tokens(db: Journal, scope: WorkScope) -> dict[str, int]:
    """Count, for each agent, the sessions in which it replied and no tokens are on record."""
    query = f"""
        WITH in_scope AS (
            SELECT DISTINCT t.session FROM filings f JOIN turns t ON t.id = f.turn WHERE {IN_SCOPE}
        )
        SELECT agent, count(*) FROM in_scope JOIN sessions s ON s.id = in_scope.session
        WHERE NOT EXISTS (SELECT 1 FROM turns t JOIN usage ON turn = t.id WHERE t.session = s.id)
        AND EXISTS (SELECT 1 FROM events WHERE session = s.id AND kind = 'reply')
        GROUP BY agent"""
    return dict(db.execute(query, scope.parameters()))


def has_turns_outside(db: Journal, feature: int, period: Period) -> bool:
    query = """
        SELECT EXISTS (SELECT 1 FROM filings WHERE feature = ?1 AND at < ?2 AND turn)
            OR EXISTS (SELECT 1 FROM filings WHERE feature = ?1 AND at > ?3 AND turn)"""
    return bool(sql.integer(db, query, feature, *period))


def _money(parts: list[Spending]) -> Money:
    return added_up((part.model, part.usd) for part in parts)


def _row(key: str, parts: list[Spending], repo: str | None, feature: str | None) -> CostRow:
    tokens = Tokens(*(round(sum(getattr(part, kind) for part in parts)) for kind in Tokens._fields))
    return CostRow(key, tokens, *_money(parts), repo, feature)


def grouped(spending: list[Spending], repos: Mapping[str, Repo], by: str) -> CostReport:
    """Add up spending by day, repo, feature or model. Days are in order, the rest dearest first."""

    def of_feature(part: Spending) -> str:
        return f"{repos[part.repo].name}: {part.feature}" if len(repos) > 1 else part.feature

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
    total = _money(spending)
    return CostReport(rows, total.usd if spending else 0.0, total.unpriced)

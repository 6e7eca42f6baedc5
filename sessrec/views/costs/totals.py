"""Adding up what turns cost."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.base.clock import Period
from sessrec.record.journal import Journal, sql

_DIGITS = 6


class Money(NamedTuple):
    usd: float | None  # Of the models that have a price. None if none has.
    unpriced: list[str]


NOTHING = Money(None, [])


def rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, _DIGITS)


def added_up(costs: Iterable[tuple[str, float | None]]) -> Money:
    """Add up models' costs, where None means that the model has no price."""
    amounts = []
    unpriced = set()
    for model, usd in costs:
        if usd is None:
            unpriced.add(model)
        else:
            amounts.append(usd)
    return Money(rounded(sum(amounts) if amounts else None), sorted(unpriced))


def of_turns(db: Journal, turns: Iterable[int]) -> Money:
    query = f"SELECT model, usd FROM costs WHERE turn IN {sql.LISTED}"
    return added_up(db.execute(query, (sql.listed(turns),)))


def by_feature(db: Journal, repo: str, period: Period) -> dict[int, Money]:
    """Add up the cost of each of a repo's features. A shared turn counts in full in each."""
    query = """
        SELECT i.feature, sum(c.usd), group_concat(iif(c.usd IS NULL, c.model, NULL), char(10))
        FROM features f JOIN filings i ON i.feature = f.id CROSS JOIN costs c ON c.turn = i.turn
        WHERE f.repo = ? AND i.until >= ? AND i.at <= ? GROUP BY f.id"""
    found = {}
    for feature, usd, unpriced in db.execute(query, (repo, *period)):
        found[feature] = Money(rounded(usd), sorted(set((unpriced or "").splitlines())))
    return found

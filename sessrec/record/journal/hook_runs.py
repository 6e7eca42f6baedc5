"""The runs of hooks: each recent one, and sums of the older ones."""

import hashlib
from typing import NamedTuple

from sessrec.agents.facts import HookOutcome
from sessrec.base.clock import Period
from sessrec.base.text import encode
from sessrec.record.journal import sql
from sessrec.record.journal.cutoffs import Cutoff
from sessrec.record.journal.sql import Journal


class HookRun(NamedTuple):
    repo: str
    id: str  # Empty for a hook that isn't ported.
    command: str  # What transcripts call it. For a ported hook, only a `statusMessage` is kept.
    agent: str
    event: str
    outcome: str
    at: int
    milliseconds: int | None
    runs: int = 1


_COLUMNS = sql.columns(HookRun._fields)
# A transcript gives a hook's `statusMessage` for its command, which hides that it is ported.
_IS_NO_SECOND_REPORT = """
    (id != '' OR command NOT IN (SELECT command FROM hook_runs WHERE repo = ?1 AND id != ''))"""
_ADD = f"""
    INSERT INTO hook_runs (key, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key) DO UPDATE SET outcome = excluded.outcome
    WHERE outcome = '{HookOutcome.PASSED}' AND id = ''"""
_SUM_UP = f"""
    INSERT INTO hook_runs ({_COLUMNS})
    SELECT repo, id, command, agent, event, outcome, max(at),
        iif(milliseconds IS NULL, NULL, printf('%.1e', milliseconds)) AS rounded, count(*)
    FROM hook_runs WHERE key IS NOT NULL AND at < ?
    GROUP BY repo, id, command, agent, event, outcome, rounded,
        date(at / 1000000000, 'unixepoch', 'localtime')"""


def add(db: Journal, name: str, run: HookRun) -> None:
    """Store a run, unless one of that name is stored.

    A transcript can tell of a run twice, and only one of the two says what went wrong.
    """
    key = int.from_bytes(hashlib.sha256(encode(name)).digest()[:8], signed=True)
    if not sql.exists(db, "SELECT 1 FROM summed_hook_runs WHERE key = ?", key):
        sql.run(db, _ADD, key, *run)


def has_single_runs(db: Journal, before: int) -> bool:
    return sql.exists(db, "SELECT 1 FROM hook_runs WHERE key IS NOT NULL AND at < ?", before)


def sum_up(db: Journal, before: int) -> None:
    """Replace earlier runs with a count for each day, outcome and duration to two digits."""
    old = "FROM hook_runs WHERE key IS NOT NULL AND at < ?"
    sql.run(db, _SUM_UP, before)
    sql.run(db, f"INSERT INTO summed_hook_runs SELECT key {old} AND id = ''", before)
    sql.run(db, f"DELETE {old}", before)


def erase(db: Journal, cutoff: Cutoff) -> None:
    sql.run(db, "DELETE FROM hook_runs WHERE ?1 IN ('', repo) AND at < ?2", *cutoff)


def grouped(db: Journal, repo: str, period: Period) -> list[HookRun]:
    """List a repo's runs, with those that went alike as one row."""
    alike = "repo, id, command, agent, event, outcome"
    query = f"""
        SELECT {alike}, max(at), milliseconds, sum(runs) FROM hook_runs
        WHERE repo = ? AND at BETWEEN ? AND ? AND {_IS_NO_SECOND_REPORT}
        GROUP BY {alike}, milliseconds"""
    return sql.rows(db, HookRun, query, repo, *period)


def has_fired(db: Journal, repo: str, hook: str, agent: str, since: int) -> bool:
    query = "SELECT 1 FROM hook_runs WHERE repo = ? AND id = ? AND agent = ? AND at >= ?"
    return sql.exists(db, query, repo, hook, agent, since)


def recent(db: Journal, repo: str, hook: str, since: int, most: int) -> list[HookRun]:
    """List the latest runs with a result, newest first, up to `most` for each agent.

    An empty `hook` stands for all that aren't ported.
    """
    query = f"""
        SELECT {_COLUMNS} FROM (
            SELECT *, row_number() OVER (PARTITION BY agent, command ORDER BY at DESC) AS place
            FROM hook_runs WHERE repo = ? AND id = ? AND at >= ? AND key IS NOT NULL
            AND {_IS_NO_SECOND_REPORT}
            AND outcome NOT IN ('{HookOutcome.SKIPPED}', '{HookOutcome.INTERRUPTED}')
        ) WHERE place <= ? ORDER BY at DESC"""
    return sql.rows(db, HookRun, query, repo, hook, since, most)


def kept_since(db: Journal) -> int:
    """Return when this journal began to keep runs."""
    return sql.integer(db, "SELECT at FROM hook_runs_since") or 0

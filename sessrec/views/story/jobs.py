"""A session's job: its work in a feature, with that of the sessions that it only continues."""

from typing import NamedTuple

from sessrec.agents.facts import Kind
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import goals
from sessrec.views.story.goals import Goal
from sessrec.views.story.requests import request_in


class Job(NamedTuple):
    filings: list[Filing]  # Session by session, the earliest first.
    goal: Goal | None


def _goal_of(db: Journal, filings: list[Filing]) -> Goal | None:
    turns = [(each.turn, each.substance) for each in filings if each.turn]
    commits = journal.commits.with_ids(db, [each.commit for each in filings if each.commit])
    subjects = [commit.subject or "" for commit in commits]
    goal = goals.goal_of(goals.load_first_turns(db, turns), subjects)
    return goal if goal and request_in(goal.text) else None


def _was_handed_over(db: Journal, turn: int) -> bool:
    query = "SELECT 1 FROM events WHERE turn = ? AND kind = ?"
    return sql.exists(db, query, turn, Kind.HAND_OVER.value)


def _opens_without_a_request(db: Journal, turn: int) -> bool:
    """Tell whether the turn is its session's first, and says no more than "continue"."""
    is_first = journal.turns.before(db, journal.turns.get(db, turn)) is None
    return is_first and not request_in(goals.load_opening(db, turn, False).prompt)


def job_of(db: Journal, filings: list[Filing], turn: int) -> Job:
    """Find the job that a turn is part of, among the filings of its feature."""
    session = journal.turns.get(db, turn).session
    of_session = set(filing_table.of_session(db, session))
    own = [each for each in filings if each in of_session]
    goal = _goal_of(db, own)
    first = next(each for each in own if each.turn)
    assert first.turn is not None
    is_going_on = goal is None and _opens_without_a_request(db, first.turn)
    if not is_going_on and not _was_handed_over(db, first.turn):
        return Job(own, goal)

    others = [each for each in filings if each not in of_session]
    earlier_turns = [each.turn for each in others if each.turn and each.at < first.at]
    if not earlier_turns:
        return Job(own, goal)
    earlier = job_of(db, others, earlier_turns[-1])
    return Job(earlier.filings + own, earlier.goal or goal)

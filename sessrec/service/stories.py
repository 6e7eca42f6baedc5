"""A feature or a session, a page at a time, so that a long one opens as quickly as a short one."""

from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.record import journal
from sessrec.record.journal import sql
from sessrec.record.journal.events import Event
from sessrec.service import choosing
from sessrec.service.record import Record
from sessrec.views.costs import totals as costs
from sessrec.views.costs.totals import Money
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import features, sessions
from sessrec.views.story.steps import as_step
from sessrec.views.story.story import Story, Work
from sessrec.views.story.titles import load_title

PAGE = 30
VIEWS = ("everything", "prompts", "decisions", "failures")
_CANDIDATES = {
    "prompts": "kind = 'prompt'",
    "decisions": "(kind IN ('question', 'plan') OR status = 'declined')",
    "failures": "status = 'failed'",
}


class StoryEntry(NamedTuple):
    repo: str
    feature: str
    work: Work


@dataclass
class Pages:
    """The work of a feature or a session, loaded only as it is asked for. Use inside `reading`."""

    record: Record
    title: str
    filings: list[Filing]

    @property
    def turns(self) -> list[int]:
        return list(dict.fromkeys(filing.turn for filing in self.filings if filing.turn))

    def cost(self) -> Money:
        return costs.of_turns(self.record.db, self.turns)

    def whole(self) -> Story:
        return features.load_filings(self.record.db, self.record.registry.repos, self.filings)

    def _turns_with(self, view: str) -> set[int]:
        query = f"""
            SELECT {sql.columns(Event._fields)} FROM events
            WHERE turn IN {sql.LISTED} AND {_CANDIDATES[view]}"""
        events = sql.rows(self.record.db, Event, query, sql.listed(self.turns))
        return {event.turn for event in events if view != "failures" or as_step(event).failed}

    def in_view(self, view: str) -> list[list[Filing]]:
        """List the turns and commits that a view shows, each once, as the group of its filings."""
        if view not in VIEWS:
            raise UsageError(unknown("view", view, VIEWS), "Leave it out.")
        if view == "everything":
            return features.by_work(self.filings)
        turns = self._turns_with(view)
        return features.by_work(filing for filing in self.filings if filing.turn in turns)

    def page_of(self, listed: list[list[Filing]], turn: int | None, sha: str | None) -> int:
        """Find the page that has this turn or commit. Pages count from 1."""
        commits = set()
        for repo in {filing.repo for filing in self.filings} if sha else ():
            found = journal.commits.find(self.record.db, repo, sha or "")
            commits.add(found.id if found else 0)
        for position, (filing, *_) in enumerate(listed):
            if (turn and filing.turn == turn) or filing.commit in commits:
                return position // PAGE + 1
        raise SessrecError(
            "that turn or commit is not here", "It may have been moved or forgotten."
        )

    def entries(self, listed: list[list[Filing]], page: int, size: int = PAGE) -> list[StoryEntry]:
        db, repos = self.record.db, self.record.registry.repos
        shown = listed[(page - 1) * size : page * size]
        filings = [filing for group in shown for filing in group]
        if not filings:
            return []
        rows = journal.features.with_ids(db, {filing.feature for filing in filings})
        names = {row.id: row.name for row in rows}
        story = features.load_filings(db, repos, filings)
        entries = []
        for (filing, *_), work in zip(shown, story.work, strict=True):
            entries.append(StoryEntry(repos[filing.repo].name, names[filing.feature], work))
        return entries


def of_feature(record: Record, repo: str, name: str) -> Pages:
    row = choosing.feature(record, choosing.repo(record, repo), name)
    title = load_title(record.db, row.id, row.name)
    return Pages(record, title, filing_table.of_feature(record.db, row.id))


def of_session(record: Record, session: int) -> Pages:
    db = record.db
    filings = [f for f in filing_table.of_session(db, session) if f.repo in record.registry.repos]
    if not filings:
        raise SessrecError("that session has no work on record", "It may have been forgotten.")
    turns = [filing.turn for filing in filings if filing.turn]
    return Pages(record, sessions.title(db, session, turns) or "A session", filings)

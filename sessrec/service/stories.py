"""A feature or a session, a page at a time, so that a long one opens as quickly as a short one."""

from dataclasses import dataclass
from typing import NamedTuple

from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.record import journal
from sessrec.service import choosing
from sessrec.service.record import Record
from sessrec.views import overview_rows
from sessrec.views.costs import totals as costs
from sessrec.views.costs.totals import Money
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import features
from sessrec.views.story.features import Feature, Work
from sessrec.views.story.requests import title_of

PAGE = 30
VIEWS = ("everything", "prompts", "decisions", "failures")


class StoryEntry(NamedTuple):
    repo: str
    feature: str
    work: Work


@dataclass
class Story:
    """Use inside `reading`."""

    record: Record
    title: str
    filings: list[Filing]

    @property
    def turns(self) -> list[int]:
        return list(dict.fromkeys(filing.turn for filing in self.filings if filing.turn))

    def cost(self) -> Money:
        return costs.of_turns(self.record.db, self.turns)

    def whole(self) -> Feature:
        return features.load_filings(self.record.db, self.record.registry.repos, self.filings)

    def in_view(self, view: str) -> list[Filing]:
        if view not in VIEWS:
            raise UsageError(unknown("view", view, VIEWS), "Leave it out.")
        if view == "everything":
            return self.filings
        turns = overview_rows.turns_with(self.record.db, self.turns, view)
        return [filing for filing in self.filings if filing.turn in turns]

    def page_of(self, filings: list[Filing], turn: int | None, sha: str | None) -> int:
        """The one that has this turn or commit. Pages count from 1."""
        commits = set()
        for repo in {filing.repo for filing in filings} if sha else ():
            found = journal.commits.find(self.record.db, repo, sha or "")
            commits.add(found.id if found else 0)
        for position, filing in enumerate(filings):
            if (turn and filing.turn == turn) or filing.commit in commits:
                return position // PAGE + 1
        raise SessrecError(
            "that turn or commit is not here", "It may have been moved or forgotten."
        )

    def entries(self, filings: list[Filing], page: int) -> list[StoryEntry]:
        db = self.record.db
        shown = filings[(page - 1) * PAGE : page * PAGE]
        names = {
            row.id: row.name for row in journal.features.with_ids(db, {f.feature for f in shown})
        }
        entries = []
        for filing in shown:
            repo = self.record.registry.repos[filing.repo]
            work = features.load_work(db, repo, filing.turn, filing.commit)
            entries.append(StoryEntry(repo.name, names[filing.feature], work))
        return entries


def of_feature(record: Record, repo: str, name: str) -> Story:
    row = choosing.feature(record, choosing.repo(record, repo), name)
    title = features.load_title(record.db, row.id, row.name)
    return Story(record, title, filing_table.of_feature(record.db, row.id))


def of_session(record: Record, session: int) -> Story:
    db = record.db
    filings = [f for f in filing_table.of_session(db, session) if f.repo in record.registry.repos]
    if not filings:
        raise SessrecError("that session has no work on record", "It may have been forgotten.")
    prompts = (
        event.text
        for filing in filings
        for event in journal.events.of_kind(db, filing.turn or 0, "prompt")
    )
    return Story(record, title_of((), prompts) or "A session", filings)

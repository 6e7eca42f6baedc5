"""A feature or a session, a page at a time, so that a long one opens as quickly as a short one."""

from dataclasses import dataclass
from itertools import pairwise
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
from sessrec.views.story.steps import IS_A_DECISION, is_a_failure
from sessrec.views.story.story import Story, Work
from sessrec.views.story.titles import Heading

PAGE = 30
VIEWS = ("everything", "prompts", "decisions", "failures")
_NEAR_PAGES = 2  # On each side of the open one. The outline names all their turns and commits.
_ENOUGH_FOR_A_LINE = 600
_CANDIDATES = {
    "prompts": "kind = 'prompt'",
    "decisions": IS_A_DECISION,
    "failures": "status = 'failed'",
}


class StoryEntry(NamedTuple):
    repo: str
    feature: str
    work: Work


class OutlineLine(NamedTuple):
    """A turn or a commit in the outline, or a far page, which goes by its first."""

    at: int
    turn: int | None
    sha: str
    text: str  # The start of the prompt, or the subject.
    more: int  # How many others it stands for.
    is_shown: bool  # On the open page.
    is_in_view: bool


def _work_of(group: list[Filing]) -> tuple[int | None, int | None]:
    return group[0].turn, group[0].commit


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
        return {event.turn for event in events if view != "failures" or is_a_failure(event)}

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
        story = features.tell_filings(db, repos, filings)
        entries = []
        for (filing, *_), work in zip(shown, story.work, strict=True):
            entries.append(StoryEntry(repos[filing.repo].name, names[filing.feature], work))
        return entries

    def _first_prompts(self, turns: list[int]) -> dict[int | None, str]:
        query = f"""
            SELECT turn, substr(text, 1, {_ENOUGH_FOR_A_LINE}), min(at) FROM events
            WHERE turn IN {sql.LISTED} AND +kind = 'prompt' AND text != '' GROUP BY turn"""
        rows = self.record.db.execute(query, (sql.listed(turns),))
        return {turn: text for turn, text, _ in rows}

    def outline(self, listed: list[list[Filing]], page: int) -> list[OutlineLine]:
        """Outline all the work in any view: in full near this page, else a line to a page."""
        everything = features.by_work(self.filings)
        in_view = {_work_of(group) for group in listed}
        shown = {_work_of(group) for group in listed[(page - 1) * PAGE : page * PAGE]}
        here = next((at for at, group in enumerate(everything) if _work_of(group) in shown), 0)
        chosen = []
        for position, group in enumerate(everything):
            is_near = abs(position // PAGE - here // PAGE) <= _NEAR_PAGES
            if is_near or position % PAGE == 0 or _work_of(group) in shown:
                chosen.append(position)
        filings = [everything[position][0] for position in chosen]
        prompts = self._first_prompts([each.turn for each in filings if each.turn])
        commit_ids = [each.commit for each in filings if each.commit]
        commits = {row.id: row for row in journal.commits.with_ids(self.record.db, commit_ids)}
        lines = []
        for position, following in pairwise([*chosen, len(everything)]):
            filing = everything[position][0]
            work = _work_of(everything[position])
            commit = commits.get(filing.commit or 0)
            line = OutlineLine(
                at=filing.at,
                turn=filing.turn,
                sha=commit.sha if commit else "",
                text=(commit.subject if commit else prompts.get(filing.turn)) or "",
                more=following - position - 1,
                is_shown=work in shown,
                is_in_view=work in in_view,
            )
            lines.append(line)
        return lines


def of_feature(record: Record, repo: str, name: str) -> Pages:
    row = choosing.feature(record, choosing.repo(record, repo), name)
    title = Heading(record.db, row).title()
    return Pages(record, title, filing_table.of_feature(record.db, row.id))


def of_session(record: Record, session: int) -> Pages:
    db = record.db
    filings = [f for f in filing_table.of_session(db, session) if f.repo in record.registry.repos]
    if not filings:
        raise SessrecError("that session has no work on record", "It may have been forgotten.")
    turns = [filing.turn for filing in filings if filing.turn]
    return Pages(record, sessions.title(db, session, turns) or "A session", filings)

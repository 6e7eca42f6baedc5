"""Finding a feature's title: the best that somebody wrote as one, or else what the work shows."""

import re
from functools import cached_property
from typing import NamedTuple

from sessrec.agents.facts import Kind
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import counted
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.moves import fold
from sessrec.views.story import goals, wording
from sessrec.views.story.goals import Goal, Opening
from sessrec.views.story.wording import as_a_title

_PULL_NUMBER = lazy_pattern(r" \(#(\d+)\)$")
_FORGE_MERGE = lazy_pattern(r"Merge pull request #\d+ |Merge branch '.+' into '.+'$")
_GITS_OWN = lazy_pattern(r"(?i)(?:wip|fixup!|squash!|amend!|merge|squashed commit)(?!\w)")
_MINOR_TYPES = ("chore", "docs", "style", "test", "ci", "build")
_TRUNK_NAME = lazy_pattern(r"session-\d{8}-\d{4}")
_GENERATED_ID = lazy_pattern(r"(?=.*\d)(?=.*[^\W\d])\w{6,}")


class Commit(NamedTuple):
    subject: str
    body: str
    size: int  # The lines that it adds.
    is_squash: bool


class Label(NamedTuple):
    text: str
    detail: str
    session: int
    turn: int
    at: int


class Job(NamedTuple):
    """What one session did, in a feature that gathers several sessions' work on the trunk."""

    title: str
    turn: int  # The first that changed something.
    goal: Goal | None
    size: int  # The lines that its commits add.


def was_handed_over(db: Journal, turn: int) -> bool:
    """Tell whether a turn began with the brief from `resume --with`."""
    query = "SELECT 1 FROM events WHERE turn = ? AND +kind = ?"
    return sql.exists(db, query, turn, Kind.HAND_OVER.value)


def without_pull_number(subject: str) -> str:
    return _PULL_NUMBER.sub("", subject)


def _title_of_subject(subject: str) -> str | None:
    """Make a title of a commit's or a pull request's subject, if it says something."""
    text = wording.split_type(without_pull_number(subject))[1]
    if _GITS_OWN.match(text) or len(wording.words(text)) < 2:
        return None
    return as_a_title(text)


def _title_of_work(commits: list[Commit], goal: Goal | None) -> str | None:
    """Title work by a commit that holds most of it, or else its goal, or its largest commit."""
    telling = [each for each in commits if _title_of_subject(each.subject)]
    major = [each for each in telling if wording.split_type(each.subject)[0] not in _MINOR_TYPES]
    largest = max(major or telling, key=lambda commit: commit.size, default=None)
    holds_most = largest and 2 * largest.size > sum(each.size for each in major or commits)
    if goal and not holds_most:
        return wording.title_of_request(goal.text)
    return _title_of_subject(largest.subject) if largest else None


class Heading:
    """A feature's title, goal and jobs. It reads no more of the feature than those take."""

    def __init__(self, db: Journal, feature: FeatureRow) -> None:
        self._db = db
        self._id, self._repo, self._name = feature

    @cached_property
    def _commits(self) -> list[Commit]:
        query = """
            SELECT c.subject, coalesce(c.body, ''), max(coalesce(c.added, 1), 1),
                c.squashed IS NOT NULL
            FROM filings f CROSS JOIN commits c ON c.id = f.checkpoint
            WHERE f.feature = ? AND c.subject != '' ORDER BY f.at, c.sha"""
        return sql.rows(self._db, Commit, query, self._id)

    @cached_property
    def _openings(self) -> list[Opening]:
        query = """
            SELECT turn, substance FROM filings WHERE feature = ? AND turn IS NOT NULL
            ORDER BY at, checkpoint, turn LIMIT ?"""
        turns = self._db.execute(query, (self._id, goals.MOST_OPENING_TURNS)).fetchall()
        return goals.load_first_turns(self._db, turns)

    @cached_property
    def _work(self) -> str:
        return goals.describe(self._openings, (commit.subject for commit in self._commits))

    def _job_of(self, session: int, turns: list[tuple[int, bool]]) -> Job | None:
        """Describe a session's work, unless it only committed or carried on another's."""
        if was_handed_over(self._db, turns[0][0]):
            return None
        query = """
            SELECT c.subject, '', max(coalesce(c.added, 1), 1), 0
            FROM filings f CROSS JOIN commits c ON c.id = f.checkpoint
            CROSS JOIN links l ON l.commit_id = c.id
            WHERE f.feature = ? AND +l.session = ? AND l.place = 1 AND c.subject != ''
            ORDER BY f.at, c.sha"""
        commits = sql.rows(self._db, Commit, query, self._id, session)
        openings = goals.load_first_turns(self._db, turns)
        goal = goals.goal_of(openings, (commit.subject for commit in commits))
        title = _title_of_work(commits, goal)
        if title is None or not (goal or any(opening.edits for opening in openings)):
            return None
        first_change = next(turn for turn, changed in turns if changed)
        return Job(title, first_change, goal, sum(commit.size for commit in commits))

    @cached_property
    def jobs(self) -> list[Job]:
        """The jobs in time order, if the feature is on a trunk and has several."""
        if not _TRUNK_NAME.fullmatch(self._name):
            return []
        query = """
            SELECT t.session, f.turn, f.substance FROM filings f CROSS JOIN turns t ON t.id = f.turn
            WHERE f.feature = ? ORDER BY f.at, f.turn"""
        turns_of: dict[int, list[tuple[int, bool]]] = {}
        for session, turn, changed in self._db.execute(query, (self._id,)):
            turns_of.setdefault(session, []).append((turn, changed))
        working = [each for each, turns in turns_of.items() if any(did for _, did in turns)]
        if len(working) < 2:
            return []
        by_title: dict[str, Job] = {}
        for session in working:
            job = self._job_of(session, turns_of[session])
            if job:
                by_title.setdefault(job.title, job)
        return list(by_title.values()) if len(by_title) > 1 else []

    def _by_jobs(self) -> str | None:
        if not self.jobs:
            return None
        largest = max(self.jobs, key=lambda job: job.size)
        return f"{largest.title}, and {counted(len(self.jobs) - 1, 'more job')}"

    def goal(self) -> Goal | None:
        if self.jobs:
            return None
        return goals.goal_of(self._openings, (commit.subject for commit in self._commits))

    def _labels(self, kind: Kind) -> list[Label]:
        """List the labels that were given in the feature's turns, earliest first."""
        query = f"""
            SELECT text, detail, session, turn, at FROM events
            WHERE {journal.labels.IS_A_LABEL} AND kind = ?2 AND session IN (
                SELECT t.session FROM filings f CROSS JOIN turns t ON t.id = f.turn
                WHERE f.feature = ?1
            ) AND EXISTS (SELECT 1 FROM filings WHERE turn = events.turn AND +feature = ?1)
            ORDER BY at, key"""
        return sql.rows(self._db, Label, query, self._id, kind.value)

    def _owns(self, pull: Label) -> bool:
        """Tell whether a pull request is for this feature. A turn may open one for each of two."""
        query = """
            SELECT own.feature FROM filings own WHERE own.turn = ? ORDER BY (
                SELECT max(at) FROM filings
                WHERE feature = own.feature AND checkpoint IS NOT NULL AND at <= ?
            ) DESC LIMIT 1"""
        return sql.integer(self._db, query, pull.turn, pull.at) == self._id

    def _by_pull_request(self) -> str | None:
        """Return the title of the pull request with the largest squash, or else of the first."""
        pulls = [each for each in self._labels(Kind.PULL_REQUEST) if each.detail]
        if not pulls:
            return None
        sizes = {}
        for commit in self._commits:
            number = _PULL_NUMBER.search(commit.subject)
            if number:
                sizes[number[1]] = commit.size
        pulls.sort(key=lambda pull: -sizes.get(pull.text.rpartition("/")[2], 0))
        titles = (_title_of_subject(pull.detail) for pull in pulls if self._owns(pull))
        return next(filter(None, titles), None)

    def _by_merge(self) -> str | None:
        """Return the title in a forge's merge or in a squash that is a large part of the work."""
        by_size = sorted(self._commits, key=lambda commit: -commit.size)
        subjects = []
        for commit in by_size:
            is_squash = commit.is_squash or _PULL_NUMBER.search(commit.subject)
            if _FORGE_MERGE.match(commit.subject):
                subjects.append(commit.body.strip().partition("\n")[0])
            elif is_squash and 2 * commit.size >= by_size[0].size:
                subjects.append(commit.subject)
        written = [each for each in subjects if not each.startswith("See merge request")]
        return next(filter(None, map(_title_of_subject, written)), None)

    def _by_plan(self) -> str | None:
        """Return the plan's heading, unless the plan came after the work that was asked for."""
        plan = goals.plan_of(self._openings)
        if plan is None:
            return None
        title = wording.title_of_request(plan.text)
        first_change = next((each for each in self._openings if each.changed), None)
        turns = [each.turn for each in self._openings]
        is_late = first_change and turns.index(plan.turn) > turns.index(first_change.turn)
        return None if is_late and plan != self.goal() else title

    def _speaks_for_it(self, label: Label) -> bool:
        """Tell whether a session did most of this work, and its label is about no other."""
        query = """
            SELECT total(f.substance), total(f.substance AND t.session = ?)
            FROM filings f CROSS JOIN turns t ON t.id = f.turn WHERE f.feature = ?"""
        [(changes, its_changes)] = self._db.execute(query, (label.session, self._id))
        if 2 * its_changes < changes:
            return False
        elsewhere = """
            SELECT 1 FROM turns t CROSS JOIN filings f ON f.turn = t.id
            WHERE t.session = ? AND +f.feature != ? AND f.substance"""
        if not sql.exists(self._db, elsewhere, label.session, self._id):
            return True
        return goals.in_common(label.text, f"{self._work}\n{self._name.lower()}") > 0

    def _by_session(self) -> str | None:
        for kind in (Kind.NAME, Kind.TITLE):
            latest = {label.session: label for label in self._labels(kind)}
            for label in latest.values():
                if self._speaks_for_it(label):
                    return " ".join(label.text.split())
        return None

    def _by_name(self) -> str | None:
        """Make a title of the feature's name, if the work has its words too. Tools invent names."""
        if _TRUNK_NAME.fullmatch(self._name):
            return None
        parts = re.split(r"[-_/ ]+", self._name)
        text = " ".join(part for part in parts if not _GENERATED_ID.fullmatch(part))
        stems = wording.stems(text)
        if len(stems) < 2:
            return None
        prompts = " ".join(opening.prompt for opening in self._openings).lower()
        is_borne_out = 2 * goals.in_common(text, f"{self._work}\n{prompts}") >= len(stems)
        return as_a_title(text) if is_borne_out else None

    def _by_work(self) -> str | None:
        return _title_of_work(self._commits, self.goal())

    def _by_user(self) -> str | None:
        return journal.titles.in_force(self._db, self._repo).get(fold(self._name))

    def written_title(self) -> str | None:
        """Return the best title that somebody wrote as one, if there is any."""
        sources = [
            self._by_user,
            self._by_jobs,
            self._by_pull_request,
            self._by_merge,
            self._by_plan,
            self._by_session,
        ]
        return next(filter(None, (source() for source in sources)), None)

    def title(self) -> str:
        """Return the title. If nothing says what the work was, that is the feature's name."""
        return self.written_title() or self._by_name() or self._by_work() or self._name

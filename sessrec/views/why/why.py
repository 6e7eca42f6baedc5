"""Finding the turns that wrote some lines, or a commit."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from sessrec.base.clock import Period
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import CommitRow
from sessrec.views.filing import filing_table
from sessrec.views.links import authorship, link_table
from sessrec.views.links.authorship import Author, TrackedFile
from sessrec.views.results import ReadResult, internal
from sessrec.views.story.turns import Turn, load_turn
from sessrec.views.why import reasons
from sessrec.views.why.reasons import Agreement, Failure


@dataclass
class Contribution:
    """One turn's part in a match."""

    turn: Turn
    after: Failure | None
    agreed_to: Agreement | None
    inferred: bool = False
    lines: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Match:
    commit: str | None  # None for lines that aren't committed.
    subject: str | None
    feature: str | None
    inferred: bool
    after: Failure | None  # With `agreed_to`, of the latest turn that has one.
    agreed_to: Agreement | None
    turns: list[Turn]
    contributions: list[Contribution] = internal()
    other_lines: list[int] = internal()  # Those asked about that no recorded turn wrote.


@dataclass
class WhyResult(ReadResult):
    matches: list[Match]
    unrecorded: list[str | None]
    subjects: dict[str | None, str] = internal()  # Of the unrecorded, as git has them.


def _contributions(
    context: RepoContext, authors: list[tuple[Author, int | None]]
) -> list[Contribution]:
    """Gather authors and their lines by turn, earliest first."""
    db = context.db
    by_turn: dict[int, Contribution] = {}
    proven = set()
    for author, number in authors:
        if author.turn not in by_turn:
            after = reasons.failure_answered_by(db, author.event) if author.event else None
            turn = load_turn(db, context.repo, author.turn)
            by_turn[author.turn] = Contribution(turn, after, reasons.agreement(db, author.turn))
        if number:
            by_turn[author.turn].lines.append(number)
        if not author.inferred:
            proven.add(author.turn)
    found = []
    for contribution in by_turn.values():
        contribution.inferred = contribution.turn.id not in proven
        if contribution.turn.steps:  # A turn that was forgotten has none.
            found.append(contribution)
    return sorted(found, key=lambda contribution: contribution.turn.started_at)


def _feature(context: RepoContext, row: CommitRow | None, turns: list[Turn]) -> str | None:
    feature = filing_table.feature_of_commit(context.db, row.id) if row else None
    candidates = [turn.id for turn in reversed(turns)]
    main = link_table.main_of(context.db, row.id) if row else None
    if main and main.turn:
        candidates.insert(0, main.turn)
    for turn in candidates:
        feature = feature or filing_table.feature_of_turn(context.db, context.repo.id, turn)
    return feature.name if feature else None


def _add(
    result: WhyResult,
    context: RepoContext,
    sha: str | None,
    subject: str,
    authors: list[tuple[Author, int | None]],
    other_lines: list[int],
) -> None:
    """Add a commit to the result, as a match or as unrecorded.

    `subject` is git's. The recorded one comes first, as a string may be erased from it.
    """
    row = journal.commits.find(context.db, context.repo.id, sha) if sha else None
    if row and row.forgotten:
        result.unrecorded.append(sha)
        return
    subject = (row and row.subject) or context.clean(subject)
    contributions = _contributions(context, authors)
    if row is None and not contributions:
        result.unrecorded.append(sha)
        result.subjects[sha] = subject
        return
    after = agreed_to = None
    for contribution in contributions:
        after = contribution.after or after
        agreed_to = contribution.agreed_to or agreed_to
    turns = [contribution.turn for contribution in contributions]
    match = Match(
        commit=sha,
        subject=subject if sha else None,
        feature=_feature(context, row, turns),
        inferred=any(contribution.inferred for contribution in contributions),
        after=after,
        agreed_to=agreed_to,
        turns=turns,
        contributions=contributions,
        other_lines=other_lines,
    )
    result.matches.append(match)


def of_lines(context: RepoContext, file: TrackedFile, lines: range) -> WhyResult:
    result = WhyResult([], [], {})
    commits = authorship.of_file(context, file, lines)
    result.missing = authorship.untraced(file, lines, commits)
    for commit in reversed(commits):  # Latest first, as in git's log.
        asked_about = [number for number in commit.authors if number in lines]
        authors: list[tuple[Author, int | None]] = []
        other_lines = []
        for number in asked_about:
            authors += [(author, number) for author in commit.authors[number]]
            if not commit.authors[number]:
                other_lines.append(number)
        if asked_about:
            subject = commit.blamed.subject if commit.blamed.sha else ""
            _add(result, context, commit.blamed.sha, subject, authors, other_lines)
    return result


def of_commit(context: RepoContext, top: Path, commit: Commit) -> WhyResult:
    authors = authorship.of_commit(context, top, commit)
    result = WhyResult([], [], {})
    _add(result, context, commit.sha, commit.subject, [(author, None) for author in authors], [])
    if commit.sha in context.incomplete_commits:
        result.missing = (
            "This partial clone lacks files of that commit, so turns may be left out."
            f" To fetch them: git show {commit.sha[:12]}"
        )
    return result


def keep_turns_between(result: WhyResult, period: Period) -> None:
    """Leave only the turns that began then, and the matches that have one."""
    kept = []
    for match in result.matches:
        turns = [turn for turn in match.turns if period.since <= turn.started_at <= period.until]
        parts = [part for part in match.contributions if part.turn in turns]
        if turns:
            kept.append(replace(match, turns=turns, contributions=parts))
    result.matches = kept

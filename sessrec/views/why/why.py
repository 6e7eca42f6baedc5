"""Finding the turns that wrote some lines, or a commit."""

from dataclasses import dataclass, replace
from pathlib import Path

from sessrec.base.clock import Period
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import CommitRow
from sessrec.record.journal.events import Event
from sessrec.views.filing import filing_table
from sessrec.views.links import authorship, link_table
from sessrec.views.links.authorship import Author, TrackedFile
from sessrec.views.results import ReadResult, internal
from sessrec.views.story.turns import Turn, load_turn
from sessrec.views.why import accounts, failures, passages
from sessrec.views.why.accounts import Quote
from sessrec.views.why.agreements import Agreement, Agreements
from sessrec.views.why.failures import Failure
from sessrec.views.why.reasons import Hunk, Reason, Reasons, hunks_of


@dataclass(frozen=True)
class Contribution:
    """One turn's part in a match."""

    turn: Turn
    inferred: bool
    lines: list[int]
    reasons: dict[Reason, list[int]]  # Each with its lines. That of the most lines is first.
    after: Failure | None
    agreed_to: Agreement | None
    background: list[Quote]  # The request, and what was found before the edit.
    outcome: list[Quote]


@dataclass(frozen=True)
class Match:
    commit: str | None  # None for lines that aren't committed.
    subject: str | None
    feature: str | None
    inferred: bool
    reason: Reason | None
    after: Failure | None  # Like `reason` and `agreed_to`, of the latest turn that has one.
    agreed_to: Agreement | None
    turns: list[Turn]
    contributions: list[Contribution] = internal()
    other_lines: list[int] = internal()  # Those asked about that no recorded turn wrote.


@dataclass
class WhyResult(ReadResult):
    matches: list[Match]
    unrecorded: list[str | None]
    subjects: dict[str | None, str] = internal()  # Of the unrecorded, as git has them.


def _hunks_in_commit(events: list[Event], row: CommitRow | None) -> list[Hunk]:
    """Make a hunk without lines of each edit that a turn made to a commit's files."""
    paths = row.paths if row else ()
    edits = [event for event in events if event.changed_a_file and event.text in paths]
    return [Hunk(edit, [], passages.topic_of(edit.text)) for edit in edits]


def _contribution(
    context: RepoContext,
    turn: Turn,
    authors: list[tuple[Author, int | None]],
    hunks: list[Hunk],
    row: CommitRow | None,
) -> Contribution:
    """Explain one turn's lines. `authors` and `hunks` are that turn's own."""
    db = context.db
    reasons = Reasons(db)
    events = reasons.events_of(turn.id)
    lines = [number for _, number in authors if number]
    if not lines:
        hunks = _hunks_in_commit(events, row)
    found: dict[Reason, list[int]] = {}
    for hunk in hunks:
        reason = reasons.of_hunk(hunk)
        if reason:
            found.setdefault(reason, []).extend(hunk.lines)
    found = dict(sorted(found.items(), key=lambda pair: -len(pair[1])))
    # The rest is told of the largest hunk. A whole commit has none, and gets the turn's openings.
    main = max(hunks, key=lambda hunk: len(hunk.lines)) if hunks and lines else None
    topic = main.topic if main else passages.topic_of("")
    agreed_to = Agreements(db).of_turn(turn.id)
    background = accounts.requests(turn, agreed_to, topic)
    if main:
        background += accounts.lead_up(main.edit, events, topic, [*found, *background])
    if main and not any(reason.kind == "remark" for reason in found):
        background += accounts.own_commit(main.edit, events)
    return Contribution(
        turn=turn,
        inferred=all(author.inferred for author, _ in authors),
        lines=lines,
        reasons=found,
        after=failures.answered_by(db, main.edit, events) if main else None,
        agreed_to=agreed_to,
        background=background,
        outcome=accounts.outcome(turn, main.edit if main else None, topic),
    )


def _contributions(
    context: RepoContext,
    authors: list[tuple[Author, int | None]],
    hunks: list[Hunk],
    row: CommitRow | None,
) -> list[Contribution]:
    """Gather authors and their lines by turn, earliest first."""
    by_turn: dict[int, list[tuple[Author, int | None]]] = {}
    for author, number in authors:
        by_turn.setdefault(author.turn, []).append((author, number))
    found = []
    for turn_id, its_authors in by_turn.items():
        turn = load_turn(context.db, context.repo, turn_id)
        its_hunks = [hunk for hunk in hunks if hunk.edit.turn == turn_id]
        if turn.steps:  # A turn that was forgotten has none.
            found.append(_contribution(context, turn, its_authors, its_hunks, row))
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
    hunks: list[Hunk],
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
    contributions = _contributions(context, authors, hunks, row)
    if row is None and not contributions:
        result.unrecorded.append(sha)
        result.subjects[sha] = subject
        return
    reason = after = agreed_to = None
    for contribution in contributions:
        reason = next(iter(contribution.reasons), reason)
        after = contribution.after or after
        agreed_to = contribution.agreed_to or agreed_to
    turns = [contribution.turn for contribution in contributions]
    match = Match(
        commit=sha,
        subject=subject if sha else None,
        feature=_feature(context, row, turns),
        inferred=any(contribution.inferred for contribution in contributions),
        reason=reason,
        after=after,
        agreed_to=agreed_to,
        turns=turns,
        contributions=contributions,
        other_lines=other_lines,
    )
    result.matches.append(match)


def _within(hunks: list[Hunk], lines: range) -> list[Hunk]:
    """Cut hunks to the lines asked about. Each keeps its topic, and so its reason."""
    cut = [hunk._replace(lines=[each for each in hunk.lines if each in lines]) for hunk in hunks]
    return [hunk for hunk in cut if hunk.lines]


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
            hunks = _within(hunks_of(context.db, file, commit), lines)
            _add(result, context, commit.blamed.sha, subject, authors, hunks, other_lines)
    return result


def of_commit(context: RepoContext, top: Path, commit: Commit) -> WhyResult:
    authors = authorship.of_commit(context, top, commit)
    result = WhyResult([], [], {})
    without_lines: list[tuple[Author, int | None]] = [(author, None) for author in authors]
    _add(result, context, commit.sha, commit.subject, without_lines, [], [])
    if commit.sha in context.incomplete_commits:
        result.missing = (
            "This partial clone lacks files of that commit, so turns may be left out."
            f" To fetch them: git show {commit.sha[:12]}"
        )
    return result


def keep_turns_between(result: WhyResult, period: Period) -> None:
    """Leave only the turns that began in the period, and the matches that have one."""
    kept = []
    for match in result.matches:
        turns = [turn for turn in match.turns if period.since <= turn.started_at <= period.until]
        parts = [part for part in match.contributions if part.turn in turns]
        if turns:
            kept.append(replace(match, turns=turns, contributions=parts))
    result.matches = kept

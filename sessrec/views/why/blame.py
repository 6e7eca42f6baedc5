"""Finding the turn behind each line of a file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sessrec.base.clock import Period
from sessrec.base.text import decode, storable
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal
from sessrec.views.links import authorship
from sessrec.views.links.authorship import CommitLines, TrackedFile
from sessrec.views.results import ReadResult, internal
from sessrec.views.why.agreements import Agreements
from sessrec.views.why.reasons import Reason, Reasons, hunks_of


@dataclass(frozen=True)
class BlamedLine:
    line: int
    commit: str | None  # None if it isn't committed.
    turn: int | None  # None if no recorded turn wrote it, like the next two.
    session: str | None
    agent: str | None
    inferred: bool
    reason: Reason | None
    text: str = internal()

    @property
    def account(self) -> tuple[int | None, Reason | None]:
        """The turn and the reason. Neighbouring lines that share them get one label."""
        return self.turn, self.reason


@dataclass(frozen=True)
class TurnHeading:
    """The little that `blame` shows of a turn. Loading hundreds of turns whole would be slow."""

    session: str
    agent: str
    started_at: int
    prompt: str | None
    agreed_to: str | None  # The request before it, if the prompt says nothing by itself.


@dataclass
class BlameResult(ReadResult):
    lines: list[BlamedLine]
    turns: dict[int, TurnHeading] = internal()


def headings(db: Journal, turns: Iterable[int]) -> dict[int, TurnHeading]:
    agreements = Agreements(db)
    found = {}
    for turn in dict.fromkeys(turns):
        row = journal.turns.get(db, turn)
        session = journal.sessions.get(db, row.session)
        prompt = agreements.prompt(turn) or None
        agreement = agreements.of_turn(turn)
        request = agreement.request if agreement else None
        found[turn] = TurnHeading(session.name, session.agent, row.started, prompt, request)
    return found


def _reasons_by_line(
    db: Journal, file: TrackedFile, commits: list[CommitLines], wanted: Collection[int]
) -> dict[int, Reason | None]:
    reasons = Reasons(db)
    found: dict[int, Reason | None] = {}
    for commit in commits:
        for hunk in hunks_of(db, file, commit):
            if any(number in wanted for number in hunk.lines):
                found |= dict.fromkeys(hunk.lines, reasons.of_hunk(hunk))
    return found


def of_file(context: RepoContext, file: TrackedFile, only: Collection[int] = ()) -> BlameResult:
    """Find the turn and the reason behind every line of a file, or `only` some."""
    wanted = only or range(1, len(file.lines) + 1)
    commits = authorship.of_file(context, file, wanted)
    reason_of_line = _reasons_by_line(context.db, file, commits, wanted)
    traced = [
        (number, commit.blamed.sha, authors)
        for commit in commits
        for number, authors in commit.authors.items()
        if number in wanted
    ]
    turns = headings(context.db, (authors[-1].turn for _, _, authors in traced if authors))
    lines = []
    for number, sha, authors in sorted(traced):
        text = storable(decode(file.lines[number - 1].removesuffix(b"\r")))
        if not authors:
            lines.append(BlamedLine(number, sha, None, None, None, False, None, text))
            continue
        turn, _, inferred = authors[-1]
        session, agent = turns[turn].session, turns[turn].agent
        reason = reason_of_line.get(number)
        lines.append(BlamedLine(number, sha, turn, session, agent, inferred, reason, text))
    return BlameResult(lines, turns, missing=authorship.untraced(file, wanted, commits))


def keep_turns_between(result: BlameResult, period: Period) -> None:
    """Leave only the lines of the turns that began in the period."""
    for turn, writer in list(result.turns.items()):
        if not period.since <= writer.started_at <= period.until:
            del result.turns[turn]
    result.lines = [line for line in result.lines if line.turn in result.turns]

"""Finding the turn behind each line of a file."""

from collections.abc import Collection
from dataclasses import dataclass

from sessrec.base.text import decode, storable
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import Journal
from sessrec.views.links import authorship
from sessrec.views.links.authorship import TrackedFile
from sessrec.views.results import ReadResult, internal
from sessrec.views.why import agreements, reasons
from sessrec.views.why.reasons import Reason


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
        """Give what neighbouring lines must share to be shown under one label."""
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


def heading(db: Journal, turn: int) -> TurnHeading:
    row = journal.turns.get(db, turn)
    session = journal.sessions.get(db, row.session)
    prompts = journal.events.of_kind(db, turn, "prompt")
    prompt = prompts[0].text if prompts else None
    agreement = agreements.agreement(db, turn)
    request = agreement.request if agreement else None
    return TurnHeading(session.name, session.agent, row.started, prompt, request)


def of_file(context: RepoContext, file: TrackedFile, only: Collection[int] = ()) -> BlameResult:
    """Find the turn and the reason behind every line of a file, or `only` some."""
    result = BlameResult([], {})
    wanted = only or range(1, len(file.lines) + 1)
    commits = authorship.of_file(context, file, wanted)
    result.missing = authorship.untraced(file, wanted, commits)
    hunks = [hunk for commit in commits for hunk in reasons.hunks_of(context.db, file, commit)]
    hunks = [hunk for hunk in hunks if any(number in wanted for number in hunk.lines)]
    reason_of_line = reasons.of_hunks(context.db, hunks)
    for commit in commits:
        sha = commit.blamed.sha
        for number, authors in commit.authors.items():
            if number not in wanted:
                continue
            text = storable(decode(file.lines[number - 1].removesuffix(b"\r")))
            if not authors:
                result.lines.append(BlamedLine(number, sha, None, None, None, False, None, text))
                continue
            turn, _, inferred = authors[-1]
            if turn not in result.turns:
                result.turns[turn] = heading(context.db, turn)
            writer = result.turns[turn]
            reason = reason_of_line.get(number)
            line = BlamedLine(
                number, sha, turn, writer.session, writer.agent, inferred, reason, text
            )
            result.lines.append(line)
    result.lines.sort(key=lambda line: line.line)
    return result


def keep_turns_between(result: BlameResult, since: int, until: int) -> None:
    """Leave only the lines of the turns that began then."""
    for turn, writer in list(result.turns.items()):
        if not since <= writer.started_at <= until:
            del result.turns[turn]
    result.lines = [line for line in result.lines if line.turn in result.turns]

"""The one table of links from commits to turns, each with its evidence and its strength.

It is worked out from facts alone: who ran git, which commit became which, and which edits a commit
carries. A commit is a turn's work if a link between them is better than weak. Such a link has a
`place`, and the main one has place 1. Everything that shows or files a commit reads only those.
"""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum, StrEnum
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.commits import carried_lines
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.commits import BY_JJ, IMPORTED, CommitRow
from sessrec.record.journal.sql import LISTED

_TURNS = Reader("links", Subject.TURN)
_COMMITS = Reader("links", Subject.COMMIT)


class Evidence(StrEnum):
    MADE = "made"  # The turn ran git for the commit, or for its first version.
    REWROTE = "rewrote"  # It only amended or rebased a commit that was there.
    LINES = "lines"  # The commit carries its lines.
    RESOLVED = "resolved"  # It resolved a conflict of the merge.


class Strength(IntEnum):
    WEAK = 0  # The commit is not that turn's work.
    STRONG = 1
    CERTAIN = 2


class Link(NamedTuple):
    session: int
    turn: int | None  # None if only the session is known.
    evidence: str
    strength: int
    lines: int = 0
    place: int | None = None


_COLUMNS = sql.columns(Link._fields)
_RAN_GIT = f"evidence IN ('{Evidence.MADE}', '{Evidence.REWROTE}')"


def of_commit(db: Journal, commit: int) -> list[Link]:
    """List the links to the turns whose work the commit is, the main one first."""
    query = f"SELECT {_COLUMNS} FROM links WHERE commit_id = ? AND place ORDER BY place"
    return sql.rows(db, Link, query, commit)


def main_of(db: Journal, commit: int) -> Link | None:
    """Find the link to the turn that made the commit, or else wrote most of it."""
    return next(iter(of_commit(db, commit)), None)


def work_of(db: Journal, turns: Iterable[int]) -> list[int]:
    """List the commits that are the work of any of these turns."""
    query = f"SELECT DISTINCT commit_id FROM links WHERE turn IN {LISTED} AND place"
    return sql.values(db, query, sql.listed(turns))


def commits_run_by(db: Journal, repo: str, turn: int) -> list[CommitRow]:
    """List the commits that the turn made or rewrote, replaced ones too."""
    rest = f"""
        WHERE id IN (SELECT commit_id FROM links WHERE turn = ? AND {_RAN_GIT})
        AND +repo = ? ORDER BY at"""
    return journal.commits.select(db, rest, turn, repo)


def turns_that_ran(db: Journal, commits: Iterable[int]) -> list[int]:
    """List the turns that made or rewrote any of these commits."""
    query = f"SELECT turn FROM links WHERE commit_id IN {LISTED} AND turn AND {_RAN_GIT}"
    return sql.values(db, query, sql.listed(commits))


def turns_behind_jj(db: Journal, commits: Iterable[int]) -> list[int]:
    """List the turns whose work is in any of these commits that jj made."""
    query = f"""
        SELECT l.turn FROM links l JOIN commits c ON c.id = l.commit_id
        WHERE l.commit_id IN {LISTED} AND l.turn AND l.place AND c.action = ?"""
    return sql.values(db, query, sql.listed(commits), BY_JJ)


def is_shown(db: Journal, commit: CommitRow) -> bool:
    """Tell whether the commit belongs in the notes. One that `import` found needs a link."""
    if commit.subject is None or commit.replaced or commit.forgotten:
        return False
    return commit.action != IMPORTED or main_of(db, commit.id) is not None


def sources(db: Journal, commit: CommitRow) -> list[CommitRow]:
    """List the commit, those of the branch that it merges or squashes, and all earlier versions."""
    tip = journal.commits.get(db, commit.squashed) if commit.squashed else None
    if tip is None and len(commit.parent_shas) > 1:
        tip = journal.commits.find(db, commit.repo, commit.parent_shas[1])
    current = [commit]
    if tip:
        on_branch = "WHERE repo = ? AND at <= ? AND branch = ?"
        current += journal.commits.select(db, on_branch, tip.repo, tip.at, tip.branch)
    found = dict.fromkeys(current)
    for row in current:
        found |= dict.fromkeys(journal.commits.earlier_versions(db, row))
    return [row for row in found if row.subject]


def _by_running_git(db: Journal, commit: CommitRow) -> list[Link]:
    """Link the first turn that committed any version of it. A rebase makes nobody its maker."""
    versions = [*journal.commits.earlier_versions(db, commit), commit]
    links = []
    for version in versions:
        if version.session and version.action != "rebase":
            links.append(Link(version.session, version.turn, Evidence.MADE, Strength.CERTAIN))
            break
    if commit.session and (commit.session, commit.turn) not in [link[:2] for link in links]:
        links.append(Link(commit.session, commit.turn, Evidence.REWROTE, Strength.WEAK))
    return links


def _by_edits(db: Journal, commit: CommitRow) -> list[Link]:
    """Link the turns whose edits the commit carries, the one that wrote most first."""
    carried = carried_lines.stored(db, commit)
    delivered = set()
    # A squash delivers what its branch's commits did, however long the branch was open.
    for source in sources(db, commit) if commit.squashed else [commit]:
        made = journal.commits.first_made(db, source)
        delivered |= carried_lines.stored(db, source).delivered_by_turn(made)
    lines: Counter[int] = Counter()
    for edit, count in carried.lines.items():
        lines[edit.turn] += count
    turns = [journal.turns.get(db, turn) for turn in lines]
    turns.sort(key=lambda turn: (lines[turn.id], turn.started), reverse=True)
    evidence = Evidence.RESOLVED if len(commit.parent_shas) > 1 else Evidence.LINES
    links = []
    for turn in turns:
        strength = Strength.STRONG if turn.id in delivered else Strength.WEAK
        links.append(Link(turn.session, turn.id, evidence, strength, lines[turn.id]))
    return links


def _links_of(db: Journal, commit: CommitRow) -> list[Link]:
    if commit.subject is None or commit.forgotten:
        return []
    links = [*_by_running_git(db, commit), *_by_edits(db, commit)]
    strong = [link for link in links if link.strength > Strength.WEAK]
    placed = [link._replace(place=place) for place, link in enumerate(strong, 1)]
    return placed + [link for link in links if link not in strong]


def _turn_that_ran_git(db: Journal, commit: CommitRow) -> int | None:
    """Find the turn of a commit whose git hook named only the session."""
    if not commit.hooked or commit.session is None:
        return commit.turn
    # A subagent can commit while a later turn runs, so the command counts before the clock.
    with_command = journal.events.turn_of_command_at(db, commit.repo, commit.session, commit.at)
    turn = with_command or journal.turns.running_at(db, commit.session, commit.at)
    return None if turn is None or journal.turns.is_forgotten(db, turn) else turn


def _complete(db: Journal, commit: CommitRow) -> CommitRow:
    """Store what other facts tell of the commit: its turn, and the branch that it squashes."""
    versions = [commit, *journal.commits.earlier_versions(db, commit)]
    squashed = next((version.squashed for version in versions if version.squashed), None)
    completed = commit._replace(turn=_turn_that_ran_git(db, commit), squashed=squashed)
    if completed != commit:
        journal.commits.put(db, completed)
    return completed


def _move_after_parents(db: Journal, commits: Iterable[int]) -> None:
    """Put each commit's time after its parent's, which a reflog's whole seconds may not show."""
    query = f"""
        SELECT id FROM commits WHERE id IN {LISTED} AND NOT hooked AND parents != ''
        ORDER BY at / ?, id"""
    statement = """
        UPDATE commits AS c SET at = coalesce((
            SELECT max(p.at) + 1 FROM commits p
            WHERE p.repo = c.repo AND p.at BETWEEN c.at AND c.at + ?2
            AND (instr(c.parents, p.sha) OR p.id = c.squashed)
        ), at) WHERE id = ?1"""
    for commit in sql.values(db, query, sql.listed(commits), SECOND):
        sql.run(db, statement, commit, 2 * SECOND)


def _commits_concerning(db: Journal, turns: list[int]) -> list[int]:
    """List the commits that these turns are linked to, or may now be."""
    # A commit can be stored before the turn that made it.
    query = f"""
        WITH changed AS {LISTED}
        SELECT commit_id FROM links WHERE turn IN changed
        UNION SELECT c.id FROM turns t JOIN commits c USING (session)
        WHERE t.id IN changed AND c.hooked
        AND (c.turn IS NULL OR c.at BETWEEN t.started AND t.ended)"""
    return sql.values(db, query, sql.listed(turns)) + journal.lines.commits_carrying(db, turns)


def _store(db: Journal, commit: CommitRow) -> None:
    """Replace the commit's links. If they differ, mark it and the turns that ran git for it."""
    query = f"SELECT {_COLUMNS} FROM links WHERE commit_id = ? ORDER BY rowid"
    links = _links_of(db, commit)
    if links == sql.rows(db, Link, query, commit.id):
        return
    journal.changes.mark(db, Subject.TURN, commit.repo, turns_that_ran(db, [commit.id]))
    journal.changes.mark(db, Subject.COMMIT, commit.repo, [commit.id])
    sql.run(db, "DELETE FROM links WHERE commit_id = ?", commit.id)
    for link in links:
        statement = f"INSERT INTO links (commit_id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"
        sql.run(db, statement, commit.id, *link)


def update(db: Journal, repo: str) -> None:
    """Link the repo's changed commits again. Call inside a transaction."""
    changed = _COMMITS.waiting(db, repo)
    _move_after_parents(db, changed)
    # A later version takes its time from these, even if its links stay the same.
    rewritten = set(journal.commits.with_later_versions(db, changed)).difference(changed)
    journal.changes.mark(db, Subject.COMMIT, repo, sorted(rewritten))
    concerned = changed + _commits_concerning(db, _TURNS.waiting(db, repo))
    rows = journal.commits.with_ids(db, journal.commits.with_later_versions(db, concerned))
    rows = [row if row.forgotten else _complete(db, row) for row in rows if row.repo == repo]
    for row in rows:
        _store(db, row)
    _COMMITS.done(db, repo)
    _TURNS.done(db, repo)


def start_over(db: Journal) -> None:
    """Drop every link, so that the next drain matches the commits and links them again."""
    sql.run(db, "DELETE FROM links")
    for reader in (carried_lines.NEW_EDITS, _COMMITS):
        reader.start_over(db)

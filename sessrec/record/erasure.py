"""Erasing from the journal, so that no import or catch-up brings it back.

What stays behind is a tombstone: a turn's row and ids, or a commit's id, with no text.
"""

import json
from dataclasses import dataclass, field

from sessrec.base.errors import SessrecError
from sessrec.base.text import encode
from sessrec.record import search_index
from sessrec.record.checkpoints import BLANK_COMMIT
from sessrec.record.journal import ERASED, SEALED, Journal, column, mark_pending, rows, run, value
from sessrec.record.turns import session_starting

_IDS = "(SELECT value FROM json_each(?))"


@dataclass
class Selection:
    turns: list[int] = field(default_factory=list)
    commits: list[int] = field(default_factory=list)
    text: str | None = None  # If set, only this is erased from them.
    cutoff: tuple[str, int] | None = None  # A repo, or '' for all, and a time: nothing before it.


def of_session(db: Journal, prefix: str) -> Selection:
    sessions = {row["name"]: row["id"] for row in rows(db, "SELECT * FROM sessions")}
    session = sessions[session_starting(prefix, sessions)]
    turns = column(db, "SELECT id FROM turns WHERE session = ? AND NOT forgotten", session)
    commits = column(
        db, "SELECT id FROM commits WHERE ?1 IN (session, shown_session) AND NOT forgotten", session
    )
    return Selection(turns, commits)


def of_feature(db: Journal, feature: int) -> Selection:
    turns = column(db, "SELECT turn FROM filings WHERE feature = ? AND turn IS NOT NULL", feature)
    # With the versions that each commit had before it was amended or rebased.
    commits = column(
        db,
        "WITH RECURSIVE gone (id) AS (SELECT checkpoint FROM filings WHERE feature = ?"
        " AND checkpoint UNION SELECT o.id FROM gone JOIN commits n USING (id)"
        " JOIN rewrites r ON r.repo = n.repo"
        " AND r.new = n.sha JOIN commits o ON o.repo = r.repo AND o.sha = r.old) SELECT id"
        " FROM gone",
        feature,
    )
    return Selection(turns, commits)


def before(db: Journal, repo: str, at: int) -> Selection:
    turns = "SELECT DISTINCT turn FROM events WHERE ?1 IN ('', repo) AND at < ?2"
    commits = (
        "SELECT id FROM commits WHERE ?1 IN ('', repo) AND coalesce(shown_at, at) < ?2"
        " AND NOT forgotten"
    )
    return Selection(column(db, turns, repo, at), column(db, commits, repo, at), cutoff=(repo, at))


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def of_text(db: Journal, text: str) -> Selection:
    turns = "SELECT DISTINCT turn FROM events WHERE instr(text, ?1) OR instr(detail, ?1)"
    commits = (
        "SELECT id FROM commits WHERE instr(subject || char(10) || body || author, ?)"
        " OR instr(files, ?)"
    )
    return Selection(column(db, turns, text), column(db, commits, text, _in_json(text)), text)


def features(db: Journal, selection: Selection) -> list[int]:
    """Those whose notes show any of it."""
    filed = (
        f"SELECT feature FROM filings WHERE turn IN {_IDS} UNION SELECT feature FROM filings"
        f" WHERE checkpoint IN {_IDS}"
    )
    found = column(db, filed, json.dumps(selection.turns), json.dumps(selection.commits))
    if selection.text:
        own = "SELECT feature FROM notes WHERE instr(before, ?1) OR instr(after, ?1)"
        found += column(
            db,
            f"{own} UNION SELECT feature FROM saved_edits WHERE instr(text, ?1)",
            encode(selection.text),
        )
    return sorted(set(found))


def _replace_text(db: Journal, text: str) -> None:
    def replacing(*columns: str, blob: bool = False) -> str:
        new = "CAST(replace({0}, ?1, ?2) AS BLOB)" if blob else "replace({0}, ?1, ?2)"
        return ", ".join(f"{name} = {new.format(name)}" for name in columns)

    for statement in (
        f"UPDATE OR REPLACE events SET {replacing('text', 'detail')}, seen = seen | {SEALED},"
        " key = iif(kind = 'changed', replace(key, ?1, ?2), key)"
        " WHERE instr(text, ?1) OR instr(detail, ?1)",
        f"UPDATE commits SET {replacing('subject', 'body', 'author')}"
        " WHERE instr(subject || body || author, ?1)",
        f"UPDATE notes SET {replacing('before', 'after', blob=True)}",
        f"UPDATE saved_edits SET {replacing('text', blob=True)}",
        f"UPDATE memories SET {replacing('text', blob=True)}",
        f"UPDATE memory_runs SET {replacing('outcome')}",
        f"UPDATE OR REPLACE deletions SET {replacing('path')}",
    ):
        run(db, statement, text, ERASED)
    in_files = f"UPDATE commits SET {replacing('files')} WHERE instr(files, ?1)"
    run(db, in_files, _in_json(text), ERASED)
    in_front_matter = json.dumps(text, ensure_ascii=False)[1:-1]
    run(db, f"UPDATE memories SET {replacing('text', blob=True)}", in_front_matter, ERASED)


def _bury(db: Journal, selection: Selection, affected: list[int]) -> None:
    turns, commits = json.dumps(selection.turns), json.dumps(selection.commits)
    for table in ("events", "usage", "filings", "unfiled", "plans"):
        run(db, f"DELETE FROM {table} WHERE turn IN {_IDS}", turns)
    run(db, f"UPDATE turns SET forgotten = 1 WHERE id IN {_IDS}", turns)
    run(db, f"DELETE FROM filings WHERE checkpoint IN {_IDS}", commits)
    run(db, f"UPDATE commits SET {BLANK_COMMIT} WHERE id IN {_IDS}", commits)
    run(db, f"DELETE FROM saved_edits WHERE feature IN {_IDS}", json.dumps(affected))
    if selection.cutoff:
        run(db, "INSERT INTO cutoffs VALUES (?, ?)", *selection.cutoff)


def erase(db: Journal, selection: Selection) -> None:
    """Call inside a transaction, and `purge` afterwards."""
    affected = features(db, selection)
    if selection.text:
        _replace_text(db, selection.text)
    else:
        _bury(db, selection, affected)
    listed = json.dumps(affected)
    run(
        db,
        f"DELETE FROM sections WHERE filing IN (SELECT id FROM filings WHERE feature IN {_IDS})",
        listed,
    )
    run(db, f"UPDATE features SET stale = 1 WHERE id IN {_IDS}", listed)
    for repo in column(db, f"SELECT repo FROM features WHERE id IN {_IDS}", listed):
        mark_pending(db, repo)
    search_index.empty(db)


def purge(db: Journal) -> None:
    """Deleted text lingers in free pages and in the write-ahead log until this is done."""
    db.execute("VACUUM")
    if value(db, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise SessrecError(
            "the text is still in the journal's files, because another program is reading them",
            "Close that program and run the same command again.",
        )


def still_held(db: Journal, text: str) -> str | None:
    """A column that holds the text and that can't be changed, such as a branch's name."""
    names = (
        ("features", "name"),
        ("events", "branch"),
        ("commits", "branch"),
        ("sessions", "name"),
        ("worktrees", "path"),
    )
    held = (
        f"{table}.{name}"
        for table, name in names
        if value(db, f"SELECT 1 FROM {table} WHERE instr({name}, ?)", text)
    )
    return next(held, None)

"""Replacing a piece of text in every column that holds recorded text or the user's own."""

import json
from collections.abc import Callable

from sessrec.base.text import decode_exactly, encode
from sessrec.record.journal import changes, commits, sql, titles
from sessrec.record.journal.erasure import Selection
from sessrec.record.journal.sql import LISTED, Journal

Mask = Callable[[str], str]

# Beside those of events and commits. The rendered sections and the search index are made again.
_TEXT_COLUMNS = (
    "notes.before",
    "notes.after",
    "saved_edits.text",
    "versions.text",
    "arrivals.before",
    "arrivals.after",
    "memories.text",
    "memory_runs.outcome",
    "deletions.path",
    "sessions.folder",
    "hook_runs.command",
    "notices.text",
    "titles.text",
    "repos.problem",
)
# Text in these columns says what a thing is, so it can't be replaced.
_NAME_COLUMNS = (
    "features.name",
    "events.branch",
    "commits.branch",
    "sessions.name",
    "turns.model",
    "worktrees.path",
)


def _define(db: Journal, mask: Mask) -> None:
    """Make the mask available to SQL, as `masked(value)` and `masked_list(json)`."""

    def masked(value: str | bytes | None) -> str | bytes | None:
        if isinstance(value, bytes):
            return encode(mask(decode_exactly(value)))
        return value and mask(value)

    def masked_list(listed: str | None) -> str | None:
        return listed and json.dumps([mask(each) for each in json.loads(listed)])

    db.create_function("masked", 1, masked)
    db.create_function("masked_list", 1, masked_list)


def _first_holding(db: Journal, mask: Mask, columns: tuple[str, ...]) -> str | None:
    _define(db, mask)
    for column in columns:
        table = column.partition(".")[0]
        values = f"SELECT DISTINCT {column} AS value FROM {table}"
        if sql.exists(db, f"SELECT 1 FROM ({values}) WHERE value != masked(value)"):
            return column
    return None


def name_holding(db: Journal, mask: Mask) -> str | None:
    """Find a column that the mask would change and that has to stay, such as a branch's name."""
    return _first_holding(db, mask, _NAME_COLUMNS)


def changes_other_text(db: Journal, mask: Mask) -> bool:
    """Tell whether the mask would change anything but a turn or a commit, such as a memory."""
    return _first_holding(db, mask, _TEXT_COLUMNS) is not None


def work_holding(db: Journal, mask: Mask) -> Selection:
    """Find the turns and the commits that the mask would change."""
    _define(db, mask)
    turns = """
        SELECT DISTINCT +turn FROM events WHERE text != masked(text) OR detail != masked(detail)"""
    in_commits = """
        SELECT id FROM commits
        WHERE (subject, body, author, files)
            != (masked(subject), masked(body), masked(author), masked_list(files))"""
    return Selection(sql.values(db, turns), sql.values(db, in_commits))


def _apply_to_column(db: Journal, column: str) -> None:
    table, _, name = column.partition(".")
    changed = f"{name} != masked({name})"
    sql.run(db, f"UPDATE OR REPLACE {table} SET {name} = masked({name}) WHERE {changed}")


def apply(db: Journal, mask: Mask, work: Selection) -> None:
    """Mask the given work and all other text. Call inside a transaction, and purge afterwards."""
    _define(db, mask)
    in_events = f"""
        UPDATE OR REPLACE events SET text = masked(text), detail = masked(detail),
            key = iif(kind = 'changed', masked(key), key)
        WHERE turn IN {LISTED}"""
    sql.run(db, in_events, sql.listed(work.turns))
    in_commits = f"""
        UPDATE commits SET (subject, body, author, files)
            = (masked(subject), masked(body), masked(author), masked_list(files))
        WHERE id IN {LISTED}"""
    sql.run(db, in_commits, sql.listed(work.commits))
    apply_to_other_text(db, mask)
    changes.mark_turns(db, work.turns)
    for commit in commits.with_ids(db, work.commits):
        changes.mark(db, changes.Subject.COMMIT, commit.repo, [commit.id])


def apply_to_other_text(db: Journal, mask: Mask) -> None:
    """Mask all but the turns and the commits."""
    _define(db, mask)
    for column in _TEXT_COLUMNS:
        _apply_to_column(db, column)
    for repo in sql.values(db, "SELECT DISTINCT repo FROM titles"):
        titles.settle(db, repo)  # Their notes show them.


def apply_to_earlier_versions(db: Journal, mask: Mask) -> None:
    """Mask the kept versions of the user's own text."""
    _define(db, mask)
    _apply_to_column(db, "versions.text")


def applied(db: Journal) -> dict[str, str]:
    """Return the state of each source of masks when the whole record was last masked by it."""
    return dict(db.execute("SELECT source, state FROM masks_applied"))


def note_applied(db: Journal, states: dict[str, str]) -> None:
    db.executemany("REPLACE INTO masks_applied VALUES (?, ?)", states.items())

"""What the journal keeps of each raw.md: the user's own text, and the rendered sections."""

from collections.abc import Iterable
from typing import NamedTuple

from sessrec.record.journal import sql
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.sql import LISTED, Journal


class NotesCopy(NamedTuple):
    feature: int
    name: str  # The feature's, when this was written.
    folder: str  # Where it appears in the checkout. The real one is `repo.notes / name`.
    signature: str  # Of raw.md as last read or written.
    style: str  # All else that its sections depend on.
    before: bytes  # The user's own text around the generated part.
    after: bytes


class NotesState(NamedTuple):
    """Enough to tell whether a feature's raw.md needs a look."""

    feature: FeatureRow
    folder: str | None  # None if it has no raw.md.
    signature: str | None


class SavedEdit(NamedTuple):
    name: str
    text: bytes


_SELECT = f"SELECT {sql.columns(NotesCopy._fields, 'n')} FROM notes n"
_WITH_MERGED = "(SELECT id FROM features WHERE ?1 IN (id, merged_into) AND repo = ?2)"


def states(db: Journal, repo: str) -> list[NotesState]:
    query = """
        SELECT f.id, f.name, n.folder, n.signature
        FROM features f LEFT JOIN notes n ON n.feature = f.id
        WHERE f.repo = ? AND f.merged_into IS NULL"""
    found = []
    for feature, name, folder, signature in db.execute(query, (repo,)):
        found.append(NotesState(FeatureRow(feature, repo, name), folder, signature))
    return found


def notes_dirs(db: Journal, repo: str) -> list[str]:
    """List each `notes_dir` that was in force when one of the repo's notes was last written."""
    query = """
        SELECT DISTINCT substr(n.folder, 1, length(n.folder) - length(n.name) - 1)
        FROM notes n JOIN features f ON f.id = n.feature WHERE f.repo = ?"""
    return sql.values(db, query, repo)


def copy_of(db: Journal, feature: int) -> NotesCopy | None:
    return sql.first(db, NotesCopy, f"{_SELECT} WHERE feature = ?", feature)


def copies_elsewhere(db: Journal, feature: int, folder: str) -> list[NotesCopy]:
    """List this feature's notes under an earlier name, then those of features merged into it."""
    query = f"""
        {_SELECT} JOIN features f ON f.id = n.feature
        WHERE (f.id = ?1 AND n.folder != ?2) OR f.merged_into = ?1 ORDER BY f.id != ?1"""
    return sql.rows(db, NotesCopy, query, feature, folder)


def set_copy(db: Journal, feature: FeatureRow, copy: NotesCopy | None) -> None:
    """Store a feature's copy, which takes over those of the features merged into it."""
    sql.run(db, f"DELETE FROM notes WHERE feature IN {_WITH_MERGED}", feature.id, feature.repo)
    adopting = f"UPDATE OR REPLACE saved_edits SET feature = ?1 WHERE feature IN {_WITH_MERGED}"
    sql.run(db, adopting, feature.id, feature.repo)
    if copy:
        sql.run(db, "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)", *copy)


def saved_edits(db: Journal, feature: int) -> list[SavedEdit]:
    return sql.rows(db, SavedEdit, "SELECT name, text FROM saved_edits WHERE feature = ?", feature)


def save_edit(db: Journal, feature: int, edit: SavedEdit) -> None:
    sql.run(db, "REPLACE INTO saved_edits VALUES (?, ?, ?)", feature, *edit)


def delete_saved_edits(db: Journal, features: Iterable[int]) -> None:
    sql.run(db, f"DELETE FROM saved_edits WHERE feature IN {LISTED}", sql.listed(features))


def delete_sections(db: Journal, features: Iterable[int]) -> None:
    filings = f"SELECT id FROM filings WHERE feature IN {LISTED}"
    sql.run(db, f"DELETE FROM sections WHERE filing IN ({filings})", sql.listed(features))

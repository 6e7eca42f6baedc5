"""Features: their names, and renaming, merging and refiling them."""

import re
import unicodedata

from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.layers.notes_layout import is_ours
from sessrec.record.journal import Journal, Row, column, first, mark_pending, rows, run
from sessrec.record.turns import session_starting

_LONGEST_PART_BYTES = 200


def fold(name: str) -> str:
    """Names that a case-insensitive file system would take for one folder are one name."""
    return unicodedata.normalize("NFC", name).casefold()


def _safe_part(part: str) -> str:
    part = "".join(c if c.isprintable() and c != "\\" else "-" for c in part).lstrip(". ")
    part = part.encode()[:_LONGEST_PART_BYTES].decode(errors="ignore").rstrip()
    return f"{part}-" if is_ours(part.lower()) else part


def safe_name(name: str) -> str:
    """`name` as a path that stays inside the notes folder."""
    return "/".join(filter(None, map(_safe_part, name.split("/")[:8]))) or "unnamed"


def checked_name(name: str) -> str:
    if safe_name(name) != name:
        raise UsageError(
            f"{name!r} cannot name a feature, because it becomes a folder inside the notes folder",
            f"Try {safe_name(name)!r}.",
        )
    return name


def of_branch(branch: str) -> str:
    return safe_name(re.sub(r"^[^/]*/", "", branch))


def find(db: Journal, repo: str, name: str) -> Row | None:
    query = "SELECT f.* FROM feature_names n JOIN features f ON f.id = n.feature"
    return first(db, f"{query} WHERE n.repo = ? AND n.name = ?", repo, fold(name))


def names(db: Journal, repo: str) -> list[str]:
    """Of the features that have something filed under them."""
    filed = "EXISTS (SELECT 1 FROM filings WHERE feature = f.id)"
    return column(db, f"SELECT name FROM features f WHERE repo = ? AND {filed}", repo)


def require(db: Journal, repo: str, name: str) -> Row:
    """The feature with this name, or with the name that this branch gives."""
    known = names(db, repo)
    for candidate in (name, of_branch(name)):
        if (feature := find(db, repo, safe_name(candidate))) and feature["name"] in known:
            return feature
    raise SessrecError(unknown("feature", name, known), "`sessrec log` lists a repo's features.")


def add_name(db: Journal, repo: str, name: str, feature: int) -> None:
    run(db, "REPLACE INTO feature_names VALUES (?, ?, ?)", repo, fold(name), feature)


def _create(db: Journal, repo: str, name: str) -> int:
    feature = run(db, "INSERT INTO features (repo, name) VALUES (?, ?)", repo, name).lastrowid or 0
    add_name(db, repo, name, feature)
    return feature


def named(db: Journal, repo: str, name: str) -> int:
    """The feature that `name` leads to, created if there is none."""
    feature = find(db, repo, name)
    return int(feature["id"]) if feature else _create(db, repo, name)


def present_name(db: Journal, repo: str, name: str) -> str:
    """What the feature that `name` leads to is called now."""
    feature = find(db, repo, name)
    return str(feature["name"]) if feature else name


def _touch(db: Journal, repo: str, *features: int) -> None:
    db.executemany("UPDATE features SET stale = 1 WHERE id = ?", [(one,) for one in features])
    mark_pending(db, repo)


def rename(db: Journal, feature: Row, name: str, keep_old_name: bool = True) -> None:
    if not keep_old_name:
        run(
            db,
            "DELETE FROM feature_names WHERE repo = ? AND name = ?",
            feature["repo"],
            fold(feature["name"]),
        )
    run(db, "UPDATE features SET name = ? WHERE id = ?", name, feature["id"])
    add_name(db, feature["repo"], name, feature["id"])
    _touch(db, feature["repo"], feature["id"])


def _refile(db: Journal, filings: list[Row], target: int) -> None:
    for filing in filings:
        # A turn that committed on two branches is under both already.
        run(db, "DELETE FROM filings WHERE feature = ? AND turn = ?", target, filing["turn"])
        run(db, "UPDATE filings SET feature = ? WHERE id = ?", target, filing["id"])
        run(db, "DELETE FROM sections WHERE filing = ?", filing["id"])


def _called(db: Journal, repo: str, name: str) -> Row | None:
    """The feature whose present name this is."""
    feature = find(db, repo, name)
    return feature if feature and fold(feature["name"]) == fold(name) else None


def move(db: Journal, feature: Row, name: str) -> bool:
    """Rename the feature, or merge it into the one that has that name. True if it was merged."""
    source, target = feature["id"], _called(db, feature["repo"], name)
    if target is None or target["id"] == source:
        rename(db, feature, name)
        return False
    _refile(db, rows(db, "SELECT * FROM filings WHERE feature = ?", source), target["id"])
    for statement in (
        "UPDATE feature_names SET feature = ?2 WHERE feature = ?1",
        "UPDATE OR IGNORE session_moves SET source = ?2 WHERE source = ?1",
        "UPDATE session_moves SET target = ?2 WHERE target = ?1",
        "UPDATE features SET merged_into = ?2 WHERE id = ?1 OR merged_into = ?1",
    ):
        run(db, statement, source, target["id"])
    _touch(db, feature["repo"], source, target["id"])
    return True


def move_session(db: Journal, feature: Row, prefix: str, name: str) -> str:
    """Refile one session's part of the feature, now and in future. Returns the session's id."""
    filings = rows(
        db,
        "SELECT f.*, s.id AS session, s.name FROM filings f LEFT JOIN turns t ON t.id = f.turn"
        " LEFT JOIN commits c ON c.id = f.checkpoint"
        " JOIN sessions s ON s.id = coalesce(t.session, c.shown_session) WHERE f.feature = ?",
        feature["id"],
    )
    session = session_starting(prefix, {filing["name"] for filing in filings})
    chosen = [filing for filing in filings if filing["name"] == session]
    existing = _called(db, feature["repo"], name)
    target = existing["id"] if existing else _create(db, feature["repo"], name)
    if target != feature["id"]:
        moved = (chosen[0]["session"], feature["id"], target)
        run(db, "UPDATE session_moves SET target = ?3 WHERE session = ?1 AND target = ?2", *moved)
        run(db, "REPLACE INTO session_moves VALUES (?, ?, ?)", *moved)
        _refile(db, chosen, target)
        _touch(db, feature["repo"], feature["id"], target)
    return session

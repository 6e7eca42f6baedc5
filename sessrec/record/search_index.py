"""The full-text index. It holds no text of its own, only words that lead to `search_docs`."""

import re
import unicodedata
from collections.abc import Iterator

from sessrec.record.journal import Journal, Row, first, rows, run, transaction, value

KINDS = ("prompt", "reply", "command", "error", "subagent", "commit")
# These scripts put no spaces between words, so each character is a word and a word is a phrase.
_UNSPACED = (
    "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f]"
)
_BATCH = 500


def spaced(text: str) -> str:
    return (
        text
        if text.isascii()
        else re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))
    )


def item_row(db: Journal, item: int) -> Row | None:
    """An item is an event's id, or a commit's id negated."""
    query = (
        "SELECT * FROM events WHERE id = ?"
        if item > 0
        else "SELECT *, 'commit' AS kind FROM commits WHERE id = -?"
    )
    return first(db, query, item)


def texts_of(row: Row) -> Iterator[tuple[str, str]]:
    """Each kind of searchable text that the row has."""
    kind = row["kind"]
    if kind == "commit":
        yield kind, f"{row['subject']}\n{row['body']}".strip()
        return
    if kind in ("prompt", "reply", "command"):
        yield kind, row["text"]
    if row["status"] == "failed":
        yield "error", row["detail"]
    elif kind in ("subagent", "report"):
        yield "subagent", f"{row['text']}\n{row['detail']}".strip()
    elif kind == "end":
        yield "error", row["text"]


def _add(db: Journal, item: int) -> None:
    # The words of a doc that is dropped stay in the index, and lead nowhere.
    run(db, "DELETE FROM search_docs WHERE item = ?", item)
    row = item_row(db, item)
    if row is None:
        return
    # Talk belongs to every repo that its turn worked in, so it is indexed under each.
    everywhere = "SELECT group_concat(DISTINCT repo) FROM events WHERE turn = ?"
    repos = (
        value(db, everywhere, row["turn"]) if row["kind"] in ("prompt", "reply") else row["repo"]
    )
    for kind, text in texts_of(row):
        if text:
            doc = run(
                db, "INSERT INTO search_docs (item, kind) VALUES (?, ?)", item, kind
            ).lastrowid
            run(
                db,
                "INSERT INTO search (rowid, words, repos) VALUES (?, ?, ?)",
                doc,
                spaced(text),
                repos,
            )


def is_behind(db: Journal) -> bool:
    return bool(value(db, "SELECT 1 FROM unindexed"))


def catch_up(db: Journal, batches: int = 10**9) -> None:
    """Call with the drain lock held."""
    for _ in range(batches):
        waiting = rows(db, "SELECT rowid, item FROM unindexed ORDER BY rowid LIMIT ?", _BATCH)
        if not waiting:
            return
        with transaction(db):
            for item in dict.fromkeys(row["item"] for row in waiting):
                _add(db, item)
            run(db, "DELETE FROM unindexed WHERE rowid <= ?", waiting[-1][0])


def empty(db: Journal) -> None:
    """Drop every word, which deleting rows does not, and queue what is left to be indexed again."""
    for statement in (
        "INSERT INTO search (search) VALUES ('delete-all')",
        "DELETE FROM search_docs",
        "DELETE FROM unindexed",
        "INSERT INTO unindexed SELECT item FROM (SELECT id AS item, at FROM events"
        " UNION ALL SELECT -id, at FROM commits WHERE subject IS NOT NULL) ORDER BY at",
    ):
        run(db, statement)

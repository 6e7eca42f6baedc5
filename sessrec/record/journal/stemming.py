"""SQLite's stemmer for English, which can only be reached through a full-text index."""

import sqlite3
from contextlib import closing


def stems(words: list[str]) -> dict[str, str]:
    """Return the stem of each word."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = porter)")
        scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
        scratch.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        scratch.commit()
        found = dict(scratch.execute("SELECT doc, term FROM stems"))
    return {word: found.get(number, word) for number, word in enumerate(words)}

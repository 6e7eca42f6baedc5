"""What `forget --text` leaves: enough to know the string again, but not the string."""

import hashlib
import os
from typing import NamedTuple

from sessrec.base.text import encode
from sessrec.record.journal import sql
from sessrec.record.journal.sql import Journal

_COMMONEST_FIRST = " etaoinsrlcdhupm\n./-_fgbywvk"


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256(encode(salt + text)).hexdigest()


class ErasedText(NamedTuple):
    digest: str
    salt: str
    length: int
    anchor: str  # One of its characters. Without it, a search would hash every position.
    position: int
    at: int

    def found_in(self, text: str) -> str | None:
        place = text.find(self.anchor, self.position)
        while place >= 0:
            start = place - self.position
            candidate = text[start : start + self.length]
            if _digest(self.salt, candidate) == self.digest:
                return candidate
            place = text.find(self.anchor, place + 1)
        return None


def _rarity(character: str) -> int:
    return _COMMONEST_FIRST.find(character) % (len(_COMMONEST_FIRST) + 1)


def known(db: Journal) -> list[ErasedText]:
    query = f"SELECT {sql.columns(ErasedText._fields)} FROM erased_texts ORDER BY digest"
    return sql.rows(db, ErasedText, query)


def store(db: Journal, erased: ErasedText) -> None:
    statement = """
        INSERT INTO erased_texts VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (digest) DO UPDATE SET at = max(at, ?6)"""
    sql.run(db, statement, *erased)


def add(db: Journal, text: str, at: int) -> None:
    for erased in known(db):
        if erased.found_in(text) == text:
            store(db, erased._replace(at=at))
            return
    salt = os.urandom(8).hex()
    anchor = max(text, key=_rarity)
    store(db, ErasedText(_digest(salt, text), salt, len(text), anchor, text.index(anchor), at))

"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import json
import time

from sessrec.base import clock, forked
from sessrec.notes import document, sections
from sessrec.record import story
from sessrec.record.journal import Row, rows, run, transaction, value
from sessrec.record.site import Site
from sessrec.record.story import Checkpoint, Turn

_WORTH_A_PROCESS, _MOST_IN_MEMORY = 200, 1000  # Sections.
_FILINGS = "FROM filings f LEFT JOIN sections s ON s.filing = f.id WHERE f.feature = ?"


def style(site: Site) -> str:
    """All that a section depends on, but for the record itself."""
    return json.dumps([sections.VERSION, time.timezone, time.tzname, site.repo.projects])


def discard_sections(site: Site, feature: int) -> None:
    filings = "SELECT id FROM filings WHERE feature = ?"
    run(site.db, f"DELETE FROM sections WHERE filing IN ({filings})", feature)


def _load(site: Site, filing: Row) -> tuple[Turn | Checkpoint, set[str]]:
    item = story.load_filing(site.db, site.repo, filing)
    return item, story.left_failing(site.db, item) if isinstance(item, Turn) else set()


def _render(loaded: tuple[Turn | Checkpoint, set[str]]) -> bytes:
    item, failing = loaded
    text = (
        sections.of_turn(item, failing) if isinstance(item, Turn) else sections.of_checkpoint(item)
    )
    return text.encode()


def _keep_sections(site: Site, filings: list[Row]) -> None:
    loaded = [_load(site, filing) for filing in filings]
    texts = (
        forked.mapped(_render, loaded) if len(loaded) >= _WORTH_A_PROCESS else map(_render, loaded)
    )
    kept = [(f["id"], clock.day(f["at"]), text) for f, text in zip(filings, texts, strict=True)]
    site.db.executemany("INSERT INTO sections VALUES (?, ?, ?)", kept)


def of_feature(site: Site, feature: int) -> bytes:
    with transaction(site.db):
        new = rows(site.db, f"SELECT f.* {_FILINGS} AND s.filing IS NULL", feature)
        for start in range(0, len(new), _MOST_IN_MEMORY):
            _keep_sections(site, new[start : start + _MOST_IN_MEMORY])
    parts, today = [b""], None
    in_order = f"SELECT s.day, s.markdown {_FILINGS} ORDER BY f.at, f.checkpoint, f.turn"
    for day, markdown in run(site.db, in_order, feature):
        if day != today:
            parts.append(f"## {(today := day)}\n".encode())
        parts.append(markdown)
    whole = b"\n".join([*parts, b""])
    latest_first = "substr(?1 || ' ' || replace(stories, ?1 || ' ', ''), 1, 180)"
    update = f"UPDATE features SET stories = {latest_first} WHERE id = ?2"
    run(site.db, update, document.checksum(whole), feature)
    return whole


def came_from_here(site: Site, feature: int, checksum: str) -> bool:
    """Whether this journal lately generated a text with that checksum for the feature."""
    return checksum in value(site.db, "SELECT stories FROM features WHERE id = ?", feature).split()

"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import json
import time
from typing import NamedTuple

from sessrec import journal
from sessrec.base import clock, forked
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.journal.features import FeatureRow
from sessrec.journal.filings import Filing
from sessrec.journal.notes import Section
from sessrec.notes import document, highlights, sections, summary
from sessrec.query.dead_ends import DeadEndTracker
from sessrec.query.features import Work, load_title, load_work
from sessrec.query.turns import Turn, tracker_before

_LOADED_AT_ONCE = 500


def style(repo: Repo) -> str:
    """All that a section depends on, but for the record itself."""
    return json.dumps([sections.VERSION, time.timezone, time.tzname, repo.projects])


class _Loaded(NamedTuple):
    """All that a section is made from, so that rendering it needs no journal."""

    at: int
    work: Work
    tracker: DeadEndTracker


def _load(db: Journal, repo: Repo, filing: Filing) -> _Loaded:
    work = load_work(db, repo, filing.turn, filing.commit)
    tracker = tracker_before(db, work.id) if isinstance(work, Turn) else DeadEndTracker()
    return _Loaded(filing.at, work, tracker)


def _render(loaded: _Loaded) -> Section:
    at, work, tracker = loaded
    text = sections.of_turn(work, tracker) if isinstance(work, Turn) else sections.of_commit(work)
    return Section(clock.day(at), text.encode(), highlights.of_work(work))


def render_missing(db: Journal, repo: Repo, features: list[FeatureRow]) -> None:
    with journal.transaction(db):
        missing = [
            filing for each in features for filing in journal.filings.without_section(db, each.id)
        ]
        for start in range(0, len(missing), _LOADED_AT_ONCE):
            filings = missing[start : start + _LOADED_AT_ONCE]
            loaded = [_load(db, repo, filing) for filing in filings]
            for filing, section in zip(filings, forked.mapped(_render, loaded), strict=True):
                journal.notes.add_section(db, filing.id, section)


def of_feature(db: Journal, repo: Repo, feature: FeatureRow) -> bytes:
    render_missing(db, repo, [feature])
    stored = journal.notes.sections(db, feature.id)
    parts = []
    if stored:
        work = [highlights.load(section.highlights) for section in stored]
        parts.append(summary.render(load_title(db, feature.id, feature.name), work).encode())
    today = None
    for day, markdown, _ in stored:
        if day != today:
            parts.append(f"## {day}\n".encode())
            today = day
        parts.append(markdown)
    whole = b"\n".join([b"", *parts, b""])
    journal.features.add_generated_checksum(db, feature.id, document.checksum(whole))
    return whole

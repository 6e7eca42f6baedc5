"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import io
import json
import time
from typing import NamedTuple

from sessrec.base import clock, forked
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.files import document
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.notes import Section
from sessrec.render.notes import highlights, sections, summary
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story.dead_ends import DeadEndTracker
from sessrec.views.story.features import Work, load_title, load_work
from sessrec.views.story.turns import Turn, tracker_before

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
            filing for each in features for filing in filing_table.without_section(db, each.id)
        ]
        for start in range(0, len(missing), _LOADED_AT_ONCE):
            filings = missing[start : start + _LOADED_AT_ONCE]
            loaded = [_load(db, repo, filing) for filing in filings]
            for filing, section in zip(filings, forked.mapped(_render, loaded), strict=True):
                journal.notes.add_section(db, filing.id, section)


def _summary(db: Journal, feature: FeatureRow) -> bytes:
    work = [highlights.load(each.highlights) for each in journal.notes.sections(db, feature.id)]
    if not work:
        return b""
    return f"{summary.render(load_title(db, feature.id, feature.name), work)}\n".encode()


def of_feature(db: Journal, repo: Repo, feature: FeatureRow) -> bytes:
    """The sections are read twice rather than held, since a long feature's take many megabytes."""
    render_missing(db, repo, [feature])
    written = io.BytesIO()
    written.write(b"\n" + _summary(db, feature))
    today = None
    for day, markdown, _ in journal.notes.sections(db, feature.id):
        if day != today:
            written.write(f"## {day}\n\n".encode())
            today = day
        written.write(markdown + b"\n")
    whole = written.getvalue()
    journal.features.add_generated_checksum(db, feature.id, document.checksum(whole))
    return whole

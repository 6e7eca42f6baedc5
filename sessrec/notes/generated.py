"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import json
import time

from sessrec import journal
from sessrec.base import clock
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.journal.features import FeatureRow
from sessrec.journal.filings import Filing
from sessrec.journal.notes import Section
from sessrec.notes import document, highlights, sections, summary
from sessrec.query.features import load_title, load_work
from sessrec.query.turns import Turn, tracker_before


def style(repo: Repo) -> str:
    """All that a section depends on, but for the record itself."""
    return json.dumps([sections.VERSION, time.timezone, time.tzname, repo.projects])


def _render(db: Journal, repo: Repo, filing: Filing) -> Section:
    work = load_work(db, repo, filing.turn, filing.commit)
    if isinstance(work, Turn):
        text = sections.of_turn(work, tracker_before(db, work.id))
    else:
        text = sections.of_commit(work)
    return Section(clock.day(filing.at), text.encode(), highlights.of_work(work))


def of_feature(db: Journal, repo: Repo, feature: FeatureRow) -> bytes:
    with journal.transaction(db):
        for filing in journal.filings.without_section(db, feature.id):
            journal.notes.add_section(db, filing.id, _render(db, repo, filing))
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

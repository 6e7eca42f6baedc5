"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import json
import time

from sessrec import journal
from sessrec.base import clock
from sessrec.config.registry import Repo
from sessrec.journal import Journal
from sessrec.journal.filings import Filing
from sessrec.journal.notes import Section
from sessrec.notes import document, sections
from sessrec.query.features import load_work
from sessrec.query.turns import Turn, left_failing


def style(repo: Repo) -> str:
    """All that a section depends on, but for the record itself."""
    return json.dumps([sections.VERSION, time.timezone, time.tzname, repo.projects])


def _render(db: Journal, repo: Repo, filing: Filing) -> Section:
    work = load_work(db, repo, filing.turn, filing.commit)
    if isinstance(work, Turn):
        text = sections.of_turn(work, left_failing(db, work))
    else:
        text = sections.of_commit(work)
    return Section(clock.day(filing.at), text.encode())


def of_feature(db: Journal, repo: Repo, feature: int) -> bytes:
    with journal.transaction(db):
        for filing in journal.filings.without_section(db, feature):
            journal.notes.add_section(db, filing.id, _render(db, repo, filing))
    parts = []
    today = None
    for day, markdown in journal.notes.sections(db, feature):
        if day != today:
            parts.append(f"## {day}\n".encode())
            today = day
        parts.append(markdown)
    whole = b"\n".join([b"", *parts, b""])
    journal.features.add_generated_checksum(db, feature, document.checksum(whole))
    return whole

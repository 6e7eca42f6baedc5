"""The generated part of a raw.md, from sections that the journal keeps once they are rendered."""

import io
import json
import time

from sessrec.base import clock, forked
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.files import document
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.features import FeatureRow
from sessrec.render.notes import sections, summary
from sessrec.render.notes.summary import Highlights
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing
from sessrec.views.story import story
from sessrec.views.story.checks import CheckHistory
from sessrec.views.story.features import load_work
from sessrec.views.story.story import Work
from sessrec.views.story.titles import Heading
from sessrec.views.story.turns import Turn, load_turn

_LOADED_AT_ONCE = 500
_OF_FEATURE = """
    FROM filings f JOIN sections s ON s.filing = f.id
    WHERE f.feature = ? ORDER BY f.at, f.checkpoint, f.turn"""


def style(repo: Repo) -> str:
    """Describe all that a section depends on besides the record, to tell when it is outdated."""
    return json.dumps([sections.VERSION, time.timezone, time.tzname, repo.projects])


def _render(work: Work) -> tuple[bytes, bytes]:
    """Return a section's Markdown and its highlights."""
    text = sections.of_turn(work) if isinstance(work, Turn) else sections.of_commit(work)
    return text.encode(), summary.dump_highlights(work)


def _render_all(db: Journal, repo: Repo, filings: list[Filing]) -> None:
    loaded = [load_work(db, repo, filing.turn, filing.commit) for filing in filings]
    told = story.tell(repo.name, "", loaded).work
    for filing, section in zip(filings, forked.mapped(_render, told), strict=True):
        statement = "INSERT INTO sections (filing, day, markdown, highlights) VALUES (?, ?, ?, ?)"
        sql.run(db, statement, filing.id, clock.day(filing.at), *section)


def render_missing(db: Journal, repo: Repo, features: list[FeatureRow]) -> None:
    with journal.transaction(db):
        missing = []
        for feature in features:
            missing += filing_table.without_section(db, feature.id)
        for start in range(0, len(missing), _LOADED_AT_ONCE):
            _render_all(db, repo, missing[start : start + _LOADED_AT_ONCE])


def _revised(
    db: Journal, repo: Repo, filing: int, kept: Highlights, history: CheckHistory
) -> Highlights:
    """Render a turn's section again, if the rest of the record may tell it otherwise now."""
    if kept.turn is None or kept.synopsis.agrees_with(history):
        return kept
    markdown, highlights = _render(story.with_fixes(load_turn(db, repo, kept.turn), history.fixes))
    statement = """
        UPDATE sections SET markdown = ?1, highlights = ?2 WHERE filing = ?3 AND highlights != ?2"""
    sql.run(db, statement, markdown, highlights, filing)
    return summary.load_highlights(highlights)


def _summary(db: Journal, repo: Repo, feature: FeatureRow) -> bytes:
    """Render the summary, and bring the sections into line with it."""
    stored = db.execute(f"SELECT f.id, s.highlights {_OF_FEATURE}", (feature.id,))
    kept = {filing: summary.load_highlights(highlights) for filing, highlights in stored}
    if not kept:
        return b""
    history = story.history_of(each.synopsis for each in kept.values())
    with journal.transaction(db):
        work = [_revised(db, repo, filing, each, history) for filing, each in kept.items()]
    heading = Heading(db, feature)
    return f"{summary.render(heading.title(), heading.goal(), work, history)}\n".encode()


def of_feature(db: Journal, repo: Repo, feature: FeatureRow) -> bytes:
    """Return the summary and all of the feature's sections, under a heading for each day."""
    render_missing(db, repo, [feature])
    written = io.BytesIO()
    written.write(b"\n" + _summary(db, repo, feature))
    today = None
    for day, markdown in db.execute(f"SELECT s.day, s.markdown {_OF_FEATURE}", (feature.id,)):
        if day != today:
            written.write(f"## {day}\n\n".encode())
            today = day
        written.write(markdown + b"\n")
    whole = written.getvalue()
    journal.features.add_generated_checksum(db, feature.id, document.checksum(whole))
    return whole

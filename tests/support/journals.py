"""Turning a journal into what an earlier release would have stored."""

import sqlite3
from contextlib import closing

from sessrec.record.journal.database import MIGRATIONS

_AS_IT_KNEW_THEM = """
DELETE FROM events WHERE kind IN ('remark', 'question', 'plan', 'elsewhere');
UPDATE events SET status = 'ok', detail = '' WHERE kind = 'command' AND exit_code = 0;
UPDATE events SET status = 'failed', detail = 'Stopped by the user: ' || detail
    WHERE status = 'declined';
UPDATE events SET seen = seen | 4 WHERE instr(text || detail, '[FORGOTTEN]');
DELETE FROM usage WHERE message IN (SELECT message FROM now.usage WHERE usd_so_far IS NOT NULL);
INSERT INTO feature_names SELECT repo, lower(name), id FROM features WHERE merged_into IS NULL;
INSERT OR IGNORE INTO feature_names
    SELECT m.repo, lower(m.old), n.feature FROM now.moves m
    JOIN feature_names n ON n.repo = m.repo AND n.name = lower(m.new) WHERE m.session = '';
PRAGMA user_version = 1;
"""


def _columns(db, schema, table):
    return [row[1] for row in db.execute(f"PRAGMA {schema}.table_info({table})")]


def go_back_to_journal_format_1(machine):
    machine.wait_until_idle()
    journal = machine.data / "journal.db"
    present = journal.rename(machine.root / "present.db")
    with closing(sqlite3.connect(journal, isolation_level=None)) as db:
        db.executescript(
            MIGRATIONS[0].read_text().replace("unchecked INTEGER NOT NULL", "unchecked DEFAULT 0")
        )
        db.execute("ATTACH ? AS now", (str(present),))
        tables = (
            "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'search%'"
        )
        for (table,) in db.execute(f"{tables} AND name != 'sqlite_sequence'").fetchall():
            shared = ", ".join(set(_columns(db, "main", table)) & set(_columns(db, "now", table)))
            if shared:
                db.execute(f"INSERT INTO main.{table} ({shared}) SELECT {shared} FROM now.{table}")
        db.executescript(_AS_IT_KNEW_THEM)
    present.unlink()

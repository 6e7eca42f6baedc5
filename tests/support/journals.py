"""Turning a journal into what an earlier release would have stored."""

import sqlite3
from contextlib import closing

_TO_FORMAT_1 = """
DROP TABLE off_record;
DROP TABLE masks_applied;
DROP TABLE edit_lines;
DROP TABLE line_index;
DROP TABLE commit_edits;
DROP TABLE identities;
DROP TABLE moves;
DROP TABLE stretches;
DROP TABLE versions;
DROP TABLE arrivals;
DROP TABLE erased_texts;
DROP TABLE notices;
DROP TABLE costs;
DROP TABLE memory_removals;
DROP TABLE unpriced;
DROP TABLE rates;
DROP TABLE price_basis;
DROP INDEX sessions_by_name;
DROP INDEX turn_keys_by_session;
DROP INDEX filings_by_time;
DELETE FROM usage WHERE usd_so_far IS NOT NULL;
ALTER TABLE sessions DROP COLUMN folder;
ALTER TABLE usage DROP COLUMN model;
ALTER TABLE usage DROP COLUMN hour_cache_write;
ALTER TABLE usage DROP COLUMN usd;
ALTER TABLE usage DROP COLUMN usd_so_far;
DROP TABLE memory_homes;
DROP INDEX turns_by_birth;
ALTER TABLE turns DROP COLUMN born;
DELETE FROM events WHERE kind IN ('remark', 'question', 'plan', 'elsewhere');
UPDATE events SET status = 'ok', detail = '' WHERE kind = 'command' AND exit_code = 0;
UPDATE events SET status = 'failed', detail = 'Stopped by the user: ' || detail
    WHERE status = 'declined';
UPDATE events SET seen = seen | 4 WHERE instr(text || detail, '[FORGOTTEN]');
ALTER TABLE turns DROP COLUMN predates_hashes;
ALTER TABLE turns DROP COLUMN model;
ALTER TABLE events DROP COLUMN outcome;
ALTER TABLE events DROP COLUMN verdicts;
ALTER TABLE sections DROP COLUMN highlights;
PRAGMA user_version = 1;
"""


def go_back_to_journal_format_1(machine):
    machine.wait_until_idle()
    with closing(sqlite3.connect(machine.data / "journal.db")) as db:
        db.executescript(_TO_FORMAT_1)

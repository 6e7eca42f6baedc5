-- When a session ran with SESSREC_DISABLE. `until` is NULL until it runs without.
CREATE TABLE off_record (
    session TEXT, since INTEGER, until INTEGER, PRIMARY KEY (session, since)
) WITHOUT ROWID;
-- The state of the patterns, and of each env file, when the whole record was last masked by them.
CREATE TABLE masks_applied (source TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
ALTER TABLE identities ADD COLUMN history TEXT NOT NULL DEFAULT '';
ALTER TABLE identities ADD COLUMN latest_recorded TEXT NOT NULL DEFAULT '';

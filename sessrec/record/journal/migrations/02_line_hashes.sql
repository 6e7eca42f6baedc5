-- Set on the turns that format 1 stored, for which `why` keeps the answers that it gave then.
ALTER TABLE turns ADD COLUMN predates_hashes INTEGER NOT NULL DEFAULT 1;
CREATE TABLE edit_lines (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    precision INTEGER NOT NULL,          -- See agents/changes.py.
    hashes BLOB NOT NULL,                -- Four bytes for each line that the edit added.
    unlinked INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX edit_lines_unlinked ON edit_lines (unlinked) WHERE unlinked;
-- Of the longer lines only. It finds a line that has moved to another file.
CREATE TABLE line_index (hash INTEGER, event INTEGER, PRIMARY KEY (hash, event)) WITHOUT ROWID;
CREATE TABLE commit_edits (
    commit_id INTEGER REFERENCES commits ON DELETE CASCADE,
    event INTEGER REFERENCES events ON DELETE CASCADE,
    lines INTEGER NOT NULL,              -- How many of the commit's lines the edit wrote.
    PRIMARY KEY (commit_id, event)
) WITHOUT ROWID;
CREATE INDEX commit_edits_by_event ON commit_edits (event);

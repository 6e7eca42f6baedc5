-- When a session ran with SESSREC_DISABLE. `until` is NULL until it runs without.
CREATE TABLE off_record (
    session TEXT, since INTEGER, until INTEGER, PRIMARY KEY (session, since)
) WITHOUT ROWID;
-- The state of the patterns, and of each env file, when the whole record was last masked by them.
CREATE TABLE masks_applied (source TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
ALTER TABLE identities ADD COLUMN history TEXT NOT NULL DEFAULT '';
ALTER TABLE identities ADD COLUMN latest_recorded TEXT NOT NULL DEFAULT '';

-- The one queue, in place of nine to-do marks. See changes.py.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    subject INTEGER NOT NULL,
    repo TEXT NOT NULL,
    UNIQUE (kind, subject, repo)
);
CREATE INDEX changes_by_repo ON changes (repo);
CREATE TABLE progress (reader TEXT, repo TEXT, change INTEGER NOT NULL, PRIMARY KEY (reader, repo))
    WITHOUT ROWID;
INSERT INTO changes (kind, subject, repo)
    SELECT kind, subject, repo FROM (
        SELECT 'turn' AS kind, turn AS subject, repo, min(at) AS at FROM events
        WHERE repo IS NOT NULL GROUP BY turn, repo
        UNION ALL SELECT 'commit', id, repo, at FROM commits
        UNION ALL SELECT 'edit', id, repo, at FROM events JOIN edit_lines ON event = id
        WHERE repo IS NOT NULL
    ) ORDER BY at;
-- Everything is filed and indexed again, but git is asked only about what was still waiting.
INSERT INTO progress
    SELECT reader, repo, (SELECT max(id) FROM changes) FROM (SELECT DISTINCT repo FROM changes),
    (SELECT 'links edit' AS reader);
REPLACE INTO changes (kind, subject, repo)
    SELECT 'edit', id, repo FROM events JOIN edit_lines ON event = id WHERE unlinked AND repo NOT NULL
    UNION ALL SELECT 'command', id, repo FROM events WHERE unchecked AND repo IS NOT NULL
    UNION ALL SELECT 'rewrite', id, repo FROM rewrites WHERE NOT applied
    UNION ALL SELECT 'turn', turn, repo FROM unfiled
    UNION ALL SELECT 'feature', id, repo FROM features
    UNION ALL SELECT 'repo', 0, id FROM repos WHERE pending;
DROP TABLE unfiled;
DROP TABLE unpriced;
DROP TABLE unindexed;
DROP TRIGGER event_added;
DROP TRIGGER event_changed;
DROP TRIGGER event_deleted;
DROP TRIGGER commit_described;
DROP TRIGGER turn_spread;
DROP INDEX commits_dirty;
DROP INDEX rewrites_waiting;
DROP INDEX edit_lines_unlinked;
CREATE INDEX commits_undescribed ON commits (repo) WHERE subject IS NULL;

-- SQLite 3.32 can't drop a column, so these tables are made again without their marks.
CREATE TABLE new_events (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    key TEXT NOT NULL,
    turn INTEGER NOT NULL REFERENCES turns,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    seen INTEGER NOT NULL,               -- Bits: 1 hook, 2 transcript.
    at INTEGER NOT NULL,                 -- For a call, its end.
    duration INTEGER,
    repo TEXT,
    worktree TEXT,
    branch TEXT,
    head TEXT,
    tool TEXT,
    text TEXT NOT NULL,
    detail TEXT NOT NULL,
    exit_code INTEGER,
    subagent TEXT,
    commits TEXT,                        -- Ids that a command's output reported, with spaces.
    outcome TEXT,
    verdicts TEXT,
    UNIQUE (key, session)
);
INSERT INTO new_events SELECT
    id, session, key, turn, kind, status, seen & 3, at, duration, repo, worktree, branch, head,
    tool, text, detail, exit_code, subagent, commits, outcome, verdicts
    FROM events;
DROP TABLE events;
ALTER TABLE new_events RENAME TO events;
CREATE INDEX events_by_turn ON events (turn, at);
CREATE INDEX events_by_time ON events (repo, at);
CREATE INDEX events_by_path ON events (repo, text, at) WHERE kind IN ('edit', 'changed');

CREATE TABLE new_repos (
    id TEXT PRIMARY KEY,
    problem TEXT,                        -- Why its last drain failed.
    reflog_read INTEGER NOT NULL DEFAULT 0,
    reflog_signature TEXT
) WITHOUT ROWID;
INSERT INTO new_repos SELECT id, problem, reflog_read, reflog_signature FROM repos;
DROP TABLE repos;
ALTER TABLE new_repos RENAME TO repos;

CREATE TABLE new_features (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repo TEXT NOT NULL,
    name TEXT NOT NULL,
    merged_into INTEGER,
    checksums TEXT NOT NULL DEFAULT ''   -- Of the last texts that were generated for its raw.md.
);
INSERT INTO new_features SELECT id, repo, name, merged_into, stories FROM features;
DROP TABLE features;
ALTER TABLE new_features RENAME TO features;
CREATE INDEX features_by_repo ON features (repo);

-- `moves` says all that these said.
DROP TABLE feature_names;
DROP TABLE session_moves;
ALTER TABLE plans RENAME TO lead_ups;
ALTER TABLE echoes RENAME TO recent_reports;
ALTER TABLE stretches RENAME TO trunk_names;
INSERT OR IGNORE INTO trunk_names
    SELECT repo, coalesce(turn, 0), coalesce(checkpoint, 0), trunk FROM filings
    WHERE trunk IS NOT NULL ORDER BY trunk;

INSERT INTO search (search) VALUES ('delete-all');
DROP TABLE search_docs;
-- An `item` is an event's id, or a commit's id negated.
CREATE TABLE search_docs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER,                        -- NULL for a commit.
    item INTEGER NOT NULL,
    kind TEXT NOT NULL,
    checksum INTEGER NOT NULL            -- Of its words and its repos.
);
CREATE INDEX search_docs_by_turn ON search_docs (turn, item);

-- A run of a hook on this machine or, once they are old, a day's runs that went alike.
CREATE TABLE hook_runs (
    key INTEGER UNIQUE,                  -- The same for every report of one run. NULL in a sum.
    repo TEXT NOT NULL,
    id TEXT NOT NULL,                    -- A ported hook's. '' for any other hook.
    command TEXT NOT NULL,               -- Or its statusMessage. Of a ported hook, only that.
    agent TEXT NOT NULL,                 -- Or git.
    event TEXT NOT NULL,
    outcome TEXT NOT NULL,
    at INTEGER NOT NULL,                 -- Its start. In a sum, the latest.
    milliseconds INTEGER,                -- NULL if unknown, or if the run was interrupted.
    runs INTEGER NOT NULL
);
CREATE INDEX hook_runs_by_hook ON hook_runs (repo, id, agent, at);
CREATE INDEX hook_runs_not_summed ON hook_runs (at) WHERE key IS NOT NULL;
-- Of the runs from transcripts that are in a sum, since a transcript can be read again.
CREATE TABLE summed_hook_runs (key INTEGER PRIMARY KEY);
-- This journal knows nothing of earlier runs, so their absence proves nothing.
CREATE TABLE hook_runs_since (at INTEGER NOT NULL);
INSERT INTO hook_runs_since VALUES (strftime('%s', 'now') * 1000000000);
-- When a hook first reported a session, which can be long before its first prompt.
CREATE TABLE session_starts (name TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

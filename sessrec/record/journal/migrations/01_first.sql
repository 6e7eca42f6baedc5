CREATE TABLE repos (
    id TEXT PRIMARY KEY,
    pending INTEGER NOT NULL DEFAULT 0,  -- Has events whose consequences aren't worked out yet.
    problem TEXT,                        -- Why the last attempt at that failed.
    reflog_read INTEGER NOT NULL DEFAULT 0,
    reflog_signature TEXT
) WITHOUT ROWID;
CREATE TABLE worktrees (path TEXT PRIMARY KEY, repo TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE deletions (repo TEXT, worktree TEXT, path TEXT, PRIMARY KEY (repo, worktree, path))
    WITHOUT ROWID;
CREATE TABLE fired (repo TEXT, layer TEXT, at INTEGER NOT NULL, PRIMARY KEY (repo, layer))
    WITHOUT ROWID;
CREATE TABLE probes (token TEXT PRIMARY KEY, repo TEXT) WITHOUT ROWID;
-- Spool files that are in the journal and may not have been deleted yet.
CREATE TABLE drained (name TEXT PRIMARY KEY) WITHOUT ROWID;
-- Recent events, for an agent that sends each through two hooks and gives it no id.
CREATE TABLE echoes (digest BLOB PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    hooked INTEGER NOT NULL DEFAULT 0,
    UNIQUE (agent, name)
);
CREATE TABLE transcripts (
    path TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    watch_until INTEGER NOT NULL DEFAULT 0,
    position INTEGER NOT NULL DEFAULT 0,
    tail INTEGER NOT NULL DEFAULT 0,     -- Checksum of the bytes just before `position`.
    signature TEXT,
    state TEXT NOT NULL DEFAULT '{}',
    bad_lines INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX transcripts_watched ON transcripts (watch_until);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX turns_by_session ON turns (session, started);
-- The agent's ids that lead to a turn: its own, its subagents' and its continuations'.
CREATE TABLE turn_keys (
    key TEXT, session INTEGER, turn INTEGER NOT NULL, PRIMARY KEY (key, session)
) WITHOUT ROWID;
CREATE INDEX turn_keys_by_turn ON turn_keys (turn);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    key TEXT NOT NULL,
    turn INTEGER NOT NULL REFERENCES turns,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    seen INTEGER NOT NULL,               -- Bits: 1 hook, 2 transcript, 4 sealed by `forget`.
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
    unchecked INTEGER NOT NULL,          -- A command whose effect on the repo isn't known yet.
    UNIQUE (key, session)
);
CREATE INDEX events_by_turn ON events (turn, at);
CREATE INDEX events_by_time ON events (repo, at);
CREATE INDEX events_by_path ON events (repo, text, at) WHERE kind IN ('edit', 'changed');
CREATE INDEX events_unchecked ON events (repo) WHERE unchecked;
CREATE TABLE usage (
    session INTEGER,
    message TEXT,
    turn INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (message, session)
) WITHOUT ROWID;
CREATE INDEX usage_by_turn ON usage (turn);

CREATE TABLE commits (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    sha TEXT NOT NULL,
    at INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT,
    action TEXT,                         -- As the reflog has it: commit, cherry-pick, merge...
    hooked INTEGER NOT NULL DEFAULT 0,
    session INTEGER,                     -- Who made this very commit.
    turn INTEGER,
    shown_at INTEGER,                    -- The same three, inherited through amend and rebase.
    shown_session INTEGER,
    shown_turn INTEGER,
    replaced INTEGER NOT NULL DEFAULT 0,
    subject TEXT,                        -- NULL until git has been asked.
    body TEXT,
    author TEXT,
    parents TEXT,
    files TEXT,                          -- A JSON list.
    merged_name TEXT,                    -- What the reflog says was merged.
    squashed INTEGER,                    -- The checkpoint that this is inferred to squash.
    patch TEXT,                          -- Digest of the branch's whole diff at this commit.
    lines BLOB,                          -- Checksums of that diff's added lines; newest only.
    forgotten INTEGER NOT NULL DEFAULT 0,
    dirty INTEGER NOT NULL DEFAULT 1,
    UNIQUE (repo, sha)
);
CREATE INDEX commits_dirty ON commits (repo) WHERE dirty;
CREATE INDEX commits_by_time ON commits (repo, at);
CREATE INDEX commits_by_session ON commits (session, at) WHERE session IS NOT NULL;
CREATE INDEX commits_by_turn ON commits (turn) WHERE turn IS NOT NULL;
CREATE INDEX commits_by_shown_turn ON commits (shown_turn) WHERE shown_turn IS NOT NULL;
CREATE INDEX commits_by_patch ON commits (repo, patch) WHERE patch IS NOT NULL;
CREATE TABLE rewrites (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    kind TEXT NOT NULL,                  -- amend or rebase.
    at INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT,
    applied INTEGER NOT NULL DEFAULT 0,
    UNIQUE (repo, new, old)
);
CREATE INDEX rewrites_by_old ON rewrites (repo, old);
CREATE INDEX rewrites_waiting ON rewrites (repo) WHERE NOT applied;
-- Branches created (`old` is '') and renamed.
CREATE TABLE branches (repo TEXT, new TEXT, old TEXT, at INTEGER, PRIMARY KEY (repo, new, old, at))
    WITHOUT ROWID;

CREATE TABLE features (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repo TEXT NOT NULL,
    name TEXT NOT NULL,
    merged_into INTEGER,
    stories TEXT NOT NULL DEFAULT '',    -- Checksums of the last stories rendered for it.
    stale INTEGER NOT NULL DEFAULT 0     -- Its notes must be written again.
);
CREATE INDEX features_by_repo ON features (repo, stale);
-- Every name that leads to a feature, case folded. A rename keeps the old one.
CREATE TABLE feature_names (
    repo TEXT, name TEXT, feature INTEGER NOT NULL, PRIMARY KEY (repo, name)
) WITHOUT ROWID;
CREATE TABLE session_moves (
    session INTEGER, source INTEGER, target INTEGER NOT NULL, PRIMARY KEY (session, source)
) WITHOUT ROWID;
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    worktree TEXT NOT NULL,
    name TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    branch TEXT,                         -- The feature branch that the worktree was last on.
    watched INTEGER NOT NULL,            -- `branch` is true up to this time.
    from_file INTEGER NOT NULL           -- Started by a .state.json that sessrec didn't write.
);
-- Trunk turns that led up to a branch.
CREATE TABLE plans (repo TEXT, turn INTEGER, branch TEXT NOT NULL, PRIMARY KEY (repo, turn))
    WITHOUT ROWID;
CREATE TABLE unfiled (repo TEXT, turn INTEGER, PRIMARY KEY (repo, turn)) WITHOUT ROWID;
CREATE TABLE filings (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    feature INTEGER NOT NULL REFERENCES features,
    turn INTEGER,                        -- Either this or `checkpoint`.
    checkpoint INTEGER,
    at INTEGER NOT NULL,
    until INTEGER NOT NULL,
    trunk TEXT,                          -- The session-... name, if it was filed by time.
    substance INTEGER NOT NULL           -- It changed something.
);
CREATE INDEX filings_by_feature ON filings (feature, at, checkpoint, turn, until);
CREATE INDEX filings_by_turn ON filings (turn) WHERE turn IS NOT NULL;
CREATE INDEX filings_by_checkpoint ON filings (checkpoint) WHERE checkpoint IS NOT NULL;
CREATE INDEX filings_on_trunk ON filings (repo, until) WHERE trunk IS NOT NULL;

-- Each filing as Markdown, so that one more turn doesn't render a long feature again.
CREATE TABLE sections (
    filing INTEGER PRIMARY KEY REFERENCES filings ON DELETE CASCADE,
    day TEXT NOT NULL,
    markdown BLOB NOT NULL
);
CREATE TABLE notes (
    feature INTEGER PRIMARY KEY,
    name TEXT NOT NULL,                  -- The feature's, when this was written.
    folder TEXT NOT NULL,                -- Relative to the checkout.
    signature TEXT NOT NULL,             -- Of raw.md as last read or written.
    style TEXT NOT NULL,                 -- All else that its sections depend on.
    before BLOB NOT NULL,                -- The user's own text around the generated part.
    after BLOB NOT NULL
);
CREATE TABLE saved_edits (
    feature INTEGER, name TEXT, text BLOB NOT NULL, PRIMARY KEY (feature, name)
);

-- `project` is a managed repo's id, or the id that memory gave to an unmanaged one.
CREATE TABLE memories (project TEXT, file TEXT, text BLOB NOT NULL, PRIMARY KEY (project, file));
-- Of every memory file that sessrec wrote. Any other text is the user's.
CREATE TABLE memory_digests (digest TEXT PRIMARY KEY) WITHOUT ROWID;
-- Projects with evidence that a cooldown, the daily cap or a failure has left waiting.
CREATE TABLE memory_held (project TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE memory_runs (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    at INTEGER NOT NULL,
    trigger TEXT NOT NULL,
    called INTEGER NOT NULL,             -- It called a model.
    outcome TEXT NOT NULL,
    turns_until INTEGER,                 -- How far it got. NULL if the evidence is still unused.
    git_state TEXT
);
CREATE INDEX memory_runs_by_project ON memory_runs (project, at);
-- Of memories drawn from something forgotten. They are neither copied nor given to a session.
CREATE TABLE memory_withheld (digest TEXT PRIMARY KEY) WITHOUT ROWID;
-- Nothing from before `at` is recorded again. A `repo` of '' stands for all.
CREATE TABLE cutoffs (repo TEXT NOT NULL, at INTEGER NOT NULL);

CREATE VIRTUAL TABLE search USING fts5 (
    words, repos, content = '', tokenize = 'unicode61 remove_diacritics 2'
);
-- An `item` is an event's id, or a commit's id negated.
CREATE TABLE search_docs (id INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER NOT NULL, kind TEXT);
CREATE INDEX search_docs_by_item ON search_docs (item);
CREATE TABLE unindexed (item INTEGER NOT NULL);
CREATE TRIGGER event_added AFTER INSERT ON events WHEN new.kind != 'changed'
    BEGIN INSERT INTO unindexed VALUES (new.id); END;
CREATE TRIGGER event_changed AFTER UPDATE OF text, detail, status ON events
    WHEN (new.text, new.detail, new.status) != (old.text, old.detail, old.status)
    BEGIN INSERT INTO unindexed VALUES (new.id); END;
CREATE TRIGGER event_deleted AFTER DELETE ON events
    BEGIN DELETE FROM search_docs WHERE item = old.id; END;
CREATE TRIGGER commit_described AFTER UPDATE OF subject ON commits
    BEGIN INSERT INTO unindexed VALUES (-new.id); END;
-- A turn that reaches another repo takes its prompt along.
CREATE TRIGGER turn_spread AFTER INSERT ON filings
    WHEN EXISTS (SELECT 1 FROM filings WHERE turn = new.turn AND +repo != new.repo)
    BEGIN INSERT INTO unindexed SELECT id FROM events WHERE turn = new.turn; END;

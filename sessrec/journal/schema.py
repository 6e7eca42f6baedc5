"""The journal's tables. `user_version` counts the migrations applied; never edit a released one.

Times are nanoseconds since the epoch. `repo` is a repo's id, and `worktree` is a linked
worktree's path, or '' for the checkout that holds the notes. A NULL `branch` is a detached HEAD.
"""

_FIRST = """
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
"""

_LINE_HASHES = """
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
"""

_OUTCOMES = """
ALTER TABLE turns ADD COLUMN model TEXT;
-- Of commands. NULL in those of earlier formats, which are judged by their exit code when read.
ALTER TABLE events ADD COLUMN outcome TEXT;
ALTER TABLE events ADD COLUMN verdicts TEXT;  -- Of each run in the line. See shell/outcomes.py.
-- Earlier formats took a call that never ran for a failure.
UPDATE events SET status = 'declined', detail = substr(detail, length('Stopped by the user: ') + 1)
    WHERE status = 'failed' AND exit_code IS NULL AND detail GLOB 'Stopped by the user[.:]*';
UPDATE events SET status = 'cancelled', detail = ''
    WHERE status = 'failed' AND detail = 'Sibling tool call errored';
-- They also kept what an editor sent before the prompt.
UPDATE events SET text = ltrim(substr(text, instr(text, '</ide_selection>') + 16), char(10, 32))
    WHERE kind = 'prompt' AND text GLOB '<ide_*</ide_selection>?*';
UPDATE events SET text = ltrim(substr(text, instr(text, '</ide_opened_file>') + 18), char(10, 32))
    WHERE kind = 'prompt' AND text GLOB '<ide_*</ide_opened_file>?*';
DELETE FROM sections;
ALTER TABLE sections ADD COLUMN highlights BLOB;  -- What the summary needs of it, as JSON.
"""

_TRAVEL = """
-- When a turn was first heard of. It never changes, and so names a turn that has no keys.
ALTER TABLE turns ADD COLUMN born INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET born = started;
CREATE INDEX turns_by_birth ON turns (session, born);
-- What a repo is known by on other machines. One that isn't in the registry waits to be added.
CREATE TABLE identities (
    repo TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    root TEXT NOT NULL,                  -- Its first commit, or '' if it has none.
    remote TEXT NOT NULL,
    shares_root INTEGER NOT NULL         -- With another repo, on some machine.
) WITHOUT ROWID;
-- Every `move`, by names. filing/routes.py plays them through.
CREATE TABLE moves (
    repo TEXT,
    at INTEGER,
    old TEXT,
    new TEXT,
    agent TEXT,                          -- With `session`, '' unless only one session was moved.
    session TEXT,
    frees_name INTEGER NOT NULL,         -- A branch was renamed, so `old` no longer leads there.
    PRIMARY KEY (repo, at, old, new, agent, session)
) WITHOUT ROWID;
INSERT OR IGNORE INTO moves
    SELECT f.repo, 0, n.name, f.name, '', '', 0
    FROM feature_names n JOIN features f ON f.id = n.feature WHERE n.name != lower(f.name);
INSERT OR IGNORE INTO moves
    SELECT old.repo, 1, old.name, new.name, s.agent, s.name, 0 FROM session_moves m
    JOIN features old ON old.id = m.source JOIN features new ON new.id = m.target
    JOIN sessions s ON s.id = m.session;
-- The session-... name that work on a trunk was first given. One of the two ids is 0.
CREATE TABLE stretches (
    repo TEXT, turn INTEGER, checkpoint INTEGER, name TEXT NOT NULL,
    PRIMARY KEY (repo, turn, checkpoint)
) WITHOUT ROWID;
-- Each state that the user's text in a feature's notes, or a memory file, has been in.
CREATE TABLE versions (
    repo TEXT,
    kind TEXT,
    name TEXT,
    digest TEXT,
    at INTEGER NOT NULL,
    text BLOB NOT NULL,                  -- Empty if only its digest is known.
    PRIMARY KEY (repo, kind, name, digest)
);
-- Texts from a backup that have yet to be merged into their files.
CREATE TABLE arrivals (
    repo TEXT,
    kind TEXT,
    name TEXT,
    digest TEXT,
    at INTEGER NOT NULL,
    earlier TEXT NOT NULL,               -- The digests of the versions before it, with spaces.
    by_sessrec INTEGER NOT NULL,
    before BLOB NOT NULL,
    after BLOB NOT NULL,
    PRIMARY KEY (repo, kind, name, digest)
);
CREATE TABLE erased_texts (
    digest TEXT PRIMARY KEY,
    salt TEXT NOT NULL,
    length INTEGER NOT NULL,
    anchor TEXT NOT NULL,
    position INTEGER NOT NULL,
    at INTEGER NOT NULL
) WITHOUT ROWID;
-- Every checkout that has a briefing in its git folder, for `uninstall` to find.
CREATE TABLE memory_homes (path TEXT PRIMARY KEY) WITHOUT ROWID;
-- What happened to a file in the background, until the user has been told.
CREATE TABLE notices (text TEXT PRIMARY KEY);
"""

_COSTS = """
ALTER TABLE sessions ADD COLUMN folder TEXT;  -- The one that it began in, on this machine.
CREATE INDEX sessions_by_name ON sessions (name);
CREATE INDEX turn_keys_by_session ON turn_keys (session);
CREATE INDEX filings_by_time ON filings (at, repo, turn, feature);
ALTER TABLE usage ADD COLUMN model TEXT;
ALTER TABLE usage ADD COLUMN hour_cache_write INTEGER NOT NULL DEFAULT 0;  -- Part of cache_write.
ALTER TABLE usage ADD COLUMN usd REAL;        -- The agent's own figure for the call.
ALTER TABLE usage ADD COLUMN usd_so_far REAL; -- Or for its whole session, in a row with no tokens.
CREATE TABLE costs (
    turn INTEGER,
    model TEXT,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    usd REAL,                                 -- NULL if the model has no price.
    PRIMARY KEY (turn, model)
) WITHOUT ROWID;
CREATE TABLE unpriced (session INTEGER PRIMARY KEY);
-- A model's list prices on a day, as JSON, so that most commands needn't load the price list.
CREATE TABLE rates (model TEXT, day TEXT, rates TEXT NOT NULL, PRIMARY KEY (model, day))
    WITHOUT ROWID;
-- What `memory forget` leaves: checksums of the memory's words, to know it again by.
CREATE TABLE memory_removals (
    project TEXT, file TEXT, at INTEGER NOT NULL, words TEXT NOT NULL, PRIMARY KEY (project, file)
) WITHOUT ROWID;
CREATE TABLE price_basis (basis TEXT NOT NULL);  -- What `costs` and `rates` were worked out from.
"""

_PRIVACY = """
-- When a session ran with SESSREC_DISABLE. `until` is NULL until it runs without.
CREATE TABLE off_record (
    session TEXT, since INTEGER, until INTEGER, PRIMARY KEY (session, since)
) WITHOUT ROWID;
-- The state of the patterns, and of each env file, when the whole record was last masked by them.
CREATE TABLE masks_applied (source TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
ALTER TABLE identities ADD COLUMN history TEXT NOT NULL DEFAULT '';
ALTER TABLE identities ADD COLUMN latest_recorded TEXT NOT NULL DEFAULT '';
"""

MIGRATIONS = (_FIRST, _LINE_HASHES, _OUTCOMES, _TRAVEL, _COSTS, _PRIVACY)

-- SQLite 3.32 can't drop a column, so these tables are made again with fewer.
CREATE TABLE new_commits (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    sha TEXT NOT NULL,
    at INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT,
    action TEXT,                         -- As the reflog has it: commit, cherry-pick, merge...
    hooked INTEGER NOT NULL DEFAULT 0,
    session INTEGER,                     -- With `turn`, who ran git for this very commit.
    turn INTEGER,
    replaced INTEGER NOT NULL DEFAULT 0,
    subject TEXT,                        -- NULL until git has been asked.
    body TEXT,
    author TEXT,
    parents TEXT,
    files TEXT,                          -- A JSON list.
    merged_name TEXT,                    -- What the reflog says was merged.
    squashed INTEGER,                    -- The commit that this is inferred to squash.
    added INTEGER,                       -- How many lines it adds. NULL if they weren't counted.
    patch TEXT,                          -- Digest of the branch's whole diff at this commit.
    lines BLOB,                          -- Hashes of that diff's added lines; newest only.
    forgotten INTEGER NOT NULL DEFAULT 0,
    UNIQUE (repo, sha)
);
-- `lines` is left behind, since its hashes were of another kind. `patch` still finds a squash.
INSERT INTO new_commits SELECT
    id, repo, sha, at, worktree, branch, action, hooked, session, turn, replaced, subject, body,
    author, parents, files, merged_name, squashed, NULL, patch, NULL, forgotten
    FROM commits;
DROP TABLE commits;
ALTER TABLE new_commits RENAME TO commits;
CREATE INDEX commits_by_time ON commits (repo, at);
CREATE INDEX commits_by_session ON commits (session, at) WHERE session IS NOT NULL;
CREATE INDEX commits_by_turn ON commits (turn) WHERE turn IS NOT NULL;
CREATE INDEX commits_by_patch ON commits (repo, patch) WHERE patch IS NOT NULL;
CREATE INDEX commits_undescribed ON commits (repo) WHERE subject IS NULL;

CREATE TABLE new_rewrites (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    kind TEXT NOT NULL,                  -- amend or rebase.
    at INTEGER NOT NULL,
    worktree TEXT NOT NULL,
    branch TEXT,
    UNIQUE (repo, new, old)
);
INSERT INTO new_rewrites SELECT id, repo, old, new, kind, at, worktree, branch FROM rewrites;
DROP TABLE rewrites;
ALTER TABLE new_rewrites RENAME TO rewrites;
CREATE INDEX rewrites_by_old ON rewrites (repo, old);

CREATE TABLE new_edit_lines (
    event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    precision INTEGER NOT NULL,          -- See agents/changes.py.
    hashes BLOB NOT NULL                 -- Four bytes for each line that the edit added.
);
INSERT INTO new_edit_lines SELECT event, precision, hashes FROM edit_lines;
DROP TABLE edit_lines;
ALTER TABLE new_edit_lines RENAME TO edit_lines;

-- A view: which turns each commit comes from. See views/links/link_table.py.
CREATE TABLE links (
    commit_id INTEGER NOT NULL REFERENCES commits ON DELETE CASCADE,
    session INTEGER NOT NULL,
    turn INTEGER,                        -- NULL if only the session is known.
    evidence TEXT NOT NULL,
    strength INTEGER NOT NULL,
    lines INTEGER NOT NULL,              -- How many of the commit's lines the turn wrote.
    place INTEGER                        -- 1 for the main link. NULL for one that is too weak.
);
CREATE INDEX links_by_commit ON links (commit_id, place);
CREATE INDEX links_by_turn ON links (turn);
CREATE INDEX links_by_session ON links (session);
REPLACE INTO changes (kind, subject, repo) SELECT 'commit', id, repo FROM commits ORDER BY at;

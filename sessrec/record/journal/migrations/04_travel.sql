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

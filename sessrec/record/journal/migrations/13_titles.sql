-- Each `title`, by the name that the feature had then. Empty if cleared, replaced or forgotten.
CREATE TABLE titles (
    repo TEXT, at INTEGER, name TEXT, text TEXT NOT NULL, PRIMARY KEY (repo, at, name)
) WITHOUT ROWID;

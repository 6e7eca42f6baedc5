-- The index is made again: stemmed, with one document for each turn. See views/search/.
DROP TABLE search;
DROP TABLE search_docs;
DELETE FROM progress WHERE reader GLOB 'search *';
CREATE VIRTUAL TABLE search USING fts5 (
    prompt, name, title, "commit", decision, reply, edit, remark, subagent, error, command, repo,
    content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE search_docs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,                  -- turn, commit or feature.
    subject INTEGER NOT NULL,            -- Its id.
    repo TEXT NOT NULL,
    checksum INTEGER NOT NULL            -- Of its text.
);
CREATE INDEX search_docs_by_subject ON search_docs (kind, subject);
-- Turns that have changed, and were left out of the index because they may still be running.
CREATE TABLE search_waiting (turn INTEGER PRIMARY KEY);
-- Every indexed word as it was written, in lower case. The index itself has only the stems.
CREATE TABLE search_words (word TEXT PRIMARY KEY, stem TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX search_words_by_stem ON search_words (stem);

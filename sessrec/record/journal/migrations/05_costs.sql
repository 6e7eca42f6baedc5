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

ALTER TABLE events ADD COLUMN launched TEXT;  -- The subagent that this call started.
CREATE INDEX events_labels ON events (kind, session, at)
    WHERE kind IN ('name', 'title', 'pull-request');

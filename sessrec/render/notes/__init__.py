"""Each feature's raw.md, written from the journal."""

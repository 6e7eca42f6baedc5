"""A story as raw.md, an export or text for a terminal. Nothing is decided here."""

"""Consolidating sessions into memory files, and giving those to the next session."""

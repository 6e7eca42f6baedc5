"""Which feature each turn and commit belongs to. docs/notes.md states the rules."""

"""The files of notes and memories: what they look like, and where they lie."""

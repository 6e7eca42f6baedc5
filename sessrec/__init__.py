"""Records coding-agent sessions and commits into notes."""

__version__ = "1.1.0"

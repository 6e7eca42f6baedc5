"""Records coding-agent sessions and commits into notes."""

__version__ = "1.2.0"

"""Records coding-agent sessions and commits into notes."""

__version__ = "0.1.0"

"""The journal, rendered for people."""

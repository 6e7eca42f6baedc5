"""Turning existing hooks into a profile, and keeping that profile up to date."""

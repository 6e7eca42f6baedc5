"""Errors, paths, the clock, files and text: what every other package needs."""

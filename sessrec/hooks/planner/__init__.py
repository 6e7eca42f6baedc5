"""Comparing the wanted parts of files with what is on disk, and writing the difference."""

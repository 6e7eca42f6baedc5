"""The record as one file, and merging such a file in. docs/backup.md describes the format."""

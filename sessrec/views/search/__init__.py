"""The full-text index, and its hits."""

"""The answers of `why` and `blame`."""

"""Reading the journal into typed results. Their fields are the keys that `--json` prints."""

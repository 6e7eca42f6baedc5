"""Which commits were made, what became of them, and which turns they come from."""

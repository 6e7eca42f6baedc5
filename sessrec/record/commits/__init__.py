"""Facts from git: which commits were made, by whom, with whose lines, and what became of them."""

"""What a recorded command line does, and how it ended. Nothing is ever run."""

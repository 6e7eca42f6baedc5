"""Which turns each commit and each line comes from."""

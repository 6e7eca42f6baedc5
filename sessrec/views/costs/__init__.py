"""Working out what each turn cost."""

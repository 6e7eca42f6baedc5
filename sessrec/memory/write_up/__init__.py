"""A pull request or an article that a model writes: its prompt, its checking and its layout."""

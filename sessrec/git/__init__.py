"""All access to git. Nothing here takes the index lock or changes a repo."""

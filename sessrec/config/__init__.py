"""sessrec.toml and profiles, resolved into the settings of each repo."""

"""The commands: parse, call, print. Imports are late so that --help stays quick."""

"""Carrying a Claude Code hook over to another agent, and keeping a hook to a part of a monorepo.

This runs while an agent waits, so it imports nothing else of sessrec and little of anything.
"""

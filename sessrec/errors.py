"""Failures that are the user's to fix, as opposed to bugs."""

from collections.abc import Iterable


class SessrecError(Exception):
    """Something failed or was not found. `fix` says what to do next."""

    exit_code = 1

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.fix = fix


class UsageError(SessrecError):
    """A mistake in the command line or the config."""

    exit_code = 2


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence naming the valid name nearest to `name`, or else the first few."""
    from difflib import get_close_matches

    choices = sorted(set(valid))
    by_lower = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(name.lower(), by_lower, n=3, cutoff=0.6):
        return f"Did you mean {' or '.join(repr(by_lower[one]) for one in near)}?"
    if not choices:
        return "There are none yet."
    return f"Choose from: {', '.join(choices[:12])}{', ...' if len(choices) > 12 else '.'}"


def describe(error: Exception) -> str:
    """One line for a person, without Python's `[Errno 13]`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)

"""Failures that are the user's to fix, as opposed to bugs."""

import errno
import os
from collections.abc import Iterable

_MOST_CHOICES = 12


class SessrecError(Exception):
    """Something failed or was not found. `fix` says what to do next."""

    exit_code = 1

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix

    def __reduce__(self) -> tuple[object, ...]:
        # Without calling __init__, whose arguments differ among subclasses.
        return type(self).__new__, (type(self), *self.args), vars(self) | {"args": self.args}


class UsageError(SessrecError):
    """A mistake in the command line or the config."""

    exit_code = 2


def suggest(name: str, valid: Iterable[str]) -> str:
    """Return a sentence that names the valid names nearest to `name`, or else the first few."""
    from difflib import get_close_matches

    choices = sorted(set(valid))
    by_lower = {choice.lower(): choice for choice in choices}
    # Repos and projects that share a folder's name are told apart by the folder above.
    near = [choice for choice in by_lower if choice.endswith(f"/{name.lower()}")]
    near = near or get_close_matches(name.lower(), by_lower, n=3, cutoff=0.6)
    if near:
        return f"Did you mean {' or '.join(repr(by_lower[choice]) for choice in near)}?"
    if not choices:
        return "There are none yet."
    ending = ", ..." if len(choices) > _MOST_CHOICES else "."
    return f"Choose from: {', '.join(choices[:_MOST_CHOICES])}{ending}"


def describe(error: Exception) -> str:
    """Describe an error in one line for a person, without Python's `[Errno 13]`."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.strerror


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    return f"no {what} is called {name!r}. {suggest(name, valid)}"


def fix_for(error: SessrecError | OSError) -> str:
    """Return what the user should do about an error."""
    if isinstance(error, SessrecError):
        return error.fix
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Free some disk space, and run the command again."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return "Check that path's owner and rights, and run the command again."
    return "Put that right, and run the command again."


def whereabouts(bug: BaseException) -> str:
    """Return an exception's type and place, without its message, which may quote recorded text."""
    import traceback

    frames = traceback.extract_tb(bug.__traceback__)[-4:]
    trail = " > ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    return f"{type(bug).__name__} at {trail}"

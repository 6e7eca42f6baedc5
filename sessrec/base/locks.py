"""Locks between processes. The system releases one if its holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessrec.base.errors import SessrecError

LONG_WAIT_SECONDS = 600
_POLL_SECONDS = 0.02


class LockIsHeld(SessrecError):
    def __init__(self, path: Path, seconds: float) -> None:
        super().__init__(
            f"another sessrec has held {path} for {seconds:.0f} seconds",
            "Wait for it to finish, or end it, and run the command again.",
        )


def _try_to_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(path: Path, timeout: float = LONG_WAIT_SECONDS) -> Iterator[None]:
    """Hold the lock on this file, or raise LockIsHeld after waiting `timeout` seconds for it."""
    deadline = time.monotonic() + timeout
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        while not _try_to_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                raise LockIsHeld(path, timeout)
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough while a forked child lives.
        os.close(descriptor)


def is_held(path: Path) -> bool:
    """Tell whether someone has the lock right now."""
    try:
        with open(path, "rb") as file:
            return not _try_to_lock(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False

"""Locks between processes. The system releases one if its holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessrec.base.errors import SessrecError

LONG_WAIT_SECONDS = 600


class LockIsHeld(SessrecError):
    def __init__(self, path: Path, seconds: float) -> None:
        super().__init__(
            f"another sessrec has held {path} for {seconds:.0f} seconds",
            "Wait for it to finish, or end it, and run the command again.",
        )


@contextmanager
def locked(path: Path, timeout: float = LONG_WAIT_SECONDS) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(path, timeout=timeout, mode=0o600)
    try:
        lock.acquire(poll_interval=0.02)
    except Timeout:
        raise LockIsHeld(path, timeout) from None
    try:
        yield
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    """Whether someone has the lock right now. Every read asks, so it doesn't import filelock."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

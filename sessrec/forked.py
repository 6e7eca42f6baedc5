"""Running a generator on another core, ahead of the code that uses its items."""

import errno
import os
import pickle
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import NoReturn, TypeVar

Item = TypeVar("Item")


def _can_fork() -> bool:
    # A child could inherit a lock that another thread holds, and macOS forks safely only to exec.
    alone = threading.active_count() == 1
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1


def _produce(items: Iterator[object], reading: int, writing: int) -> NoReturn:
    try:
        os.close(reading)  # So that the next write ends this process if its parent is gone.
        with open(writing, "wb") as pipe:
            try:
                for item in items:
                    pickle.dump(item, pipe)
                pickle.dump(StopIteration(), pipe)
            except Exception as error:
                pickle.dump(error, pipe)
    finally:
        os._exit(0)  # No clean-up: the open files and the journal are the parent's.


def _start(items: Iterator[object]) -> tuple[int, int] | None:
    """The child's id and the pipe from it. None if the system has no process to spare."""
    reading, writing = os.pipe()
    try:
        return os.fork() or _produce(items, reading, writing), reading
    except OSError:
        os.close(reading)
        return None
    finally:
        os.close(writing)


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, made in a child process where that is possible.

    `items` must write nothing and leave the journal alone. What it changes in memory may be lost.
    """
    started = _start(items) if _can_fork() else None
    if started is None:
        yield from items
        return
    child, reading = started
    try:
        with open(reading, "rb") as pipe:
            while not isinstance(item := pickle.load(pipe), Exception):
                yield item
    except (EOFError, pickle.UnpicklingError):
        raise OSError(errno.ECHILD, "a helper process ended early") from None
    finally:
        with suppress(ChildProcessError):  # Already reaped, if our caller ignores SIGCHLD.
            os.waitpid(child, 0)
    if not isinstance(item, StopIteration):
        raise item

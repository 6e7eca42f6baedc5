"""Using a second core for work that only reads. Threads would spend the gain on the GIL."""

import errno
import fcntl
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_FEWEST_TO_SHARE = 8


def _can_fork() -> bool:
    # A child could inherit a lock that another thread holds, and macOS forks safely only to exec.
    alone = threading.active_count() == 1
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1


def _produce(items: Iterator[object], reading: int, writing: int) -> NoReturn:
    import pickle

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
    """Fork a child that sends `items`, and return its id and pipe, or None if the fork fails."""
    reading, writing = os.pipe()
    with suppress(OSError):  # With the usual 64 KiB, each side keeps waiting for the other.
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
    try:
        child = os.fork()
        if child == 0:
            _produce(items, reading, writing)
        return child, reading
    except OSError:
        os.close(reading)
        return None
    finally:
        os.close(writing)


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Yield `items`, producing them in a child process where that is possible.

    `items` must write nothing and leave the journal alone. What it changes in memory may be lost.
    """
    import pickle  # Late, since a turn's worker seldom has enough to share.

    started = _start(items) if _can_fork() else None
    if started is None:
        yield from items
        return
    child, reading = started
    try:
        with open(reading, "rb") as pipe:
            item = pickle.load(pipe)
            while not isinstance(item, Exception):
                yield item
                item = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise OSError(errno.ECHILD, "a helper process ended early") from None
    finally:
        with suppress(ChildProcessError):  # Already reaped, if our caller ignores SIGCHLD.
            os.waitpid(child, 0)
    if not isinstance(item, StopIteration):
        raise item


def mapped(
    work: Callable[[Item], Result], items: Sequence[Item], own_every: int = 2
) -> Iterator[Result]:
    """Map `work` over `items`, sharing it with a child process under the rules of `ahead`.

    This process takes one item in `own_every`. Raise that if it has more to do with the results.
    """
    if len(items) < _FEWEST_TO_SHARE:
        yield from map(work, items)
        return
    is_own = [position % own_every == own_every - 1 for position in range(len(items))]
    shared = (item for item, own in zip(items, is_own, strict=True) if not own)
    with closing(ahead(map(work, shared))) as theirs:
        for item, own in zip(items, is_own, strict=True):
            yield work(item) if own else next(theirs)

"""Keeping track of sessrec's worker, which detaches from the hook that starts it."""

import ctypes
import os
import resource
from contextlib import suppress

_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Make detached descendants our children, to wait for them and count their CPU time."""
    if ctypes.CDLL(None, use_errno=True).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "prctl refused to make this process a subreaper")


def wait_for_orphans() -> None:
    with suppress(ChildProcessError):
        while True:
            os.wait()


def orphans_remain() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

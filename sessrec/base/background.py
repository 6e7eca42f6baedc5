"""Detaching a background process from the session whose hook started it."""

import os
import signal
from contextlib import suppress


def detach() -> None:
    """Leave the caller's terminal session, and lower this process's priority."""
    with suppress(OSError):
        os.setsid()  # Where the launcher had no `setsid` program.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.nice(5)
    os.umask(0o022)  # The launcher's would make a new docs/ folder private.

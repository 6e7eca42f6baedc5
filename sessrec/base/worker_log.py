"""Logging the failures of background processes."""

import time
from collections.abc import Callable
from contextlib import suppress

from sessrec.base.errors import SessrecError, whereabouts
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder

_KEPT_LINES = 200


def log_failure(data: DataFolder, error: Exception, redact: Callable[[str], str]) -> None:
    """Add a line about an error to the worker's log. A bug's message is left out."""
    what = whereabouts(error)
    if isinstance(error, SessrecError | OSError):
        what = redact(str(error))
    line = f"[{time.strftime('%Y-%m-%d %H:%M:%S')}] {' '.join(what.split())}\n"
    with suppress(OSError):
        earlier = (read_text(data.worker_log) or "").splitlines(keepends=True)[-_KEPT_LINES:]
        data.worker_log.write_text("".join(earlier) + line, errors="replace")

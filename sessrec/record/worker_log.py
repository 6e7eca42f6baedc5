"""Where failures go when nobody is there to see them."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress

from sessrec.errors import SessrecError
from sessrec.files import read_text
from sessrec.paths import DataFolder

_KEPT_LINES = 200


def log_failure(data: DataFolder, error: Exception, redact: Callable[[str], str]) -> None:
    # An unexpected error's message may quote recorded text, so only its type and place are kept.
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    trail = " > ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    expected = isinstance(error, SessrecError | OSError)
    what = redact(str(error)) if expected else f"{type(error).__name__} at {trail}"
    line = f"[{time.strftime('%Y-%m-%d %H:%M:%S')}] {' '.join(what.split())}\n"
    with suppress(OSError):
        earlier = (read_text(data.worker_log) or "").splitlines(keepends=True)[-_KEPT_LINES:]
        data.worker_log.write_text("".join(earlier) + line, errors="replace")

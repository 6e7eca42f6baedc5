"""The process that a memory hook starts, detached: it consolidates once and exits.

    python -m sessrec.consolidator DATA_FOLDER EVENT FOLDER

It is apart from the worker so that a slow model never holds up recording, and so that it has the
environment, and with it the login, of the session whose hook fired.
"""

import signal
import sys
import time
from pathlib import Path

from sessrec.agents.table import MEMORY_HOST
from sessrec.base.background import detach
from sessrec.base.paths import DataFolder
from sessrec.base.worker_log import log_failure
from sessrec.config import registry
from sessrec.memory import project
from sessrec.redaction.redactor import make_redactor
from sessrec.service.consolidation import consolidate
from sessrec.service.record import open_record

_OTHER_HOOKS_SECONDS = 0.2  # An event's hooks run side by side, and the turn's end is among them.


def main(folder: str, event: str, cwd: str) -> None:
    data = DataFolder(Path(folder))
    detach()
    # An exception, unlike the default, ends the model's process group on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        found = project.at(Path(cwd), registry.load(data))
        if found and found.on and event in MEMORY_HOST.events:
            time.sleep(_OTHER_HOOKS_SECONDS)
            with open_record(data) as record:
                consolidate(record, Path(cwd), event)
    except Exception as error:
        log_failure(data, error, make_redactor())


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The process that the launcher starts, detached: it drains the spool and exits.

python -m sessrec.worker DATA_FOLDER CLAIM
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from sessrec.base.files import signature
from sessrec.base.paths import DataFolder
from sessrec.base.worker_log import log_failure
from sessrec.config import registry
from sessrec.drain import open_record
from sessrec.record import search_index, spool, transcripts
from sessrec.redaction.redactor import make_redactor

# Long enough for the next event of a burst, and for a transcript that lags behind its last hook.
_LINGER_SECONDS = 0.3


def _drain_until_quiet(data: DataFolder) -> None:
    tried: dict[Path, str] = {}
    while True:
        with suppress(OSError):
            os.utime(data.awake)
        # Read each time, since a sync may have listed another repo.
        with open_record(data, registry.load(data)) as record:
            with record.exclusive():
                record.registry = registry.load(data)
                record.drain()
                # A little at a time, so that the backlog of an import never holds up recording.
                search_index.catch_up(record.db, batches=1)
            time.sleep(_LINGER_SECONDS)
            # A transcript that can't be read stays grown, and is worth a retry only if it changes.
            grown = {path: signature(path) for _, path in transcripts.grown(record.db)}
            if not spool.waiting(data) and grown.items() <= tried.items():
                return
            tried = grown


def _claim(data: DataFolder, claim: str) -> bool:
    with suppress(FileExistsError), open(data.awake, "x") as file:
        return bool(file.write(f"{claim}\n"))
    return False


def detach() -> None:
    with suppress(OSError):
        os.setsid()  # Where the launcher had no `setsid` program.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.nice(5)
    os.umask(0o022)  # The launcher's would make a new docs/ folder private.


def main(folder: str, claim: str) -> int:
    data = DataFolder(Path(folder))
    detach()
    try:
        while True:
            _drain_until_quiet(data)
            # A launcher that saw our claim has already spooled its event, so look once more.
            data.awake.unlink(missing_ok=True)
            if not spool.waiting(data) or not _claim(data, claim):
                return 0
    except Exception as error:
        log_failure(data, error, make_redactor())
        return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

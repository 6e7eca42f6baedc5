"""The worker, which drains the spool until all is quiet and makes the daily backup."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sessrec.base.background import detach
from sessrec.base.files import signature
from sessrec.base.locks import is_held
from sessrec.base.paths import DataFolder
from sessrec.base.worker_log import log_failure
from sessrec.record import journal
from sessrec.record.intake import spool, watching
from sessrec.redaction.redactor import make_redactor
from sessrec.service import new_clones
from sessrec.service.drain import drain
from sessrec.service.record import Record, open_record
from sessrec.views.filing import filing_table
from sessrec.views.search import search_index

# Long enough for the next event of a burst, and for a transcript that lags behind its last hook.
_LINGER_SECONDS = 0.3
_BACKUP_SECONDS = 24 * 3600


def _drain_once(record: Record) -> None:
    clones = new_clones.auto_sync(record)
    with record.locked():
        drain(record, thoroughly=clones)
        # A little at a time, so that the backlog of an import never holds up recording.
        search_index.index_some(record.db, finished_only=True)


def _drain_until_quiet(data: DataFolder) -> None:
    """Drain again and again, until neither the spool nor a transcript has anything new."""
    tried: dict[Path, str] = {}
    while True:
        with suppress(OSError):
            os.utime(data.awake)
        with open_record(data) as record:
            _drain_once(record)
            time.sleep(_LINGER_SECONDS)
            grown = {}
            for transcript in watching.grown(record.db):
                for path in watching.unread_files(record.db, transcript):
                    grown[path] = signature(path)
        # A transcript that can't be read stays grown, and is worth a retry only if it changes.
        if not spool.waiting(data) and grown.items() <= tried.items():
            return
        tried = grown


def _mark_awake(data: DataFolder, process_id: str) -> bool:
    """Mark this worker as running. Returns False if another has done so meanwhile."""
    with suppress(FileExistsError), open(data.awake, "x") as file:
        file.write(f"{process_id}\n")
        return True
    return False


def _back_up_if_due(data: DataFolder) -> None:
    """Make the daily backup if it is due.

    Call it once the worker is no longer marked as running, so the next event need not wait.
    """
    latest = max(map(os.path.getmtime, data.local_backups()), default=0)
    if abs(time.time() - latest) < _BACKUP_SECONDS or is_held(data.backup_lock):
        return
    from sessrec.service import local_backups

    try:
        with open_record(data) as record:
            if journal.turns.last_number(record.db) or filing_table.counts(record.db).commits:
                local_backups.add_one(record)
    except Exception as error:  # Recording itself is in order, so this is no stall.
        log_failure(data, error, make_redactor())


def work(folder: str, process_id: str) -> int:
    """Run the worker on this data folder, and return its exit status."""
    data = DataFolder(Path(folder))
    detach()
    try:
        while True:
            _drain_until_quiet(data)
            # A launcher that saw us awake has already spooled its event, so look once more.
            data.awake.unlink(missing_ok=True)
            if not spool.waiting(data) or not _mark_awake(data, process_id):
                break
        _back_up_if_due(data)
        return 0
    except Exception as error:
        log_failure(data, error, make_redactor())
        return 1

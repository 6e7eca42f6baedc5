"""backup, and the local backups that sessrec makes by itself."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sessrec import journal
from sessrec.backup import file, identity
from sessrec.backup.collecting import Collector
from sessrec.base.errors import SessrecError
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, abbreviate, real
from sessrec.service.drain import drain
from sessrec.service.record import Record

KEPT = 3


@dataclass(frozen=True)
class BackupResult:
    file: Path
    turns: int
    commits: int
    texts: int
    memories: int


def write(record: Record, path: Path, machine: str) -> Counter[str]:
    """From one view of the journal, and without the drain lock, so that recording goes on."""
    with journal.snapshot(record.db):
        collector = Collector(record.db, record.registry, record.redact, machine)
        file.write(path, collector.header, collector.everything())
    return collector.counts


def _check_target(data: DataFolder, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise SessrecError(f"{abbreviate(path)} is not a file", "Name one, such as laptop.sessrec.")
    if real(path).parent == real(data.root):
        raise SessrecError("that is sessrec's own data folder", "Name a file somewhere else.")
    if not path.parent.is_dir():
        raise SessrecError(f"no such folder: {abbreviate(path.parent)}", "Create it first.")


def back_up(record: Record, path: Path) -> BackupResult:
    _check_target(record.data, path)
    with record.locked():
        drain(record, thoroughly=record.registry.active())
        identity.refresh(record.db, record.registry.repos.values())
    with locked(record.data.backup_lock):
        counts = write(record, path, identity.machine_id(record.data))
    texts = counts["notes"] + counts["edit"]
    return BackupResult(path, counts["turns"], counts["commits"], texts, counts["memory"])


def _spare_backups(data: DataFolder) -> list[Path]:
    """Latest first. The journal has all that these have, unlike one from before it was lost."""
    return [
        each for each in data.local_backups() if each != journal.safekeeping.backup_to_restore(data)
    ]


def _write_local(record: Record) -> None:
    data = record.data
    data.backups.mkdir(mode=0o700, exist_ok=True)
    path = data.backups / f"{time.strftime('%Y%m%d-%H%M%S')}.sessrec"
    if path != journal.safekeeping.backup_to_restore(data):
        write(record, path, identity.machine_id(data))


def back_up_locally(record: Record) -> None:
    with record.locked():
        identity.refresh(record.db, record.registry.repos.values())
    with locked(record.data.backup_lock):
        _write_local(record)
        for old in _spare_backups(record.data)[KEPT:]:
            old.unlink()


@contextmanager
def erasing(record: Record) -> Iterator[None]:
    """Local backups give way to a new one. Call with the drain lock held."""
    data = record.data
    with locked(data.backup_lock):
        outdated = [*_spare_backups(data), *data.backups.glob(".*")]
        if journal.safekeeping.backup_to_restore(data) is None:
            outdated += data.root.glob(f"{data.journal.name}.damaged-*")
        try:
            yield
        finally:
            for old in outdated:
                os.unlink(old)
        if outdated:
            _write_local(record)

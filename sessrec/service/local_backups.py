"""The backups that sessrec makes by itself. None is deleted until a newer one is whole on disk."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder
from sessrec.memory import project
from sessrec.record import journal
from sessrec.record.backup import file, identity
from sessrec.record.backup.collecting import Collector
from sessrec.record.journal.identities import Identity
from sessrec.service.record import Record

_KEPT = 3


def _unlisted_projects(record: Record) -> list[Identity]:
    """Identify the repos that aren't listed, and that have memories through the global layer."""
    tops = filter(Path.is_dir, map(Path, journal.memory_runs.homes(record.db)))
    projects = filter(None, (project.at(top, record.registry) for top in tops))
    return [
        identity.of_checkout(record.db, each.known_id, each.name, each.here.top, ())
        for each in projects
        if each.repo is None and each.known_id
    ]


def write(record: Record, path: Path) -> Counter[str]:
    """Write a backup from one view of the journal. It needs no drain lock, so recording goes on."""
    machine = identity.machine_id(record.data)
    with journal.snapshot(record.db):
        collector = Collector(
            record.db, record.registry, record.redact, machine, _unlisted_projects(record)
        )
        file.write(path, collector.header, collector.everything())
    return collector.counts


def _spare_backups(data: DataFolder) -> list[Path]:
    """List the backups that hold no more than the journal does, latest first."""
    of_a_lost_journal = journal.safekeeping.backup_to_restore(data)
    return [each for each in data.local_backups() if each != of_a_lost_journal]


def _write_new(record: Record) -> None:
    folder = record.data.backups
    folder.mkdir(mode=0o700, exist_ok=True)
    name = time.strftime("%Y%m%d-%H%M%S")
    while (folder / f"{name}.sessrec").exists():
        name += "+"
    write(record, folder / f"{name}.sessrec")


def add_one(record: Record) -> None:
    with record.locked():
        identity.refresh(record.db, record.registry.repos.values())
    with locked(record.data.backup_lock):
        _write_new(record)
        for old in _spare_backups(record.data)[_KEPT:]:
            old.unlink()


@contextmanager
def erasing(record: Record) -> Iterator[None]:
    """Surround an erasure: check the journal first, and afterwards clear all its older copies.

    If anything fails, the older copies stay. Call with the drain lock held.
    """
    data = record.data
    journal.check(record.db)
    with locked(data.backup_lock):
        data.unfinished_erasure.touch()
        yield
        journal.erasure.purge(record.db)
        outdated = [*_spare_backups(data), *filter(Path.is_file, data.backups.glob(".*"))]
        if journal.safekeeping.backup_to_restore(data) is None:
            outdated += journal.safekeeping.damaged_journals(data)
        if outdated:
            _write_new(record)
        for old in outdated:
            old.unlink(missing_ok=True)
        data.unfinished_erasure.unlink()

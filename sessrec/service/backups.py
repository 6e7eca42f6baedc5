"""The `backup` command."""

from dataclasses import dataclass
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, abbreviate, real
from sessrec.record.backup import identity
from sessrec.service import local_backups
from sessrec.service.drain import drain
from sessrec.service.record import Record


@dataclass(frozen=True)
class BackupResult:
    file: Path
    turns: int
    commits: int
    texts: int
    memories: int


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
        counts = local_backups.write(record, path)
    texts = counts["notes"] + counts["edit"]
    return BackupResult(path, counts["turns"], counts["commits"], texts, counts["memory"])

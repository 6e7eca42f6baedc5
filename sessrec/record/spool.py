"""The files that the launcher leaves for the worker.

Each is a format tag and `name=value` fields, all ended by NUL, then one more NUL and the payload.
"""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Unreadable
from sessrec.base.paths import DataFolder

FORMAT_TAG = b"sessrec-spool-1"
KEEP_UNREADABLE_DAYS = 7
_ABANDONED_AFTER_SECONDS = 3600


@dataclass(frozen=True, order=True)
class Waiting:
    at: int
    process: int  # Breaks ties, since file times are only good to a few milliseconds.
    path: str
    size: int

    @property
    def name(self) -> str:
        """Unique for ever, unlike the file's name."""
        return f"{os.path.basename(self.path)}@{self.at}"


@dataclass(frozen=True)
class SpoolEvent:
    name: str
    at: int
    fields: dict[str, str]
    payload: bytes

    def __getitem__(self, field: str) -> str:
        return self.fields.get(field, "")

    @property
    def branch(self) -> str | None:
        """The branch that is checked out, or the one that is being rebased."""
        ref = self["ref"] or self["rebasing"]
        return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None

    @property
    def sessions(self) -> list[tuple[str, str]]:
        """The agent sessions that the hook's environment named."""
        named = [(key.partition("."), value) for key, value in self.fields.items() if value]
        return [(agent, value) for (kind, _, agent), value in named if kind == "session"]


def is_disabled() -> bool:
    """As the launcher reads it."""
    return os.environ.get("SESSREC_DISABLE", "") not in ("", "0")


def _entries(folder: Path, suffix: str) -> list[Waiting]:
    found = []
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(suffix):
                process = entry.name.partition("-")[0]
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    order = int(process) if process.isdecimal() else 0
                    found.append(Waiting(status.st_mtime_ns, order, entry.path, status.st_size))
    return sorted(found)


def waiting(data: DataFolder) -> list[Waiting]:
    """Complete files, oldest first."""
    return [file for file in _entries(data.spool, "") if not file.path.endswith(".part")]


def unreadable(data: DataFolder) -> list[Waiting]:
    return _entries(data.unreadable, "")


def read(file: Waiting, limit: int) -> SpoolEvent:
    if file.size > limit:
        raise Unreadable("too large")
    try:
        header, separator, payload = Path(file.path).read_bytes().partition(b"\0\0")
    except OSError as error:
        raise Unreadable(error.strerror) from None
    tag, *fields = header.split(b"\0")
    if tag != FORMAT_TAG or not separator:
        raise Unreadable("not a spool file of a known format")
    pairs = (field.decode(errors="replace").partition("=") for field in fields)
    return SpoolEvent(file.name, file.at, {key: value for key, _, value in pairs}, payload)


def set_aside(data: DataFolder, file: Waiting) -> None:
    data.unreadable.mkdir(mode=0o700, exist_ok=True)
    os.replace(file.path, data.unreadable / file.name)
    os.utime(data.unreadable / file.name)  # Its days are counted from now.


def tidy(data: DataFolder) -> None:
    """Expire what was set aside, and take up the files of launchers that were killed."""
    now = time.time()
    for file in unreadable(data):
        if now - file.at / 1e9 > KEEP_UNREADABLE_DAYS * 86400:
            with suppress(OSError):
                os.unlink(file.path)
    for file in _entries(data.spool, ".part"):
        if now - file.at / 1e9 > _ABANDONED_AFTER_SECONDS:
            if file.size:
                os.replace(file.path, f"{file.path}-{file.at}.event")
            else:
                os.unlink(file.path)

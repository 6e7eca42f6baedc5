"""The files that the launcher leaves for the worker.

Each is a format tag and `name=value` fields, all ended by NUL, then one more NUL and the payload.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Unreadable
from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder
from sessrec.base.text import decode, storable

FORMAT_TAG = b"sessrec-spool-1"
KEEP_UNREADABLE_DAYS = 7
_ABANDONED_AFTER_SECONDS = 3600
_UNFINISHED = ".part"
# The causes for which the launcher drops an event, as it names them.
LOSSES = {
    "unwritable": "the spool could not be written to",
    "cut-short": "its write was cut short, by a full disk or a limit such as `ulimit -f`",
}


@dataclass(frozen=True, order=True)
class SpoolFile:
    at: int
    process: int  # Breaks ties, since file times are only good to a few milliseconds.
    path: str
    size: int

    @property
    def name(self) -> str:
        """A name that is never used again, unlike the file's own."""
        return f"{os.path.basename(self.path)}@{self.at}"

    @property
    def age_in_seconds(self) -> float:
        return (time.time_ns() - self.at) / SECOND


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
        if not ref.startswith("refs/heads/"):
            return None
        return ref.removeprefix("refs/heads/")

    @property
    def sessions(self) -> dict[str, str]:
        """The sessions that the hook's environment named, by their agents."""
        named = {}
        for field, value in self.fields.items():
            if field.startswith("session.") and value:
                named[field.removeprefix("session.")] = value
        return named


def is_disabled() -> bool:
    """Tell whether SESSREC_DISABLE is set, by the launcher's rule."""
    return os.environ.get("SESSREC_DISABLE", "") not in ("", "0")


def files_in(folder: Path) -> list[SpoolFile]:
    """List a folder's spool files, oldest first."""
    found = []
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            prefix = entry.name.partition("-")[0]
            process = int(prefix) if prefix.isdecimal() else 0
            with suppress(FileNotFoundError):
                status = entry.stat()
                found.append(SpoolFile(status.st_mtime_ns, process, entry.path, status.st_size))
    return sorted(found)


def waiting(data: DataFolder) -> list[SpoolFile]:
    """List the complete files in the spool."""
    return [file for file in files_in(data.spool) if not file.path.endswith(_UNFINISHED)]


def left_in(folders: list[Path]) -> list[SpoolFile]:
    """List the events in repos' own folders, where hooks leave them if the spool is read-only."""
    found = []
    for folder in folders:
        with suppress(OSError):
            if any(name.endswith(".event") for name in os.listdir(folder)):
                found += [file for file in files_in(folder) if file.path.endswith(".event")]
    return found


def unreadable(data: DataFolder) -> list[SpoolFile]:
    return files_in(data.unreadable)


def payloads_at_rest(data: DataFolder) -> list[Path]:
    """List the files that still hold a payload after a drain."""
    return [
        *data.unreadable.glob("*"),
        *data.spool.glob(f"*{_UNFINISHED}"),
        *data.visits.glob("*/*"),
    ]


def read(file: SpoolFile, limit: int) -> SpoolEvent:
    if file.size > limit:
        raise Unreadable(f"larger than {limit >> 20} MiB")
    try:
        content = Path(file.path).read_bytes()
    except OSError as error:
        raise Unreadable(error.strerror) from None
    header, separator, payload = content.partition(b"\0\0")
    tag, _, rest = header.partition(b"\0")
    if tag != FORMAT_TAG or not separator:
        raise Unreadable("not a spool file of a known format")
    fields = {}
    for field in storable(decode(rest)).split("\0"):
        name, _, value = field.partition("=")
        fields[name] = value
    return SpoolEvent(file.name, file.at, fields, payload)


def set_aside(data: DataFolder, file: SpoolFile, cause: str) -> None:
    """Move an unreadable file out of the spool.

    `cause` goes into its name, so it holds no recorded text.
    """
    data.unreadable.mkdir(mode=0o700, exist_ok=True)
    path = data.unreadable / f"{file.name}~{cause.replace(' ', '-').replace('/', '')}"
    shutil.move(file.path, path)  # One that was left in a repo may be on another disk.
    os.utime(path)  # Its days are counted from now.


def why_set_aside(file: SpoolFile) -> str:
    cause = os.path.basename(file.path).partition("~")[2]
    return cause.replace("-", " ") or "no cause is on record"


def tidy(data: DataFolder) -> None:
    """Expire what was set aside, and take up the files of launchers that were killed."""
    for file in unreadable(data):
        if file.age_in_seconds > KEEP_UNREADABLE_DAYS * 86400:
            with suppress(OSError):
                os.unlink(file.path)
    for file in files_in(data.spool):
        if file.path.endswith(_UNFINISHED) and file.age_in_seconds > _ABANDONED_AFTER_SECONDS:
            if file.size:
                os.replace(file.path, f"{file.path}-{file.at}.event")
            else:
                os.unlink(file.path)

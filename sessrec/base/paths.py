"""Where the config and the data folder are, and the one spelling of a path."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from sessrec.base.errors import SessrecError

LAUNCHER_NAME = "sessrec-hook"
RUNNER_NAME = f"{LAUNCHER_NAME}-run"
FORMER_RUNNER_NAME = f"{LAUNCHER_NAME}-port"  # What 1.1.0's ported hooks start.

# The spelling of each folder that `know` was given, by its device and inode.
_spellings: dict[tuple[int, int], str] = {}


def absolute(path: str | Path, start: Path | None = None) -> Path:
    """Expand `~` and make `path` absolute from `start` or the current folder. Symlinks stay."""
    return Path(os.path.abspath(os.path.join(start or "", os.path.expanduser(path))))


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(folder)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _known_spelling(folder: str) -> str | None:
    identity = _identity(folder)
    known = _spellings.get(identity) if identity else None
    if known is None or known == folder:
        return known
    is_still_there = _identity(known) == identity and os.path.realpath(known) == known
    return known if is_still_there else None


def know(folder: str | Path) -> str:
    """Fix the spelling that `real` gives a folder, and return it. The first one given stays.

    Where a disk ignores letter case, and with a bind mount, paths without a symlink can differ
    and yet lead to one folder.
    """
    spelling = _known_spelling(str(folder)) or str(folder)
    identity = _identity(spelling)
    if identity:
        _spellings[identity] = spelling
    return spelling


def real(path: str | Path) -> Path:
    """Resolve symlinks, and spell the innermost known folder on the path as it is known."""
    resolved = folder = os.path.realpath(path)
    while folder:
        known = _known_spelling(folder)
        if known:
            return Path(known + resolved.removeprefix(folder))
        folder = folder.rpartition("/")[0]
    return Path(resolved)


def is_inside(path: Path, folder: Path) -> bool:
    """Tell whether an absolute path is at or under `folder`, faster than `is_relative_to`."""
    return path.parts[: len(folder.parts)] == folder.parts


def relative(path: Path, folder: Path) -> str:
    """Return a path that is inside `folder` relative to it, faster than `relative_to`."""
    return "/".join(path.parts[len(folder.parts) :]) or "."


def _xdg(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative value.
    value = os.environ.get(variable, "")
    if os.path.isabs(value):
        return Path(value)
    return Path.home() / default


def user_config_folder() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def user_data_folder() -> Path:
    return _xdg("XDG_DATA_HOME", ".local/share")


def editor_folders(*names: str) -> list[Path]:
    """List where editors of VS Code's family keep a user's state, on Linux and on macOS."""
    parents = (user_config_folder(), Path.home() / "Library/Application Support")
    return [parent / name / "User" for parent in parents for name in names]


def config_file(option: Path | None = None) -> Path:
    chosen = option or os.environ.get("SESSREC_CONFIG")
    if chosen:
        return absolute(chosen)
    return user_config_folder() / "sessrec" / "sessrec.toml"


def abbreviate(path: Path) -> str:
    """Return `path` with `~` for the home folder."""
    for home in (Path.home(), real(Path.home())):
        if home != home.parent and path.is_relative_to(home):
            return str("~" / path.relative_to(home))
    return str(path)


def shell_word(path: Path) -> str:
    """Return `path` shortened and quoted, ready to paste into a shell."""
    short = abbreviate(path)
    if short.startswith("~/"):
        return f"~/{shlex.quote(short[2:])}"
    return shlex.quote(str(path))


class ReadOnlyFolder(SessrecError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"the data folder, {abbreviate(folder)}, is read-only here, and this must write to it",
            "Run the command outside the agent's sandbox, or make that folder writable.",
        )


class DataFolder(NamedTuple):
    """sessrec's private folder. The launcher knows `spool`, `awake`, `stalled` and `spool-full`."""

    root: Path

    @classmethod
    def find(cls) -> "DataFolder":
        chosen = os.environ.get("SESSREC_HOME")
        if chosen:
            return cls(absolute(chosen))
        return cls(user_data_folder() / "sessrec")

    def is_read_only(self) -> bool:
        """Tell whether this process can't write to the folder, or can't make it."""
        nearest = next(each for each in (self.root, *self.root.parents) if os.path.exists(each))
        return nearest.is_dir() and not os.access(nearest, os.W_OK)

    def require_writable(self) -> None:
        if self.is_read_only():
            raise ReadOnlyFolder(self.root)

    def create(self) -> None:
        self.require_writable()
        for folder in (self.root, self.spool):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if folder.stat().st_mode & 0o077:
                folder.chmod(0o700)

    @property
    def launcher(self) -> Path:
        return self.root / LAUNCHER_NAME

    @property
    def runner(self) -> Path:
        """The script that starts each ported hook."""
        return self.root / RUNNER_NAME

    @property
    def runs(self) -> Path:
        """The folder where the runner notes each run, until a drain takes the notes."""
        return self.root / "runs"

    def dropped(self, cause: str) -> Path:
        """Return the file that marks an event lost for this cause, until the next import."""
        return self.root / f"dropped-{cause}"

    @property
    def registry(self) -> Path:
        return self.root / "settings.json"

    @property
    def journal(self) -> Path:
        return self.root / "journal.db"

    @property
    def notes(self) -> Path:
        """The folder that has each repo's notes, under the repo's id."""
        return self.root / "notes"

    @property
    def memories(self) -> Path:
        """The folder that has each project's memories, under the project's id."""
        return self.root / "memory"

    @property
    def pins(self) -> Path:
        """The folder for what is fetched for pinned profiles."""
        return self.root / "pins"

    @property
    def spool(self) -> Path:
        return self.root / "spool"

    @property
    def visits(self) -> Path:
        """The folder for turns that began outside the listed repos and have changed none yet."""
        return self.root / "visits"

    @property
    def backups(self) -> Path:
        """The folder for the backups that sessrec makes by itself."""
        return self.root / "backups"

    def local_backups(self) -> list[Path]:
        """Return the automatic backups, latest first."""
        files = [*self.backups.glob("*.sessrec"), *self.backups.glob("*.db")]
        return sorted(files, key=os.path.getmtime, reverse=True)

    @property
    def backup_lock(self) -> Path:
        return self.root / "backup.lock"

    @property
    def last_turn(self) -> Path:
        """The file with the highest turn number, in case the journal is lost."""
        return self.root / "last-turn"

    @property
    def journal_lost(self) -> Path:
        """The file that names the latest backup of a lost journal, until that is restored."""
        return self.root / "journal-lost"

    @property
    def repos_awaited(self) -> Path:
        """A file that exists while the journal has the record of a repo that isn't listed here."""
        return self.root / "repos-awaited"

    @property
    def reader_token(self) -> Path:
        return self.root / "reader-token"

    @property
    def reader_port(self) -> Path:
        return self.root / "reader-port"

    @property
    def reader_lock(self) -> Path:
        """The lock that a reader holds while it serves on the kept port."""
        return self.root / "reader.lock"

    @property
    def machine_id(self) -> Path:
        return self.root / "machine-id"

    @property
    def unreadable(self) -> Path:
        return self.root / "unreadable"

    @property
    def sync_lock(self) -> Path:
        return self.root / "sync.lock"

    @property
    def drain_lock(self) -> Path:
        return self.root / "drain.lock"

    @property
    def awake(self) -> Path:
        """A file that exists while a worker runs, so that a burst of events starts only one."""
        return self.root / "awake"

    @property
    def stalled(self) -> Path:
        """A file that exists after the launcher's worker failed, until a drain succeeds."""
        return self.root / "stalled"

    @property
    def spool_full(self) -> Path:
        return self.root / "spool-full"

    @property
    def unfinished_erasure(self) -> Path:
        """A file that exists while a `forget` has yet to clear the journal's free pages."""
        return self.root / "forgetting"

    @property
    def worker_log(self) -> Path:
        return self.root / "worker.log"

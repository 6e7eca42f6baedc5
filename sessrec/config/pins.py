"""A profile's pinned commit, and what the data folder holds of it. Nothing here fetches."""

import json
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from sessrec.agents.facts import Json
from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder
from sessrec.config import script_files
from sessrec.config.models import Hook
from sessrec.config.script_files import ScriptFile
from sessrec.git import urls

FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class PinProblem(UsageError):
    """A pinned profile can't be used yet. The commands that mend this must still run."""


def version(rev: str | None, commit: str) -> str:
    """Return the rev and the start of the commit, such as `v1.4 (0a1b2c3d)`."""
    if rev and commit and not FULL_COMMIT.fullmatch(rev):
        return f"{rev} ({commit[:8]})"
    return commit[:8]


@dataclass(frozen=True)
class Pin:
    """The remote and the commit that a profile's hooks are taken from."""

    url: str
    rev: str | None = None
    commit: str = ""

    @property
    def shown_url(self) -> str:
        return urls.shown(self.url)

    @property
    def version(self) -> str:
        return version(self.rev, self.commit)

    def mistake(self) -> tuple[str, str] | None:
        """Return the key that is wrong and what is wrong with it, if any is."""
        if not urls.is_safe(self.url):
            return "url", "expected an https, ssh or file URL, or the path of a git repo"
        if self.rev is not None and not re.fullmatch(r"(?!-)[^\s\x00~^:?*\[\\]+", self.rev):
            return "rev", "expected a tag, a branch or a commit's id"
        if self.commit and not FULL_COMMIT.fullmatch(self.commit):
            return "commit", "expected a commit's full id, in lower case"
        return None


@dataclass(kw_only=True)
class ImportReport:
    """The hooks that an import took from a source, and what to tell the user about it."""

    hooks: list[Json] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # Files, each with the reason.
    needs: list[str] = field(default_factory=list)
    permissions_left: int = 0
    remarks: list[str] = field(default_factory=list)

    def reported(self) -> dict[str, Any]:
        """Return the fields above, to build another kind of report from."""
        return {each.name: getattr(self, each.name) for each in fields(ImportReport)}


@dataclass
class Reading(ImportReport):
    """The import of a fetched commit, with the version of sessrec that made it."""

    version: str
    scripts: list[str]


@dataclass(frozen=True)
class Place:
    """The folder that holds one fetched commit."""

    folder: Path

    @classmethod
    def of(cls, commit: str) -> "Place":
        return cls(DataFolder.find().pins / commit)

    @property
    def source(self) -> Path:
        """The whole commit, kept so that a later sessrec can read it again offline."""
        return self.folder / "source"

    @property
    def files(self) -> Path:
        """The scripts that were taken, each at its path in a repo."""
        return self.folder / "files"

    @property
    def reading_file(self) -> Path:
        return self.folder / "reading.json"

    @property
    def failure_file(self) -> Path:
        return self.folder / "failure.json"

    def reading(self) -> Reading | None:
        """Return what was taken, or None if the commit has to be fetched or read again."""
        try:
            reading = Reading(**json.loads(read_text(self.reading_file) or ""))
            for hook in reading.hooks:
                Hook(**hook)
        except (ValueError, TypeError):
            return None
        is_whole = all((self.files / name).is_file() for name in reading.scripts)
        return reading if is_whole else None

    def scripts(self, reading: Reading) -> list[ScriptFile]:
        return [script_files.read_one(self.files / name, name) for name in reading.scripts]

    def failure(self) -> SessrecError | None:
        """Return why the last try to fetch or read the commit failed."""
        text = read_text(self.failure_file)
        return SessrecError(*json.loads(text)) if text else None


def fetched(name: str, pin: Pin) -> tuple[list[Hook], list[ScriptFile]]:
    """Return the hooks and scripts of a profile's pinned commit."""
    if not pin.commit:
        raise PinProblem(
            f"the profile {name!r} has a `url` but no `commit`",
            f"sessrec profile update {name}  # shows what it holds, and pins it",
        )
    place = Place.of(pin.commit)
    reading = place.reading()
    if reading:
        return [Hook(**hook) for hook in reading.hooks], place.scripts(reading)
    message = f"the profile {name!r} at {pin.version} is not fetched yet"
    failure = place.failure()
    if failure:
        raise PinProblem(f"{message}: {failure}", f"sessrec sync  # {failure.fix}")
    raise PinProblem(f"{message}: sessrec sync", "sessrec sync")

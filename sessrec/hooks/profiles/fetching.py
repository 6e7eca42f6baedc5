"""Fetching the commits that profiles are pinned to, and reading their hooks."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import tomlkit

from sessrec import __version__
from sessrec.base.errors import SessrecError, UsageError, describe, fix_for
from sessrec.base.files import write_text
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.config.pins import FULL_COMMIT, Pin, Place, Reading
from sessrec.git import urls
from sessrec.git.mirror import Mirror, Unreachable
from sessrec.hooks.profiles import imported, importing, vetting
from sessrec.hooks.profiles.importing import Imported

_LEFT_FILE = "left.json"  # Beside the unpacked commit: what it lacks.


@contextmanager
def _mirror(url: str) -> Iterator[Mirror]:
    """Yield the local copy of a remote, with the lock on all that is fetched."""
    data = DataFolder.find()
    data.create()
    data.pins.mkdir(exist_ok=True)
    digest = hashlib.sha256(url.encode()).hexdigest()[:16]
    with locked(data.pins / "lock"):
        yield Mirror(url, data.pins / f"{digest}.git")


def _fetch_commit(mirror: Mirror, pin: Pin) -> None:
    if not mirror.has(pin.commit):
        mirror.refresh()
    if not mirror.has(pin.commit):
        with suppress(Unreachable):
            mirror.fetch_by_id(pin.commit)
    if not mirror.has(pin.commit):
        raise SessrecError(
            f"{pin.shown_url} has no commit {pin.commit}",
            "Push that commit, or move the pin with `sessrec profile update`.",
        )


def _unpack(mirror: Mirror, pin: Pin, place: Place) -> None:
    new = place.source.with_suffix(".new")
    shutil.rmtree(new, ignore_errors=True)
    left = mirror.unpack(pin.commit, new / urls.repo_name(pin.url))
    write_text(new / _LEFT_FILE, json.dumps(left))
    new.rename(place.source)


def _read_source(pin: Pin, place: Place) -> Imported:
    [top] = [path for path in place.source.iterdir() if path.is_dir()]
    try:
        found = vetting.vetted(importing.read(top))
        imported.check(top, tomlkit.dumps({"hooks": found.hooks}))
    except SessrecError as error:
        message = str(error)
        for spelling in (str(top), abbreviate(top)):
            message = message.replace(spelling, f"{pin.shown_url}@{pin.commit[:8]}")
        raise SessrecError(message, "Correct that at the source, or choose another rev.") from None
    not_unpacked = json.loads((place.source / _LEFT_FILE).read_text())
    found = replace(found, left=found.left + not_unpacked + vetting.keys_left(top))
    if not found.hooks and not found.files:
        raise SessrecError(
            f"{pin.shown_url} has no hooks to take at {pin.version}",
            f"Left: {'; '.join(found.left)}" if found.left else "Choose another rev.",
        )
    return found


def _store(found: Imported, place: Place) -> Reading:
    for name, copy in found.files.items():
        imported.write_file(place.files / name, copy)
    reading = Reading(__version__, list(found.files), **found.reported())
    write_text(place.reading_file, json.dumps(vars(reading), indent=2, default=str) + "\n")
    return reading


def fetch(pin: Pin) -> Reading:
    """Return what a pinned commit holds. The remote is asked only if the commit is not here."""
    place = Place.of(pin.commit)
    reading = place.reading()
    if reading and reading.version == __version__:
        return reading
    with _mirror(pin.url) as mirror:
        if not place.source.exists():
            _fetch_commit(mirror, pin)
            _unpack(mirror, pin, place)
        place.failure_file.unlink(missing_ok=True)
        return _store(_read_source(pin, place), place)


def fetch_each(pins: Iterable[Pin]) -> None:
    """Fetch these commits. A failure is stored, and becomes the problem of its profile alone."""
    for pin in pins:
        if not pin.commit or pin.mistake():
            continue
        try:
            fetch(pin)
        except (SessrecError, OSError) as error:
            failure = json.dumps([describe(error), fix_for(error)])
            write_text(Place.of(pin.commit).failure_file, failure)


def resolve(url: str, rev: str | None, may_be_offline: bool = False) -> tuple[Pin, list[str]]:
    """Return a pin to the commit that `rev` stands for at the remote, and any remarks.

    With `may_be_offline`, a tag or an id that was fetched earlier will do if the remote is away.
    """
    pin = Pin(url, rev)
    mistake = pin.mistake()
    if mistake:
        raise UsageError(": ".join(mistake), "Correct that, and run the command again.")
    with _mirror(url) as mirror:
        try:
            mirror.refresh()
        except Unreachable as error:
            known = mirror.fixed_commit(rev) if rev and may_be_offline else None
            if known is None:
                raise
            return replace(pin, commit=known), [f"Used {rev} as it was last fetched ({error})."]
        commit = rev if rev and FULL_COMMIT.fullmatch(rev) else mirror.commit_of(rev)
        if commit is None:
            wanted = f"tag, branch or commit {rev!r}" if rev else "commit on its default branch"
            raise SessrecError(f"{pin.shown_url} has no {wanted}", "Name another with --rev.")
        return Pin(url, rev or mirror.default_branch(), commit), []

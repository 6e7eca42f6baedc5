"""What the commands `recording-state` and `extract-session-notes` do to the record."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessrec.agents.base import Source
from sessrec.agents.facts import HookReport
from sessrec.agents.table import CLAUDE_CODE, CLAUDE_TRANSCRIPTS
from sessrec.base.errors import SessrecError
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, absolute
from sessrec.config import registry as registries
from sessrec.config.registry import Registry, Repo
from sessrec.git import history
from sessrec.git.checkouts import Checkout, checkout_around, home_checkout
from sessrec.hooks.recipe import state_file
from sessrec.hooks.recipe.state_file import RecordingState
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.intake.parsing import TranscriptFile
from sessrec.record.intake.places import ForcedLocator, Place, place_of
from sessrec.record.intake.recorder import Recorder
from sessrec.record.intake.transcripts import SessionReading
from sessrec.record.journal.commits import WhereMade
from sessrec.record.journal.events import HOOK
from sessrec.service.drain import drain
from sessrec.service.record import Record, open_record


def _register_unlisted(data: DataFolder, checkout: Checkout) -> None:
    """Add a repo to the registry as inactive, so that a script can record without a config."""
    home = home_checkout(checkout.top)
    data.create()
    with locked(data.sync_lock):
        registry = registries.load(data)
        if home is None or registry.of(home.common_dir):
            return
        repo = Repo(
            id=secrets.token_hex(8),
            name=home.top.name,
            listed=str(home.top),
            root=str(home.top),
            common=str(home.common_dir),
            since=int(time.time()),
            active=False,
            data=data,
        )
        registry.repos[repo.id] = repo
        registries.save(data, registry)


@contextmanager
def _recording_in(data: DataFolder, folder: Path) -> Iterator[tuple[Record, Place]]:
    """Open and lock the record, with the repo at `folder` recorded even if it has no layers."""
    checkout = checkout_around(folder)
    if checkout is None:
        fix = f"Run it in one, or set {CLAUDE_CODE.project_variable}."
        raise SessrecError("not in a git repo", fix)
    if not registries.load(data).of(checkout.common_dir):
        _register_unlisted(data, checkout)

    def activate(registry: Registry) -> None:
        repo = registry.of(checkout.common_dir)
        if repo and not repo.active:
            repo.active = True
            repo.layers = ["ignore"]

    with open_record(data) as record, record.locked():
        drain(record)
        record.adjust_settings(activate)
        repo = record.registry.of(checkout.common_dir)
        if repo is None:
            raise SessrecError("the repo has no work tree", "Add one with: git worktree add FOLDER")
        yield record, place_of(repo, checkout)


def maybe_start(data: DataFolder, folder: Path) -> RecordingState | None:
    with _recording_in(data, folder) as (record, place):
        return state_file.maybe_start(RepoContext(record.db, place.repo, record.redact))


def maybe_stop(data: DataFolder, folder: Path) -> RecordingState | None:
    """Stop an automatic recording if it is due, and return it with the present branch."""
    with _recording_in(data, folder) as (record, place):
        stopped = state_file.maybe_stop(RepoContext(record.db, place.repo, record.redact))
    if stopped is None:
        return None
    return RecordingState(stopped.feature, place.branch, stopped.automatic)


def record_commit(data: DataFolder, folder: Path, session: str | None) -> None:
    with _recording_in(data, folder) as (record, place):
        session_id = None
        if session:
            session_id = journal.sessions.find_or_add(record.db, CLAUDE_CODE.name, session)
        where = WhereMade(place.repo.id, time.time_ns(), place.worktree, place.branch)
        for sha in history.rev_list(Path(place.top), "-1", "HEAD"):
            journal.commits.add_hooked(record.db, where, sha, session_id)
        drain(record, also=[place.repo])


def _read(record: Record, locator: ForcedLocator, path: Path) -> None:
    transcript = TranscriptFile(CLAUDE_TRANSCRIPTS, Source(path))
    SessionReading(record.db, locator, record.redact, live=True).read(transcript)


def record_transcript(data: DataFolder, folder: Path, transcript: Path) -> None:
    with _recording_in(data, folder) as (record, place):
        locator = ForcedLocator(data, record.db, record.registry, place.repo)
        _read(record, locator, transcript)
        drain(record, also=[place.repo])


def record_stop(data: DataFolder, folder: Path, report: HookReport) -> None:
    with _recording_in(data, folder) as (record, place):
        locator = ForcedLocator(data, record.db, record.registry, place.repo)
        for path in report.transcripts:
            if absolute(path).exists():
                _read(record, locator, absolute(path))
        # The transcript often lacks the final reply when Stop fires.
        with journal.transaction(record.db):
            recorder = Recorder(record.db, locator, record.redact, HOOK)
            for fact in report.facts:
                if fact.turn:
                    recorder.add(CLAUDE_CODE.name, fact, place, time.time_ns())
            recorder.finish()
        drain(record, also=[place.repo])

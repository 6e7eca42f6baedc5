"""The open journal, the settings that go with it, and the drain lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sessrec.base import locks
from sessrec.base.files import signature
from sessrec.base.paths import DataFolder, real
from sessrec.config import registry as registries
from sessrec.config.registry import Registry
from sessrec.git.checkouts import checkout_around, id_file
from sessrec.record import journal
from sessrec.record.intake import spool
from sessrec.record.intake.masks import Masks
from sessrec.record.intake.spool import SpoolFile
from sessrec.record.journal import Journal
from sessrec.record.journal.changes import Reader

DRAINED = Reader("drain")


class Record:
    """The open journal, with the settings and the masks that go with it.

    A `sync` may list a repo or add a pattern at any time, so don't hold on to `registry`. With
    stale settings, a drain would drop the new repo's events and store what the new pattern hides.
    They are loaded again whenever the lock is taken, and between the steps of a drain.
    """

    def __init__(self, data: DataFolder, db: Journal, here: Path) -> None:
        self.data = data
        self.db = db
        self.here = here  # The folder that the user asks from.
        self.registry = Registry()
        self.redact = Masks()
        self._settings_signature: str | None = None
        self._adjust: Callable[[Registry], None] = lambda registry: None
        self.reload_settings()

    def reload_settings(self) -> None:
        """Load the settings again if a sync has changed them, which costs one stat if not."""
        now = signature(self.data.registry)
        if now != self._settings_signature:
            self.registry = registries.load(self.data)
            self._adjust(self.registry)
            self._settings_signature = now
            self.reload_masks()

    def reload_masks(self) -> None:
        self.redact.use(self.registry.redact_patterns, journal.erased_texts.known(self.db))

    def adjust_settings(self, adjust: Callable[[Registry], None]) -> None:
        """Change the settings for this process alone, now and whenever they are loaded again."""
        self._adjust = adjust
        self._settings_signature = None
        self.reload_settings()

    def changed_repos(self) -> list[str]:
        """List the repos with changes that no drain has looked at yet."""
        return [repo for repo in self.registry.repos if DRAINED.is_behind(self.db, repo)]

    def waiting_events(self) -> list[SpoolFile]:
        """List the spool's events, with those that git's hooks had to leave in their repos."""
        folders = [id_file(Path(repo.common)).parent for repo in self.registry.active()]
        return sorted(spool.waiting(self.data) + spool.left_in(folders))

    def new_masks(self) -> dict[str, str]:
        """Return the state of each source of masks that the stored text has yet to be masked by."""
        applied = journal.masking.applied(self.db)
        states = self.redact.states().items()
        return {source: state for source, state in states if state != applied.get(source, "")}

    @contextmanager
    def locked(self, timeout: float = locks.LONG_WAIT_SECONDS) -> Iterator[None]:
        """Hold the drain lock, which every change to the journal or the notes needs."""
        self.data.require_writable()
        with locks.locked(self.data.drain_lock, timeout):
            self.reload_settings()
            self.reload_masks()
            yield

    def take_notices(self) -> list[str]:
        """Take what happened in the background, unless another process is writing."""
        if not journal.notices.untold(self.db) or self.data.is_read_only():
            return []
        with suppress(locks.LockIsHeld), self.locked(timeout=1):
            notices = journal.notices.untold(self.db)
            journal.notices.clear(self.db)
            return notices
        return []

    def is_locked(self) -> bool:
        return locks.is_held(self.data.drain_lock)


def registry_seen_from(data: DataFolder, here: Path) -> Registry:
    """Load the synced repos, and find the one at `here` again if it has moved."""
    registry = registries.load(data)
    _follow_move(data, registry, here)
    return registry


def _follow_move(data: DataFolder, registry: Registry, here: Path) -> None:
    checkout = checkout_around(here)
    if checkout is None:
        return
    repo = registry.of(checkout.common_dir)
    if repo:
        registries.follow_move(data, repo, checkout.common_dir)


@contextmanager
def open_record(data: DataFolder, here: Path | None = None) -> Iterator[Record]:
    """Open the record. `here` is the user's folder, which a background process lacks."""
    with journal.opened(data) as db:
        record = Record(data, db, here or data.root)
        if here:
            _follow_move(data, record.registry, here)
        yield record


def owner_if_not(record: Record, config: Path) -> Path | None:
    """Return the config that the data folder belongs to, if it is another one."""
    if record.registry.config in (None, str(real(config))):
        return None
    return Path(str(record.registry.config))

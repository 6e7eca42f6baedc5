"""Before a read: taking in what is waiting, unless somebody else is at it for long."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.locks import LockIsHeld
from sessrec.config.registry import Repo
from sessrec.git.refs import reflog_signature
from sessrec.record import journal
from sessrec.record.intake import hook_runs, off_record, spool, watching
from sessrec.service.record import Record
from sessrec.views.costs import cost_table, pricing
from sessrec.views.costs.rates import PriceList
from sessrec.views.results import MORE_IS_COMING
from sessrec.views.search import search_index

PATIENCE_SECONDS = 3  # Enough for the worker's ordinary drain, and not for an import.


def _has_unread_reflog(record: Record, repo: Repo) -> bool:
    if not repo.active or repo.checkout() is None:
        return False
    last = journal.repos.reflog_position(record.db, repo.id)
    return last.signature != reflog_signature(repo.common)


def _is_anything_waiting(record: Record) -> bool:
    if spool.waiting(record.data) or watching.grown(record.db):
        return True
    if off_record.marks(record.data) or record.new_masks():
        return True
    return bool(record.changed_repos() or hook_runs.finished(record.data))


def catch_up(
    record: Record, repos: Sequence[Repo] = (), *, visit: bool = False, index: bool = False
) -> bool:
    """Drain and look for missed commits in `repos`. Return whether the lock was held too long.

    `visit` goes through those repos even if nothing seems new, and `index` completes the search
    index. With nothing to do, no lock is taken.
    """
    record.reload_settings()
    behind = [repo for repo in repos if visit or _has_unread_reflog(record, repo)]
    is_indexed = not index or not search_index.is_behind(record.db)
    if not behind and is_indexed and not _is_anything_waiting(record) and not record.is_locked():
        return False
    from sessrec.service.drain import drain  # Late, since most reads find nothing to do.

    try:
        with record.locked(PATIENCE_SECONDS):
            drain(record, also=behind)
            while index and search_index.is_behind(record.db):
                search_index.index_some(record.db)
    except LockIsHeld:
        return True
    return False


def _price(record: Record) -> bool:
    """Bring the costs up to date. Return whether the lock was held too long."""
    config = record.registry.config
    try:
        prices = PriceList(record.db, Path(config) if config else None)
    except UsageError:
        return False  # A half-edited config leaves the costs as they are. `audit` reports it.
    if not cost_table.is_behind(record.db, prices.basis):
        return False
    try:
        with record.locked(PATIENCE_SECONDS):
            pricing.bring_up_to_date(record.db, prices)
    except LockIsHeld:
        return True
    return False


@contextmanager
def reading(
    record: Record,
    repos: Sequence[Repo],
    *,
    visit: bool = False,
    index: bool = False,
    costs: bool = False,
) -> Iterator[bool]:
    """Catch up, then hold one view of what is committed. Yields whether more is coming."""
    more_coming = catch_up(record, repos, visit=visit, index=index) or (costs and _price(record))
    try:
        with journal.snapshot(record.db):
            yield more_coming
    except SessrecError as error:
        if more_coming:  # What was not found may be on its way.
            error.fix += f"\n{MORE_IS_COMING}"
        raise

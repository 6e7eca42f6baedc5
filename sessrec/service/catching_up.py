"""Bringing the record up to date before a read, unless another process holds the lock for long."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.locks import LockIsHeld
from sessrec.config.registry import Repo
from sessrec.git.refs import reflog_signature
from sessrec.record import journal
from sessrec.record.intake import hook_runs, off_record, watching
from sessrec.service.record import Record
from sessrec.views.costs import cost_table, pricing
from sessrec.views.costs.rates import PriceList
from sessrec.views.results import why_more_is_coming
from sessrec.views.search import search_index

PATIENCE_SECONDS = 3  # Enough for the worker's ordinary drain, and not for an import.


def _has_unread_reflog(record: Record, repo: Repo) -> bool:
    if not repo.active or repo.checkout() is None:
        return False
    last = journal.repos.reflog_position(record.db, repo.id)
    return last.signature != reflog_signature(repo.common)


def _is_anything_waiting(record: Record) -> bool:
    if record.waiting_events() or watching.grown(record.db):
        return True
    if off_record.marks(record.data) or record.new_masks():
        return True
    return bool(record.changed_repos() or hook_runs.finished(record.data))


def _complete_index(record: Record) -> None:
    while search_index.is_behind(record.db):
        search_index.index_some(record.db)


def catch_up(
    record: Record, repos: Sequence[Repo] = (), *, visit: bool = False, index: bool = False
) -> bool:
    """Drain and look for missed commits in `repos`. Return whether anything is left waiting.

    Something is if the lock was held too long, or if the data folder is read-only.
    `visit` goes through those repos even if nothing seems new, and `index` completes the search
    index. With nothing to do, no lock is taken.
    """
    record.reload_settings()
    if record.data.is_read_only():
        if index:
            _complete_index(record)  # In this process's own copy of the journal.
        has_unread_commits = any(_has_unread_reflog(record, repo) for repo in repos)
        return has_unread_commits or _is_anything_waiting(record) or record.is_locked()
    behind = [repo for repo in repos if visit or _has_unread_reflog(record, repo)]
    is_indexed = not index or not search_index.is_behind(record.db)
    if not behind and is_indexed and not _is_anything_waiting(record) and not record.is_locked():
        return False
    from sessrec.service.drain import drain  # Late, since most reads find nothing to do.

    try:
        with record.locked(PATIENCE_SECONDS):
            drain(record, also=behind)
            if index:
                _complete_index(record)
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
        with nullcontext() if record.data.is_read_only() else record.locked(PATIENCE_SECONDS):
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
    more_coming = catch_up(record, repos, visit=visit, index=index)
    # A copy of the journal can be priced without waiting for anyone.
    if costs and (not more_coming or record.data.is_read_only()):
        more_coming = _price(record) or more_coming
    try:
        with journal.snapshot(record.db):
            yield more_coming
    except SessrecError as error:
        if more_coming:  # What was not found may be on its way.
            error.fix += f"\n{why_more_is_coming()}"
        raise

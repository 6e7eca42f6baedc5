"""The clones that a glob lists and that no sync has seen yet."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.worker_log import log_failure
from sessrec.config import globs
from sessrec.config.registry import Registry, Repo
from sessrec.git.checkouts import Checkout, home_checkout
from sessrec.service.record import Record


def unsynced(registry: Registry, patterns: Iterable[str]) -> list[Checkout]:
    """Return the clones that match these globs and were never synced.

    The globs are the last sync's, so the config may since have left some of the clones out.
    """
    if registry.config_as_named is None:
        return []
    by_git_folder = registry.by_git_folder()
    clones = []
    for pattern in patterns:
        for path in globs.expand_listed(pattern, Path(registry.config_as_named).parent):
            checkout = home_checkout(path)
            if checkout and not registry.of(checkout.common_dir, by_git_folder):
                clones.append(checkout)
    return clones


def _is_checked_out(clone: Checkout) -> bool:
    """Tell whether `git clone` has finished, by the index, which it writes last.

    A file that we wrote any earlier would make the clone fail.
    """
    return (clone.git_dir / "index").exists() and not (clone.git_dir / "index.lock").exists()


def auto_sync(record: Record) -> list[Repo]:
    """Sync and return the new clones under globs with `auto_sync`. Call without the drain lock."""
    registry = record.registry
    clones = unsynced(registry, registry.auto_synced_globs)
    tops = {clone.top for clone in clones if _is_checked_out(clone)}
    if not tops or registry.config_as_named is None:
        return []
    from sessrec.service.setup import Setup  # Late, since it is slow and seldom needed.

    file = Path(registry.config_as_named)
    setup = Setup(record.data, file, False, lambda steps: nullcontext(lambda: None))
    try:
        synced = setup.sync_new_clones(tops)
    except (SessrecError, OSError) as error:  # A half-edited config must not stop recording.
        log_failure(record.data, error, record.redact)
        return []
    record.reload_settings()
    return synced

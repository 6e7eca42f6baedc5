"""forget: choosing what is to go, asking, and erasing it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sessrec import journal
from sessrec.base.clock import FOREVER
from sessrec.base.errors import SessrecError
from sessrec.filing import names
from sessrec.journal.cutoffs import EVERY_REPO, Cutoff
from sessrec.journal.erasure import Selection
from sessrec.query.results import internal
from sessrec.service import backups, choosing
from sessrec.service.drain import drain
from sessrec.service.eraser import Eraser
from sessrec.service.record import Record

NOWHERE = "that string is nowhere in the record, the notes or the memories"


@dataclass(frozen=True)
class ForgetRequest:
    """One of these. `repo` also narrows `feature` and `before`."""

    session: str | None = None
    feature: str | None = None
    repo: str | None = None
    before: int | None = None
    text: str | None = None


@dataclass(frozen=True)
class ForgetPreview:
    turns: int
    commits: int
    features: list[tuple[str, str]]  # Each with its repo's name first.
    saved_edits: list[Path]


@dataclass(frozen=True)
class ForgetResult:
    turns: int
    commits: int
    memories: list[Path]
    unrestored: Path | None = internal()  # The backup of a lost journal, which had to stay.
    only_finished_earlier: bool = internal()  # An earlier forget had failed, and is now complete.


def _select(record: Record, request: ForgetRequest) -> Selection:
    db = record.db
    if request.text:
        return journal.erasure.of_text(db, request.text)
    if request.session:
        ids = journal.sessions.ids_by_name(db)
        return journal.erasure.of_session(db, ids[choosing.session(ids, request.session)])
    if request.feature:
        repo = choosing.repo(record, request.repo).id
        # An empty feature counts too, so that a forget that failed can be run again.
        feature = journal.features.find(db, repo, request.feature)
        feature = feature or names.require(db, repo, request.feature)
        return journal.erasure.of_feature(db, feature.id)
    scope = record.registry.find(request.repo).id if request.repo else EVERY_REPO
    before = FOREVER if request.before is None else request.before
    # A cutoff in the future would stop the recording.
    return journal.erasure.before(db, Cutoff(scope, min(before, time.time_ns())))


def _preview(eraser: Eraser) -> ForgetPreview:
    return ForgetPreview(
        turns=len(eraser.selection.turns),
        commits=len(eraser.selection.commits),
        features=[(shown.repo.name, shown.name) for shown in eraser.features],
        saved_edits=eraser.saved_edits(),
    )


def _clear_free_pages(record: Record, eraser: Eraser) -> ForgetResult:
    """There is nothing to ask about, but the string may still be in the journal's free pages."""
    was_unfinished = record.data.unfinished_erasure.exists()
    with backups.erasing(record):
        eraser.erase()
    if not was_unfinished:
        fix = "Case and spacing count. `sessrec search --all WORDS` shows how it is written."
        raise SessrecError(NOWHERE, fix)
    return ForgetResult(0, 0, [], unrestored=None, only_finished_earlier=True)


def forget(
    record: Record, request: ForgetRequest, confirm: Callable[[ForgetPreview], None]
) -> ForgetResult:
    """`confirm` raises to call it off."""
    with record.locked():
        drain(record, thoroughly=record.registry.active())
        eraser = Eraser(record, _select(record, request))
        if request.text and not eraser.finds_the_text():
            return _clear_free_pages(record, eraser)
        preview = _preview(eraser)
    confirm(preview)  # Without the lock, so that recording goes on meanwhile.
    with record.locked():
        drain(record)
        eraser = Eraser(record, _select(record, request))
        memories = eraser.memories()
        with backups.erasing(record):
            if request.text:
                journal.erased_texts.add(record.db, request.text, time.time_ns())
            eraser.erase()
    return ForgetResult(
        unrestored=journal.safekeeping.backup_to_restore(record.data),
        turns=len(eraser.selection.turns),
        commits=len(eraser.selection.commits),
        memories=[file for file in memories if file.exists()],  # A digest is simply deleted.
        only_finished_earlier=False,
    )

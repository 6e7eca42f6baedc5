"""The `forget` command: choosing what is to go, asking, and erasing it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.clock import FOREVER
from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate
from sessrec.record import journal
from sessrec.record.intake import masks
from sessrec.record.journal.cutoffs import EVERY_REPO, Cutoff
from sessrec.record.journal.erasure import Selection
from sessrec.service import choosing, local_backups
from sessrec.service.drain import drain
from sessrec.service.eraser import Eraser
from sessrec.service.masking import Masking, keep_out
from sessrec.service.quotations import Quotations
from sessrec.service.record import Record
from sessrec.views.filing import filing_table, names
from sessrec.views.results import internal


@dataclass(frozen=True)
class ForgetRequest:
    """What is to be erased: one of these. `repo` also narrows `feature` and `before`."""

    turn: int | None = None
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
    only_finished_earlier: bool = internal()  # An earlier forget had failed, and is now complete.


Confirm = Callable[[ForgetPreview], None]


def _select(record: Record, request: ForgetRequest) -> Selection:
    db = record.db
    if request.turn is not None:
        if not journal.turns.exists(db, request.turn):
            raise SessrecError(f"there is no turn {request.turn}", choosing.WHERE_TURNS_ARE_NAMED)
        return journal.erasure.of_turn(db, request.turn)
    if request.session:
        ids = journal.sessions.ids_by_name(db)
        return journal.erasure.of_session(db, ids[choosing.session(ids, request.session)])
    if request.feature:
        repo = choosing.repo(record, request.repo).id
        # An empty feature counts too, so that a forget that failed can be run again.
        feature = journal.features.find(db, repo, request.feature)
        feature = feature or names.require(db, repo, request.feature)
        work = filing_table.work_under(db, [feature.id])
        return Selection(work.turns, journal.erasure.with_earlier_versions(db, work.commits))
    scope = record.registry.find(request.repo).id if request.repo else EVERY_REPO
    before = FOREVER if request.before is None else request.before
    # A cutoff in the future would stop the recording.
    return journal.erasure.before(db, Cutoff(scope, min(before, time.time_ns())))


def _preview(record: Record, work: Selection, saved_edits: list[Path]) -> ForgetPreview:
    repos = record.registry.repos
    features = filing_table.features_of(record.db, work)
    names = [(repos[each.repo].name, each.name) for each in features if each.repo in repos]
    return ForgetPreview(len(work.turns), len(work.commits), names, saved_edits)


def require_all_gone(problems: list[str]) -> None:
    if problems:
        raise SessrecError(
            "not all of it is gone: " + "; ".join(dict.fromkeys(problems)),
            "Put that right and run the same command again.",
        )


def _unrestored(record: Record) -> list[str]:
    """Report the backup of a lost journal as a problem, since it must stay until restored."""
    backup = journal.safekeeping.backup_to_restore(record.data)
    return [f"{abbreviate(backup)} may hold it, and has yet to be restored"] if backup else []


def _result(work: Selection, memories: list[Path], was_unfinished: bool = False) -> ForgetResult:
    return ForgetResult(
        turns=len(work.turns),
        commits=len(work.commits),
        memories=[file for file in memories if file.exists()],  # A digest is simply deleted.
        only_finished_earlier=was_unfinished and not (work.turns or work.commits),
    )


def _finish_earlier_forget(record: Record) -> ForgetResult:
    """Clear the journal's older copies, which may hold a string that is nowhere else any more."""
    if not record.data.unfinished_erasure.exists():
        fix = "Case and spacing count. `sessrec search --all WORDS` shows how it is written."
        raise SessrecError("that string is nowhere in the record, the notes or the memories", fix)
    with local_backups.erasing(record):
        pass
    return ForgetResult(0, 0, [], only_finished_earlier=True)


def _forget_text(record: Record, text: str, confirm: Confirm) -> ForgetResult:
    mask = masks.erasing(text)
    with record.locked():
        drain(record, thoroughly=record.registry.active())
        masking = Masking(record, mask, in_users_text=True)
        if not masking.is_in_the_journal() and not masking.leftovers():
            return _finish_earlier_forget(record)
        preview = _preview(record, masking.work, [])
    confirm(preview)
    with record.locked():
        drain(record)
        masking = Masking(record, mask, in_users_text=True)
        memories = masking.memories()
        with local_backups.erasing(record):
            keep_out(record, [text])
            problems = masking.apply()
        require_all_gone(problems + masking.leftovers() + _unrestored(record))
    return _result(masking.work, memories)


def _forget_work(record: Record, request: ForgetRequest, confirm: Confirm) -> ForgetResult:
    with record.locked():
        drain(record, thoroughly=record.registry.active())
        work = _select(record, request)
        preview = _preview(record, work, Eraser(record, work).saved_edits())
    confirm(preview)
    with record.locked():
        drain(record)
        eraser = Eraser(record, work)
        memories = eraser.memories()
        quotations = Quotations(record, work, repr(request))
        was_unfinished = quotations.is_unfinished or record.data.unfinished_erasure.exists()
        with local_backups.erasing(record):
            problems = eraser.erase()
            problems += [f"{abbreviate(file)} still quotes it" for file in quotations.settle()]
        require_all_gone(problems + _unrestored(record))
    return _result(work, memories, was_unfinished)


def forget(record: Record, request: ForgetRequest, confirm: Confirm) -> ForgetResult:
    """Erase what the request names, unless `confirm` raises.

    The lock is let go while the user is asked, so that recording goes on meanwhile.
    """
    if request.text:
        return _forget_text(record, request.text, confirm)
    return _forget_work(record, request, confirm)

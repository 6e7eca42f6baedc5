"""Masking text that is already stored, in the journal and in every file that was made of it.

This serves `forget --text`, a string forgotten on another machine, a new `[redact]` pattern and a
new secret in an env file. Call with the drain lock held.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sessrec.base.files import read_exactly, replace_if_unchanged
from sessrec.base.paths import abbreviate, is_inside
from sessrec.base.text import counted
from sessrec.memory import runs
from sessrec.memory.project import PREVIOUS
from sessrec.memory.store import Store
from sessrec.record import journal
from sessrec.record.files.notes_layout import NOTE_PATTERNS, RAW_NOTES, make_private
from sessrec.record.intake import masks, spool
from sessrec.record.journal.masking import Mask
from sessrec.service import eraser, local_backups
from sessrec.service.record import Record


class Masking:
    """Applies one mask to all that is stored."""

    def __init__(self, record: Record, mask: Mask, in_users_text: bool) -> None:
        """Find what the mask would change. `in_users_text` includes what the user wrote."""
        self._record = record
        self._db = record.db
        self._mask = mask
        self._in_users_text = in_users_text
        self._repos = list(record.registry.repos.values())
        tops = [repo.top for repo in self._repos]
        tops += map(Path, journal.memory_runs.worktrees(record.db))
        self._stores = eraser.memory_stores(record, tops)
        self.work = journal.masking.work_holding(record.db, mask)

    def _holds_it(self, file: Path) -> bool:
        with suppress(OSError):
            text = read_exactly(file) or ""
            return self._mask(text) != text
        return False

    def _mask_file(self, file: Path) -> None:
        """Mask a file and keep its time, which for a spool file is that of its event."""
        if file.is_symlink() or not self._holds_it(file):
            return
        with suppress(OSError):  # The last look names whatever is left.
            status = file.stat()
            text = read_exactly(file) or ""
            replace_if_unchanged(file, text, self._mask(text))
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _files_in_data_folder(self) -> list[Path]:
        if not self._in_users_text:
            return []  # Payloads wait there unredacted in any case.
        data = self._record.data
        return [data.worker_log, *spool.payloads_at_rest(data)]

    def files_holding_it(self) -> list[Path]:
        """List the files that the mask would change, among them the user's own beside the notes."""
        memories = [self._record.data.memories, *(store.project.place for store in self._stores)]
        files = [*self._files_in_data_folder(), *eraser.files_among_notes(self._record)]
        files += journal.safekeeping.damaged_journals(self._record.data)
        return list(filter(self._holds_it, files + eraser.files_under(memories)))

    def is_in_the_journal(self) -> bool:
        if self.work.turns or self.work.commits:
            return True
        return journal.masking.changes_other_text(self._db, self._mask)

    def memories(self) -> list[Path]:
        """List the memory files that the mask would change."""
        files = [each.project.file(one.memory.file) for each in self._stores for one in each.read()]
        return sorted(filter(self._holds_it, files))

    def _mask_memories(self, store: Store) -> None:
        for stored in store.read():
            if stored.owner == "sessrec" or (stored.owner == "user" and self._in_users_text):
                store.rewrite(stored, self._mask(stored.text))
        eraser.refresh_briefing(self._record, store)

    def _may_change(self, file: Path) -> bool:
        """Tell whether a file among the notes is sessrec's, and git would not show a change."""
        is_note = any(file.match(pattern) for pattern in NOTE_PATTERNS)
        if not is_note or (file.name == RAW_NOTES and not self._in_users_text):
            return False
        repo = next((each for each in self._repos if is_inside(file, each.notes_in_repo)), None)
        return repo is None or make_private(repo.top, file, "ignore" in repo.layers)

    def _write_notes(self) -> list[str]:
        return [each for repo in self._repos for each in eraser.write_notes(self._record, repo)]

    def _mask_notes(self) -> list[str]:
        # Writing the notes first leaves only the user's text, and what the journal never knew.
        problems = self._write_notes()
        for file in filter(self._holds_it, eraser.files_among_notes(self._record)):
            if self._may_change(file):
                self._mask_file(file)
        return problems + self._write_notes()

    def apply(self) -> list[str]:
        """Mask the text everywhere, and return what went wrong. Call in `local_backups.erasing`."""
        runs.note_erasure(self._record.data)
        with journal.transaction(self._db):
            journal.masking.apply(self._db, self._mask, self.work)
            eraser.drop_views(self._record)
        for file in self._files_in_data_folder():
            self._mask_file(file)
        problems = self._mask_notes()
        for store in self._stores:
            self._mask_memories(store)
        for file in eraser.files_under([self._record.data.memories]):
            # Those of a repo that is gone are reached only here.
            if self._in_users_text or file.parent.name == PREVIOUS:
                self._mask_file(file)
        # Reading those files has copied them into the journal again.
        journal.masking.apply_to_other_text(self._db, self._mask)
        return problems

    def leftovers(self) -> list[str]:
        """Name each place that still holds text which the mask would change."""
        left = [f"{abbreviate(file)} still holds it" for file in self.files_holding_it()]
        column = journal.masking.name_holding(self._db, self._mask)
        if column:
            rename = ", which `sessrec move` can change" if column == "features.name" else ""
            left.append(f"it is still in the journal as part of a name ({column}){rename}")
        return left


def keep_out(record: Record, strings: Iterable[str]) -> None:
    """Have these strings masked in all that is stored from now on."""
    for string in strings:
        journal.erased_texts.add(record.db, string, time.time_ns())
    record.reload_masks()


def forget_again(record: Record, strings: set[str]) -> None:
    """Erase strings that were forgotten without a digest, and that an import has brought back."""
    keep_out(record, strings)
    with local_backups.erasing(record):
        for string in strings:
            Masking(record, masks.erasing(string), in_users_text=False).apply()


def apply_new_masks(record: Record, states: dict[str, str]) -> None:
    """Mask the whole record again, now that these sources have changed, and note their states."""
    is_only_a_removal = not any(states.values())
    mask: Mask = (lambda text: text) if is_only_a_removal else record.redact
    masking = Masking(record, mask, in_users_text=False)
    if masking.is_in_the_journal() or record.data.unfinished_erasure.exists():
        with local_backups.erasing(record):
            for problem in masking.apply():
                journal.notices.add(record.db, f"Some notes could not be masked: {problem}")
    work = masking.work
    if work.turns or work.commits:
        cause = "[redact] patterns" if masks.PATTERNS in states else "secrets in an env file"
        places = f"{counted(len(work.turns), 'turn')} and {counted(len(work.commits), 'commit')}"
        journal.notices.add(record.db, f"The new {cause} have been masked in {places}")
    journal.masking.note_applied(record.db, states)

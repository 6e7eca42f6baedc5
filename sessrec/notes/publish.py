"""Writing each feature's raw.md from the journal, without ever losing the user's own text."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sessrec import journal
from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import ChangedMeanwhile, read_bytes, replace_if_unchanged, signature
from sessrec.base.text import decode_exactly, encode
from sessrec.commits.context import RepoContext
from sessrec.config.registry import Repo
from sessrec.git import tracking
from sessrec.journal.features import FeatureRow
from sessrec.journal.notes import NotesCopy, NotesState, SavedEdit
from sessrec.layers.notes_layout import RAW_NOTES, SAVED_EDIT, make_private, remove_if_empty
from sessrec.notes import document, generated
from sessrec.notes.document import Document

_PRIVATE = 0o600
_ATTEMPTS = 3


class _FeatureNotes:
    """One feature's notes: the file, and the journal's copy of the user's part of it."""

    def __init__(self, context: RepoContext, feature: FeatureRow) -> None:
        self._db = context.db
        self._repo = context.repo
        self._redact = context.redact
        self._feature = feature
        self._copy = journal.notes.copy_of(self._db, feature.id)
        self._folder = f"{self._repo.notes_dir}/{feature.name}"
        self._file = self._file_in(self._folder)

    def is_current(self) -> bool:
        if self._copy is None:
            return True
        return (
            self._copy.folder == self._folder
            and self._copy.style == generated.style(self._repo)
            and self._copy.signature == signature(self._file)
        )

    def publish(self) -> None:
        elsewhere = journal.notes.copies_elsewhere(self._db, self._feature.id, self._folder)
        has_substance = journal.filings.has_substance(self._db, self._feature.id)
        if not self._copy and not elsewhere and not has_substance:
            return
        self._check_writable(self._file)
        if self._copy and self._copy.style != generated.style(self._repo):
            journal.notes.delete_sections(self._db, [self._feature.id])
        old = read_bytes(self._file)
        if old:
            # Where case doesn't count, a folder renamed only in case is still this very folder.
            elsewhere = [copy for copy in elsewhere if not self._is_this_file(copy)]
        own = self._users_text(old, elsewhere)
        new = None
        if has_substance or own.own_text:
            new = document.compose(own, generated.of_feature(self._db, self._repo, self._feature))
        if new != old:
            mode = _PRIVATE if old is None else None
            replace_if_unchanged(self._file, old, new, mode, durable=bool(own.own_text))
        if new is None:
            self._keep_copy(None)
            remove_if_empty(self._file.parent, self._repo.top)
            return
        for copy in elsewhere:
            self._vacate(copy.folder)
        self._keep_copy(self._copy_of(own))

    def _file_in(self, folder: str) -> Path:
        return self._repo.top / folder / RAW_NOTES

    def _is_this_file(self, copy: NotesCopy) -> bool:
        return signature(self._file_in(copy.folder)) == signature(self._file)

    def _may_write(self, file: Path) -> bool:
        return make_private(self._repo.top, file, "ignore" in self._repo.layers)

    def _check_writable(self, file: Path) -> None:
        if not self._may_write(file):
            raise SessrecError(
                f"{file} was not written, because git tracks it or it is a symlink",
                "`sessrec audit` gives the fix.",
            )

    def _redacted(self, content: bytes) -> bytes:
        return encode(self._redact(decode_exactly(content)))

    def _users_text(self, content: bytes | None, elsewhere: list[NotesCopy]) -> Document:
        """With that of the feature's earlier folder, and of the features merged into it."""
        copy_is_of_here = self._copy and self._copy.folder == self._folder
        own = self._read(content, self._copy if copy_is_of_here else None)
        for copy in elsewhere:
            other = self._read(read_bytes(self._file_in(copy.folder)), copy)
            if copy.feature == self._feature.id and content is None:
                own = other
            elif other.own_text and other.own_text not in own.after:
                own = Document(own.before, b"%s\n%s\n" % (own.after, other.own_text))
        former_name = self._copy.name if self._copy else self._feature.name
        return own.titled(self._feature.name, former_name)

    def _read(self, content: bytes | None, copy: NotesCopy | None) -> Document:
        """The user's text: from the file, or from the journal if the file is gone."""
        if content is None:
            if copy is None:
                return Document()
            self._restore_edits(copy.feature)
            return Document(copy.before, copy.after)
        found = document.parse(content)
        # What another journal generated, as in a copied repo, can't be rendered from this one.
        feature = copy.feature if copy else self._feature.id
        ours = journal.features.generated_checksums(self._db, feature)
        if found.edited or (found.checksum and found.checksum not in ours):
            self._save_edit(SavedEdit(self._free_name(), content))
        return found

    def _free_name(self) -> str:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        name = SAVED_EDIT.format(stamp)
        number = 0
        while self._file.with_name(name).exists():
            number += 1
            name = SAVED_EDIT.format(f"{stamp}-{number}")
        return name

    def _save_edit(self, edit: SavedEdit) -> None:
        file = self._file.with_name(edit.name)
        self._check_writable(file)
        replace_if_unchanged(file, None, edit.text, _PRIVATE)
        redacted = SavedEdit(edit.name, self._redacted(edit.text))
        journal.notes.save_edit(self._db, self._feature.id, redacted)

    def _restore_edits(self, feature: int) -> None:
        for edit in journal.notes.saved_edits(self._db, feature):
            if not self._file.with_name(edit.name).exists():
                self._save_edit(edit)

    def _vacate(self, folder: str) -> None:
        """Take the folder's other files along, where nothing is in their way."""
        old = self._file_in(folder)
        if not old.is_file() or not self._may_write(old):
            return
        old.unlink()
        tracked = set(tracking.tracked(self._repo.top, [folder]))
        for file in old.parent.iterdir():
            target = self._file.with_name(file.name)
            may_move = file.is_file() and f"{folder}/{file.name}" not in tracked
            if may_move and not os.path.lexists(target):
                file.rename(target)
        remove_if_empty(old.parent, self._repo.top)

    def _copy_of(self, own: Document) -> NotesCopy:
        return NotesCopy(
            feature=self._feature.id,
            name=self._feature.name,
            folder=self._folder,
            signature=signature(self._file),
            style=generated.style(self._repo),
            before=self._redacted(own.before),
            after=self._redacted(own.after),
        )

    def _keep_copy(self, copy: NotesCopy | None) -> None:
        with journal.transaction(self._db):
            journal.notes.set_copy(self._db, self._feature, copy)


def _publish_feature(context: RepoContext, feature: FeatureRow) -> None:
    for _ in range(_ATTEMPTS):
        with suppress(ChangedMeanwhile):  # The user saved the file just then.
            _FeatureNotes(context, feature).publish()
            journal.features.mark_published(context.db, feature)
            return


def _was_written_in(repo: Repo, state: NotesState) -> bool:
    """Whether the file is there, and is no longer what the journal has a copy of."""
    if not state.folder:
        return False
    now = signature(f"{repo.root}/{state.folder}/{RAW_NOTES}")
    return bool(now) and now != state.signature


def publish(context: RepoContext, everything: bool) -> list[str]:
    """Write the notes that are out of date, take up the user's text, and return what went wrong.

    With `everything`, also restore deleted files.
    """
    problems = []
    for state in journal.notes.states(context.db, context.repo.id):
        if not (state.stale or everything or _was_written_in(context.repo, state)):
            continue
        try:
            if state.stale or not _FeatureNotes(context, state.feature).is_current():
                _publish_feature(context, state.feature)
        except (OSError, SessrecError) as error:
            problems.append(describe(error))
    return problems

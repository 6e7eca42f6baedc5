"""Writing each feature's raw.md from the journal, without ever losing the user's own text."""

import os
import shlex
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import ChangedMeanwhile, read_bytes, replace_if_unchanged, signature
from sessrec.base.paths import abbreviate, real
from sessrec.base.text import decode_exactly, encode, storable
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files import document, links, placement
from sessrec.record.files.document import Document
from sessrec.record.files.folder_names import safe_name
from sessrec.record.files.notes_layout import RAW_NOTES, SAVED_EDIT, make_private, remove_if_empty
from sessrec.record.journal import Journal
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.notes import NotesCopy, NotesState, SavedEdit
from sessrec.record.journal.texts import Incoming, TextName, Version, digest_of
from sessrec.render.markdown import words
from sessrec.render.notes import foreign, generated, own_text, placing
from sessrec.render.notes.foreign import HoldsMore
from sessrec.views.filing import filing_table

_PRIVATE = 0o600
_ATTEMPTS = 3
CHANGED_FEATURES = Reader("notes", Subject.FEATURE)


def _version_of(arrival: Incoming) -> Version:
    return Version(arrival.digest, arrival.at, Document(arrival.before, arrival.after).own_text)


class _FeatureNotes:
    """One feature's notes: the file, and the journal's copy of the user's part of it."""

    def __init__(self, context: RepoContext, feature: FeatureRow, force: bool = False) -> None:
        """Open the notes. `force` saves aside and replaces a file that has more than the record."""
        self._force = force
        self._db = context.db
        self._repo = context.repo
        self._redact = context.redact
        self._feature = feature
        self._copy = journal.notes.copy_of(self._db, feature.id)
        self._folder = f"{self._repo.notes_dir}/{feature.name}"
        self._is_private = self._repo.has_private_notes
        self._notes = self._repo.notes
        self._file = self._notes / feature.name / RAW_NOTES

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
        if self._copy in elsewhere and self._file_of(self._copy) == self._file:
            elsewhere.remove(self._copy)  # Only the place of its link has changed.
        has_substance = filing_table.has_substance(self._db, self._feature.id)
        arrivals = self._names_with_arrivals()
        if not (self._copy or elsewhere or has_substance or arrivals or self._force):
            return
        self._check_writable(self._file)
        if self._copy and self._copy.style != generated.style(self._repo):
            journal.notes.delete_sections(self._db, [self._feature.id])
        old = read_bytes(self._file)
        if old:
            # Where case doesn't count, a folder renamed only in case is still this very folder.
            elsewhere = [copy for copy in elsewhere if not self._is_this_file(copy)]
        own = self._users_text(old, elsewhere)
        self._note_versions(own, elsewhere)
        own = self._with_arrivals(own, arrivals)
        new = None
        if has_substance or own.own_text:
            new = document.compose(own, generated.of_feature(self._db, self._repo, self._feature))
        if new != old:
            mode = _PRIVATE if old is None else None
            replace_if_unchanged(self._file, old, new, mode, durable=bool(own.own_text))
        self._settle(own, arrivals)
        if new is None:
            self._keep_copy(None)
            self._remove_if_empty(self._file.parent)
            return
        for copy in elsewhere:
            self._vacate(self._file_of(copy))
        self._keep_copy(self._copy_of(own))

    @property
    def _name(self) -> TextName:
        return TextName(self._repo.id, "notes", self._feature.name)

    def _names_with_arrivals(self) -> list[TextName]:
        names = journal.texts.names_with_arrivals(self._db, self._repo.id)
        return [name for name in names if _feature_of(self._db, name) == self._feature]

    def _add_version(self, text: bytes, at: int) -> None:
        journal.texts.add_version(self._db, self._name, Version(digest_of(text), at, text))

    def _note_versions(self, own: Document, elsewhere: list[NotesCopy]) -> None:
        """Store the user's text as a version, before the file is replaced."""
        copies = [*elsewhere, *filter(None, [self._copy])]
        kept = [Document(copy.before, copy.after).own_text for copy in copies]
        text = self._redacted(own.own_text)
        if not text and not any(kept) and not elsewhere:
            return
        with journal.transaction(self._db):
            for copy in elsewhere:
                journal.texts.rename(self._db, self._name._replace(name=copy.name), self._name.name)
            for earlier in filter(None, kept):
                self._add_version(earlier, at=0)
            if text not in kept[-1:] and (text or any(kept)):
                self._add_version(text, time.time_ns())

    def _with_arrivals(self, own: Document, names: list[TextName]) -> Document:
        versions = journal.texts.versions(self._db, self._name) if names else []
        saved = dict(journal.notes.saved_edits(self._db, self._feature.id)) if names else {}
        for name in names:
            for arrival in journal.texts.arrivals(self._db, name):
                file = self._file.with_name(name.name.rpartition("/")[2])
                if name.kind == "notes":
                    own = own_text.merged(own, versions, arrival, self._redacted)
                    own = self._titled(own, name.name)
                    versions[:0] = [Version(digest, 0, b"") for digest in arrival.earlier.split()]
                    versions.append(_version_of(arrival))
                elif file.name not in saved and not file.exists():
                    self._save_edit(SavedEdit(file.name, arrival.before))
        return own

    def _settle(self, own: Document, names: list[TextName]) -> None:
        if not names:
            return
        with journal.transaction(self._db):
            for name in names:
                # Its text is kept as the base of a later merge.
                for arrival in (
                    journal.texts.arrivals(self._db, name) if name.kind == "notes" else ()
                ):
                    journal.texts.add_version(self._db, self._name, _version_of(arrival))
                journal.texts.settle(self._db, name, self._name if name.kind == "notes" else name)
            latest = max(journal.texts.times(self._db, self._name).values(), default=0)
            text = self._redacted(own.own_text)
            is_merge = digest_of(text) not in journal.texts.times(self._db, self._name)
            self._add_version(text, latest + 1 if is_merge else latest)

    def _titled(self, own: Document, former_name: str) -> Document:
        return own.titled(words(self._feature.name), {words(former_name), former_name})

    def _tell(self, text: str) -> None:
        file = placement.notes_file(self._repo, self._feature.name)
        journal.notices.add(self._db, storable(f"{abbreviate(file)} {text}"))

    def _file_of(self, copy: NotesCopy) -> Path:
        """Return the real file that the copy was made of."""
        in_repo = self._repo.top / copy.folder / RAW_NOTES
        if not self._is_private and in_repo.exists():
            return in_repo
        return self._notes / copy.name / RAW_NOTES

    def _remove_if_empty(self, folder: Path) -> None:
        remove_if_empty(folder, self._notes if self._is_private else self._repo.top)

    def _is_this_file(self, copy: NotesCopy) -> bool:
        return signature(self._file_of(copy)) == signature(self._file)

    def _may_write(self, file: Path) -> bool:
        if self._is_private:
            return not file.is_symlink()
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
        """Gather the user's text, also from the feature's earlier folder and merged features."""
        copy_is_of_here = self._copy and self._file_of(self._copy) == self._file
        own = self._read(content, self._copy if copy_is_of_here else None)
        for copy in elsewhere:
            other = self._read(read_bytes(self._file_of(copy)), copy)
            if copy.feature == self._feature.id and content is None:
                own = other
            elif other.own_text and other.own_text not in own.after:
                own = Document(own.before, b"%s\n%s\n" % (own.after, other.own_text))
        former_name = self._copy.name if self._copy else self._feature.name
        return self._titled(own, former_name)

    def _read(self, content: bytes | None, copy: NotesCopy | None) -> Document:
        """Read the user's text from the file, or from the journal if the file is gone."""
        if content is None:
            if copy is None:
                return Document()
            self._restore_edits(copy.feature)
            return Document(copy.before, copy.after)
        found = document.parse(content)
        kept = Document(copy.before, copy.after) if copy else Document()
        if foreign.has_unmarked_record(content, kept, self._redacted):
            self._set_aside(content, "has lost the markers between which sessrec writes. It")
            return kept
        mended = own_text.mended(content, kept, self._redacted) if copy else None
        if mended and self._is_only_cut(content):
            self._tell("was cut short, and has been written again with your own text")
            return mended
        if self._is_foreign(content, copy.feature if copy else self._feature.id):
            if not self._force:
                raise HoldsMore(self._file_of(copy) if copy else self._file)
            self._set_aside(content, "held work that the journal doesn't. It")
        elif found.edited:
            self._set_aside(content, "was edited between its markers, where sessrec writes. That")
        now = Document(self._redacted(found.before), self._redacted(found.after))
        if not mended and own_text.is_cut_within_a_line(now, kept):
            self._set_aside(document.compose(kept, b""), "ends within your text. The earlier text")
        elif not mended and own_text.has_lost_its_end(replace(now, checksum=found.checksum), kept):
            command = shlex.join(["sessrec", "versions", self._feature.name])
            self._tell(f"has less of your own text than before. For the earlier text: {command}")
        return mended or found

    def _is_only_cut(self, content: bytes) -> bool:
        """Tell whether the file is the start of what sessrec wrote: cut, but not edited."""
        if document.has_end(content):
            return False
        whole = generated.of_feature(self._db, self._repo, self._feature) + b"<!-- sessrec:end"
        return whole.startswith(document.generated_part(content).rstrip(b"\0"))

    def _is_foreign(self, content: bytes, feature: int) -> bool:
        # If this journal wrote the file, whatever else is in it was typed by the user.
        marked = document.marked_checksum(content)
        if marked in journal.features.generated_checksums(self._db, feature):
            return False
        is_cut = self._copy is not None and marked is None
        return not is_cut and foreign.holds_more(self._db, self._repo.id, content)

    def _set_aside(self, content: bytes, what: str) -> None:
        edit = SavedEdit(self._free_name(), content)
        self._save_edit(edit)
        self._tell(f"{what} is kept beside it, in {edit.name}")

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

    def _vacate(self, old: Path) -> None:
        """Delete an earlier raw.md, and take its folder's other files along where they fit."""
        if old == self._file or not old.is_file() or not self._may_write(old):
            return
        old.unlink()
        tracked = links.tracked_at(real(old.parent))
        for file in old.parent.iterdir():
            target = self._file.with_name(file.name)
            self._take_along(file, target, tracked)
        self._remove_if_empty(old.parent)

    def _take_along(self, file: Path, target: Path, tracked: set[Path]) -> None:
        is_folder = file.is_dir() and not file.is_symlink()
        if is_folder and ((file / RAW_NOTES).exists() or file in self._file.parents):
            return  # Another feature's, whose name begins with this one's.
        if is_folder and not target.is_symlink() and not target.is_file():
            for inner in file.iterdir():
                self._take_along(inner, target / inner.name, tracked)
            with suppress(OSError):
                file.rmdir()
        elif real(file.parent) / file.name in tracked or os.path.lexists(target):
            if file.name != ".gitignore":
                self._tell(f"has moved without {abbreviate(file)}, which git tracks or it has too")
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)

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


def _feature_of(db: Journal, name: TextName) -> FeatureRow | None:
    """Find or create the feature that a text from a backup is for."""
    if name.kind == "memory":
        return None
    feature = name.name if name.kind == "notes" else name.name.rpartition("/")[0]
    return journal.features.find_or_add(db, name.repo, feature)


def replace_foreign(context: RepoContext) -> None:
    """Save aside each raw.md that holds more than the journal, and write it from the journal."""
    for file in list(foreign.files_in(context.db, context.repo)):
        name = safe_name(str(file.parent.relative_to(context.repo.notes)))
        feature = _feature_of(context.db, TextName(context.repo.id, "notes", name))
        if feature:
            _FeatureNotes(context, feature, force=True).publish()
    placing.link(context)


def _publish_feature(context: RepoContext, feature: FeatureRow) -> None:
    for _ in range(_ATTEMPTS):
        with suppress(ChangedMeanwhile):  # The user saved the file just then.
            _FeatureNotes(context, feature).publish()
            return
    raise ChangedMeanwhile(placement.notes_file(context.repo, feature.name))


def _was_written_in(notes: Path, state: NotesState) -> bool:
    """Tell whether the file is there, and is no longer what the journal has a copy of."""
    if not state.folder:
        return False
    now = signature(f"{notes}/{state.feature.name}/{RAW_NOTES}")
    return bool(now) and now != state.signature


def _write_notes(context: RepoContext, everything: bool, must_write: bool) -> list[str]:
    problems = []
    states = journal.notes.states(context.db, context.repo.id)
    changed = set(CHANGED_FEATURES.waiting(context.db, context.repo.id))
    stale = [state.feature for state in states if state.feature.id in changed]
    if len(stale) > 1:  # Together they may be enough to share with the other core.
        generated.render_missing(context.db, context.repo, stale)
    notes = context.repo.notes
    unwritten = []
    for state in states:
        is_stale = state.feature.id in changed
        if not (is_stale or everything or _was_written_in(notes, state)):
            continue
        try:
            if is_stale or not _FeatureNotes(context, state.feature).is_current():
                _publish_feature(context, state.feature)
        except HoldsMore as error:
            journal.notices.add(context.db, storable(f"{error}. {error.fix}"))
            problems += [str(error)] if must_write else []
            unwritten.append(state.feature.id)
        except (OSError, SessrecError) as error:
            problems.append(describe(error))
            unwritten.append(state.feature.id)
    if changed:
        with journal.transaction(context.db):
            CHANGED_FEATURES.done(context.db, context.repo.id)
            journal.changes.mark(context.db, Subject.FEATURE, context.repo.id, unwritten)
    return problems


def publish(context: RepoContext, everything: bool, must_write: bool = False) -> list[str]:
    """Write the notes that are out of date, take up the user's text, and return what went wrong.

    With `everything`, also restore deleted files. A file that holds more than the journal is left
    alone, and counts as a problem only with `must_write`. Private notes need no repo on disk.
    """
    for name in journal.texts.names_with_arrivals(context.db, context.repo.id):
        feature = _feature_of(context.db, name)
        if feature:
            journal.changes.mark(context.db, Subject.FEATURE, context.repo.id, [feature.id])
    if not context.is_on_disk:
        if context.repo.notes_store.exists() and context.repo.has_private_notes:
            return _write_notes(context, everything, must_write)
        return [f"the notes in {context.repo.root} could not be reached"]
    problems = []
    try:
        placing.gather(context)
        problems += _write_notes(context, everything, must_write)
    except (OSError, ChangedMeanwhile) as error:
        problems.append(describe(error))
    try:
        placing.link(context)
    except (OSError, SessrecError) as error:
        problems.append(describe(error))
    return problems

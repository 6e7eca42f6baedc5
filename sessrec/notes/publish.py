"""Writing each feature's raw.md from the journal, without ever losing the user's own text."""

import os
import time
from contextlib import suppress
from pathlib import Path

from sessrec.base.errors import SessrecError, describe
from sessrec.base.files import ChangedMeanwhile, read_bytes, replace_if_unchanged, signature
from sessrec.base.text import decode_exactly, encode
from sessrec.layers.notes_layout import RAW_NOTES, SAVED_EDIT, make_private, remove_if_empty
from sessrec.notes import document, generated
from sessrec.notes.document import Document
from sessrec.record.journal import Row, first, rows, run, transaction, value
from sessrec.record.site import Site

_PRIVATE = 0o600


def _redacted(site: Site, text: bytes) -> bytes:
    return encode(site.redact(decode_exactly(text)))


class _Notes:
    """One feature's notes: the file, and the journal's copy of the user's part of it."""

    def __init__(self, site: Site, feature: Row) -> None:
        self._site, self._id, self._name = site, feature["id"], feature["name"]
        self._kept = first(site.db, "SELECT * FROM notes WHERE feature = ?", self._id)
        self._folder = f"{site.repo.notes_dir}/{self._name}"

    def _file(self, folder: str | None = None) -> Path:
        return self._site.repo.top / (folder or self._folder) / RAW_NOTES

    def is_current(self) -> bool:
        kept = self._kept
        now = (self._folder, generated.style(self._site), signature(self._file()))
        return kept is None or (kept["folder"], kept["style"], kept["signature"]) == now

    def _check_writable(self, file: Path) -> None:
        repo = self._site.repo
        if not make_private(repo.top, file, "ignore" in repo.layers):
            raise SessrecError(
                f"{file} was not written, because git tracks it or it is a symlink",
                "`sessrec audit` gives the fix.",
            )

    def _save_edit(self, content: bytes, name: str | None = None) -> None:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        names = (SAVED_EDIT.format(f"{stamp}-{n}" if n else stamp) for n in range(10**6))
        name = name or next(one for one in names if not self._file().with_name(one).exists())
        self._check_writable(file := self._file().with_name(name))
        replace_if_unchanged(file, None, content, _PRIVATE)
        run(
            self._site.db,
            "REPLACE INTO saved_edits VALUES (?, ?, ?)",
            self._id,
            name,
            _redacted(self._site, content),
        )

    def _restore_edits(self, feature: int) -> None:
        for name, text in rows(
            self._site.db, "SELECT name, text FROM saved_edits WHERE feature = ?", feature
        ):
            if not self._file().with_name(name).exists():
                self._save_edit(text, name)

    def _read(self, content: bytes | None, kept: Row | None) -> Document:
        """The user's text: from the file, or from the journal if the file is gone."""
        if content is None:
            if kept:
                self._restore_edits(kept["feature"])
            return Document(kept["before"], kept["after"]) if kept else Document()
        found = document.parse(content)
        # A story from another journal, as in a copied repo, can't be rendered again from this one.
        feature = kept["feature"] if kept else self._id
        foreign = found.story and not generated.came_from_here(self._site, feature, found.story)
        if found.edited or foreign:
            self._save_edit(content)
        return found

    def _former_homes(self) -> list[Row]:
        """The notes of this feature under an earlier name, and of those merged into it."""
        return rows(
            self._site.db,
            "SELECT n.* FROM notes n JOIN features f ON f.id = n.feature"
            " WHERE (f.id = ?1 AND n.folder != ?2) OR f.merged_into = ?1 ORDER BY f.id != ?1",
            self._id,
            self._folder,
        )

    def _vacate(self, folder: str) -> None:
        """Take the folder's other files along, where nothing is in their way."""
        old = self._file(folder)
        if not old.is_file() or not make_private(
            self._site.repo.top, old, "ignore" in self._site.repo.layers
        ):
            return
        old.unlink()
        tracked = set(self._site.tracked(folder))
        for file in old.parent.iterdir():
            target = self._file().with_name(file.name)
            if (
                file.is_file()
                and f"{folder}/{file.name}" not in tracked
                and not os.path.lexists(target)
            ):
                file.rename(target)
        remove_if_empty(old.parent, self._site.repo.top)

    def publish(self) -> None:
        file, kept = self._file(), self._kept
        homes = self._former_homes()
        if not kept and not homes and not self._has_substance():
            return
        self._check_writable(file)
        if kept and kept["style"] != generated.style(self._site):
            generated.discard_sections(self._site, self._id)
        content = read_bytes(file)
        notes = self._read(content, kept if kept and kept["folder"] == self._folder else None)
        # Where case doesn't count, a folder renamed only in case is still this very folder.
        homes = [
            home
            for home in homes
            if not content or signature(self._file(home["folder"])) != signature(file)
        ]
        for home in homes:
            theirs = self._read(read_bytes(self._file(home["folder"])), home)
            if home["feature"] == self._id and content is None:
                notes = theirs
            elif theirs.own_text and theirs.own_text not in notes.after:
                notes = Document(notes.before, b"%s\n%s\n" % (notes.after, theirs.own_text))
        notes = notes.titled(self._name, kept["name"] if kept else self._name)
        wanted = self._has_substance() or notes.own_text
        text = (
            document.compose(notes, generated.of_feature(self._site, self._id)) if wanted else None
        )
        if text != content:
            mode = _PRIVATE if content is None else None
            replace_if_unchanged(file, content, text, mode, durable=bool(notes.own_text))
        for home in homes if text else ():
            self._vacate(home["folder"])
        self._remember(notes if text else None)

    def _has_substance(self) -> bool:
        return bool(
            value(self._site.db, "SELECT 1 FROM filings WHERE feature = ? AND substance", self._id)
        )

    def _remember(self, notes: Document | None) -> None:
        site, file = self._site, self._file()
        with transaction(site.db):
            merged = "SELECT id FROM features WHERE ?1 IN (id, merged_into) AND repo = ?2"
            run(site.db, f"DELETE FROM notes WHERE feature IN ({merged})", self._id, site.id)
            run(
                site.db,
                f"UPDATE OR REPLACE saved_edits SET feature = ?1 WHERE feature IN ({merged})",
                self._id,
                site.id,
            )
            if notes:
                own = _redacted(site, notes.before), _redacted(site, notes.after)
                place = (self._name, self._folder, signature(file), generated.style(site))
                run(
                    site.db,
                    "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)",
                    self._id,
                    *place,
                    *own,
                )
        if notes is None:
            remove_if_empty(file.parent, site.repo.top)


def _publish(site: Site, feature: Row) -> None:
    for _ in range(3):
        with suppress(ChangedMeanwhile):  # The user saved the file just then.
            _Notes(site, feature).publish()
            run(
                site.db,
                "UPDATE features SET stale = 0 WHERE ?1 IN (id, merged_into) AND repo = ?2",
                feature["id"],
                site.id,
            )
            return


def _written_in(site: Site, feature: Row) -> bool:
    """Whether the file is there, and is no longer what the journal has a copy of."""
    now = feature["folder"] and signature(f"{site.repo.root}/{feature['folder']}/{RAW_NOTES}")
    return bool(now and now != feature["signature"])


def publish(site: Site, everything: bool) -> list[str]:
    """Write the notes that are out of date, take up the user's text, and return what went wrong.

    With `everything`, also restore deleted files.
    """
    problems = []
    query = (
        "SELECT f.*, n.folder, n.signature FROM features f LEFT JOIN notes n ON n.feature = f.id"
        " WHERE f.repo = ? AND f.merged_into IS NULL"
    )
    for feature in rows(site.db, query, site.id):
        if not (feature["stale"] or everything or _written_in(site, feature)):
            continue
        try:
            if feature["stale"] or not _Notes(site, feature).is_current():
                _publish(site, feature)
        except (OSError, SessrecError) as error:
            problems.append(describe(error))
    return problems

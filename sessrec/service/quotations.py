"""Finding forgotten work where the user has copied it: in their own text, or beside the notes.

Such a file is the user's, so it is named and never changed. Texts are compared by runs of words,
which survive a formatter's escaping and wrapping.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sessrec.base.files import read_bytes, read_text, write_text
from sessrec.base.text import decode, encode
from sessrec.record import journal
from sessrec.record.files import document
from sessrec.record.files.notes_layout import RAW_NOTES
from sessrec.record.journal import ERASED
from sessrec.record.journal.erasure import Selection
from sessrec.record.journal.texts import TextName
from sessrec.service import eraser
from sessrec.service.record import Record

_WORD = re.compile(r"[^\W_]+")
_RUN_WORDS = 8
_SHORTEST_LINE_LETTERS = 12
_UNFINISHED = "quoted.json"


def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _checksum(words: list[str]) -> str:
    return hashlib.blake2b(encode(" ".join(words)), digest_size=8).hexdigest()


def _passages(text: str) -> set[str]:
    """Make a checksum of each run of eight words, and of each shorter line that says something."""
    words = _words(text)
    starts = range(len(words) - _RUN_WORDS + 1)
    passages = {_checksum(words[start : start + _RUN_WORDS]) for start in starts}
    for line in map(_words, text.split("\n")):
        if len(line) < _RUN_WORDS and sum(map(len, line)) >= _SHORTEST_LINE_LETTERS:
            passages.add(_checksum(line))
    return passages


def _users_part(file: Path) -> str:
    with suppress(OSError):
        content = read_bytes(file) or b""
        if file.name == RAW_NOTES:
            content = document.parse(content).own_text
        return "" if b"\0" in content else decode(content)
    return ""


class Quotations:
    """The user's copies of some work. Make one before erasing it, and call `settle` afterwards."""

    def __init__(self, record: Record, selection: Selection, request: str) -> None:
        """`request` names what was asked for, so that the same command can finish the job."""
        self._record = record
        self._db = record.db
        self._request = request
        self._unfinished = record.data.root / _UNFINISHED
        self._quoted = set(self._unfinished_requests().get(request, ()))
        self.is_unfinished = bool(self._quoted)
        in_users_text = set[str]()
        for text in self._users_texts():
            in_users_text |= _passages(text)
        for text in self._texts_of(selection) if in_users_text else ():
            self._quoted |= _passages(text) & in_users_text

    def _unfinished_requests(self) -> dict[str, list[str]]:
        return dict(json.loads(read_text(self._unfinished) or "{}"))

    def _users_texts(self) -> Iterator[str]:
        yield from map(_users_part, eraser.files_among_notes(self._record))
        for repo in self._record.registry.repos:
            for feature in journal.features.of_repo(self._db, repo):
                name = TextName(repo, "notes", feature.name)
                yield from (decode(each.text) for each in journal.texts.versions(self._db, name))

    def _texts_of(self, selection: Selection) -> Iterator[str]:
        for turn in selection.turns:
            for event in journal.events.of_turn(self._db, turn):
                if not event.changed_a_file:  # A path by itself quotes nothing.
                    yield from (event.text, event.detail)
        for commit in journal.commits.with_ids(self._db, selection.commits):
            yield commit.message

    def _without_quoted_lines(self, text: str) -> str:
        lines = text.split("\n")
        quoted = {number for number, line in enumerate(lines) if _passages(line) & self._quoted}
        placed = [(word, number) for number, line in enumerate(lines) for word in _words(line)]
        for start in range(len(placed)):  # A run of words may go on over several lines.
            words, numbers = zip(*placed[start : start + _RUN_WORDS], strict=True)
            if _checksum(list(words)) in self._quoted:
                quoted.update(numbers)
        return "\n".join(ERASED if number in quoted else line for number, line in enumerate(lines))

    def settle(self) -> list[Path]:
        """List the files that still quote the work. If none does, clear the earlier versions."""
        candidates = eraser.files_among_notes(self._record) if self._quoted else []
        for file in candidates:
            if file.name == RAW_NOTES:  # Other work may have said the same.
                self._quoted -= _passages(decode(document.generated_part(read_bytes(file) or b"")))
        files = [file for file in candidates if _passages(_users_part(file)) & self._quoted]
        if self._quoted and not files:
            journal.masking.apply_to_earlier_versions(self._db, self._without_quoted_lines)
        requests = self._unfinished_requests()
        requests.pop(self._request, None)
        if files:
            requests[self._request] = sorted(self._quoted)
        if requests:
            write_text(self._unfinished, json.dumps(requests), 0o600)
        else:
            self._unfinished.unlink(missing_ok=True)
        return files

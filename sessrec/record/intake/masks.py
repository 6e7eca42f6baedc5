"""All that is kept out of stored text: secrets, the user's patterns and forgotten strings."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sessrec.base.files import read_text, signature
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import encode, storable
from sessrec.git import tracking
from sessrec.record.journal import ERASED
from sessrec.record.journal.erased_texts import ErasedText
from sessrec.record.journal.masking import Mask

PATTERNS = "patterns"  # The source that stands for all of `[redact]`. The others are env files.
_ANY_MASK = lazy_pattern(r"\[(?:REDACTED|FORGOTTEN)\]")
_ENV_FILE_GLOBS = ("*env*", ".dev.vars*")
_SHORT = 200  # Characters. Paths and short commands come again and again.


class _EnvFile(NamedTuple):
    signature: str
    secrets: set[str]


def _spellings_of(character: str) -> str:
    """Make a pattern for one character, as Markdown, JSON, HTML, a URL or a shell may write it."""
    if character.isascii() and character.isalnum():
        return character
    import html  # Late, since few users have forgotten a string.

    forms = {character, html.escape(character), f"&#{ord(character)};"}
    forms |= {json.dumps(character)[1:-1], "".join(f"%{byte:02X}" for byte in encode(character))}
    if character in "*_":  # A formatter swaps one mark of emphasis for the other.
        forms |= {"*", "_"}
    choices = list(map(re.escape, sorted(forms, key=len, reverse=True)))
    if character.isspace():  # A line may be wrapped here, also within a quotation.
        choices.insert(0, r"[ \t]?\r?\n[ \t>]{0,20}")
    return rf"\\{{0,4}}(?:{'|'.join(choices)})"


def erasing(text: str) -> Mask:
    """Make a mask that replaces the string with `[FORGOTTEN]`, however it has been escaped."""
    pattern = re.compile("".join(map(_spellings_of, text)))
    return partial(pattern.sub, ERASED)


def forgotten_in(text: str, forgotten: Iterable[ErasedText]) -> set[str]:
    """Find the forgotten strings that the text holds, as they were given to `forget`."""
    import html

    readings = {text, html.unescape(unquote(text.replace("\\", "")))}
    found = {erased.found_in(reading) for erased in forgotten for reading in readings}
    return set(filter(None, found))


def without_forgotten(text: str, forgotten: Iterable[ErasedText]) -> str:
    for found in sorted(forgotten_in(text, forgotten), key=len, reverse=True):
        text = erasing(found)(text)
    return text


def is_masked_form(stored: str, original: str) -> bool:
    """Tell whether masking some parts of the original, or none, could give the stored text."""
    first, *pieces = _ANY_MASK.split(stored)
    if not pieces:
        return stored == original
    position = len(first)
    for piece in pieces[:-1]:
        found = original.find(piece, position)
        if found < 0:
            return False
        position = found + len(piece)
    return original.startswith(first) and original.endswith(pieces[-1], position)


def _possible_env_files(top: Path) -> list[Path]:
    """List the untracked files with such a name, down to those directly in an ignored folder."""
    files = []
    for name in tracking.untracked_matching(top, [f"**/{each}" for each in _ENV_FILE_GLOBS]):
        if name.endswith("/"):
            files += [file for each in _ENV_FILE_GLOBS for file in (top / name).glob(each)]
        else:
            files.append(top / name)
    return files


class Masks:
    """A function from a text to that text as it may be stored."""

    def __init__(self) -> None:
        self._patterns: Sequence[str] = ()
        self._forgotten: Sequence[ErasedText] = ()
        self._env_files: dict[str, _EnvFile] = {}
        self._work_trees: set[str] = set()
        self._unread_work_trees: list[str] = []
        self._redactor: Callable[[str], str] | None = None
        self._mask_short = lru_cache(maxsize=4096)(self._mask)

    def __call__(self, text: str) -> str:
        while self._unread_work_trees:
            self._read_env_files(Path(self._unread_work_trees.pop()))
        if len(text) < _SHORT:
            return self._mask_short(text)
        return self._mask(text)

    def use(self, patterns: Sequence[str], forgotten: Sequence[ErasedText]) -> None:
        if (patterns, forgotten) != (self._patterns, self._forgotten):
            self._patterns = patterns
            self._forgotten = forgotten
            self._start_over()

    def include_env_files(self, work_tree: str) -> None:
        """Add the secrets in a work tree's untracked env files, which are read on first use."""
        if work_tree not in self._work_trees:
            self._work_trees.add(work_tree)
            self._unread_work_trees.append(work_tree)

    def states(self) -> dict[str, str]:
        """Give each source of masks a value that changes when it does, and that holds no secret."""
        states = {path: file.signature for path, file in self._env_files.items() if file.secrets}
        listed = json.dumps(sorted(self._patterns))
        states[PATTERNS] = hashlib.sha256(encode(listed)).hexdigest() if self._patterns else ""
        return states

    def _start_over(self) -> None:
        self._redactor = None
        self._mask_short.cache_clear()

    def _read_env_files(self, top: Path) -> None:
        for path in _possible_env_files(top):
            from sessrec.redaction import env_files  # Late, since many repos have none.

            # A password manager may put a pipe there, which would never end.
            if env_files.is_env_file(path.name) and os.path.isfile(path):
                with suppress(OSError):
                    secrets = env_files.secrets_in(storable(read_text(path) or ""))
                    self._env_files[storable(str(path))] = _EnvFile(signature(path), secrets)
                    self._start_over()

    def _mask(self, text: str) -> str:
        if self._redactor is None:
            from sessrec.redaction.redactor import make_redactor  # Late, for those that only read.

            known = {secret for file in self._env_files.values() for secret in file.secrets}
            self._redactor = make_redactor(self._patterns, known)
        if self._forgotten:
            text = without_forgotten(text, self._forgotten)
        return self._redactor(text)

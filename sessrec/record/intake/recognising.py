"""Telling which format a file is in, from its content alone."""

import codecs
import io
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sessrec.agents import database
from sessrec.agents.base import Transcripts
from sessrec.agents.facts import Json, Unreadable
from sessrec.agents.formats import FORMATS
from sessrec.agents.json_input import MAX_BYTES, json_document, json_object
from sessrec.agents.lines import open_lines

_FIRST_LINES = 200
_SUFFIXES = (*{each.suffix for each in FORMATS}, ".zst")
_UNKNOWN = "its format is unknown: it is no transcript of an agent that sessrec can import"


def _is_worth_naming(path: Path) -> bool:
    """Tell whether a file is a transcript, or is named like one and so deserves an error."""
    if path.suffix in _SUFFIXES:
        return True
    try:
        format_of(path)
    except (Unreadable, OSError):
        return False
    return True


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and _is_worth_naming(path))


def _recognising(record: Json, *suffixes: str) -> Transcripts | None:
    fitting = (each for each in FORMATS if each.suffix in suffixes and each.recognises(record))
    return next(fitting, None)


def _of_database(path: Path) -> Transcripts | None:
    with database.opened(path) as db:
        return _recognising({"tables": db.tables()}, ".db", ".vscdb")


def _of_lines(path: Path) -> Transcripts | None:
    with open_lines(path) as file:
        for line in islice(iter(lambda: file.readline(MAX_BYTES), b""), _FIRST_LINES):
            with suppress(Unreadable):
                record = json_object(line)
                found = _recognising(record, ".json") or _recognising(record, ".jsonl")
                if found:
                    return found
    return None


def _opens_a_document(first_line: bytes) -> bool:
    """Tell whether a line begins a JSON object that goes on in later lines."""
    try:
        json_object(first_line)
    except Unreadable:
        return first_line.lstrip(codecs.BOM_UTF8 + b" \t").startswith(b"{")
    return False


def _of_text(path: Path) -> Transcripts | None:
    with open_lines(path) as file:
        lines = iter(lambda: file.readline(MAX_BYTES), b"")
        first_line = next(filter(bytes.strip, lines), b"")
    if not _opens_a_document(first_line):
        return _of_lines(path)
    try:
        return _recognising(json_document(path), ".json")
    except Unreadable:
        found = _of_lines(path)  # Its first record may only be damaged.
        if found is None:
            raise
        return found


def format_of(path: Path) -> Transcripts:
    """Tell a file's format by its content, or raise Unreadable with the cause."""
    with open_lines(path, buffering=io.DEFAULT_BUFFER_SIZE) as file:
        start = file.read(len(database.MAGIC))
    if start.count(b"\0") > 4 and b"{" in start:
        raise Unreadable("it is in UTF-16, and a transcript is in UTF-8")
    found = _of_database(path) if start == database.MAGIC else _of_text(path)
    if found is None:
        raise Unreadable(_UNKNOWN)
    return found


def format_in_store(path: Path, expected: Transcripts) -> Transcripts:
    """Tell which of an agent's formats one of its own files is in.

    If the content doesn't say, it is `expected`, whose reader then names the fault.
    """
    its_formats = [each for each in FORMATS if each.agent == expected.agent]
    if len(its_formats) > 1:
        with suppress(Unreadable, OSError):
            found = format_of(path)
            if found in its_formats:
                return found
    return expected

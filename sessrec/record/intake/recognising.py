"""Telling which format a file is in, for the files and folders that a user names."""

import io
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sessrec.agents import database
from sessrec.agents.base import Transcripts
from sessrec.agents.facts import Json, Unreadable
from sessrec.agents.json_input import MAX_BYTES, json_document, json_object
from sessrec.agents.lines import is_compressed, open_lines
from sessrec.agents.table import FORMATS

_FIRST_LINES = 200
_SUFFIXES = (*{each.suffix for each in FORMATS}, ".zst")
_UNKNOWN = "its format is unknown: it is no transcript of an agent that sessrec can import"


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in _SUFFIXES and path.is_file())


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


def format_of(path: Path) -> Transcripts:
    """Tell a file's format by its content, or raise Unreadable with the cause."""
    with open_lines(path, buffering=io.DEFAULT_BUFFER_SIZE) as file:
        start = file.read(len(database.MAGIC))
    if start.count(b"\0") > 4 and b"{" in start:
        raise Unreadable("it is in UTF-16, and a transcript is in UTF-8")
    found = _of_database(path) if start == database.MAGIC else _of_lines(path)
    may_be_a_document = path.suffix != ".jsonl" and not is_compressed(path) and b"{" in start
    if found is None and may_be_a_document:
        found = _recognising(json_document(path), ".json")
    if found is None:
        raise Unreadable(_UNKNOWN)
    return found

"""A backup on disk: JSON Lines in gzip, whose checksum shows any damage."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import orjson

from sessrec.base.errors import SessrecError
from sessrec.base.files import TEMP_SUFFIX
from sessrec.base.paths import abbreviate, real
from sessrec.record.backup.records import FORMAT, VERSION, AnyRecord, EndRecord, Header

_LONGEST_LINE_BYTES = 128 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_ANOTHER = "Nothing was changed. Copy the file again, or make a new one with: sessrec backup FILE"


class BadBackup(SessrecError):
    def __init__(self, problem: str, fix: str = _ANOTHER) -> None:
        super().__init__(problem, fix)


def write(path: Path, header: Header, records: Iterable[AnyRecord]) -> None:
    """Write a backup so that it appears whole or not at all."""
    path = real(path)
    descriptor, temp = tempfile.mkstemp(TEMP_SUFFIX, f".{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                packed.write(orjson.dumps(header) + b"\n")
                count = 0
                for record in records:
                    packed.write(orjson.dumps(record) + b"\n")
                    count += 1
                packed.write(orjson.dumps(EndRecord(records=count)) + b"\n")
            file.flush()
            os.fsync(descriptor)
        os.replace(temp, path)
    finally:
        Path(temp).unlink(missing_ok=True)
    for leftover in path.parent.glob(f".*{TEMP_SUFFIX}"):  # Of a run that was killed.
        if leftover.name.startswith(f".{path.name}."):
            leftover.unlink(missing_ok=True)


def _lines(packed: gzip.GzipFile, shown: str) -> Iterator[bytes]:
    try:
        yield from iter(lambda: packed.readline(_LONGEST_LINE_BYTES), b"")
    except EOFError:
        raise BadBackup(f"{shown} is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise BadBackup(f"{shown} is corrupt") from None


def _check_format(line: bytes, shown: str) -> None:
    try:
        header = orjson.loads(line)
        is_ours = header["format"] == FORMAT
        version = int(header["version"])
    except (ValueError, TypeError, LookupError):
        is_ours = False
    if not is_ours:
        raise BadBackup(f"{shown} is not a sessrec backup")
    if version > VERSION:
        raise BadBackup(
            f"{shown} is from a newer sessrec (format {version}; this one reads up to {VERSION})",
            "Nothing was changed. Upgrade sessrec.",
        )


def _records(lines: Iterator[bytes], shown: str) -> Iterator[AnyRecord]:
    from pydantic import Field, TypeAdapter

    adapter: TypeAdapter[AnyRecord] = TypeAdapter(Annotated[AnyRecord, Field(discriminator="type")])
    for count, line in enumerate(lines):
        try:
            record = adapter.validate_json(line, strict=True)
        except ValueError:
            raise BadBackup(f"{shown} is corrupt: line {count + 2} is no record") from None
        if isinstance(record, EndRecord):
            # Reading on to the very end is also what has gzip check its sum.
            if record.records != count or next(lines, None):
                raise BadBackup(f"{shown} is corrupt: it doesn't have the records that it lists")
            return
        yield record
    raise BadBackup(f"{shown} is cut short")


@contextmanager
def read(path: Path, shown_as: Path) -> Iterator[tuple[Header, Iterator[AnyRecord]]]:
    """Open a backup, and yield its header and its records.

    Damage may show only after the last record, so commit nothing before that.
    """
    from pydantic import TypeAdapter

    shown = abbreviate(shown_as)
    with open(path, "rb") as file:
        if not file.peek().startswith(_GZIP_MAGIC):
            raise BadBackup(f"{shown} is not a sessrec backup")
        lines = _lines(gzip.GzipFile(fileobj=file), shown)
        first = next(lines, b"")
        _check_format(first, shown)
        try:
            header = TypeAdapter(Header).validate_json(first, strict=True)
        except ValueError:
            raise BadBackup(f"{shown} is corrupt: its header is malformed") from None
        yield header, _records(lines, shown)

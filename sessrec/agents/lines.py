"""Opening a file that has a record on each line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from sessrec.agents.facts import Unreadable

BUFFER_BYTES = 1 << 20
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_compressed(path: Path) -> bool:
    with open(path, "rb", buffering=0) as file:
        return file.read(len(_ZSTD_MAGIC)) == _ZSTD_MAGIC


@contextmanager
def _decompressed(path: Path) -> Iterator[BinaryIO]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(path) as file:
            yield cast(BinaryIO, file)
    except (zstd.ZstdError, EOFError):
        raise Unreadable("its zstd compression is damaged or cut short") from None


@contextmanager
def open_lines(path: Path, buffering: int = BUFFER_BYTES) -> Iterator[BinaryIO]:
    with _decompressed(path) if is_compressed(path) else open(path, "rb", buffering) as file:
        yield file

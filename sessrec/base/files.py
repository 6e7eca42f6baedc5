"""Reading and atomically replacing files that other programs also write."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.text import decode, decode_exactly, encode

TEMP_SUFFIX = ".sessrec-tmp"


class ChangedMeanwhile(SessrecError):
    """The file no longer holds what the caller read."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"another program keeps changing {path}", "Run the command again.")


def read_bytes(path: Path) -> bytes | None:
    """Return a file's bytes, or None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:  # A buffer would only add system calls.
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path) -> str | None:
    content = read_bytes(path)
    return None if content is None else decode(content)


def read_exactly(path: Path) -> str | None:
    """Return text that would write back as the same bytes, or None if there is no such file."""
    content = read_bytes(path)
    return None if content is None else decode_exactly(content)


def signature(path: str | Path) -> str:
    """Return a string that changes whenever the file does, or "" if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def _followed(path: Path) -> Path:
    """Resolve `path` if it is itself a symlink. The system follows the links before its end."""
    if os.path.islink(path):
        return Path(os.path.realpath(path))
    return path


def temp_for(path: Path) -> Path:
    # A fixed name, so the next run reuses what a killed one left. Writers hold a lock.
    return path.with_name(f".{path.name}{TEMP_SUFFIX}")


def _prepare(target: Path) -> os.stat_result | None:
    """Return the status of a file that is to be replaced. For a new file, make its folder."""
    try:
        status = target.stat()
    except FileNotFoundError:
        if not os.path.isdir(target.parent):
            Path(os.path.realpath(target.parent)).mkdir(parents=True, exist_ok=True)
        return None
    if not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", str(target))
    return status


@contextmanager
def _staged(target: Path, content: bytes, mode: int | None, durable: bool) -> Iterator[Path]:
    """Yield a complete temporary file beside `target`, with the target's mode and owner."""
    old = _prepare(target)
    if old and not mode:
        mode = stat.S_IMODE(old.st_mode)
    # Private until it has its real mode. A new file without one follows the umask.
    first_mode = 0o666 if mode is None else 0o600
    temp = temp_for(target)
    temp.unlink(missing_ok=True)
    try:
        descriptor = os.open(temp, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode)
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if old:
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
            if mode is not None:
                os.fchmod(descriptor, mode)
            if old and durable:
                os.fsync(descriptor)
        yield temp
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            temp.unlink()


def write_text(path: Path, text: str, mode: int | None = None) -> None:
    """Replace a file that only sessrec writes. A symlink stays a symlink."""
    target = _followed(path)
    with _staged(target, encode(text), mode, durable=True) as temp:
        os.replace(temp, target)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two files in one step. False where the system or the file system can't."""
    import ctypes

    libc = ctypes.CDLL(None)
    one, other = os.fsencode(first), os.fsencode(second)
    swap = 2  # Both RENAME_EXCHANGE and RENAME_SWAP.
    current_folder = -100  # AT_FDCWD.
    if sys.platform == "linux" and hasattr(libc, "renameat2"):
        return bool(libc.renameat2(current_folder, one, current_folder, other, swap) == 0)
    return bool(hasattr(libc, "renamex_np") and libc.renamex_np(one, other, swap) == 0)


def _create(temp: Path, target: Path) -> None:
    try:
        os.link(temp, target)  # Unlike a rename, this fails if the target has appeared.
    except FileExistsError:
        raise ChangedMeanwhile(target) from None
    except OSError:
        os.replace(temp, target)  # A file system without hard links.


def _as_bytes(content: str | bytes | None) -> bytes | None:
    return encode(content) if isinstance(content, str) else content


def replace_if_unchanged(
    path: Path,
    old: str | bytes | None,
    new: str | bytes | None,
    mode: int | None = None,
    durable: bool = True,
) -> None:
    """Turn `old` into `new` (None is no file), or raise ChangedMeanwhile and change nothing."""
    target = _followed(path)
    expected = _as_bytes(old)
    wanted = _as_bytes(new)
    if wanted is None:
        if read_bytes(target) != expected:
            raise ChangedMeanwhile(path)
        target.unlink(missing_ok=True)
        return
    with _staged(target, wanted, mode, durable) as temp:
        if read_bytes(target) != expected:
            raise ChangedMeanwhile(path)
        if expected is None:
            _create(temp, target)
        elif not _exchange(temp, target):
            os.replace(temp, target)
        elif read_bytes(temp) != expected:
            # Someone wrote between the check and the swap: their version goes back.
            _exchange(temp, target)
            raise ChangedMeanwhile(path)

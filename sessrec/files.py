"""Reading and atomically replacing files that other programs also write."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import AnyStr

from sessrec.errors import SessrecError

TEMP_SUFFIX = ".sessrec-tmp"
BOM = "\ufeff"


class ChangedMeanwhile(SessrecError):
    """The file no longer holds what the caller read."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"another program keeps changing {path}", "Run the command again.")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def read_bytes(path: Path) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:  # A buffer would only add system calls.
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path) -> str | None:
    """The text with its BOM, line ends and stray bytes, so that writing it back changes nothing."""
    content = read_bytes(path)
    return None if content is None else decode(content)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def signature(path: str | Path) -> str:
    """Changes whenever the file does, for the price of one stat. Empty if there is no file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def _followed(path: Path) -> Path:
    """Only a link at the path's end matters: the system follows those before it."""
    return Path(os.path.realpath(path)) if os.path.islink(path) else path


def temp_for(path: Path) -> Path:
    # A fixed name, so the next run reuses what a killed one left. Writers hold a lock.
    return path.with_name(f".{path.name}{TEMP_SUFFIX}")


@contextmanager
def _staged(target: Path, content: bytes, mode: int | None, durable: bool) -> Iterator[Path]:
    """A complete temporary file beside `target`, with its mode and owner."""
    try:
        old = target.stat()
    except FileNotFoundError:
        old = None
        if not os.path.isdir(target.parent):
            Path(os.path.realpath(target.parent)).mkdir(parents=True, exist_ok=True)
    if old and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only", str(target))
    temp = temp_for(target)
    temp.unlink(missing_ok=True)
    try:
        private = old is not None or mode is not None
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(temp, flags, 0o600 if private else 0o666), "wb") as file:
            file.write(content)
            file.flush()
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                mode = mode or stat.S_IMODE(old.st_mode)
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            if old and durable:
                os.fsync(file.fileno())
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
    paths = os.fsencode(first), os.fsencode(second)
    swap, current_folder = 2, -100  # RENAME_EXCHANGE and RENAME_SWAP are both 2.
    if sys.platform == "linux" and hasattr(libc, "renameat2"):
        return bool(libc.renameat2(current_folder, paths[0], current_folder, paths[1], swap) == 0)
    return bool(hasattr(libc, "renamex_np") and libc.renamex_np(*paths, swap) == 0)


def _create(temp: Path, target: Path) -> None:
    try:
        os.link(temp, target)  # Unlike a rename, this fails if the target has appeared.
    except FileExistsError:
        raise ChangedMeanwhile(target) from None
    except OSError:
        os.replace(temp, target)  # A file system without hard links.


def replace_if_unchanged(
    path: Path,
    old: AnyStr | None,
    new: AnyStr | None,
    mode: int | None = None,
    durable: bool = True,
) -> None:
    """Turn `old` into `new` (None is no file), or raise ChangedMeanwhile and change nothing."""
    target = _followed(path)
    expected = encode(old) if isinstance(old, str) else old
    if new is None:
        if read_bytes(target) != expected:
            raise ChangedMeanwhile(path)
        target.unlink(missing_ok=True)
        return
    with _staged(target, encode(new) if isinstance(new, str) else new, mode, durable) as temp:
        if read_bytes(target) != expected:
            raise ChangedMeanwhile(path)
        if old is None:
            _create(temp, target)
        elif not _exchange(temp, target):
            os.replace(temp, target)
        elif read_bytes(temp) != expected:
            # Someone wrote between the check and the swap: their version goes back.
            _exchange(temp, target)
            raise ChangedMeanwhile(path)


@contextmanager
def locked(path: Path, timeout: float = 600) -> Iterator[None]:
    """Hold a lock that the system releases if this process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, timeout=timeout, mode=0o600)
    try:
        lock.acquire(poll_interval=0.02)
    except Timeout:
        raise SessrecError(
            f"another sessrec has held {path} for {timeout:.0f} seconds",
            "Wait for it to finish, or end it, and run the command again.",
        ) from None
    try:
        yield
    finally:
        lock.release()

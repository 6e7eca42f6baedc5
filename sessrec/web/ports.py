"""The reader's port. It is kept from run to run, so that bookmarks last."""

import errno
import random
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text, write_text
from sessrec.base.locks import is_held, locked
from sessrec.base.paths import DataFolder

_ANY = 0
_QUIET = range(20000, 32768)  # Systems lend the ports above these to outgoing connections.


def _kept(data: DataFolder) -> int | None:
    text = (read_text(data.reader_port) or "").strip()
    return int(text) if text.isdecimal() and 0 < int(text) < 2**16 else None


def of_running_reader(data: DataFolder) -> int | None:
    """Return the kept port if a reader is serving on it.

    A lock tells. Asking the port would hand the token to whichever program has it.
    """
    return _kept(data) if is_held(data.reader_lock) else None


def port_of(listener: socket.socket) -> int:
    return int(listener.getsockname()[1])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        fix = "Give another with --port, or leave that out."
        raise SessrecError(f"cannot listen on port {port}: {cause}", fix) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listen_preferably(port: int) -> socket.socket:
    try:
        return _listen(port)
    except SessrecError:
        return _listen(_ANY)


@contextmanager
def listening(
    data: DataFolder, asked: int | None, tell: Callable[[str], None]
) -> Iterator[socket.socket]:
    """Listen on the port that was asked for, or else on the kept one, and keep it for next time.

    A stand-in for a taken port isn't kept, nor is the port of a second reader.
    """
    kept = _kept(data)
    usual = kept or random.choice(_QUIET)
    with _listen_preferably(usual) if asked is None else _listen(asked) as listener:
        port = port_of(listener)
        is_a_stand_in = asked is None and kept not in (None, port)
        if is_a_stand_in:
            tell(
                f"Port {kept} is in use, so this run has another. Bookmarks would give the token to"
                " the program that has it. --port moves the reader for good."
            )
        if is_a_stand_in or asked == _ANY or data.is_read_only() or is_held(data.reader_lock):
            yield listener
            return
        if port != kept:
            write_text(data.reader_port, f"{port}\n")
        if kept and port != kept:
            tell(f"The reader has moved from port {kept}. --port {kept} moves it back.")
        with locked(data.reader_lock, timeout=5):
            yield listener

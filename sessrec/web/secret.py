"""The token that opens the reader. It is kept from run to run, so that bookmarks last."""

import re
import secrets
from collections.abc import Callable
from functools import partial

from sessrec.base.files import read_text, write_text
from sessrec.base.paths import DataFolder

_PRIVATE = 0o600


def _kept(data: DataFolder) -> str:
    """Read the kept token, or return "" if there is no whole one."""
    token = (read_text(data.reader_token) or "").strip()
    return token if re.fullmatch(r"[A-Za-z0-9_-]{32}", token) else ""


def _made_up() -> str:
    return secrets.token_urlsafe(24)


def renew(data: DataFolder) -> None:
    data.create()
    write_text(data.reader_token, f"{_made_up()}\n", _PRIVATE)


def source(data: DataFolder, tell: Callable[[str], None]) -> Callable[[], str]:
    """Return a function that gives the token now in force, and make a token if there is none.

    It reads the file each time, so that a renewal also reaches a reader that is running.
    """
    if data.is_read_only():
        if not _kept(data):
            tell("The data folder is read-only, so this URL lasts only for this run.")
            token = _made_up()
            return lambda: _kept(data) or token
    elif _kept(data):
        data.reader_token.chmod(_PRIVATE)
    else:
        renew(data)
    return partial(_kept, data)

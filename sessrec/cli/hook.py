"""`sessrec hook`: hands one event to the launcher."""

import json
import os
import subprocess
import sys
from contextlib import suppress

from sessrec.base.paths import DataFolder


def _folder_of(payload: bytes) -> str | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        folder = json.loads(payload)["cwd"]
        if isinstance(folder, str) and os.path.isdir(folder):
            return folder
    return None


def forward(arguments: list[str]) -> None:
    # Git's hooks can have a terminal for their input. Anything else was typed by hand.
    by_hand = os.isatty(0) and arguments[:1] != ["git"]
    if len(arguments) < 2 or arguments[0].startswith("-") or by_hand:
        print("usage: sessrec hook SOURCE EVENT, with the payload on stdin", file=sys.stderr)
        return
    with suppress(Exception):
        silent = sys.stdin.isatty() or arguments[1] in ("post-commit", "post-merge")
        payload = b"" if silent else sys.stdin.buffer.read()
        # The launcher stamps the branch of the folder that it runs in.
        subprocess.run(
            [DataFolder.find().launcher, *arguments], input=payload, cwd=_folder_of(payload)
        )

"""Finding a git that works.

macOS has a /usr/bin/git even without the developer tools. It then fails, and opens a dialog.
"""

import os
import shutil
import subprocess
import sys
from functools import cache

from sessrec.base.errors import SessrecError

_USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")  # A GUI's PATH is bare.


def _succeeds(*command: str) -> bool:
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, cwd="/")
    except OSError:
        return False
    return done.returncode == 0


def _works(program: str) -> bool:
    is_apples = sys.platform == "darwin" and program == "/usr/bin/git"
    if is_apples and not _succeeds("/usr/bin/xcode-select", "--print-path"):
        return False
    # Unlike most of git's commands, this one doesn't fail for a mistake in git's config.
    return _succeeds(program, "--exec-path")


@cache
def _path_with_working_git(path: str) -> str:
    broken = []
    for folder in dict.fromkeys([*path.split(os.pathsep), *_USUAL_FOLDERS]):
        program = shutil.which("git", path=folder) if os.path.isabs(folder) else None
        if program is None:
            continue
        if _works(program):
            is_first = shutil.which("git", path=path) == program
            return path if is_first else folder + os.pathsep + path
        broken.append(program)
    if broken:
        raise SessrecError(
            f"git could not be run: {broken[0]} fails, and no other git that works was found",
            "Install git and put it on PATH. On macOS: xcode-select --install",
        )
    raise SessrecError("git could not be run", "Install git and put it on PATH.")


def put_on_path() -> None:
    """Make `git` mean the first git that works, for this process and for what it starts."""
    os.environ["PATH"] = _path_with_working_git(os.environ.get("PATH", os.defpath))

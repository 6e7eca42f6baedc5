"""The two ways to start git: through GitPython for history, and directly.

Importing GitPython takes about a fifth of a command's whole time. So the direct call serves what
`sync`, `audit` and the worker's ordinary turn ask: settings, refs and the state of the work tree.
Both run under what `environment.py` lays down, and neither reaches a remote.
"""

import codecs
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sessrec.base.errors import SessrecError
from sessrec.base.paths import shell_word
from sessrec.base.text import decode_exactly, encode
from sessrec.git import program
from sessrec.git.environment import OFFLINE, SETTINGS, forget_callers_repo

_NOTHING_ELSE_RUNS = ("core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_UNATTENDED_SECONDS = 300


class GitError(SessrecError):
    """Git ran, and failed."""

    def __init__(self, folder: Path, command: str, complaint: str) -> None:
        super().__init__(
            f"git {command} failed in {folder}: {' '.join(complaint.split())}",
            f"git -C {shell_word(folder)} status  # once that works, run the command again",
        )
        self.complaint = complaint


def fields(output: str) -> list[str]:
    """Split what a command printed with `-z`."""
    return [field for field in output.split("\0") if field]


def unquoted(path: str) -> str:
    """Undo the C quoting that git gives an unusual name when it has no `-z`."""
    if not path.startswith('"'):
        return path
    unescaped, _ = codecs.escape_decode(encode(path[1:-1]))
    return decode_exactly(unescaped)


def _prepare_environment() -> None:
    forget_callers_repo()  # Also keeps GIT_PYTHON_* from GitPython.
    program.put_on_path()


def _start_of_command(folder: Path, settings: Sequence[str]) -> list[str]:
    command = ["git", "-C", str(folder)]
    for setting in settings:
        command += ["-c", setting]
    return command


def run(folder: Path, *arguments: str, accept: Sequence[int] = (0,)) -> str:
    """Run git directly and return its output. Any exit status outside `accept` is a GitError."""
    _prepare_environment()
    done = subprocess.run(
        [*_start_of_command(folder, SETTINGS), "--no-optional-locks", *arguments],
        capture_output=True,
        stdin=subprocess.DEVNULL,
        env=os.environ | OFFLINE,
    )
    if done.returncode not in accept:
        raise GitError(folder, arguments[0], decode_exactly(done.stderr))
    return decode_exactly(done.stdout).removesuffix("\n")


def unattended(
    folder: Path, *arguments: str, stdin: bytes = b"", protocols: Sequence[str] = ()
) -> bytes:
    """Run git with no hooks, no prompts and a time limit, and return its output.

    It reaches remotes only by `protocols`. It has no terminal, so ssh can't ask anything either.
    """
    _prepare_environment()
    process = subprocess.Popen(
        [*_start_of_command(folder, (*SETTINGS, *_NOTHING_ELSE_RUNS)), *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": ":".join(protocols)},
        start_new_session=True,
    )
    with process:
        try:
            output, complaint = process.communicate(stdin, timeout=_UNATTENDED_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(folder, arguments[0], f"no end after {_UNATTENDED_SECONDS} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise GitError(folder, arguments[0], decode_exactly(complaint))
    return output


def _through_gitpython(
    top: Path, command: str, *arguments: str, settings: Sequence[str] = (), **options: Any
) -> Any:
    """Run git by GitPython's command interface. Its commit objects can't hold SHA-256 ids."""
    _prepare_environment()
    from git import Git

    git = Git()
    git.set_persistent_git_options(C=str(top), no_optional_locks=True, c=[*SETTINGS, *settings])
    return getattr(git, command)(*arguments, **options, env=OFFLINE)


def ask(
    top: Path, command: str, *arguments: str, accept: Sequence[int] = (0,), **options: Any
) -> str:
    """Return git's output, by way of GitPython, which spells `no_merges=True` as `--no-merges`."""
    status, output, complaint = _through_gitpython(
        top,
        command,
        *arguments,
        **options,
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
    )
    if status not in accept:
        raise GitError(top, command, complaint)
    return decode_exactly(output)


def stream(top: Path, command: str, *arguments: str, **options: Any) -> Iterator[bytes]:
    """Yield git's output line by line, and raise GitError if it then fails.

    GitPython ends the process if the reader stops early.
    """
    process = _through_gitpython(top, command, *arguments, **options, as_process=True)
    yield from process.stdout
    complaint = process.stderr.read()
    if process.proc.wait():
        raise GitError(top, command, decode_exactly(complaint))

"""Asking a program for memories, for a limited time."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sessrec.agents import MEMORY_HOST
from sessrec.agents.base import Answer
from sessrec.base.errors import describe
from sessrec.base.text import encode
from sessrec.config.memory import MemorySettings
from sessrec.memory import answer

RUNNING_VARIABLE = "CLAUDE_CONSOLIDATION_RUNNING"
_MOST_OUTPUT_BYTES = 4 << 20


class _Failed(Exception):
    pass


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(_MOST_OUTPUT_BYTES)


def _run(
    command: Sequence[str],
    prompt: str,
    environment: Mapping[str, str],
    seconds: float,
    folder: Path,
) -> tuple[int, Any]:
    """The exit status and the JSON that was printed."""
    # Files rather than pipes, which a child's own children could hold open for ever.
    with (
        tempfile.TemporaryFile(dir=folder) as given,
        tempfile.TemporaryFile(dir=folder) as output,
        tempfile.TemporaryFile(dir=folder) as errors,
    ):
        given.write(encode(prompt))
        given.seek(0)
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=output,
            stderr=errors,
            cwd=folder,
            env={**environment, RUNNING_VARIABLE: "1"},
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise _Failed(f"timed out after {seconds:g} seconds") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        try:
            return status, json.loads(_read(output))
        except (ValueError, RecursionError):
            complaint = _read(errors).decode(errors="replace").strip().rpartition("\n")[2]
            raise _Failed(f"no JSON was printed (exit {status}) {complaint}".strip()) from None


def ask(settings: MemorySettings, prompt: str, folder: Path) -> Answer:
    """Runs in `folder`, away from any project's own settings."""
    try:
        if settings.backend == "command":
            status, output = _run(
                settings.command, prompt, os.environ, settings.timeout_seconds, folder
            )
            return Answer(error=f"the command exited {status}") if status else Answer(output)
        arguments = MEMORY_HOST.arguments(
            settings.model, settings.max_turns, answer.schema(settings.max_files)
        )
        command = [MEMORY_HOST.program() or "", *arguments]
        environment = MEMORY_HOST.environment(os.environ)
        return MEMORY_HOST.read_answer(
            _run(command, prompt, environment, settings.timeout_seconds, folder)[1]
        )
    except (_Failed, OSError) as error:
        return Answer(error=describe(error))

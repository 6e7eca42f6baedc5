"""Asking a program for memories, for a limited time."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sessrec.agents.base import Answer
from sessrec.agents.table import MEMORY_HOST
from sessrec.base.errors import describe
from sessrec.base.text import decode, encode, storable
from sessrec.config.memory import MemorySettings
from sessrec.memory import answer

RUNNING_VARIABLE = "CLAUDE_CONSOLIDATION_RUNNING"
_MOST_OUTPUT_BYTES = 4 << 20
_FENCE = re.compile(rb"\A\s*```\w*\n|\n```\s*\Z")  # Which many models put around JSON.


class _NoAnswer(Exception):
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
    """Run a program on the prompt, and return its exit status and the JSON that it printed."""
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
            raise _NoAnswer(f"timed out after {seconds:g} seconds") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        try:
            return status, json.loads(_FENCE.sub(b"", _read(output)))
        except (ValueError, RecursionError):
            complaint = storable(decode(_read(errors))).strip().rpartition("\n")[2]
            raise _NoAnswer(f"no JSON was printed (exit {status}) {complaint}".strip()) from None


def _ask_command(settings: MemorySettings, prompt: str, folder: Path) -> Answer:
    status, output = _run(settings.command, prompt, os.environ, settings.timeout_seconds, folder)
    if status:
        return Answer(error=f"the command exited {status}")
    return Answer(output)


def _ask_client(settings: MemorySettings, prompt: str, folder: Path, top: Path) -> Answer:
    schema = answer.schema(settings.max_files)
    arguments = MEMORY_HOST.arguments(settings.model, settings.max_turns, schema)
    command = [MEMORY_HOST.program() or "", *arguments]
    environment = MEMORY_HOST.environment(os.environ, top)
    _, output = _run(command, prompt, environment, settings.timeout_seconds, folder)
    return MEMORY_HOST.read_answer(output)


def ask(settings: MemorySettings, prompt: str, folder: Path, top: Path) -> Answer:
    """Ask the backend for memories. It runs in `folder`, away from the settings of `top`."""
    try:
        if settings.backend == "command":
            return _ask_command(settings, prompt, folder)
        return _ask_client(settings, prompt, folder, top)
    except (_NoAnswer, OSError) as error:
        return Answer(error=describe(error))

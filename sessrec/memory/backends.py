"""Asking the user's model for memories or for prose, for a limited time."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from sessrec.agents.base import Answer
from sessrec.agents.facts import Json
from sessrec.agents.table import MEMORY_HOST
from sessrec.base.errors import describe
from sessrec.base.text import decode, encode, storable
from sessrec.config.memory import MemorySettings
from sessrec.memory import answer

RUNNING_VARIABLE = "CLAUDE_CONSOLIDATION_RUNNING"
_MOST_OUTPUT_BYTES = 4 << 20
_FENCED = re.compile(r"(?is)(`{3,})(?:json|markdown|md|text)?\r?\n(.*)\n\1")


class _NoAnswer(Exception):
    pass


class _Printed(NamedTuple):
    text: str
    status: int
    complaint: str  # The last line of stderr.


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return storable(decode(file.read(_MOST_OUTPUT_BYTES)))


def _unfenced(text: str) -> str:
    """Take off the fence that many models put around their whole answer."""
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[2] if fenced else text


def _run(
    command: Sequence[str],
    prompt: str,
    environment: Mapping[str, str],
    seconds: float,
    folder: Path,
) -> _Printed:
    """Run a program on the prompt, and return what it printed."""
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
        complaint = _read(errors).strip().rpartition("\n")[2]
        return _Printed(_read(output), status, complaint)


def _json_in(printed: _Printed) -> Any:
    try:
        return json.loads(_unfenced(printed.text))
    except (ValueError, RecursionError):
        problem = f"no JSON was printed (exit {printed.status}) {printed.complaint}"
        raise _NoAnswer(problem.strip()) from None


def _ask_command(settings: MemorySettings, prompt: str, folder: Path) -> _Printed:
    printed = _run(settings.command, prompt, os.environ, settings.timeout_seconds, folder)
    if printed.status:
        raise _NoAnswer(f"the command exited {printed.status} {printed.complaint}".strip())
    return printed


def _ask_client(
    settings: MemorySettings, prompt: str, folder: Path, top: Path, schema: Json | None
) -> Answer:
    program = MEMORY_HOST.program()
    if program is None:
        raise _NoAnswer(f"{MEMORY_HOST.agent.programs[0]} was not found")
    command = [program, *MEMORY_HOST.arguments(settings.model, settings.max_turns, schema)]
    environment = MEMORY_HOST.environment(os.environ, top)
    printed = _run(command, prompt, environment, settings.timeout_seconds, folder)
    return MEMORY_HOST.read_answer(_json_in(printed))


def _prose_in(printed: _Printed) -> str:
    """Return the text that a program printed, bare or as the `text` of a JSON object.

    A command that was set up for memories may hold its model to JSON.
    """
    try:
        wrapper = _json_in(printed)
    except _NoAnswer:
        return _unfenced(printed.text)
    if isinstance(wrapper, dict) and isinstance(wrapper.get("text"), str):
        return storable(wrapper["text"])
    raise _NoAnswer('the command printed JSON with no "text"')


def ask(settings: MemorySettings, prompt: str, folder: Path, top: Path) -> Answer:
    """Ask the backend for memories. It runs in `folder`, away from the settings of `top`."""
    try:
        if settings.backend == "command":
            return Answer(_json_in(_ask_command(settings, prompt, folder)))
        reply = _ask_client(settings, prompt, folder, top, answer.schema(settings.max_files))
    except (_NoAnswer, OSError) as error:
        return Answer(error=describe(error))
    if reply.output is None and not reply.error:
        return reply._replace(error="the model answered in prose")
    return reply


def ask_for_text(settings: MemorySettings, prompt: str, folder: Path, top: Path) -> Answer:
    """Ask the backend for prose. It runs in `folder`, away from the settings of `top`."""
    try:
        if settings.backend == "command":
            return Answer(text=_prose_in(_ask_command(settings, prompt, folder)))
        reply = _ask_client(settings, prompt, folder, top, schema=None)
    except (_NoAnswer, OSError) as error:
        return Answer(error=describe(error))
    return reply._replace(text=_unfenced(storable(reply.text)))

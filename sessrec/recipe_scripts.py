"""`recording-state` and `extract-session-notes`, as the hand-installed recipe calls them.

They run inside hooks, so only bad usage gives an exit status other than 0.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from sessrec.agents.json_input import json_object
from sessrec.agents.table import CLAUDE_CODE
from sessrec.base.errors import SessrecError, describe
from sessrec.base.paths import DataFolder, absolute
from sessrec.record.intake import spool
from sessrec.service import recipe

_HELP = ("-h", "--help")


def _say(message: str) -> None:
    print(f"[recording] {message}", file=sys.stderr)


def _folder() -> Path:
    return absolute(os.environ.get(str(CLAUDE_CODE.project_variable)) or ".")


def _maybe_start() -> None:
    started = recipe.maybe_start(DataFolder.find(), _folder())
    if started:
        where = f"branch: {started.branch}" if started.branch else "detached"
        _say(f"auto-started: {started.feature} ({where})")


def _maybe_stop() -> None:
    stopped = recipe.maybe_stop(DataFolder.find(), _folder())
    if stopped:
        _say(f"auto-stopped: {stopped.feature} (back on {stopped.branch}, clean)")


def _commit() -> None:
    session = os.environ.get(CLAUDE_CODE.session_variable or "")
    recipe.record_commit(DataFolder.find(), _folder(), session)


def _extract(arguments: list[str]) -> None:
    if arguments:
        recipe.record_transcript(DataFolder.find(), _folder(), absolute(arguments[0]))
        return
    payload = {"session_id": "unknown"} | json_object(sys.stdin.buffer.read())
    report = CLAUDE_CODE.read_hook("Stop", payload)
    recipe.record_stop(DataFolder.find(), _folder(), report)


def _guarded(name: str, action: Callable[[], None]) -> int:
    if spool.is_disabled():
        return 0
    try:
        action()
    except SessrecError as error:
        _say(f"error in {name}: {error}. {error.fix}")
    except Exception as error:
        _say(f"error in {name}: {describe(error)}")
    return 0


def recording_state(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
    actions = {"maybe-start": _maybe_start, "maybe-stop": _maybe_stop, "commit": _commit}
    name = arguments[0] if arguments else ""
    if name not in actions:
        print(f"usage: recording-state {' | '.join(actions)}", file=sys.stderr)
        return 0 if name in _HELP else 2
    return _guarded(name, actions[name])


def extract_session_notes(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
    usage = "usage: extract-session-notes TRANSCRIPT, or a Stop payload on stdin"
    if arguments and arguments[0] in _HELP:
        print(usage, file=sys.stderr)
        return 0
    if not arguments and sys.stdin.isatty():
        print(usage, file=sys.stderr)
        return 2
    return _guarded("extract-session-notes", lambda: _extract(arguments))


if __name__ == "__main__":
    script = recording_state if sys.argv[1] == "recording-state" else extract_session_notes
    sys.exit(script(sys.argv[2:]))

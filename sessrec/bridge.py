"""Runs a ported hook that has to be translated, kept to its scopes, or watched for failure.

python -m sessrec.bridge SPEC [SCOPES [REMOTE]]

SCOPES is a JSON list, as hooks/scopes.py describes. For git, the bridge runs nothing, and prints
"skipped" if the commit, or the push to REMOTE, is outside them.

SPEC is JSON: the `agent` that calls, and the hook's `event` and `command`. It
also has either the `shell` to run it in, or the agent that it is `from` and its `matcher`. With a
`timeout`, each run of the hook ends after so many seconds, and all runs for one event after
`total_timeout`. With `must_answer`, a failure refuses the call.

If $SESSREC_RUN is set, one word on how it went is written to "$SESSREC_RUN.end".
This runs while an agent waits, so it imports little.
"""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time

from sessrec.agents import hook_names
from sessrec.base.text import decode, encode
from sessrec.hooks import scopes
from sessrec.hooks.dialects import (
    BLOCKING_EXIT,
    HookAnswer,
    Json,
    NoFileInPatchError,
    as_claude_codes,
    for_agent,
    subject_of,
)

_SECONDS_BETWEEN_LOOKS = 0.1


def _feed(pipe: int, payload: bytes) -> None:
    with contextlib.suppress(BrokenPipeError), open(pipe, "wb") as file:
        file.write(payload)


def _output_of(hook: subprocess.Popen[bytes], seconds: float) -> tuple[bytes, bytes]:
    """Wait for a hook's stdout and stderr, but not for what it leaves running with them open."""
    deadline = time.monotonic() + seconds
    while True:
        has_ended = hook.poll() is not None
        try:
            return hook.communicate(timeout=_SECONDS_BETWEEN_LOOKS)
        except subprocess.TimeoutExpired as waiting:
            if has_ended:
                return waiting.stdout or b"", waiting.stderr or b""
            if time.monotonic() > deadline and hook.poll() is None:
                raise TimeoutError from None


def _run(spec: Json, payload: bytes, seconds: float) -> tuple[int, bytes, bytes]:
    """Run the hook once, and return its exit code, stdout and stderr.

    After `seconds`, this kills the hook with all that it started, and raises TimeoutError.
    """
    reading, writing = os.pipe()
    hook = subprocess.Popen(
        [spec.get("shell", "/bin/sh"), "-c", spec["command"]],
        stdin=reading,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
    )
    os.close(reading)
    threading.Thread(target=_feed, args=(writing, payload), daemon=True).start()
    try:
        out, err = _output_of(hook, seconds)
    except BaseException:
        with contextlib.suppress(OSError):
            os.killpg(hook.pid, signal.SIGKILL)
        raise
    return hook.returncode, out, err


def _concerning(spec: Json, sent: bytes) -> list[Json]:
    """Return the payloads of this event that the hook's matcher and scopes let through."""
    found = []
    for payload in as_claude_codes(spec["agent"], spec["event"], json.loads(sent)):
        subject = subject_of(payload)
        if subject and not hook_names.matches(spec.get("matcher"), subject):
            continue
        if not spec["scopes"] or scopes.cover_event(spec["scopes"], payload):
            found.append(payload)
    return found


def _ask_about_each(spec: Json, payloads: list[Json], answer: HookAnswer) -> None:
    """Run the hook on each payload, and add what it says to `answer`."""
    seconds = spec.get("timeout", math.inf)
    deadline = time.monotonic() + spec.get("total_timeout", math.inf)
    for position, payload in enumerate(payloads):
        if position and time.monotonic() + seconds > deadline:
            answer.add_unchecked("There was no time to check every file. Take fewer at once.")
            return
        try:
            exit_code, out, err = _run(spec, encode(json.dumps(payload)), seconds)
        except TimeoutError:
            answer.add_failure(f"timed out after {seconds:g} s.", "timeout")
        else:
            answer.add(exit_code, decode(out), decode(err))


def _run_translated(spec: Json, sent: bytes) -> str:
    """Run a Claude Code hook for another agent, print the answer, and return the outcome."""
    os.environ["CLAUDE_PROJECT_DIR"] = os.getcwd()
    # A hook that sees this answers in Copilot CLI's dialect, and it is read in Claude Code's.
    os.environ.pop("COPILOT_CLI", None)
    answer = HookAnswer(spec["event"], spec.get("must_answer", False))
    try:
        _ask_about_each(spec, _concerning(spec, sent), answer)
    except NoFileInPatchError:
        answer.add_unchecked("A hook has to check this patch, but no file was found in it.")
    except Exception as error:  # Whatever went wrong, the agent needs an answer.
        answer.add_failure(f"could not be run: {type(error).__name__}: {error}")
    said = for_agent(spec["agent"], hook_names.EVENTS[spec["agent"]][spec["event"]], answer)
    if said:
        print(json.dumps(said), flush=True)
    return answer.outcome


def _is_skipped(spec: Json, sent: bytes) -> bool:
    """Tell whether an agent's own hook is kept from this event by its scopes. In doubt, it runs."""
    try:
        return bool(spec["scopes"]) and not _concerning(spec, sent)
    except ValueError:
        return False


def _run_watched(spec: Json, sent: bytes) -> int:
    """Run an agent's own hook, and return its exit code. The runner answers for one that fails."""
    exit_code, out, err = _run(spec, sent, spec["timeout"])
    sys.stderr.buffer.write(err)
    if exit_code in (0, BLOCKING_EXIT):
        sys.stdout.buffer.write(out)
    return exit_code


def _note(run: str | None, outcome: str) -> None:
    if run:
        with contextlib.suppress(OSError), open(f"{run}.end", "w") as file:
            print(outcome, file=file)


def main(spec_text: str, scopes_text: str = "[]", remote: str = "") -> int:
    # As an exception, a signal takes the hook's process group along.
    for stopping in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stopping, lambda number, _: sys.exit(128 + number))
    run = os.environ.pop("SESSREC_RUN", None)
    spec = json.loads(spec_text)
    spec["scopes"] = json.loads(scopes_text)
    if "projects" in spec:  # An entry that 1.1.0 installed has its scope here.
        spec["scopes"] = [{"projects": spec["projects"], "files": []}]
    sent = sys.stdin.buffer.read()
    if spec["agent"] == "git":
        if not scopes.cover_change(spec["scopes"], spec["event"], remote, decode(sent)):
            print("skipped")
        return 0
    if "from" in spec:
        _note(run, _run_translated(spec, sent))
        return 0
    if _is_skipped(spec, sent):
        _note(run, "skipped")
        return 0
    if "timeout" not in spec:
        return subprocess.run([spec["shell"], "-c", spec["command"]], input=sent).returncode
    try:
        return _run_watched(spec, sent)
    except TimeoutError:
        _note(run, "timeout")
        return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

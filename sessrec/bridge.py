"""Runs a ported hook that has `projects` or `also`, from the top of its checkout.

python -m sessrec.bridge SPEC

SPEC is JSON: the `agent` that calls, the hook's `event` and `command`, and maybe its `projects`. It
also has either the `shell` to run it in, or the agent that it is `from` and its `matcher`.
"""

import json
import os
import subprocess
import sys

from sessrec.agents import hook_names
from sessrec.hooks.dialects import (
    HookAnswer,
    Json,
    as_claude_codes,
    for_agent,
    is_in_projects,
    subject_of,
)


def _concerning(spec: Json, sent: bytes) -> list[Json]:
    """Return the payloads of this event that the hook's matcher and projects let through."""
    found = []
    for payload in as_claude_codes(spec["agent"], spec["event"], json.loads(sent)):
        subject = subject_of(payload)
        if subject and not hook_names.matches(spec.get("matcher"), subject):
            continue
        if "projects" not in spec or is_in_projects(payload, spec["projects"], os.getcwd()):
            found.append(payload)
    return found


def _run_translated(spec: Json, sent: bytes) -> None:
    answer = HookAnswer(spec["event"])
    for payload in _concerning(spec, sent):
        done = subprocess.run(
            spec["command"],
            shell=True,
            input=json.dumps(payload),
            env=os.environ | {"CLAUDE_PROJECT_DIR": os.getcwd()},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        answer.add(done.returncode, done.stdout, done.stderr)
    said = for_agent(spec["agent"], hook_names.EVENTS[spec["agent"]][spec["event"]], answer)
    if said:
        print(json.dumps(said))


def main(spec_text: str) -> int:
    spec = json.loads(spec_text)
    sent = sys.stdin.buffer.read()
    if "from" in spec:
        _run_translated(spec, sent)
        return 0
    if not _concerning(spec, sent):
        return 0
    return subprocess.run([spec["shell"], "-c", spec["command"]], input=sent).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

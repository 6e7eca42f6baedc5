"""Recorded turns in brief, for a model to read."""

import re
from fnmatch import fnmatch

from sessrec.base.text import clipped
from sessrec.query.turns import Step, Turn

# Their contents are never sent, whether or not redaction would recognise them.
SECRET_FILES = tuple(
    """.env .env.* *.env .envrc *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.gpg *.asc
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc .npmrc .pypirc .pgpass .htpasswd *.tfvars *.tfstate
    credentials credentials.* .credentials.* secrets.* .secrets*""".split()
)


def _names_a_secret_file(text: str) -> bool:
    for name in set(re.findall(r"[\w.-]+", text.lower())):
        if any(fnmatch(name, pattern) for pattern in SECRET_FILES):
            return True
    return False


def _output(detail: str) -> str:
    """Its end, without the lines that a search such as `grep -r` quoted from a secrets file."""
    kept = []
    for line in detail.split("\n"):
        path = re.match(r"[^\s:]+(?=:)", line)
        if not (path and _names_a_secret_file(path[0])):
            kept.append(line)
    return "\n".join(kept)[-400:]


def _call(step: Step) -> str:
    # A command can hold a file's contents, and its output can show them.
    if _names_a_secret_file(step.text):
        return "(a call that names a secrets file)"
    if not step.failed:
        return clipped(step.text, 200)
    output = _output(step.detail).replace("\n", "\n  ")
    return f"{clipped(step.text, 200)}\n  {output}"


def _failures_and_fixes(turn: Turn, failing: set[str]) -> list[str]:
    lines = []
    for step in turn.steps:
        if step.failed:
            lines.append(f"Failed: {_call(step)}")
            failing.add(step.text)
        elif step.kind == "command" and step.exit_code == 0 and step.text in failing:
            lines.append(f"Then passed: {_call(step)}")
            failing.discard(step.text)
    return lines


def brief(turn: Turn, failing: set[str]) -> str:
    """`failing` is the commands that have failed and not passed since. It is kept up to date."""
    lines = [f"User: {clipped(prompt, 1500)}" for prompt in turn.texts("prompt")[:4]]
    lines += _failures_and_fixes(turn, failing)[-8:]
    if turn.edits:
        lines.append(f"Changed: {clipped(', '.join(turn.edits), 400)}")
    if turn.replies:
        lines.append(f"Agent: {clipped(turn.replies[-1], 700)}")
    return "\n".join(lines)

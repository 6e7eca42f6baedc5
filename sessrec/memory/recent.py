"""Recorded turns in brief, for a model to read."""

import re
from fnmatch import fnmatch

from sessrec.base.text import clipped
from sessrec.record.story import Turn

# Their contents are never sent, whether or not redaction would recognise them.
SECRET_FILES = tuple(
    """.env .env.* *.env .envrc *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.gpg *.asc
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc .npmrc .pypirc .pgpass .htpasswd *.tfvars *.tfstate
    credentials credentials.* .credentials.* secrets.* .secrets*""".split()
)


def _names_a_secret_file(command: str) -> bool:
    names = set(re.findall(r"[\w.-]+", command.lower()))
    return any(fnmatch(name, pattern) for name in names for pattern in SECRET_FILES)


def _output(detail: str) -> str:
    """Its end, without the lines that a search such as `grep -r` quoted from a secrets file."""
    lines = ((line, re.match(r"[^\s:]+(?=:)", line)) for line in detail.split("\n"))
    kept = (line for line, path in lines if not (path and _names_a_secret_file(path[0])))
    return "\n".join(kept)[-400:]


def _step_lines(turn: Turn, failing: set[str]) -> list[str]:
    lines = []
    for step in turn.steps:
        private = _names_a_secret_file(step.text)
        # A command can hold a file's contents, and its output can show them.
        subject = "(a call that names a secrets file)" if private else clipped(step.text, 200)
        if step.failed:
            output = "" if private else f"\n{_output(step.detail)}".replace("\n", "\n  ")
            lines.append(f"Failed: {subject}{output}")
            failing.add(step.text)
        elif step.kind == "command" and step.exit_code == 0 and step.text in failing:
            lines.append(f"Then passed: {subject}")
            failing.discard(step.text)
    return lines


def brief(turn: Turn, failing: set[str]) -> str:
    """`failing` is the commands that have failed and not passed since. It is kept up to date."""
    return "\n".join(
        [
            *(f"User: {clipped(prompt, 1500)}" for prompt in turn.texts("prompt")[:4]),
            *_step_lines(turn, failing)[-8:],
            *([f"Changed: {clipped(', '.join(turn.edits), 400)}"] if turn.edits else []),
            *(f"Agent: {clipped(reply, 700)}" for reply in turn.replies[-1:]),
        ]
    )

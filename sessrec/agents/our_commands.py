"""Recognising the commands that sessrec writes in an agent's or git's settings."""

import re

from sessrec.base.paths import FORMER_RUNNER_NAME, LAUNCHER_NAME, RUNNER_NAME


def launcher_source(command: str) -> str | None:
    """Return the SOURCE argument of a command that runs our launcher, or else None."""
    call = re.search(rf"/{LAUNCHER_NAME}['\"]? ([\w-]+) ", command)
    return call[1] if call else None


def is_ported(command: str) -> bool:
    return RUNNER_NAME in command or FORMER_RUNNER_NAME in command


def runner_file(command: str) -> str | None:
    """Return the name of the file that a command asks the runner to start, such as claude.lint."""
    call = re.search(rf"/{RUNNER_NAME}\b.*? (?:start|everywhere) (\w+\.[\w.-]+)", command)
    return call[1] if call else None


def ported_id(command: str) -> str | None:
    """Return the id of the ported hook that a command starts."""
    name = runner_file(command)
    return name.split(".")[1] if name else None

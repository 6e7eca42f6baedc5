"""Redacting a fact's text, and cutting it to size.

Redaction always comes first, since a cut could part a secret from the name that gives it away.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from sessrec.agents.facts import Fact, Status
from sessrec.ingest.line_hashes import added_by, is_generated

MAX_COMMAND_CHARACTERS = 20_000
TAIL_LINES = 40
TAIL_CHARACTERS = 4_000
_SHORT = 200  # Characters. Paths and short commands come again and again.
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


def _tail(output: str) -> str:
    whole = output.strip("\n")
    lines = whole[-TAIL_CHARACTERS:].split("\n")
    tail = "\n".join(lines[-TAIL_LINES:])
    return tail if tail == whole else f"[...]\n{tail}"


def shortened_command(command: str) -> str:
    if len(command) <= MAX_COMMAND_CHARACTERS:
        return command
    half = MAX_COMMAND_CHARACTERS // 2
    return f"{command[:half]}\n[...]\n{command[-half:]}"


class Cleaner:
    """It needs no journal, so an import lets it work ahead on the other core."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._redact_short = lru_cache(maxsize=4096)(redact)

    def redacted(self, text: str) -> str:
        if len(text) < _SHORT:
            return self._redact_short(text)
        return self._redact(text)

    def clean(self, fact: Fact) -> None:
        """All but `text`, of which the recorder still needs the original."""
        self._clean_detail(fact)
        if fact.change and fact.status is not Status.FAILED and not is_generated(fact.text):
            fact.added_lines = added_by(fact.change, self._redact)
        fact.change = None

    def _clean_detail(self, fact: Fact) -> None:
        if not fact.detail or fact.detail_is_clean:
            return
        if fact.status is Status.FAILED:
            shown = _TERMINAL_CODES.sub("", fact.detail).replace("\r\n", "\n")
            fact.detail = _tail(self.redacted(shown))
        else:
            fact.detail = self.redacted(fact.detail)
        fact.detail_is_clean = True

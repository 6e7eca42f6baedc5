"""The part of a transcript reader that knows where, when and in which turn it is."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sessrec.agents import builders
from sessrec.agents.common import checksum
from sessrec.agents.facts import MADE_KEY, RECORD_KEY, Fact, Json, Kind


class TurnReader:
    """A base for transcript readers, which keeps the current session, turn, folder and time."""

    def __init__(self, path: Path, state: Json) -> None:
        # Stored in users' journals between readings, so its keys can't be renamed.
        self.position: Json = {"session": path.stem} | state

    @property
    def session(self) -> str:
        return str(self.position["session"])

    @property
    def turn(self) -> str | None:
        return self.position.get("turn")

    @property
    def subagent(self) -> str | None:
        return self.position.get("subagent")

    @property
    def at(self) -> int | None:
        return self.position.get("at")

    def state(self) -> Json:
        return self.position

    def finish(self) -> Iterable[Fact]:
        return ()

    def remember(self, **values: Any) -> None:
        """Update the position. An empty value leaves the earlier one in place."""
        for key, value in values.items():
            if value:
                self.position[key] = value

    def stamp(self, facts: list[Fact], key: str | None = None) -> list[Fact]:
        """Give facts the reader's turn, folder, time and branch. `key` is the id of their call."""
        facts = builders.as_subagent_work(facts, self.subagent)
        builders.set_origin(facts, self.turn, self.position.get("cwd"), key)
        for fact in facts:
            fact.at = self.at
            fact.branch = self.position.get("branch")
        return facts


class KeylessReader(TurnReader):
    """A reader that makes its own ids, for a session kept in several formats that share none.

    A turn is known by its prompt and a call by its text, each with the count of earlier ones.
    """

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._seen = Counter[str]()

    def _counted(self, name: str) -> str:
        self._seen[name] += 1
        return f"{name}:{self._seen[name]}"

    def begin_turn(self, prompt: str) -> list[Fact]:
        self.remember(turn=self._counted(f"{RECORD_KEY}{self.session}:{checksum(prompt)}"))
        return self.stamp([Fact(Kind.PROMPT, self.session, text=prompt, opens_turn=True)])

    def stamp_calls(self, calls: list[Fact]) -> list[Fact]:
        for call in self.stamp(calls):
            text = os.path.join(call.cwd or "", call.text) if call.kind is Kind.EDIT else call.text
            call.key = self._counted(f"{MADE_KEY}{self.turn}:{call.kind}:{checksum(text)}")
        return calls


class HeldText:
    """A model's text, held until it is known for a remark or for the turn's reply."""

    def __init__(self) -> None:
        self._facts: list[Fact] = []

    def as_remark(self) -> list[Fact]:
        """Give out the held text as remarks."""
        facts = self._facts
        self._facts = []
        return facts

    def as_reply(self) -> list[Fact]:
        """Give out the held text as the turn's reply."""
        facts = self.as_remark()
        for fact in facts:
            fact.kind = Kind.REPLY
        return facts

    def hold(self, remarks: list[Fact]) -> list[Fact]:
        """Hold new text, and give out what was held until now as remarks."""
        if not remarks:
            return []
        earlier = self.as_remark()
        self._facts = remarks
        return earlier

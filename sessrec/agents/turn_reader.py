"""The part of a transcript reader that knows where, when and in which turn it is."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sessrec.agents import builders
from sessrec.agents.facts import Fact, Json


class TurnReader:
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
        """An empty value leaves the earlier one in place."""
        for key, value in values.items():
            if value:
                self.position[key] = value

    def stamp(self, facts: list[Fact], key: str | None = None) -> list[Fact]:
        """The facts as of the reader's position. `key` is the id of their call."""
        facts = builders.as_subagent_work(facts, self.subagent)
        builders.set_origin(facts, self.turn, self.position.get("cwd"), key)
        for fact in facts:
            fact.at = self.at
            fact.branch = self.position.get("branch")
        return facts

"""A memory file: YAML front matter, then Markdown."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from sessrec.base.text import BOM

TYPES = ("feedback", "user", "project", "reference")  # The most important to a session first.
_YAML_WORDS = frozenset("y n yes no on off true false null".split())


@dataclass(frozen=True)
class Memory:
    file: str
    name: str
    description: str
    type: str
    body: str
    updated: str = ""
    commits: list[str] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z][\w ,.()/'-]*", text) and text.lower() not in _YAML_WORDS
    return text if plain else json.dumps(text, ensure_ascii=False)


def render(memory: Memory) -> str:
    return (
        f"---\nname: {_scalar(memory.name)}\ndescription: {_scalar(memory.description)}\n"
        f"type: {memory.type}\nupdated: {memory.updated}\n"
        f"commits: {json.dumps(memory.commits)}\nturns: {json.dumps(memory.turns)}\n"
        f"---\n\n{memory.body.strip()}\n"
    )


def _unquoted(value: str) -> str:
    with suppress(ValueError):
        if value.startswith('"'):
            return str(json.loads(value))
    return value.strip("'\"")


def parse(file: str, text: str) -> Memory:
    """People write these too, so any text is a memory, whatever its front matter lacks."""
    text = text.removeprefix(BOM).replace("\r\n", "\n")
    front, closed, body = text.removeprefix("---\n").partition("\n---\n")
    if not closed or not text.startswith("---\n"):
        front, body = "", text
    pairs = (line.partition(":") for line in front.split("\n"))
    fields = {key: value.strip() for key, _, value in pairs}
    kind = _unquoted(fields.get("type", ""))
    return Memory(
        file=file,
        name=_unquoted(fields.get("name", "")) or file.removesuffix(".md"),
        description=_unquoted(fields.get("description", ""))
        or body.strip().partition("\n")[0][:120],
        type=kind if kind in TYPES else "project",
        body=body.strip(),
        updated=_unquoted(fields.get("updated", "")),
        commits=re.findall(r"\b[0-9a-f]{7,64}\b", fields.get("commits", "")),
        turns=list(map(int, re.findall(r"\d{1,18}", fields.get("turns", "")))),
    )

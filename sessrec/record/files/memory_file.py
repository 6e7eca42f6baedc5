"""A memory file: YAML front matter, then Markdown."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import encode
from sessrec.record.journal.texts import digest_of

_TURNS_LINE = re.compile(rb"(?m)^turns: \[[\d, ]*\]")
DIGEST = "digest.md"  # The memory that is made from the record, with no model.
TYPES = ("feedback", "user", "project", "reference")  # The most important to a session first.
_PLAIN_SCALAR = lazy_pattern(r"[A-Za-z][\w ,.()/'-]*")
_YAML_WORDS = frozenset("y n yes no on off true false null".split())
_FRONT_MATTER = lazy_pattern(r"(?s)---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)")
_BEFORE_A_KEY = lazy_pattern(r"(?m)^(?=[\w\"'][\w\"' -]*:)")


@dataclass(frozen=True)
class MemoryFile:
    file: str
    name: str
    description: str
    type: str
    body: str
    updated: str = ""
    commits: list[str] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)


def _scalar(text: str) -> str:
    """Write a value for the front matter, on one line and quoted as JSON is."""
    if _PLAIN_SCALAR.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    return json.dumps(text, ensure_ascii=False)


def render(memory: MemoryFile) -> str:
    lines = [
        "---",
        f"name: {_scalar(memory.name)}",
        f"description: {_scalar(memory.description)}",
        f"type: {memory.type}",
        f"updated: {memory.updated}",
        f"commits: {json.dumps(memory.commits)}",
        f"turns: {json.dumps(memory.turns)}",
        "---",
        "",
        memory.body.strip(),
    ]
    return "\n".join(lines) + "\n"


def _fields(front_matter: str) -> dict[str, str]:
    """Read each key's value in the front matter as one line of text.

    People write `description: Rule: no tabs`, which is not YAML. So each key is parsed by itself,
    and a value that YAML can't read as text stands as it is written.
    """
    import yaml

    fields = {}
    for entry in _BEFORE_A_KEY.split(front_matter):
        key, _, value = entry.partition(":")
        key = key.strip("\"' ")
        with suppress(yaml.YAMLError, RecursionError, LookupError, TypeError):
            # This loader makes only strings, lists and dicts, and so leaves dates and ids alone.
            parsed = yaml.load(entry, Loader=yaml.BaseLoader)[key]
            if isinstance(parsed, str):
                value = parsed
            elif key in ("commits", "turns"):
                value = " ".join(parsed)
        fields[key] = " ".join(value.split())
    return fields


def parse(file: str, text: str) -> MemoryFile:
    """Read a memory file.

    People write these too, so any text will do, whatever its front matter lacks.
    """
    body = text.replace("\r\n", "\n")
    fields = {}
    front_matter = _FRONT_MATTER.match(body)
    if front_matter:
        fields = _fields(front_matter[1])
        body = body[front_matter.end() :]
    body = body.strip()
    kind = fields.get("type")
    return MemoryFile(
        file=file,
        name=fields.get("name") or file.removesuffix(".md"),
        description=fields.get("description") or body.partition("\n")[0][:120],
        type=kind if kind in TYPES else "project",
        body=body,
        updated=fields.get("updated", ""),
        commits=re.findall(r"\b[0-9a-f]{7,64}\b", fields.get("commits", "")),
        turns=list(map(int, re.findall(r"\d{1,18}", fields.get("turns", "")))),
    )


def renumbered(text: bytes, numbers: dict[int, int]) -> bytes:
    """Put this machine's numbers in for the turns that a memory names."""

    def own_numbers(line: re.Match[bytes]) -> bytes:
        theirs = map(int, re.findall(rb"\d{1,18}", line[0]))
        ours = sorted(numbers[turn] for turn in theirs if turn in numbers)
        return encode(f"turns: {json.dumps(ours)}")

    return _TURNS_LINE.sub(own_numbers, text, count=1)


def version_of(text: bytes) -> str:
    """Make a digest of a memory that is the same on every machine."""
    return digest_of(renumbered(text, {}))

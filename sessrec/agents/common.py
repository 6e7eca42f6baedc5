"""What several agents' formats have in common."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from sessrec.agents.facts import Fact, Json, Kind, Status, Tokens, Unreadable, string
from sessrec.base.paths import real

_COMMIT_LINE = re.compile(r"(?m)^\[(?:detached HEAD|\S+)(?: \(root-commit\))? ([0-9a-f]{7,64})\] ")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
_LONGEST_FIRST_LINE = 1 << 20


def nanoseconds(timestamp: str | None) -> int | None:
    try:
        seconds = datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return round(seconds * 1000) * 1_000_000 if 0 < seconds < 2**32 else None


def content_text(content: Any) -> str:
    """The text of a message or a tool result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (string(b, "text") for b in blocks if isinstance(b, dict))))


def required(payload: Json, *keys: str) -> str:
    """The first of these fields that the payload has."""
    found = next(filter(None, (string(payload, key) for key in keys)), None)
    if found is None:
        raise Unreadable(f"a payload without {keys[0]}")
    return found


def decoded(value: Any) -> Json:
    """An object, which some agents send as a string of JSON."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def checksum(text: str) -> str:
    """For a reader to know a text again, since its state may hold none."""
    return f"{zlib.crc32(text.strip().encode(errors='replace')):08x}"


def exit_code(value: Any) -> int | None:
    return value if type(value) is int and abs(value) < 2**32 else None


def reported_commits(output: str) -> list[str]:
    return _COMMIT_LINE.findall(output) if "] " in output else []


def patched_paths(patch: str) -> list[str]:
    return list(dict.fromkeys(_PATCHED_FILE.findall(patch)))


def command_fact(session: str, tool: str, command: str, code: int | None, output: str) -> Fact:
    """To these agents a command that exits 3 is a call that succeeded. To us it failed."""
    fact = Fact(Kind.COMMAND, session, text=command, tool=tool, exit_code=code)
    fact.commits = tuple(reported_commits(output))
    if code:
        fact.status, fact.detail = Status.FAILED, output
    return fact


def edit_fact(session: str, tool: str, path: str) -> Fact:
    return Fact(Kind.EDIT, session, text=path, tool=tool)


def subagent_fact(session: str, tool: str, title: str | None, task: str | None) -> Fact:
    return Fact(Kind.SUBAGENT, session, text=title or "subagent", detail=task or "", tool=tool)


def by_subagent(facts: Iterable[Fact], subagent: str | None) -> Iterator[Fact]:
    """A subagent's prompt is not the user's, and its reply and its end are not the turn's."""
    for fact in facts:
        if not subagent:
            yield fact
        elif fact.kind is Kind.PROMPT:
            yield Fact(Kind.LAUNCH, fact.session, launched=subagent)
        elif fact.kind is not Kind.END:
            fact.kind = Kind.REPORT if fact.kind is Kind.REPLY else fact.kind
            fact.subagent = subagent
            yield fact


def failed(facts: list[Fact], session: str, tool: str, message: str) -> list[Fact]:
    """The call that would have given `facts`, as a failure."""
    fact = facts[0] if facts else Fact(Kind.TOOL, session, tool=tool)
    fact.status, fact.detail, fact.exit_code = Status.FAILED, message, fact.exit_code or None
    return [fact]


def said(session: str, reply: str | None) -> list[Fact]:
    return [Fact(Kind.REPLY, session, text=reply)] if reply and reply.strip() else []


def ending(session: str, reply: str | None, error: str | None = None) -> list[Fact]:
    return [*said(session, reply), Fact(Kind.END, session, text=error or "")]


def usage_fact(
    session: str, key: str, all_input: int, output: int, read: int, written: int = 0
) -> Fact:
    """For agents whose input count includes the cached tokens."""
    tokens = Tokens(max(all_input - read - written, 0), output, read, written)
    return Fact(Kind.USAGE, session, key=key, tokens=tokens)


def placed(
    facts: Iterable[Fact], turn: str | None, cwd: str | None, key: str | None = None
) -> tuple[Fact, ...]:
    """`key` is the call's id. A call that edits several files needs one for each."""
    facts = tuple(facts)
    for fact in facts:
        fact.turn, fact.cwd = turn, cwd
        if key and fact.kind is Kind.EDIT:
            path = os.path.normpath(os.path.join(cwd or "", fact.text))
            fact.key = f"{key}:{zlib.crc32(path.encode(errors='replace')):08x}"
        elif key and fact.kind in (Kind.COMMAND, Kind.TOOL, Kind.SUBAGENT):
            fact.key = key
    return facts


def read_settings(file: Path, comments: bool = False) -> Json:
    """Empty if it can't be read, which is how the agents take it."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        return {}
    return decoded(re.sub(r"(?m)^[ \t]*//.*$", "", text) if comments else text)


def first_record(file: Path) -> Json:
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as lines:
            return decoded(lines.readline(_LONGEST_FIRST_LINE))
    except OSError:
        return {}


def is_under(path: Any, folders: Iterable[Path]) -> bool:
    usable = isinstance(path, str) and os.path.isabs(path) and "\0" not in path
    return usable and any(map(real(path).is_relative_to, folders))


class TurnReader:
    """The part of a transcript reader that knows where, when and in which turn it is."""

    def __init__(self, path: Path, state: Json) -> None:
        self.where: Json = {"session": path.stem} | state

    @property
    def session(self) -> str:
        return str(self.where["session"])

    def state(self) -> Json:
        return self.where

    def finish(self) -> Iterable[Fact]:
        return ()

    def note(self, **values: Any) -> None:
        self.where |= {key: value for key, value in values.items() if value}

    def stamped(self, facts: Iterable[Fact], key: str | None = None) -> Iterator[Fact]:
        facts = by_subagent(facts, self.where.get("subagent"))
        for fact in placed(facts, self.where.get("turn"), self.where.get("cwd"), key):
            fact.at, fact.branch = self.where.get("at"), self.where.get("branch")
            yield fact

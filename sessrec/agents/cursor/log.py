"""Cursor's log of a session. It has no times, ids or results, but has the prompts of `-p`."""

import re
from collections.abc import Iterator
from pathlib import Path

from sessrec.agents import builders, changes, common
from sessrec.agents.base import Unknown
from sessrec.agents.facts import Fact, Json, Kind, string, table
from sessrec.agents.turn_reader import HeldText, KeylessReader

_QUERY = re.compile(r"(?s)<user_query>(.*)</user_query>")
_HIDDEN_REASONING = "[REDACTED]"


def _projects() -> Path:
    return Path.home() / ".cursor/projects"


def _slug(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")


def stored(session: str = "*") -> Iterator[Path]:
    yield from _projects().glob(f"*/agent-transcripts/{session}.jsonl")
    yield from _projects().glob(f"*/agent-transcripts/*/{session}.jsonl")


def usual_paths(session: str, folder: str) -> tuple[str, ...]:
    """Return the two places where versions of Cursor keep the log of a session in this folder."""
    name = common.file_name_of(session)
    logs = _projects() / _slug(folder) / "agent-transcripts"
    return str(logs / f"{name}.jsonl"), str(logs / name / f"{name}.jsonl")


def folder_among(log: Path, folders: list[Path]) -> Path | None:
    slugs = [parent.parent.name for parent in log.parents if parent.name == "agent-transcripts"]
    return next((folder for folder in folders if _slug(str(folder)) in map(_slug, slugs)), None)


def recognises(record: Json) -> bool:
    has_content = "content" in table(record, "message")
    return has_content and record.get("role") in ("user", "assistant") and "type" not in record


def _call(session: str, block: Json) -> list[Fact]:
    tool = string(block, "name") or "tool"
    if isinstance(block.get("input"), str):
        return builders.patch_facts(session, tool, block["input"], add_overwrites=True)
    arguments = table(block, "input")
    command = string(arguments, "command")
    path = common.first_string(arguments, "path", "file_path")
    if tool in ("Shell", "Bash") and command:
        fact = builders.command_fact(session, tool, command, None, "")
        fact.workdir = string(arguments, "working_directory")
        return [fact]
    if tool in ("Write", "StrReplace", "Edit", "Delete") and path:
        replaced = changes.of_replacements(arguments, "old_string", "new_string")
        change = replaced or changes.of_file(None, arguments.get("contents"))
        return [builders.edit_fact(session, tool, path, change)]
    if tool == "Task":
        title = string(arguments, "description")
        return [builders.subagent_fact(session, tool, title, string(arguments, "prompt"))]
    return []


class CursorLogReader(KeylessReader):
    """Reads the log a whole turn at a time, so that each prompt can list its turn's calls."""

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._turn: list[Fact] = []
        self._said = HeldText()

    def feed(self, record: Json) -> list[Fact]:
        content = table(record, "message").get("content")
        if record.get("role") == "user":
            return self._prompt(common.content_text(content))
        if record.get("role") == "assistant":
            self._answer(content)
        elif record.get("type") != "turn_ended":
            raise Unknown
        return []

    def _prompt(self, text: str) -> list[Fact]:
        query = _QUERY.search(text)
        prompt = (query[1] if query else text).strip()
        if not prompt:
            return []
        ended = self._whole_turn()
        self._turn = self.begin_turn(prompt)
        return ended

    def _answer(self, content: object) -> None:
        text = common.content_text(content).strip().removesuffix(_HIDDEN_REASONING).strip()
        self._turn += self._said.hold(self.stamp(builders.remark_facts(self.session, text)))
        for block in common.objects_in(content):
            if block.get("type") == "tool_use":
                self._turn += self._said.as_remark()
                self._turn += self.stamp_calls(_call(self.session, block))

    def finish(self) -> list[Fact]:
        facts = self._whole_turn()
        has_ended = any(fact.kind is Kind.REPLY for fact in facts)
        return facts if has_ended or not self.position.get("live") else []

    def _whole_turn(self) -> list[Fact]:
        facts = self._turn + self._said.as_reply()
        self._turn = []
        calls = [fact.text for fact in facts if fact.kind in (Kind.COMMAND, Kind.EDIT)]
        for fact in facts[:1]:
            fact.calls = tuple(calls)
        return facts

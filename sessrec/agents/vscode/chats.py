"""VS Code's saved chats: one JSON document, or later a log of patches to one."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sessrec.agents import builders, changes, common
from sessrec.agents.base import Source
from sessrec.agents.facts import Fact, Json, Unreadable, count, string, table
from sessrec.agents.json_input import json_document, json_object, read_whole
from sessrec.agents.turn_reader import HeldText, KeylessReader

_SNAPSHOT, _SET, _APPEND, _DELETE = range(4)
_REFUSALS = (False, {"type": 0}, {"type": 5})  # Denied, and skipped.


def is_chat(record: Json) -> bool:
    return isinstance(record.get("requests"), list) and "version" in record


def is_snapshot(record: Json) -> bool:
    return record.get("kind") == _SNAPSHOT and "requests" in table(record, "v")


def _requests(chat: Json) -> Iterator[Json]:
    for request in common.objects_in(chat.get("requests")):
        yield request | {"session": string(chat, "sessionId")}


def requests_in_document(source: Source) -> Iterator[Json]:
    return _requests(json_document(source.path))


def _apply(patch: Json, chat: Json) -> None:
    if patch["kind"] == _SNAPSHOT:
        chat.clear()
        chat.update(patch["v"])
        return
    *way, last = patch["k"]
    holder: Any = chat
    for step in way:
        holder = holder[step]
    if patch["kind"] == _SET:
        holder[last] = patch.get("v")
    elif patch["kind"] == _APPEND:
        kept = holder[last] if isinstance(holder, list) else holder.get(last, [])
        holder[last] = kept[: patch.get("i")] + patch.get("v", [])
    elif patch["kind"] == _DELETE:
        holder[last] = None


def requests_in_patch_log(source: Source) -> Iterator[Json]:
    chat: Json = {}
    for line in filter(bytes.strip, read_whole(source.path).split(b"\n")):
        try:
            _apply(json_object(line), chat)
        except (LookupError, TypeError, ValueError, AttributeError):
            yield {}  # Which the reader counts as a bad line.
    yield from _requests(chat)


def _words(part: Json) -> str:
    """Return the text of one piece of a reply. Each file that it names is a piece of its own."""
    if part.get("kind") == "inlineReference":
        reference = table(part, "inlineReference")
        path = common.path_of_uri(reference.get("uri", reference)) or ""
        return f"`{string(reference, 'name') or os.path.basename(path)}`"
    text = string(part, "value") or ""
    is_fence_of_an_edit = text.strip() == "```"
    return "" if part.get("kind") or is_fence_of_an_edit else text


def _edit(session: str, part: Json) -> list[Fact]:
    path = common.path_of_uri(part.get("uri"))
    if path is None:
        return []
    # The chat has the range that an edit replaced, but not the text that was there.
    written = "\n".join(map(common.content_text, common.as_list(part.get("edits"))))
    return [builders.edit_fact(session, "edit", path, changes.of_file(None, written))]


def _command(session: str, part: Json) -> list[Fact]:
    data = table(part, "toolSpecificData")
    versions = table(data, "commandLine")
    command = common.first_string(versions, "userEdited", "original") or string(data, "command")
    if command is None:
        return []
    tool = string(part, "toolId") or "terminal"
    code = common.exit_code(table(data, "terminalCommandState").get("exitCode"))
    output = string(table(data, "terminalCommandOutput"), "text") or ""
    facts = [builders.command_fact(session, tool, command, code, output)]
    if part.get("isConfirmed") in _REFUSALS:
        return [builders.declined_fact(facts, session, tool)]
    return facts


class ChatReader(KeylessReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._said = HeldText()

    def feed(self, record: Json) -> list[Fact]:
        prompt = string(table(record, "message"), "text")
        if prompt is None:
            raise Unreadable("a request without a message")
        self.remember(session=record["session"])
        self.remember(at=common.from_milliseconds(record.get("timestamp")))
        facts = self.begin_turn(prompt.strip())
        facts += self._response(common.objects_in(record.get("response")))
        result = table(record, "result")
        took = count(table(result, "timings"), "totalElapsed") * 1_000_000
        error = string(table(result, "errorDetails"), "message")
        if record.get("isCanceled"):
            error = "The turn ended: cancelled."
        ending = self._said.as_reply() + self.stamp([builders.end_fact(self.session, error)])
        for fact in ending:
            fact.at = fact.at and fact.at + took
        facts[0].model = (string(record, "modelId") or "").removeprefix("copilot/") or None
        return facts + ending

    def _say(self, pieces: list[str]) -> list[Fact]:
        remarks = builders.remark_facts(self.session, "".join(pieces).strip())
        pieces.clear()
        return self._said.hold(self.stamp(remarks))

    def _response(self, parts: list[Json]) -> list[Fact]:
        facts = []
        pieces: list[str] = []
        for part in parts:
            if part.get("kind") == "textEditGroup":
                calls = _edit(self.session, part)
            elif part.get("kind") == "toolInvocationSerialized":
                calls = _command(self.session, part)
            else:
                pieces.append(_words(part))
                continue
            facts += self._say(pieces)
            facts += self._said.as_remark()
            facts += self.stamp_calls(calls)
        return facts + self._say(pieces)

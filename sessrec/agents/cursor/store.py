"""The Cursor editor's own store. Only `cursorDiskKV` is read: `ItemTable` has the user's tokens."""

from collections.abc import Iterator
from pathlib import Path

from sessrec.agents import builders, changes, common, database
from sessrec.agents.base import Source
from sessrec.agents.database import ForeignDatabase
from sessrec.agents.facts import Fact, Json, Kind, Tokens, Unreadable, count, string, table
from sessrec.agents.turn_reader import HeldText, KeylessReader
from sessrec.base.paths import editor_folders
from sessrec.base.text import decode, storable

_TABLE = "cursorDiskKV"
_SESSION = "composerData:"
_USER = 1
_MODEL = 2
_SHELL_TOOLS = ("run_terminal_command_v2", "run_terminal_cmd")
_EDIT_TOOLS = ("edit_file_v2", "edit_file", "search_replace", "write", "delete_file")


def stored() -> list[Path]:
    files = [folder / "globalStorage/state.vscdb" for folder in editor_folders("Cursor")]
    return [file for file in files if file.exists()]


def recognises(record: Json) -> bool:
    return _TABLE in common.as_list(record.get("tables"))


def _value(db: ForeignDatabase, key: str) -> bytes | None:
    for (value,) in db.rows(f"SELECT CAST(value AS BLOB) FROM {_TABLE} WHERE key = ?", key):
        return bytes(value or b"")
    return None


def _folder(header: Json) -> str | None:
    return common.path_of_uri(table(header, "workspaceIdentifier").get("uri"))


def sessions_in(path: Path) -> list[Source]:
    query = f"SELECT key, CAST(value AS BLOB) FROM {_TABLE} WHERE key GLOB '{_SESSION}*'"
    sources = []
    with database.opened(path, [_TABLE]) as db:
        for key, value in db.rows(query):
            header = database.record_in(value)
            if header.get("fullConversationHeadersOnly") or header.get("conversation"):
                sources.append(Source(path, key.removeprefix(_SESSION), _folder(header)))
    return sources


def _with_file_contents(db: ForeignDatabase, message: Json) -> Json:
    """Add to an edit's message the file as it was before and after, which its result points to."""
    result = common.as_object(table(message, "toolFormerData").get("result"))
    for moment in ("before", "after"):
        key = string(result, f"{moment}ContentId")
        content = _value(db, key) if key and key.startswith("composer.content.") else None
        if content is not None:
            message[moment] = storable(decode(content))
    return message


def records(source: Source) -> Iterator[Json]:
    """Yield the session's header, then its messages. Old versions kept those inside the header."""
    with database.opened(source.path, [_TABLE]) as db:
        header = database.record_in(_value(db, _SESSION + source.part))
        yield header | {"type": "session", "session": source.part}
        yield from common.objects_in(header.get("conversation"))
        for listed in common.objects_in(header.get("fullConversationHeadersOnly")):
            value = _value(db, f"bubbleId:{source.part}:{listed.get('bubbleId')}")
            yield _with_file_contents(db, database.record_in(value))


def _time(record: Json) -> int | None:
    in_words = common.nanoseconds(string(record, "createdAt"))
    return in_words or common.from_milliseconds(record.get("createdAt"))


def _call(session: str, tool: str, message: Json) -> list[Fact]:
    call = table(message, "toolFormerData")
    arguments = common.as_object(call.get("rawArgs")) | common.as_object(call.get("params"))
    result = common.as_object(call.get("result"))
    command = string(arguments, "command")
    path = common.first_string(arguments, "relativeWorkspacePath", "file_path", "path")
    if tool in _SHELL_TOOLS and command:
        code = common.exit_code(result.get("exitCode", result.get("exitCodeV2")))
        fact = builders.command_fact(session, tool, command, code, string(result, "output") or "")
        fact.workdir = string(arguments, "cwd")
        return [fact]
    if tool in _EDIT_TOOLS and path:
        replaced = changes.of_replacements(arguments, "old_string", "new_string")
        whole = changes.of_file(message.get("before"), message.get("after"))
        return [builders.edit_fact(session, tool, path, whole or replaced)]
    return []


def _as_it_ended(session: str, message: Json) -> list[Fact]:
    call = table(message, "toolFormerData")
    tool = string(call, "name") or "tool"
    facts = _call(session, tool, message)
    if call.get("userDecision") == "rejected":
        return [builders.declined_fact(facts, session, tool)]
    has_failed = "error" in (call.get("status"), table(call, "additionalData").get("status"))
    if has_failed and facts and not facts[0].exit_code:
        return [builders.failure_fact(facts, session, tool, facts[0].output or "failed")]
    return facts if has_failed or call.get("status") == "completed" else []


class CursorStoreReader(KeylessReader):
    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state)
        self._said = HeldText()

    def feed(self, record: Json) -> list[Fact]:
        self.remember(at=_time(record))
        kind = record.get("type")
        text = (string(record, "text") or "").strip()
        if kind == "session":
            self.remember(session=record["session"], cwd=_folder(record))
            self.remember(model=string(table(record, "modelConfig"), "modelName"))
            return []
        self.remember(model=string(table(record, "modelInfo"), "modelName"))
        if kind == _USER:
            return self.finish() + self.begin_turn(text) if text else []
        if kind == _MODEL:
            return self._answer(record, text)
        raise Unreadable("a message that is missing, or has no type")

    def _answer(self, message: Json, text: str) -> list[Fact]:
        facts = self._said.hold(self.stamp(builders.remark_facts(self.session, text)))
        if string(table(message, "toolFormerData"), "name"):
            facts += self._said.as_remark()
            facts += self.stamp_calls(_as_it_ended(self.session, message))
        counts = table(message, "tokenCount")
        tokens = Tokens(count(counts, "inputTokens"), count(counts, "outputTokens"))
        if any(tokens):
            key = string(message, "bubbleId")
            facts += self.stamp([Fact(Kind.USAGE, self.session, key=key, tokens=tokens)])
        return self._with_model(facts)

    def _with_model(self, facts: list[Fact]) -> list[Fact]:
        for fact in facts:
            if self.position.get("model") != "default":  # Which names none.
                fact.model = self.position.get("model")
        return facts

    def finish(self) -> list[Fact]:
        return self._with_model(self._said.as_reply())

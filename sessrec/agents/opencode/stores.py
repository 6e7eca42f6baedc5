"""The three forms in which OpenCode keeps a session, each read as a list of messages.

A message is `{"info": …, "parts": […]}`, as in an export. One that belongs to a subagent, which
has a session of its own, also has that session's id as `subagent`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from sessrec.agents import common, database
from sessrec.agents.base import Source
from sessrec.agents.database import ForeignDatabase
from sessrec.agents.facts import Json, Unreadable, string, table
from sessrec.agents.json_input import json_document
from sessrec.agents.opencode import version_2
from sessrec.base.paths import user_data_folder

_VERSION_2 = "session_v2"
_TABLES = ("session", "message", "part", _VERSION_2, "session_message")

_Parents = dict[str, str | None]  # By the session's id.


def _family(session: str, parents: _Parents) -> list[str]:
    """List the session, then its subagents' sessions and theirs."""
    family = [session]
    for member in family:
        children = [child for child, parent in parents.items() if parent == member]
        family += [child for child in children if child not in family]
    return family


def _message(info: Json, parts: list[Json], session: str, folder: str | None) -> Json:
    subagent = info.get("sessionID") if info.get("sessionID") != session else None
    return {
        "info": info,
        "parts": parts,
        "session": session,
        "folder": folder,
        "subagent": subagent,
    }


def _translated(message: Json, session: str, folder: str | None) -> Json:
    return _message(version_2.info_of(message), version_2.parts_of(message), session, folder)


def _first_folder(infos: Iterable[Json]) -> str | None:
    """Return the first folder that a message names. Only the model's messages have one."""
    folders = (string(table(info, "path"), "cwd") for info in infos)
    return next(filter(None, folders), None)


# --- The database ---


def databases() -> Iterable[Path]:
    return (user_data_folder() / "opencode").glob("opencode*.db")


def is_database(record: Json) -> bool:
    tables = common.as_list(record.get("tables"))
    return _VERSION_2 in tables or ("message" in tables and "part" in tables)


def _session_tables(db: ForeignDatabase) -> list[str]:
    return [name for name in ("session", _VERSION_2) if name in db.tables()]


def _parents_in(db: ForeignDatabase) -> _Parents:
    parents: _Parents = {}
    if "message" in db.tables():
        parents = dict(db.rows("SELECT DISTINCT session_id, NULL FROM message"))
    for name in _session_tables(db):
        parents.update(db.rows(f"SELECT id, parent_id FROM {name}"))
    return parents


def _infos_in(db: ForeignDatabase, sessions: list[str]) -> Iterator[Json]:
    if "message" not in db.tables():
        return
    marks = ", ".join("?" * len(sessions))
    query = f"""
        SELECT id, session_id, CAST(data AS BLOB) FROM message
        WHERE session_id IN ({marks}) ORDER BY time_created, id"""
    for message, session, data in db.rows(query, *sessions):
        yield database.record_in(data) | {"id": message, "sessionID": session}


def _folder_in(db: ForeignDatabase, session: str) -> str | None:
    for name in _session_tables(db):
        for (folder,) in db.rows(f"SELECT directory FROM {name} WHERE id = ?", session):
            return str(folder)
    return _first_folder(_infos_in(db, [session]))


def sessions_in_database(path: Path) -> list[Source]:
    with database.opened(path, _TABLES) as db:
        parents = _parents_in(db)
        own = [session for session, parent in parents.items() if parent not in parents]
        return [Source(path, session, _folder_in(db, session)) for session in own]


def _version_2_messages(db: ForeignDatabase, sessions: list[str]) -> Iterator[Json]:
    if _VERSION_2 not in db.tables():
        return
    marks = ", ".join("?" * len(sessions))
    query = f"""
        SELECT id, session_id, type, CAST(data AS BLOB) FROM session_message
        WHERE session_id IN ({marks}) ORDER BY time_created, seq"""
    for message, session, kind, data in db.rows(query, *sessions):
        yield database.record_in(data) | {"id": message, "sessionID": session, "type": kind}


def messages_in_database(source: Source) -> Iterator[Json]:
    """Yield a session's messages from both versions' tables, since it may span an upgrade."""
    query = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
    seen = set()
    with database.opened(source.path, _TABLES) as db:
        family = _family(source.part, _parents_in(db))
        for info in _infos_in(db, family):
            seen.add(info["id"])
            parts = [database.record_in(data) for (data,) in db.rows(query, info["id"])]
            yield _message(info, parts, source.part, source.folder)
        for message in filter(version_2.is_conversation, _version_2_messages(db, family)):
            if message["id"] not in seen:
                yield _translated(message, source.part, source.folder)


# --- A file for each session, message and part, in early versions ---


def _documents(paths: Iterable[Path]) -> list[Json]:
    """Read JSON files in order. One that can't be read is empty, and so is counted as bad."""
    documents = []
    for path in sorted(paths):
        document: Json = {}
        with suppress(Unreadable):
            document = json_document(path)
        documents.append(document)
    return documents


def _session_files(storage: Path, session: str = "*") -> list[Json]:
    return _documents(storage.glob(f"session/*/{session}.json"))


def storage_of(message_file: Path) -> Path:
    return message_file.parent.parent.parent


def first_message_files() -> Iterator[Path]:
    for folder in (user_data_folder() / "opencode").glob("storage/message/*"):
        yield from sorted(folder.glob("*.json"))[:1]


def session_of_message_file(path: Path) -> list[Source]:
    """Find the session that a message file is of, or its parent if that is a subagent's."""
    folder = path.parent
    storage = storage_of(path)
    header = next(iter(_session_files(storage, folder.name)), {})
    parent = folder.with_name(Path(string(header, "parentID") or folder.name).name)
    if parent != folder and any(parent.glob("*.json")):
        folder = parent
    files = sorted(folder.glob("*.json"))
    began_in = string(header, "directory") or _first_folder(_documents(files))
    return [Source(files[0], folder.name, began_in)]


def _created(info: Json) -> int:
    return common.from_milliseconds(table(info, "time").get("created")) or 0


def messages_in_files(source: Source) -> Iterator[Json]:
    storage = storage_of(source.path)
    parents = {str(each.get("id")): string(each, "parentID") for each in _session_files(storage)}
    infos = []
    for session in _family(source.part, parents):
        infos += _documents((storage / "message" / Path(session).name).glob("*.json"))
    for info in sorted(infos, key=_created):
        folder = storage / "part" / Path(str(info.get("id"))).name
        yield _message(info, _documents(folder.glob("*.json")), source.part, source.folder)


# --- An export ---


def messages_in_export(source: Source) -> Iterator[Json]:
    document = json_document(source.path)
    header = table(document, "info")
    session = common.required(header, "id")
    folder = string(header, "directory") or string(table(header, "location"), "directory")
    for message in common.objects_in(document.get("messages")):
        if version_2.is_conversation(message):
            yield _translated(message, session, folder)
        elif "type" not in message:
            parts = common.objects_in(message.get("parts"))
            yield _message(table(message, "info"), parts, session, folder)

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
from sessrec.base.paths import user_data_folder

_VERSION_2 = "session_v2"
_TABLES = ("session", "message", "part", _VERSION_2)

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


def _parents_in(db: ForeignDatabase) -> _Parents:
    parents: _Parents = {}
    if "message" in db.tables():
        parents = dict(db.rows("SELECT DISTINCT session_id, NULL FROM message"))
    if "session" in db.tables():
        parents.update(db.rows("SELECT id, parent_id FROM session"))
    return parents


def _infos_in(db: ForeignDatabase, sessions: list[str]) -> Iterator[Json]:
    marks = ", ".join("?" * len(sessions))
    query = f"""
        SELECT id, session_id, CAST(data AS BLOB) FROM message
        WHERE session_id IN ({marks}) ORDER BY time_created, id"""
    for message, session, data in db.rows(query, *sessions):
        yield database.record_in(data) | {"id": message, "sessionID": session}


def _folder_in(db: ForeignDatabase, session: str) -> str | None:
    if "session" in db.tables():
        for (folder,) in db.rows("SELECT directory FROM session WHERE id = ?", session):
            return str(folder)
    return _first_folder(_infos_in(db, [session]))


def sessions_in_database(path: Path) -> list[Source]:
    with database.opened(path, _TABLES) as db:
        parents = _parents_in(db)
        own = [session for session, parent in parents.items() if parent not in parents]
        sources = [Source(path, session, _folder_in(db, session)) for session in own]
        if _VERSION_2 in db.tables() and any(db.rows(f"SELECT 1 FROM {_VERSION_2}")):
            sources.append(Source(path, _VERSION_2))
    return sources


def messages_in_database(source: Source) -> Iterator[Json]:
    if source.part == _VERSION_2:
        raise Unreadable("it has sessions in OpenCode 2's layout, which sessrec can't read")
    query = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
    with database.opened(source.path, _TABLES) as db:
        for info in _infos_in(db, _family(source.part, _parents_in(db))):
            parts = [database.record_in(data) for (data,) in db.rows(query, info["id"])]
            yield _message(info, parts, source.part, source.folder)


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
    for message in common.objects_in(document.get("messages")):
        parts = common.objects_in(message.get("parts"))
        yield _message(table(message, "info"), parts, session, string(header, "directory"))

"""The commands `memory run`, `memory list` and `memory forget`."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from sessrec.base.errors import SessrecError, unknown
from sessrec.base.locks import LockIsHeld
from sessrec.base.paths import abbreviate, absolute, shell_word
from sessrec.config.load import load_or_empty
from sessrec.config.registry import Registry
from sessrec.memory import briefing, project, removals, runs, staleness
from sessrec.memory.project import Project
from sessrec.memory.store import Owner, Store, StoredMemory
from sessrec.record.files.memory_file import MemoryFile
from sessrec.service import catching_up, consolidation, local_backups
from sessrec.service.consolidation import RunResult
from sessrec.service.record import Record
from sessrec.views.results import ReadResult, internal


@dataclass
class PromptPreview(ReadResult):
    prompt: str
    new: bool


@dataclass(frozen=True, kw_only=True)
class ListedMemory(MemoryFile):
    owner: Owner
    withheld: bool
    age_days: int
    stale: str | None  # Why, if it is.


@dataclass
class MemoryList(ReadResult):
    memories: list[ListedMemory]
    folder: Path = internal()
    how_to_turn_on: str | None = internal()  # None if the layer is on.


@dataclass(frozen=True)
class RemovedMemory:
    file: Path


def _folder(record: Record, repo: str | None) -> Path:
    """Find the folder whose memory is meant. It need not be in a listed repo."""
    if not repo:
        return record.here
    folder = absolute(repo, record.here)
    is_a_name = any(listed.name == repo for listed in record.registry.active())
    if is_a_name or not folder.is_dir():
        return record.registry.find(repo).top
    return folder


def _project(record: Record, folder: Path) -> Project:
    found = project.at(folder, record.registry)
    if found is None:
        raise SessrecError(f"{abbreviate(folder)} is not in a git repo", "Name one with --repo.")
    return found


def _how_to_turn_on(found: Project) -> str:
    profiles = found.repo.profile.split(", ") if found.repo else []
    options = [f"--profile {name}" for name in (*profiles, "memory") if name != "default"]
    return f"To turn it on: sessrec add {shell_word(found.home.top)} {' '.join(options)}"


def use_config(record: Record, file: Path) -> None:
    """Use the config as it stands, so that a run by hand can try it before any sync."""
    config = load_or_empty(file)

    def adjust(registry: Registry) -> None:
        registry.redact_patterns += config.settings.redact.patterns
        registry.memory = config.memory()

    record.adjust_settings(adjust)


def preview(record: Record, config: Path, repo: str | None) -> PromptPreview:
    use_config(record, config)
    found = _project(record, _folder(record, repo))
    with catching_up.reading(record, []) as more_coming:
        evidence = consolidation.gather_evidence(record, found)
    return PromptPreview(evidence.prompt, evidence.is_new, more_coming=more_coming)


def run(record: Record, config: Path, repo: str | None, force: bool) -> tuple[str, RunResult]:
    """Consolidate now, and return the project's name and what came of it."""
    use_config(record, config)
    folder = _folder(record, repo)
    found = _project(record, folder)
    if not found.on:
        raise SessrecError(
            f"the memory layer is not on for {found.name}, so no model is called",
            _how_to_turn_on(found),
        )
    result = consolidation.consolidate(record, folder, runs.BY_HAND, force)
    if result.failed:
        raise SessrecError(
            f"{found.name}: {result.outcome}",
            "No file was changed, and the evidence is kept. To try again: sessrec memory run",
        )
    return found.name, result


def _age_in_days(found: Project, memory: MemoryFile) -> int:
    try:
        written = date.fromisoformat(memory.updated)
    except ValueError:
        written = date.fromtimestamp(found.file(memory.file).stat().st_mtime)
    return max((date.today() - written).days, 0)


def list_memories(record: Record, repo: str | None) -> MemoryList:
    found = _project(record, _folder(record, repo))
    result = MemoryList([], found.folder, None if found.on else _how_to_turn_on(found))
    if found.on and not record.data.is_read_only():
        try:
            with record.locked(catching_up.PATIENCE_SECONDS):
                briefing.refresh(record.db, found, record.redact)  # It restores a lost folder too.
        except LockIsHeld:
            result.more_coming = True
    store = Store(record.db, found, record.redact)
    memories = store.read()
    stale = staleness.reasons(record.db, found, [stored.memory for stored in memories])
    for stored in memories:
        listed = ListedMemory(
            **vars(stored.memory),
            owner=stored.owner,
            withheld=store.is_withheld(stored),
            age_days=_age_in_days(found, stored.memory),
            stale=stale.get(stored.memory.file),
        )
        result.memories.append(listed)
    return result


def _called(memories: list[StoredMemory], name: str) -> StoredMemory:
    """Find a memory by its file's name, or else by its own."""
    by_file = [each for each in memories if each.memory.file in (name, f"{name}.md")]
    matches = by_file or [each for each in memories if each.memory.name.lower() == name.lower()]
    if len(matches) != 1:
        files = [each.memory.file for each in matches or memories]
        raise SessrecError(unknown("memory", name, files), "`sessrec memory list` names them.")
    return matches[0]


def forget(record: Record, repo: str | None, name: str) -> RemovedMemory:
    found = _project(record, _folder(record, repo))
    with record.locked():
        store = Store(record.db, found, record.redact)
        store.keep_copies()
        stored = _called(store.read(), name)
        file = found.file(stored.memory.file)
        if stored.owner == "git":
            raise SessrecError(f"git tracks {abbreviate(file)}", f"git rm {shell_word(file)}")
        with local_backups.erasing(record):
            runs.note_erasure(record.data)
            removals.note(record.db, found.id, stored.memory)
            store.remove(stored)
            briefing.refresh(record.db, found, record.redact)
    return RemovedMemory(file)

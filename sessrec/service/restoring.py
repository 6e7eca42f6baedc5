"""The `restore` and `rebuild` commands."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.database import MAGIC
from sessrec.base.errors import SessrecError
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.record import journal
from sessrec.record.backup import file, identity, merging
from sessrec.record.backup.file import BadBackup
from sessrec.record.backup.merging import Merger
from sessrec.record.context import RepoContext
from sessrec.record.intake import masks
from sessrec.record.journal import JournalError
from sessrec.record.journal.erasure import Selection
from sessrec.render.notes import publish
from sessrec.service import local_backups
from sessrec.service.drain import DrainReport, drain
from sessrec.service.eraser import Eraser
from sessrec.service.forgetting import require_all_gone
from sessrec.service.masking import Masking
from sessrec.service.record import DRAINED, Record
from sessrec.views.costs import cost_table
from sessrec.views.filing import filer, filing_table
from sessrec.views.links import link_table
from sessrec.views.search import search_index


@dataclass(frozen=True)
class RestoreResult:
    dry_run: bool
    turns: int
    commits: int
    texts: int
    memories: int
    moves: int
    forgotten_turns: int  # Those that were still on record here.
    forgotten_commits: int
    forgotten_strings: int
    awaited: list[str]  # The names of the repos that aren't listed here.


@dataclass(frozen=True)
class RebuildResult:
    turns: int
    commits: int


@contextmanager
def _as_backup(record: Record, path: Path) -> Iterator[Path]:
    """Yield the file as a backup. A journal, as copied before a migration, is converted first."""
    with open(path, "rb") as given:
        is_journal = given.read(len(MAGIC)) == MAGIC
    if not is_journal:
        yield path
        return
    record.data.backups.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=record.data.backups) as folder:
        scratch = DataFolder(Path(folder))
        shutil.copyfile(path, scratch.journal)
        try:
            with journal.opened(scratch) as db:
                old = Record(record.data, db, record.here)
                local_backups.write(old, scratch.root / "backup")
        except JournalError:
            raise BadBackup(
                f"{abbreviate(path)} is not a sessrec backup that can be read"
            ) from None
        yield scratch.root / "backup"


def _merge(record: Record, path: Path, shown: Path) -> Merger:
    machine = identity.machine_id(record.data)
    with file.read(path, shown) as (header, records):
        merger = Merger(record.db, record.registry, record.redact, machine, header)
        merger.take_all(records, abbreviate(shown))
    return merger


def _forgotten_strings(record: Record, merger: Merger) -> set[str]:
    """Find the strings that the backup says were forgotten, and that this journal still holds."""
    found: set[str] = set()

    def collect(text: str) -> str:
        found.update(masks.forgotten_in(text, merger.new_erased))
        return text

    if merger.new_erased:
        journal.masking.work_holding(record.db, collect)
        journal.masking.changes_other_text(record.db, collect)
    return found


def _result(record: Record, merger: Merger, strings: set[str], dry_run: bool) -> RestoreResult:
    awaited = merging.awaited(record.db, record.registry)
    return RestoreResult(
        dry_run=dry_run,
        turns=merger.work.new_turns,
        commits=merger.work.new_commits,
        texts=merger.counts["notes"] + merger.counts["titles"] + merger.counts["edit"],
        memories=merger.counts["memory"],
        moves=merger.counts["moves"],
        forgotten_turns=len(merger.work.turns_to_forget),
        forgotten_commits=len(merger.work.commits_to_forget),
        forgotten_strings=len(strings),
        awaited=sorted(each.name for each in awaited if each.repo in merger.repos.values()),
    )


def _erase_forgotten(record: Record, merger: Merger, strings: set[str]) -> list[str]:
    """Erase what the backup says was forgotten, and return what went wrong."""
    work = Selection(merger.work.turns_to_forget, merger.work.commits_to_forget)
    if not (work.turns or work.commits or strings):
        return []
    drain(record)
    with local_backups.erasing(record):
        problems = Eraser(record, work).erase()
        for string in strings:
            masking = Masking(record, masks.erasing(string), in_users_text=True)
            problems += masking.apply()
            problems += [
                f"{abbreviate(each)} still holds it" for each in masking.files_holding_it()
            ]
    return problems


def _require_success(record: Record, report: DrainReport) -> None:
    failures = report.failures_in(record.registry.active())
    if failures:
        fix = "The journal has it all. Mend that, and run the command again."
        raise SessrecError("\n".join(failures), fix)


def restore(record: Record, path: Path, dry_run: bool) -> RestoreResult:
    if not path.is_file():
        raise SessrecError(f"no such file: {abbreviate(path)}", "`sessrec backup FILE` makes one.")
    with _as_backup(record, path) as backup, record.locked():
        drain(record, thoroughly=() if dry_run else record.registry.active())
        with (journal.trial if dry_run else journal.transaction)(record.db):
            merger = _merge(record, backup, path)
            strings = _forgotten_strings(record, merger)
            result = _result(record, merger, strings, dry_run)
            if result.awaited and not dry_run:
                record.data.repos_awaited.touch()
        if dry_run:
            return result
        # If this is cut short, the same restore finds what is still to be erased.
        record.redact.use(record.registry.redact_patterns, merger.erased)
        problems = _erase_forgotten(record, merger, strings)
        for erased in merger.new_erased:
            journal.erased_texts.store(record.db, erased)
        report = drain(record, thoroughly=record.registry.active())
        lost = journal.safekeeping.backup_to_restore(record.data)
        if lost and (lost.samefile(path) or merger.made_at >= lost.stat().st_mtime_ns):
            record.data.journal_lost.unlink()
    require_all_gone(problems)
    _require_success(record, report)
    return result


def rebuild(record: Record, force: bool) -> RebuildResult:
    db = record.db
    with record.locked():
        drain(record, thoroughly=record.registry.active())
        with journal.transaction(db):
            link_table.start_over(db)
            search_index.start_over(db)
            cost_table.start_over(db, basis="")
            filer.start_over(db)
            publish.CHANGED_FEATURES.start_over(db)
            DRAINED.start_over(db)
        report = drain(record, thoroughly=record.registry.active())
        if force:
            for repo in record.registry.active():
                publish.replace_foreign(RepoContext(db, repo, record.redact))
            record.data.journal_lost.unlink(missing_ok=True)
        while search_index.is_behind(db):
            search_index.index_some(db)
        _require_success(record, report)
        return RebuildResult(*filing_table.counts(db))

"""import."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from sessrec import journal
from sessrec.base.errors import SessrecError, describe
from sessrec.config.registry import Repo
from sessrec.ingest import past, spool, transcripts
from sessrec.ingest.places import ForcedLocator, Locator
from sessrec.ingest.transcripts import Tally
from sessrec.ingest.watching import TranscriptFile
from sessrec.service.drain import drain
from sessrec.service.record import Record

Advance = Callable[[int], None]
Progress = Callable[[int], AbstractContextManager[Advance]]  # Given the bytes to be read.


@dataclass
class ImportResult(Tally):
    turns: int = 0
    commits: int = 0
    failures: list[str] = field(default_factory=list)


def _check_exist(files: Sequence[Path]) -> None:
    missing = [str(file) for file in files if not file.is_file()]
    if missing:
        fix = "Check the path, or name no file to import every transcript of the managed repos."
        raise SessrecError(f"no such file: {', '.join(missing)}", fix)


def _read_all(
    record: Record,
    found: list[TranscriptFile],
    named: Sequence[Path],
    repo: Repo | None,
    advance: Advance,
) -> ImportResult:
    result = ImportResult()
    erased: set[str] = set()
    forced = None  # A named file's locator also serves its subagents' files, which follow it.
    for transcript in found:
        record.reload_settings()
        if repo and transcript.path in named:
            forced = ForcedLocator(record.data, record.db, record.registry, repo)
        locator = forced or Locator(record.data, record.db, record.registry, only=repo)
        try:
            tally = transcripts.read(
                record.db,
                transcript,
                locator,
                record.redact,
                advance=advance,
                note_erased=erased.update,
            )
        except OSError as error:
            result.failures.append(describe(error))
        else:
            result.add(tally)
    journal.erasure.erase_again(record.db, erased)
    return result


def import_transcripts(
    record: Record, files: Sequence[Path], repo: str | None, progress: Progress
) -> ImportResult:
    """With no `files`, all those of the managed repos, or of `repo`."""
    _check_exist(files)
    with record.locked():
        chosen = record.registry.find(repo) if repo else None
        drain(record)
        before = journal.filings.counts(record.db)
        repos = [chosen] if chosen else record.registry.active()
        found = past.named(files) if files else past.of_repos(record.db, repos)
        with progress(sum(os.path.getsize(path) for _, path in found)) as advance:
            result = _read_all(record, found, files, chosen, advance)
        with_edits = [each for each in repos if journal.lines.first_edit_at(record.db, each.id)]
        drain(record, searching=with_edits)
        if not files and not repo:  # What the launcher lost is back, as far as anything has it.
            for cause in spool.LOSSES:
                record.data.dropped(cause).unlink(missing_ok=True)
        after = journal.filings.counts(record.db)
    result.turns = after.turns - before.turns
    result.commits = after.commits - before.commits
    return result

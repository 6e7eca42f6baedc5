"""The `import` command: reading past transcripts, and finding their commits."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.errors import SessrecError, describe
from sessrec.base.paths import real
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.intake import parsing, past, spool
from sessrec.record.intake.batches import ParsedAhead
from sessrec.record.intake.parsing import Tally, TranscriptFile
from sessrec.record.intake.past import PastSessions
from sessrec.record.intake.places import ForcedLocator, Locator
from sessrec.record.intake.transcripts import EMPTY, UNMANAGED, SessionReading
from sessrec.service.drain import drain
from sessrec.service.record import Record
from sessrec.views.filing import filing_table

Advance = Callable[[int], None]
Progress = Callable[[int], AbstractContextManager[Advance]]  # Given the bytes to be read.


@dataclass
class ImportResult(Tally):
    turns: int = 0
    commits: int = 0
    incomplete_commits: int = 0  # Matched without some files, which the clone lacks.
    failures: list[str] = field(default_factory=list)


def _check_exist(files: Sequence[Path]) -> None:
    missing = [str(file) for file in files if not file.is_file() and not file.is_dir()]
    if missing:
        fix = "Check the path, or name no file to import every transcript of the managed repos."
        raise SessrecError(f"no such file or folder: {', '.join(missing)}", fix)


def _locator(record: Record, transcript: TranscriptFile, repo: Repo | None, named: bool) -> Locator:
    locator = Locator(record.data, record.db, record.registry, only=repo)
    if repo is None or not named:
        return locator
    began_in = parsing.first_folder(transcript)
    if began_in and real(began_in) in repo.top.parents:
        return locator  # Its other work there is not this repo's.
    return ForcedLocator(record.data, record.db, record.registry, repo)


def _sizes(found: list[TranscriptFile]) -> list[int]:
    """Give each transcript's size. The sessions of one database share its size."""
    sharing = Counter(transcript.path for transcript in found)
    return [os.path.getsize(each.path) // sharing[each.path] for each in found]


class _Meter:
    """Moves the progress bar by one transcript's size, and no further."""

    def __init__(self, advance: Advance, size: int) -> None:
        self._advance = advance
        self._size = size
        self._shown = 0

    def reach(self, position: int) -> None:
        step = max(min(position, self._size) - self._shown, 0)
        self._shown += step
        self._advance(step)


def _read_all(
    record: Record, found: PastSessions, repo: Repo | None, named: bool, progress: Progress
) -> ImportResult:
    result = ImportResult(unread=found.unread)
    erased: set[str] = set()
    ordered = found.in_reading_order()
    doubtful = set(found.doubtful)
    sizes = _sizes(ordered)
    with_a_kept_session = set()
    settings = record.registry
    likely = [transcript for transcript in ordered if transcript not in doubtful]
    with (
        closing(ParsedAhead(likely, record.redact)) as ahead,
        journal.repeatable(record.db),
        progress(sum(sizes)) as advance,
    ):
        for transcript, size in zip(ordered, sizes, strict=True):
            record.reload_settings()
            if record.registry is not settings:
                ahead.close()  # It redacts by the earlier patterns.
            meter = _Meter(advance, size)
            locator = _locator(record, transcript, repo, named)
            reading = SessionReading(
                record.db, locator, record.redact, erased=erased, advance=meter.reach, ahead=ahead
            )
            try:
                tally = reading.read(transcript)
            except OSError as error:
                result.failures.append(describe(error))
                continue
            meter.reach(size)
            is_anothers = transcript in doubtful and tally.unmanaged_files == tally.files
            if not is_anothers:
                result.add(tally)
            if not tally.unread:
                with_a_kept_session.add(str(transcript.path))
    if erased:
        from sessrec.service import masking

        masking.forget_again(record, erased)
    # A database also holds other folders' sessions and empty ones, which are no fault of the file.
    result.unread = [
        each
        for each in dict.fromkeys(result.unread)
        if each.file not in with_a_kept_session or each.reason not in (UNMANAGED, EMPTY)
    ]
    return result


def _find(
    record: Record, files: Sequence[Path], repos: list[Repo]
) -> tuple[PastSessions, list[str]]:
    if files:
        return past.named(files)
    found = past.stored(record.db, repos)
    found.doubtful = past.possible_visitors(record.db, repos, found.doubtful)
    return found, []


def import_transcripts(
    record: Record, files: Sequence[Path], repo: str | None, progress: Progress
) -> ImportResult:
    """Import the files or, without any, all transcripts of the managed repos or of `repo`."""
    _check_exist(files)
    with record.locked():
        chosen = record.registry.find(repo) if repo else None
        drain(record)
        before = filing_table.counts(record.db)
        repos = [chosen] if chosen else record.registry.active()
        for each in repos:  # Before the other core starts to redact.
            record.redact.include_env_files(each.root)
        found, failures = _find(record, files, repos)
        result = _read_all(record, found, chosen, bool(files), progress)
        result.failures += failures
        with_edits = [each for each in repos if journal.lines.first_edit_at(record.db, each.id)]
        # A repo whose last drain failed has work left, even if its transcripts are read.
        troubled = [each for each in repos if journal.repos.problem(record.db, each.id)]
        report = drain(record, also=troubled, searching=with_edits)
        result.failures += report.failures_in(repos)
        result.incomplete_commits = len(report.incomplete_commits)
        if not files and not repo:  # What the launcher lost is back, as far as anything has it.
            for cause in spool.LOSSES:
                record.data.dropped(cause).unlink(missing_ok=True)
        after = filing_table.counts(record.db)
    result.turns = after.turns - before.turns
    result.commits = max(after.commits - before.commits, 0)
    return result

"""Finding the transcripts that `import` is to read, and putting them in order."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import re2

from sessrec.agents.base import Source, Transcripts
from sessrec.agents.common import is_under
from sessrec.agents.facts import Unreadable
from sessrec.agents.formats import FORMATS
from sessrec.agents.lines import BUFFER_BYTES, open_lines
from sessrec.agents.table import CLAUDE_TRANSCRIPTS
from sessrec.base.errors import describe
from sessrec.base.paths import real
from sessrec.base.text import encode, storable
from sessrec.config.registry import Repo
from sessrec.git.checkouts import first_line
from sessrec.record import journal
from sessrec.record.intake import parsing, recognising
from sessrec.record.intake.parsing import TranscriptFile, Unread
from sessrec.record.journal import Journal


@dataclass
class PastSessions:
    sure: list[TranscriptFile] = field(default_factory=list)  # Named, or begun in a repo.
    doubtful: list[TranscriptFile] = field(default_factory=list)  # Begun elsewhere.
    unread: list[Unread] = field(default_factory=list)

    def in_reading_order(self) -> list[TranscriptFile]:
        """List the transcripts oldest first, and subagents' last.

        That way a fork's copied turns stay its parent's.
        """
        ranks = {}
        for file in (*self.sure, *self.doubtful):
            with suppress(OSError):
                is_subagents = file.path.name.startswith("agent-")
                changed_at = os.stat(file.path).st_mtime_ns
                ranks[file] = (FORMATS.index(file.format), is_subagents, changed_at)
        return sorted(ranks, key=ranks.__getitem__)

    def sessions_in(self, format: Transcripts, path: Path) -> list[TranscriptFile]:
        try:
            return [TranscriptFile(format, source) for source in format.sessions_in(path)]
        except Unreadable as error:
            self.unread.append(Unread(str(path), str(error)))
        except OSError as error:
            self.unread.append(Unread(str(path), error.strerror or describe(error)))
        return []


def folders_of(db: Journal | None, repo: Repo) -> set[Path]:
    """List every work tree that the repo has had, as far as git or sessrec remembers."""
    folders = {repo.top, Path(repo.listed), *map(Path, repo.earlier)}
    for pointer in Path(repo.common).glob("worktrees/*/gitdir"):
        folders.add(real(pointer.parent / first_line(pointer)).parent)
    if db:
        folders.update(map(Path, journal.repos.worktree_paths(db, repo.id)))
    return folders


def _began_in(file: TranscriptFile, folders: list[Path]) -> bool:
    format = file.format
    if format.may_be_under:
        return format.may_be_under(file.path, folders)
    if format.folder_among and not file.source.folder:
        return format.folder_among(file.path, folders) is not None
    return is_under(parsing.first_folder(file), folders)


def _stored_since(format: Transcripts, changed_since: int) -> Iterator[Path]:
    for path in sorted(format.stored()):
        with suppress(OSError):
            if os.stat(path).st_mtime_ns > changed_since:
                yield path


def stored(
    db: Journal | None,
    repos: Sequence[Repo],
    formats: Iterable[Transcripts] = FORMATS,
    changed_since: int = 0,
) -> PastSessions:
    """Find all transcripts that the agents keep. Only the start of each is looked at."""
    found = PastSessions()
    paths = [(each, path) for each in formats for path in _stored_since(each, changed_since)]
    if not repos or not paths:
        return found
    folders = [folder for repo in repos for folder in folders_of(db, repo)]
    for format, path in paths:
        for file in found.sessions_in(recognising.format_in_store(path, format), path):
            (found.sure if _began_in(file, folders) else found.doubtful).append(file)
    return found


def _mentions(path: Path, names: "re2._Regexp[bytes]") -> bool:
    with suppress(OSError, Unreadable), open_lines(path) as file:
        overlap = b""
        while chunk := file.read(BUFFER_BYTES):
            if names.search(overlap + chunk):
                return True
            overlap = chunk[-1024:]
    return False


def possible_visitors(
    db: Journal, repos: Sequence[Repo], doubtful: Sequence[TranscriptFile]
) -> list[TranscriptFile]:
    """Find the transcripts that name a repo's folder, which is far quicker than parsing them."""
    if not doubtful:
        return []
    names = {storable(folder.name) for repo in repos for folder in folders_of(db, repo)}
    spellings = {*names, *(json.dumps(name)[1:-1] for name in names)}
    pattern = re2.compile(b"(?i)" + b"|".join(re2.escape(encode(each)) for each in spellings))
    possible = []
    for transcript in doubtful:
        files = transcript.with_subagents()
        if transcript.source.part or any(_mentions(file.path, pattern) for file in files):
            possible.append(transcript)
    return possible


def _sessions_in_named(found: PastSessions, path: Path) -> list[TranscriptFile]:
    if any(format.is_bookkeeping(path.absolute()) for format in FORMATS):
        return []
    try:
        if path.stat().st_size == 0:
            return [TranscriptFile(CLAUDE_TRANSCRIPTS, Source(path))]
        sessions = found.sessions_in(recognising.format_of(path), path)
    except Unreadable as error:
        found.unread.append(Unread(str(path), str(error)))
        return []
    if not sessions and str(path) not in (each.file for each in found.unread):
        found.unread.append(Unread(str(path), "it holds no session"))
    return sessions


def named(paths: Iterable[Path]) -> tuple[PastSessions, list[str]]:
    """Find the transcripts in these files and folders, and list the errors in opening them."""
    found = PastSessions()
    failures = []
    sessions = []
    for given in paths:
        for path in recognising.files_in(given) if given.is_dir() else [given]:
            try:
                sessions += _sessions_in_named(found, path)
            except OSError as error:
                failures.append(describe(error))
    # These are read with their sessions.
    companions = {file.path for each in sessions for file in each.with_subagents()[1:]}
    found.sure = [each for each in dict.fromkeys(sessions) if each.path not in companions]
    for format, source in found.sure:
        if format.spread_under:
            folder = format.spread_under(source.path)
            found.unread = [each for each in found.unread if folder not in Path(each.file).parents]
    return found, failures

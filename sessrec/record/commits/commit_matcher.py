"""Counting, for each edit, the lines of a commit that it wrote and that no ancestor had."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from sessrec.base import forked
from sessrec.base.clock import SECOND
from sessrec.base.text import encode
from sessrec.git import diffs, history, merging, patches
from sessrec.git.history import Commit
from sessrec.git.patches import FilePatch, Patch
from sessrec.record import journal
from sessrec.record.commits.ancestry import AddedByPath, Addition, Ancestry, Span, hashes_added_by
from sessrec.record.commits.carried_lines import LONGEST_WAIT, Carried
from sessrec.record.commits.matching import (
    EditPool,
    FileChange,
    FileMatcher,
    Line,
    made_from,
    repeated_among,
)
from sessrec.record.context import RepoContext
from sessrec.record.intake.line_hashes import LARGEST_FILE, hashes_in, is_generated
from sessrec.record.journal import sql
from sessrec.record.journal.commits import IMPORTED
from sessrec.record.journal.events import Event
from sessrec.record.journal.lines import HashedEdit

_WORTH_A_PROCESS = 20  # Commits.


@dataclass
class _Found:
    """The recorded lines in one commit, before it is asked whether an ancestor had them."""

    commit: Commit
    parents_time: int
    added: int = 0
    paths: set[str] = field(default_factory=set)  # The files with such lines.
    written: defaultdict[HashedEdit, list[int]] = field(default_factory=lambda: defaultdict(list))
    sure: defaultdict[HashedEdit, list[int]] = field(default_factory=lambda: defaultdict(list))
    by_commands: Counter[int] = field(default_factory=Counter)  # Lines, by the change's event.

    def span(self) -> Span | None:
        """Say where an ancestor may have had the lines. None if all are newer than the parents."""
        older = [edit for edit in self.written if edit.at < self.parents_time + SECOND]
        if not older:
            return None
        since = min(edit.at for edit in older) // SECOND
        paths = self.paths | {edit.path for edit in older}
        return Span(self.commit.parents[0], since, frozenset(paths))


class CommitMatcher:
    """Matches commits to edits. Only exact hashes count, which keeps an import quick."""

    def __init__(self, context: RepoContext, top_of_commits: Path) -> None:
        self._context = context
        self._db = context.db
        self._top = top_of_commits
        self._pool = EditPool(context)
        self._ancestry = Ancestry(top_of_commits)

    def match(self, commits: Iterable[Commit]) -> Iterator[tuple[Commit, Carried]]:
        by_sha = {commit.sha: commit for commit in commits}
        others = {sha for commit in by_sha.values() for sha in commit.parents} - by_sha.keys()
        known = by_sha | history.commits(self._top, others, files=False)

        def parents_time(commit: Commit) -> int:
            times = [known[sha].committed for sha in commit.parents if sha in known]
            return max(times, default=0) * SECOND

        plain = [sha for sha, commit in by_sha.items() if len(commit.parents) < 2]
        all_found = []
        with closing(self._hashed_patches(plain)) as hashed:
            for patch, added in hashed:
                self._ancestry.remember(patch, added)
                commit = by_sha[patch.sha]
                all_found.append(self._find(_Found(commit, parents_time(commit)), patch, added))
        spans = [found.span() for found in all_found]
        additions = self._ancestry.additions_in(set(filter(None, spans)))
        for found, span in zip(all_found, spans, strict=True):
            yield found.commit, self._carried(found, additions[span] if span else [])
        for commit in by_sha.values():
            if len(commit.parents) == 2:
                resolving = self._resolving_edits(commit, parents_time(commit))
                yield commit, Carried(dict.fromkeys(resolving, 0), None)

    def _hashed_patches(self, shas: list[str]) -> Generator[tuple[Patch, AddedByPath], None, None]:
        """Read and hash the commits' patches, on the other core if they are many."""
        read = patches.of_commits(self._top, shas, LARGEST_FILE)
        hashed = ((patch, hashes_added_by(patch)) for patch in read)
        return forked.ahead(hashed) if len(shas) >= _WORTH_A_PROCESS else hashed

    def _find(self, found: _Found, patch: Patch, added: AddedByPath) -> _Found:
        """Fill in the lines of the patch that an edit or a command wrote."""
        if not patch.is_whole:
            self._context.incomplete_commits.add(patch.sha)
        row = journal.commits.find(self._db, self._context.repo.id, patch.sha)
        sources = made_from(self._context, row)
        commit = found.commit
        made = min(commit.authored * SECOND, *sources.values(), commit.committed * SECOND)
        self._pool.start_over()
        for file in patch.files:
            if file.path is None or is_generated(file.path):
                continue
            hashes = added[file.path]
            found.added += len(hashes)
            names = frozenset(map(self._context.clean_path, file.names))
            if not self._pool.may_have_written(names, hashes):
                continue
            change = FileChange(
                top=self._top,
                sha=commit.sha,
                parent=next(iter(commit.parents), None),
                paths=names,
                path_in_git=file.path,
                authored=(commit.authored + 1) * SECOND,
                committed=commit.committed * SECOND,
                # An imported commit's branch comes from this match, and so is no evidence for it.
                branch=row.branch if row and row.action != IMPORTED else None,
                creates_the_file=file.old_path is None,
                repeated=repeated_among(hashes),
                sources=sources,
                oldest_edit=0 if row and row.squashed else made - LONGEST_WAIT,
            )
            self._find_in_file(found, file, change)
        return found

    def _find_in_file(self, found: _Found, file: FilePatch, change: FileChange) -> None:
        hunks = [list(map(Line.of, texts)) for texts in file.added]
        FileMatcher(self._pool, change).match(hunks)
        unmatched = []
        for line in chain.from_iterable(hunks):
            if line.hash is None:
                continue
            if line.writer is None:
                unmatched.append(line)
                continue
            found.written[line.writer.edit].append(line.hash)
            if not line.writer.inferred:
                found.sure[line.writer.edit].append(line.hash)
        by_commands = []
        if unmatched and any(map(self._pool.shell_changes, change.paths)):
            from sessrec.record.commits.named_writes import NamedWrites  # Late, for RE2.

            named = NamedWrites(self._context, self._pool, change)
            by_commands = [event.id for event in filter(None, map(named.writer_of, unmatched))]
        found.by_commands.update(by_commands)
        if by_commands or any(line.writer for line in chain.from_iterable(hunks)):
            found.paths |= file.names

    def _carried(self, found: _Found, additions: list[Addition]) -> Carried:
        counts = found.by_commands.copy()
        for edit in found.written:
            counts[edit.event] += self._first_held_here(found, edit, additions)
        edits = journal.events.with_ids(self._db, +counts)
        return Carried({edit: counts[edit.id] for edit in edits}, found.added, found.paths)

    def _first_held_here(self, found: _Found, edit: HashedEdit, additions: list[Addition]) -> int:
        """Count the edit's lines, but for those that an ancestor of the commit had already.

        So a commit that moves, formats, copies or puts back a line doesn't carry it.
        """
        left = self._pool.hashes_of(edit).copy()
        had_its_chance = False
        for second, path, hashes in additions:
            is_its_file = (
                edit.path not in found.paths or self._context.clean_path(path) == edit.path
            )
            if is_its_file and second >= edit.at // SECOND:
                left -= Counter(filter(left.__contains__, hashes))
                had_its_chance |= second * SECOND > edit.at
        # A guess counts only in the file's first commit after the edit.
        held = Counter(found.sure[edit] if had_its_chance else found.written[edit])
        return (held & left).total()

    def _resolving_edits(self, merge: Commit, parents_time: int) -> list[Event]:
        """Find the changes to conflicting files that were made between a merge's parents and it."""
        query = """
            SELECT id FROM events WHERE repo = ? AND at BETWEEN ? AND ?
            AND kind IN ('edit', 'changed') AND status = 'ok'"""
        until = (merge.committed + 1) * SECOND
        ids = sql.values(self._db, query, self._context.repo.id, parents_time, until)
        ours, theirs = merge.parents
        # A hook stamps an edit with its HEAD, which during a merge is the first parent.
        edits = [
            edit for edit in journal.events.with_ids(self._db, ids) if edit.head in (None, ours)
        ]
        base = history.merge_base(self._top, ours, [theirs]) if edits else None
        if base is None:
            return []
        found = []
        for path in diffs.names(self._top, base, ours) & diffs.names(self._top, base, theirs):
            its_edits = [edit for edit in edits if edit.text == self._context.clean_path(path)]
            sides = (history.file_at(self._top, sha, path) for sha in (ours, base, theirs))
            if its_edits and merging.conflicts(*sides):
                result = set(hashes_in(encode(history.file_at(self._top, merge.sha, path))))
                found += [edit for edit in its_edits if self._is_mostly_in(edit, result)]
        return found

    def _is_mostly_in(self, edit: Event, hashes: set[int]) -> bool:
        """Tell whether the edit's lines, if it added any, are there. If not, it was other work."""
        lines = journal.lines.of_event(self._db, edit.id)
        its_hashes = set(lines.hashes if lines else ())
        return 2 * len(its_hashes & hashes) >= len(its_hashes)

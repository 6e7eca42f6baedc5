"""Storing which edits each commit carries, and finding the past commits that carry some.

A commit carries a line of an edit if it is the first in its history to hold that line. A merge
carries the edits that resolved its conflicts. These are stored as facts, since git may lose the
commit. What they prove is decided in views/links.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.base.text import encode
from sessrec.git import diffs, history, merging, patches, refs
from sessrec.git.history import Commit
from sessrec.git.patches import FilePatch
from sessrec.record import journal
from sessrec.record.commits.matching import (
    FEWEST_IN_A_BLOCK,
    LONG_BLOCK,
    LONGEST_WAIT,
    SOON,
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
from sessrec.record.journal.changes import Reader, Subject
from sessrec.record.journal.commits import IMPORTED, CommitRow, WhereMade
from sessrec.record.journal.events import NAMED, Event
from sessrec.record.journal.lines import HashedEdit

NEW_EDITS = Reader("links", Subject.EDIT)
_MOVED_SHARE = 0.05


class Carried(NamedTuple):
    """The edits that one commit carries."""

    lines: dict[Event, int]  # How many of its lines each edit wrote. For a merge, 0.
    added: int | None  # All the lines that it adds, if they were counted.
    paths: Collection[str] = ()  # The files that it changes.

    def _without_stock_lines(self) -> dict[Event, int]:
        """Leave out edits of files that the commit lacks, unless they make up much of it.

        In a commit of thousands of lines, a few dozen are the same as another file's by chance.
        """
        paths = set(self.paths)
        elsewhere = [edit for edit, n in self.lines.items() if n and edit.text not in paths]
        if sum(self.lines[edit] for edit in elsewhere) >= (self.added or 0) * _MOVED_SHARE:
            return self.lines
        return {edit: n for edit, n in self.lines.items() if edit not in elsewhere}

    def delivered_by_turn(self, made: int) -> set[int]:
        """Find the turns whose work the commit delivers, if it was first made at that time.

        This is the one rule for when lines are more than chance. Any line counts for three days.
        After that it takes half of the commit, or a block, which may be short if most of the commit
        is recorded. After a month nothing counts.
        """
        lines_of = self._without_stock_lines()
        recent = {edit: n for edit, n in lines_of.items() if made - edit.at <= LONGEST_WAIT}
        by_turn: Counter[int] = Counter()
        for edit, lines in recent.items():
            by_turn[edit.turn] += lines
        half = (self.added or 0) / 2
        block = FEWEST_IN_A_BLOCK if by_turn.total() >= half else LONG_BLOCK
        soon = {edit.turn for edit in recent if made - edit.at <= SOON}
        return soon | {turn for turn, lines in by_turn.items() if lines >= min(half, block)}


def stored(db: journal.Journal, commit: CommitRow) -> Carried:
    counts = journal.lines.carried(db, commit.id)
    edits = journal.events.with_ids(db, counts)
    return Carried({edit: counts[edit.id] for edit in edits}, commit.added, commit.paths)


class CommitMatcher:
    """Matches commits to edits. Only exact hashes count, which keeps an import quick."""

    def __init__(self, context: RepoContext, top_of_commits: Path) -> None:
        self._context = context
        self._db = context.db
        self._top = top_of_commits
        self._pool = EditPool(context)

    def match(self, commits: Iterable[Commit]) -> Iterator[tuple[Commit, Carried]]:
        by_sha = {commit.sha: commit for commit in commits}
        others = {sha for commit in by_sha.values() for sha in commit.parents} - by_sha.keys()
        known = by_sha | history.commits(self._top, others, files=False)

        def parents_time(commit: Commit) -> int:
            times = [known[sha].committed for sha in commit.parents if sha in known]
            return max(times, default=0) * SECOND

        plain = [sha for sha, commit in by_sha.items() if len(commit.parents) < 2]
        for patch in patches.of_commits(self._top, plain, LARGEST_FILE):
            commit = by_sha[patch.sha]
            if not patch.is_whole:
                self._context.incomplete_commits.add(commit.sha)
            yield commit, self._of_patch(commit, patch.files, parents_time(commit))
        for commit in by_sha.values():
            if len(commit.parents) == 2:
                resolving = self._resolving_edits(commit, parents_time(commit))
                yield commit, Carried(dict.fromkeys(resolving, 0), None)

    def _of_patch(self, commit: Commit, files: list[FilePatch], parents_time: int) -> Carried:
        row = journal.commits.find(self._db, self._context.repo.id, commit.sha)
        sources = made_from(self._context, row)
        made = min(commit.authored * SECOND, *sources.values(), commit.committed * SECOND)
        self._pool.start_over()
        written: dict[HashedEdit, list[Line]] = defaultdict(list)
        inferred: Counter[int] = Counter()
        paths = set()
        added = 0
        for file in files:
            if file.path is None or is_generated(file.path):
                continue
            hunks = [list(map(Line.of, texts)) for texts in file.added]
            lines = [line for hunk in hunks for line in hunk if line.hash is not None]
            added += len(lines)
            names = {file.path, file.old_path or file.path}
            change = FileChange(
                top=self._top,
                sha=commit.sha,
                parent=next(iter(commit.parents), None),
                paths=frozenset(map(self._context.clean_path, names)),
                path_in_git=file.path,
                authored=(commit.authored + 1) * SECOND,
                committed=commit.committed * SECOND,
                # An imported commit's branch comes from this match, and so is no evidence for it.
                branch=row.branch if row and row.action != IMPORTED else None,
                creates_the_file=file.old_path is None,
                repeated=repeated_among(lines),
                sources=sources,
                oldest_edit=0 if row and row.squashed else made - LONGEST_WAIT,
            )
            FileMatcher(self._pool, change).match(hunks)
            for line in lines:
                if line.writer:
                    written[line.writer.edit].append(line)
                    paths |= names
            unmatched = [line for line in lines if not line.writer]
            if unmatched:
                from sessrec.record.commits.named_writes import NamedWrites  # Late, for RE2.

                named = NamedWrites(self._context, self._pool, change)
                for event in filter(None, map(named.writer_of, unmatched)):
                    inferred[event.id] += 1
                    paths |= names
        counts = inferred + Counter(self._first_held_here(commit, written, paths, parents_time))
        edits = journal.events.with_ids(self._db, counts)
        return Carried({edit: counts[edit.id] for edit in edits}, added, paths)

    def _first_held_here(
        self,
        commit: Commit,
        written: dict[HashedEdit, list[Line]],
        paths: set[str],
        parents_time: int,
    ) -> dict[int, int]:
        """Count each edit's lines, but for those that an ancestor of the commit had already.

        So a commit that moves, formats, copies or puts back a line doesn't carry it.
        """
        older = [edit for edit in written if edit.at < parents_time + SECOND]
        ancestors = []
        if older:
            since = min(edit.at for edit in older) // SECOND
            files = paths | {edit.path for edit in older}
            ancestors = list(self._added_since(commit.parents[0], since, files))
        counts = {}
        for edit, lines in written.items():
            left = self._pool.hashes_of(edit).copy()
            had_its_chance = False
            for second, path, hashes in ancestors:
                is_its_file = path == edit.path or edit.path not in paths
                if is_its_file and second >= edit.at // SECOND:
                    left -= hashes
                    had_its_chance |= second * SECOND > edit.at
            # A guess counts only in the file's first commit after the edit.
            sure = [line for line in lines if line.writer and not line.writer.inferred]
            held = Counter(line.hash or 0 for line in (sure if had_its_chance else lines))
            counts[edit.event] = (held & left).total()
        return {event: count for event, count in counts.items() if count}

    def _added_since(
        self, tip: str, since: int, paths: set[str]
    ) -> Iterator[tuple[int, str, Counter[int]]]:
        """Yield the time, the path and the added lines of each change to these files."""
        times = history.times_of_changes(self._top, tip, since, paths)
        for patch in patches.of_commits(self._top, times, LARGEST_FILE, paths):
            for file in patch.files:
                text = b"\n".join(line for hunk in file.added for line in hunk)
                path = self._context.clean_path(file.path or "")
                yield times[patch.sha], path, Counter(hashes_in(text))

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


def _store(context: RepoContext, sha: str, carried: Carried) -> None:
    db = context.db
    row = journal.commits.find(db, context.repo.id, sha)
    if row is None or row.forgotten:
        return
    # What was matched while git still had every file of the commit stands.
    counts = journal.lines.carried(db, row.id) if sha in context.incomplete_commits else {}
    counts |= {edit.id: lines for edit, lines in carried.lines.items()}
    if journal.lines.set_carried(db, row.id, counts) or row.added != carried.added:
        journal.commits.put(db, row._replace(added=carried.added))


def _is_near(edit_times: list[int], first_made: int, last_made: int, wait: int) -> bool:
    """Tell whether any of the sorted times is at most `wait` before a commit."""
    position = bisect_left(edit_times, first_made - wait)
    return position < len(edit_times) and edit_times[position] <= last_made + SECOND


def match_new(context: RepoContext, new_commits: list[Commit]) -> None:
    """Match the new commits, and those made soon after an edit that has only now been reported."""
    db, repo = context.db, context.repo
    commits = {commit.sha: commit for commit in new_commits}
    new_edits = journal.events.with_ids(db, NEW_EDITS.take(db, repo.id))
    times = sorted(edit.at - (edit.duration or 0) for edit in new_edits if edit.changed_a_file)
    if times:
        later = "WHERE repo = ? AND at >= ? AND NOT replaced AND NOT forgotten"
        shas = set()
        for row in journal.commits.select(db, later, repo.id, times[0] - SECOND):
            made = journal.commits.first_made(db, row)
            if row.squashed or _is_near(times, made, row.at, LONGEST_WAIT):
                shas.add(row.sha)
        commits |= history.commits(repo.top, shas - commits.keys(), files=False)
    if commits and journal.lines.first_edit_at(db, repo.id) is not None:
        for commit, carried in CommitMatcher(context, repo.top).match(commits.values()):
            _store(context, commit.sha, carried)


class _PastCommits:
    """Chooses the commits that are worth reading, so that the cost follows the sessions.

    Those are the user's that came soon after any edit, or within a month of one of their files.
    """

    def __init__(self, context: RepoContext) -> None:
        self._context = context
        query = """
            SELECT at - coalesce(duration, 0), text FROM events LEFT JOIN edit_lines ON event = id
            WHERE repo = ? AND status = 'ok' AND kind IN ('edit', 'changed')
            AND (event OR tool = ?) ORDER BY 1"""
        self.edit_times: list[int] = []
        self._times_by_path: dict[str, list[int]] = defaultdict(list)
        for at, path in context.db.execute(query, (context.repo.id, NAMED)):
            self.edit_times.append(at)
            self._times_by_path[path].append(at)

    def _is_worth_reading(self, commit: Commit) -> bool:
        made = (commit.authored * SECOND, commit.committed * SECOND)
        of_its_files = [self._times_by_path.get(path, []) for path in commit.files]
        follows_its_files = any(_is_near(times, *made, LONGEST_WAIT) for times in of_its_files)
        return follows_its_files or _is_near(self.edit_times, *made, SOON)

    def under(self, tips: set[str]) -> list[Commit]:
        """List those under `tips` that aren't on record, newest first."""
        context, top = self._context, self._context.repo.top
        shas = []
        for commit in history.log_of_all(top, tips, self.edit_times[0] // SECOND):
            made = (commit.authored * SECOND, commit.committed * SECOND)
            is_in_time = _is_near(self.edit_times, *made, LONGEST_WAIT)
            is_wanted = is_in_time and context.is_users(commit.author, commit.author_email)
            if is_wanted and not journal.commits.find(context.db, context.repo.id, commit.sha):
                shas.append(commit.sha)
        with_files = history.commits(top, shas)
        return [with_files[sha] for sha in shas if self._is_worth_reading(with_files[sha])]


def _bring_in(context: RepoContext, commit: Commit, carried: Carried) -> None:
    """Put the commit on record, if it delivers some turn's work.

    Git doesn't know the branch that it was made on, so it gets that of its main edit.
    """
    last_edit = max(edit.at - (edit.duration or 0) for edit in carried.lines)
    # A rebase keeps the author's time. An amend does too, but may add later edits.
    made = commit.authored if last_edit // SECOND <= commit.authored else commit.committed
    at = max(made * SECOND, last_edit + 1)
    turns = carried.delivered_by_turn(at)
    if not turns:
        return
    edits = [edit for edit in carried.lines if edit.turn in turns]
    main = max(edits, key=lambda edit: (carried.lines[edit], edit.at))
    where = WhereMade(context.repo.id, at, main.worktree or "", main.branch)
    journal.commits.add(context.db, where, commit.sha, IMPORTED)
    _store(context, commit.sha, carried)


def search_history(context: RepoContext) -> None:
    """Put the user's past commits on record that deliver recorded edits, whoever ran git."""
    db, top = context.db, context.repo.top
    past = _PastCommits(context)
    if not past.edit_times:
        return
    tips = refs.tips_related_to_head(top)
    current = {"HEAD"}
    for ref, sha in tips.items():
        if ref.startswith("refs/heads/") or ref in context.trunk_refs:
            current.add(sha)
    matcher = CommitMatcher(context, top)
    on_current = past.under(current)
    for commit, carried in matcher.match(on_current):
        if carried.lines:
            _bring_in(context, commit, carried)
    # The rest is mostly earlier versions of those. Only what no other commit has is kept.
    logged = {entry.sha for entry in refs.reflogs(top, ["HEAD"]).get("HEAD", [])}
    elsewhere = past.under({*tips.values(), *logged} - current)
    seen = set(on_current)
    is_carried = "SELECT 1 FROM commit_edits WHERE event = ?"
    for commit, carried in matcher.match(each for each in elsewhere if each not in seen):
        if not all(sql.exists(db, is_carried, edit.id) for edit in carried.lines):
            _bring_in(context, commit, carried)

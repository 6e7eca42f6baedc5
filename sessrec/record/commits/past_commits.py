"""Finding the commits from before recording began that deliver recorded edits."""

from collections import defaultdict

from sessrec.base.clock import SECOND
from sessrec.git import history, refs
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.commits.carried_lines import LONGEST_WAIT, SOON, Carried, is_near, store
from sessrec.record.commits.commit_matcher import CommitMatcher
from sessrec.record.context import RepoContext
from sessrec.record.journal import sql
from sessrec.record.journal.commits import IMPORTED, WhereMade
from sessrec.record.journal.events import NAMED


def _follows(commit: Commit, edit_times: list[int], wait: int) -> bool:
    return is_near(edit_times, commit.authored * SECOND, commit.committed * SECOND, wait)


class _PastCommits:
    """Chooses the commits that are worth reading, so that the cost follows the sessions.

    Those are the user's that came soon after any edit, or within a month of one of their files.
    """

    def __init__(self, context: RepoContext) -> None:
        self._context = context
        self._seen: set[str] = set()
        query = """
            SELECT at - coalesce(duration, 0), text FROM events LEFT JOIN edit_lines ON event = id
            WHERE repo = ? AND status = 'ok' AND kind IN ('edit', 'changed')
            AND (event OR tool = ?) ORDER BY 1"""
        self.edit_times: list[int] = []
        self._times_by_path: dict[str, list[int]] = defaultdict(list)
        for at, path in context.db.execute(query, (context.repo.id, NAMED)):
            self.edit_times.append(at)
            self._times_by_path[path].append(at)

    def _follows_its_files(self, commit: Commit) -> bool:
        of_its_files = [self._times_by_path.get(path, []) for path in commit.files]
        return any(_follows(commit, times, LONGEST_WAIT) for times in of_its_files)

    def _is_wanted(self, commit: Commit) -> bool:
        context = self._context
        return (
            commit.sha not in self._seen
            and _follows(commit, self.edit_times, LONGEST_WAIT)
            and context.is_users(commit.author, commit.author_email)
            and not journal.commits.find(context.db, context.repo.id, commit.sha)
        )

    def under(self, tips: set[str]) -> list[Commit]:
        """List those under `tips` that aren't on record and weren't listed yet, newest first."""
        log = history.log_of_all(self._context.repo.top, tips, self.edit_times[0] // SECOND)
        wanted = list(filter(self._is_wanted, log))
        self._seen.update(commit.sha for commit in log)
        late = {commit.sha for commit in wanted if not _follows(commit, self.edit_times, SOON)}
        with_files = history.commits(self._context.repo.top, late)
        idle = {sha for sha in late if not self._follows_its_files(with_files[sha])}
        return [commit for commit in wanted if commit.sha not in idle]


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
    store(context, commit.sha, carried)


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
    for commit, carried in matcher.match(past.under(current)):
        if carried.lines:
            _bring_in(context, commit, carried)
    # The rest is mostly earlier versions of those. Only what no other commit has is kept.
    logged = {entry.sha for entry in refs.reflogs(top, ["HEAD"]).get("HEAD", [])}
    elsewhere = past.under({*tips.values(), *logged} - current)
    is_carried = "SELECT 1 FROM commit_edits WHERE event = ?"
    for commit, carried in matcher.match(elsewhere):
        if not all(sql.exists(db, is_carried, edit.id) for edit in carried.lines):
            _bring_in(context, commit, carried)

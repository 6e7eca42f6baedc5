"""For `import`: finding the user's past commits that carry recorded lines, whoever ran git."""

from sessrec.base.clock import SECOND
from sessrec.git import history, refs
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import IMPORTED, Sighting
from sessrec.views.links import content_links
from sessrec.views.links.content_links import CommitMatcher, LinesByEdit


def _candidates(context: RepoContext, since: int, tips: set[str]) -> list[Commit]:
    """The user's commits under `tips` that are not on record, newest first."""
    found = []
    for commit in history.log_of_all(context.repo.top, tips, since):
        is_known = journal.commits.find(context.db, context.repo.id, commit.sha)
        if not is_known and context.is_users(commit.author, commit.author_email):
            found.append(commit)
    return found


def _bring_in(context: RepoContext, commit: Commit, lines_by_edit: LinesByEdit) -> None:
    """Git doesn't know the branch that it was made on, so it gets that of its main edit."""
    [(main_edit, _)] = lines_by_edit.most_common(1)
    last_edit = max(edit.at for edit in lines_by_edit)
    # A rebase keeps the author's time. An amend does too, but may add later edits.
    made = commit.authored if last_edit // SECOND <= commit.authored else commit.committed
    at = max(made * SECOND, last_edit + 1)
    where = Sighting(context.repo.id, at, main_edit.worktree, main_edit.branch)
    journal.commits.add(context.db, where, commit.sha, IMPORTED)
    content_links.store(context, commit.sha, lines_by_edit)


def bring_in(context: RepoContext) -> None:
    db, top = context.db, context.repo.top
    first_edit = journal.lines.first_edit_at(db, context.repo.id)
    if first_edit is None:
        return
    since = first_edit // SECOND
    tips = refs.tips_related_to_head(top)
    current = {"HEAD"}
    for ref, sha in tips.items():
        if ref.startswith("refs/heads/") or ref in context.trunk_refs:
            current.add(sha)
    matcher = CommitMatcher(context, top)
    on_current = _candidates(context, since, current)
    for commit, lines_by_edit in matcher.lines_by_edit(on_current):
        if lines_by_edit:
            _bring_in(context, commit, lines_by_edit)
    # The rest is mostly earlier versions of those. Only what no other commit has is kept.
    logged = {entry.sha for entry in refs.reflogs(top, ["HEAD"]).get("HEAD", [])}
    elsewhere = _candidates(context, since, {*tips.values(), *logged} - current)
    seen = set(on_current)
    for commit, lines_by_edit in matcher.lines_by_edit(c for c in elsewhere if c not in seen):
        if not all(journal.lines.is_carried(db, edit.event) for edit in lines_by_edit):
            _bring_in(context, commit, lines_by_edit)

"""The screen of a commit: its diff from git, beside the reasons from the record."""

import re
from typing import Any

from markupsafe import Markup
from starlette.responses import Response

from sessrec.base.clock import SECOND
from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.text import storable
from sessrec.git import commit_diff, history, tracking
from sessrec.git.checkouts import Checkout
from sessrec.git.commit_diff import Row
from sessrec.git.history import Commit
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal.commits import CommitRow
from sessrec.render.export import markup
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.filing import filing_table
from sessrec.views.links import authorship
from sessrec.views.links.authorship import Author
from sessrec.views.why import blame, diff
from sessrec.views.why.blame import TurnHeading
from sessrec.web import code
from sessrec.web.visit import Page

_FILES_ON_A_PAGE = 10
_ROWS_AMONG_FILES = 300
_ROWS_ON_A_PAGE = 3000  # Of a file that is opened by itself.


def _coloured(rows: list[Row], path: str) -> list[tuple[Row, Markup]]:
    texts = ["" if row.sign in "@\\" else row.text for row in rows]
    return list(zip(rows, markup.highlighted_lines(texts, path), strict=True))


def _diffs(page: Page, context: RepoContext, checkout: Checkout, commit: Commit) -> dict[str, Any]:
    """Read one page of the commit's files, or one page of the file that the address names."""
    changes = commit_diff.changes(checkout.top, commit)
    path = page.get("path")
    number, pages = page.page_among(len(changes), _FILES_ON_A_PAGE)
    if path:
        number = page.number("page") or 1
        shown = [change for change in changes if storable(change.path) == path]
        wanted = range((number - 1) * _ROWS_ON_A_PAGE, number * _ROWS_ON_A_PAGE)
        if not shown:
            raise SessrecError(f"this commit does not change {path!r}", "Check the address.")
    else:
        shown = changes[(number - 1) * _FILES_ON_A_PAGE : number * _FILES_ON_A_PAGE]
        wanted = range(_ROWS_AMONG_FILES)
    return {
        "changes": changes,
        "files": [
            diff.of_file(context, checkout, commit, one, wanted, bool(path)) for one in shown
        ],
        "tracked": tracking.tracked(checkout.top, [change.path for change in shown]),
        "number": number,
        "pages": pages,
        "per_page": _FILES_ON_A_PAGE,
        "coloured": _coloured,
    }


def _turns(context: RepoContext, authors: list[Author]) -> list[tuple[int, TurnHeading, bool]]:
    """List the authors' turns, earliest first, each with whether its part is only inferred."""
    certain = {author.turn for author in authors if not author.inferred}
    headings = blame.headings(context.db, (author.turn for author in authors))
    turns = [(turn, heading, turn not in certain) for turn, heading in headings.items()]
    return sorted(turns, key=lambda entry: entry[1].started_at)


def _successors(context: RepoContext, row: CommitRow) -> list[str]:
    """Name the commits that amends and rebases have finally turned this one into."""
    versions = journal.commits.with_later_versions(context.db, [row.id])
    later = journal.commits.with_ids(context.db, set(versions) - {row.id})
    return [each.sha for each in later if not each.replaced]


def commit(page: Page, record: Record) -> Response:
    repo, checkout = code.listed(record, page.get("repo"))
    sha = page.get("sha")
    if not re.fullmatch(r"[0-9a-f]{4,64}", sha):
        raise UsageError("sha must be a commit's id", "Check the address.")
    in_git = None
    if full_sha := history.resolve(repo.top, sha):
        sha = full_sha
        in_git = history.commits(repo.top, [sha], files=False)[sha]
    context = RepoContext(record.db, repo, record.redact)
    with reading(record, [repo]) as page.more_coming:
        row = journal.commits.find(record.db, repo.id, sha)
        if row and row.forgotten:
            raise SessrecError(f"commit {sha[:8]} has been forgotten", f"git show {sha[:12]}")
        # The recorded message comes first, as a string may have been erased from it.
        if row and row.subject is not None:
            subject, body, author = row.subject, row.body or "", row.author or ""
            authors = authorship.of_recorded(record.db, row)
            at = row.at
        elif in_git:
            subject, body, author = map(context.clean, (in_git.subject, in_git.body, in_git.author))
            authors = authorship.of_commit(context, repo.top, in_git)
            at = in_git.committed * SECOND
        else:
            raise SessrecError(f"{repo.name} has no commit {sha}", "Check the address.")
        return page.render(
            "commit.html",
            repo=repo.name,
            sha=sha,
            subject=subject,
            body=body,
            author=author,
            at=at,
            row=row,
            in_git=in_git,
            is_edge=in_git and not in_git.parents and history.is_shallow(repo.top),
            feature=filing_table.feature_of_commit(record.db, row.id) if row else None,
            successors=_successors(context, row) if row and row.replaced else [],
            turns=_turns(context, authors),
            **_diffs(page, context, checkout, in_git) if in_git else {},
        )

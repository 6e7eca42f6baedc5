"""The screens of a feature and of a session."""

from contextlib import suppress
from typing import Any

from starlette.responses import PlainTextResponse, Response

from sessrec.base.errors import SessrecError, UsageError
from sessrec.render.export import activity, turning_points
from sessrec.service import choosing, exporting, stories
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.service.resuming import how_to_resume
from sessrec.service.stories import PAGE, VIEWS, OutlineLine, Pages
from sessrec.views.story.turns import Turn
from sessrec.web.visit import Page


def _address_of(page: Page, line: OutlineLine) -> str:
    """Return where a line of the outline leads. It keeps the view if that has all it stands for."""
    anchor = f"c{line.sha[:12]}" if line.sha else f"t{line.turn}"
    if line.is_shown and not line.more:
        return f"#{anchor}"
    whose = {name: page.get(name) for name in ("repo", "name", "id")}
    view = page.get("view") if line.is_in_view and not line.more else ""
    screen = page.path.removeprefix("/")
    return page.address(screen, anchor, **whose, view=view, turn=line.turn, commit=line.sha)


def _paged(page: Page, work: Pages) -> dict[str, Any]:
    view = page.get("view") or VIEWS[0]
    listed = work.in_view(view)
    number, pages = page.page_among(len(listed), PAGE)
    if page.get("turn") or page.get("commit"):
        number = work.page_of(listed, page.number("turn"), page.get("commit"))
    return {
        "title": work.title,
        "entries": work.entries(listed, number),
        "outline": [(line, _address_of(page, line)) for line in work.outline(listed, number)],
        "first": (number - 1) * PAGE + 1,
        "listed": len(listed),
        "turns": len(work.turns),
        "commits": sum(filing.commit is not None for filing in work.filings),
        "cost": work.cost(),
        "view": view,
        "views": VIEWS,
        "number": number,
        "pages": pages,
    }


def _feature_of(page: Page, record: Record) -> Pages:
    return stories.of_feature(record, page.get("repo"), page.get("name"))


def _summary(page: Page, work: Pages) -> dict[str, Any]:
    story = work.whole()
    addresses = []
    for item in story.work:
        turn, sha = (item.id, None) if isinstance(item, Turn) else (None, item.sha)
        addresses.append(page.place_of(story.repo, story.feature, turn, sha))
    pairs = zip(story.work, addresses, strict=True)
    return {
        "story": story,
        "chart": activity.chart(story),
        "points": turning_points.worded(story),
        "commit_address": lambda sha: page.address("commit", repo=story.repo, sha=sha),
        "address_of": addresses.__getitem__,
        "links": {item.id: address for item, address in pairs if isinstance(item, Turn)},
    }


def feature(page: Page, record: Record) -> Response:
    with reading(record, [choosing.repo(record, page.get("repo"))], costs=True) as page.more_coming:
        work = _feature_of(page, record)
        values = _paged(page, work)
        # A long feature's summary has to read all of it, so the page asks for that afterwards.
        summary = _summary(page, work) if len(work.filings) <= PAGE else None
    return page.render("feature.html", summary=summary, **values)


def summary(page: Page, record: Record) -> Response:
    with reading(record, [], costs=True) as page.more_coming:
        values = _summary(page, _feature_of(page, record))
    return page.render("feature_summary.html", summary=values)


def text(page: Page, record: Record) -> Response:
    form = page.get("format")
    if form not in ("story", "pr"):
        raise UsageError("the format is story or pr", "Check the address.")
    with reading(record, [], costs=True):
        return PlainTextResponse(exporting.render(_feature_of(page, record).whole(), form))


def session(page: Page, record: Record) -> Response:
    with reading(record, [], costs=True) as page.more_coming:
        row = choosing.recorded_session(record, page.get("id"))
        values = _paged(page, stories.of_session(record, row.id))
        resume = None
        with suppress(SessrecError):
            resume = how_to_resume(record, row).shell_line
    return page.render("session.html", session=row, resume=resume, **values)

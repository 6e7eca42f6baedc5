"""The screens of a feature and of a session."""

from contextlib import suppress
from math import ceil
from typing import Any

from starlette.responses import PlainTextResponse, Response

from sessrec.base.errors import SessrecError, UsageError
from sessrec.render.export import activity, overview, turning_points
from sessrec.service import choosing, exporting, stories
from sessrec.service.catching_up import reading
from sessrec.service.overview import how_to_resume
from sessrec.service.record import Record
from sessrec.service.stories import PAGE, VIEWS, Story
from sessrec.views.story.turns import Turn
from sessrec.web.visit import Page


def _paged(page: Page, story: Story) -> dict[str, Any]:
    view = page.get("view") or VIEWS[0]
    filings = story.in_view(view)
    pages = max(ceil(len(filings) / PAGE), 1)
    number = min(page.number("page") or 1, pages)
    if page.get("turn") or page.get("commit"):
        number = story.page_of(filings, page.number("turn"), page.get("commit"))
    return {
        "title": story.title,
        "entries": story.entries(filings, number),
        "turns": len(story.turns),
        "commits": sum(filing.commit is not None for filing in story.filings),
        "cost": story.cost(),
        "view": view,
        "views": VIEWS,
        "number": number,
        "pages": pages,
    }


def _feature_of(page: Page, record: Record) -> Story:
    return stories.of_feature(record, page.get("repo"), page.get("name"))


def _summary(page: Page, story: Story) -> dict[str, Any]:
    whole = story.whole()
    addresses = []
    for work in whole.work:
        turn, sha = (work.id, None) if isinstance(work, Turn) else (None, work.sha)
        addresses.append(page.place_of(whole.repo, whole.feature, turn, sha))
    pairs = zip(whole.work, addresses, strict=True)
    return {
        "feature": whole,
        "goal": overview.goal(whole),
        "totals": overview.totals(whole),
        "chart": activity.chart(whole),
        "points": turning_points.ranked(whole),
        "address_of": addresses.__getitem__,
        "links": {work.id: address for work, address in pairs if isinstance(work, Turn)},
    }


def feature(page: Page, record: Record) -> Response:
    with reading(record, [choosing.repo(record, page.get("repo"))], costs=True) as page.more_coming:
        story = _feature_of(page, record)
        values = _paged(page, story)
        # A long feature's summary has to read all of it, so the page asks for that afterwards.
        summary = _summary(page, story) if len(story.filings) <= PAGE else None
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

"""The search screen."""

from dataclasses import replace

from starlette.responses import Response

from sessrec.base.errors import UsageError, describe
from sessrec.service import searching
from sessrec.service.record import Record
from sessrec.views.search.hits import SearchResult
from sessrec.web.visit import Page, filter_choices, scope_of

_HITS_ON_A_PAGE = 30


def _find(record: Record, request: searching.SearchRequest) -> SearchResult:
    """Search for words of which the last may be half typed.

    One letter, or a word with a space after it, is first taken as whole.
    """
    typed = request.words.rstrip()
    if not typed[-1].isalnum():
        return searching.search(record, request)
    if typed != request.words or len(typed.split()[-1]) == 1:
        as_whole = searching.search(record, request)
        if as_whole.total:
            return as_whole
    return searching.search(record, replace(request, words=f"{typed}*"))


def _results(page: Page, record: Record) -> dict[str, object]:
    if not (page.get("q").strip() and record.registry.repos):
        return {}
    number = page.number("page") or 1
    request = searching.SearchRequest(
        words=page.get("q"),
        repo=page.get("repo") or None,
        everywhere=not page.get("repo"),
        agent=page.get("agent") or None,
        period=scope_of(page, record).period,
        limit=_HITS_ON_A_PAGE,
        skip=(number - 1) * _HITS_ON_A_PAGE,
    )
    result = _find(record, request)
    page.more_coming = result.more_coming
    has_more = request.skip + request.limit < result.total
    return {"result": result, "number": number, "skipped": request.skip, "has_more": has_more}


def search(page: Page, record: Record) -> Response:
    try:
        status, values = 200, _results(page, record)
    except UsageError as error:
        status, values = 400, {"problem": describe(error)}
    return page.render("search.html", status, **filter_choices(record), **values)

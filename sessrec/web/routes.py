"""The table of screens."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sessrec.base.errors import SessrecError, UsageError, describe, fix_for
from sessrec.base.paths import DataFolder
from sessrec.record.journal import JournalError
from sessrec.render.export import templating
from sessrec.service.record import Record, open_record
from sessrec.web import code, commits, layers, overviews, search, stories
from sessrec.web.visit import Page, Site

Screen = Callable[[Page, Record], Response]

_SCREENS: dict[str, Screen] = {
    "/": overviews.timeline,
    "/sessions": overviews.session_list,
    "/cost": overviews.cost,
    "/search": search.search,
    "/feature": stories.feature,
    "/feature/summary": stories.summary,
    "/feature/text": stories.text,
    "/session": stories.session,
    "/files": code.files,
    "/commit": commits.commit,
    "/layers": layers.layers,
}


def _status_of(error: Exception) -> int:
    if isinstance(error, UsageError):
        return 400
    return 503 if isinstance(error, JournalError | OSError) else 404


def _own_files(suffix: str) -> list[str]:
    """Return the texts of the reader's styles or scripts, with the one for all screens first."""
    folder = resources.files("sessrec.web") / "static"
    files = [file for file in folder.iterdir() if file.name.endswith(suffix)]
    files.sort(key=lambda file: (file.name != f"reader{suffix}", file.name))
    return [file.read_text(encoding="utf-8") for file in files]


def _static(path: str, media_type: str, *texts: str) -> Route:
    return Route(path, lambda request: Response("\n".join(texts), media_type=media_type))


def application(data: DataFolder, config: Path | None) -> Starlette:
    def page_of(request: Request) -> Page:
        site = Site(data, config, request.query_params["token"])  # The guard has checked it.
        return Page(site, request.url.path, dict(request.query_params))

    def answer(request: Request) -> Response:
        page = page_of(request)
        try:
            with open_record(data) as record:
                return _SCREENS[page.path](page, record)
        except (SessrecError, OSError) as error:
            message, fix = describe(error), fix_for(error)
            return page.render("error.html", _status_of(error), message=message, fix=fix)

    def no_such_screen(request: Request, error: Exception) -> Response:
        message = "there is no such page"
        return page_of(request).render("error.html", 404, message=message, fix="Check the address.")

    routes = [
        _static("/reader.css", "text/css", templating.static_file("page.css"), *_own_files(".css")),
        _static("/reader.js", "text/javascript", *_own_files(".js")),
        *(Route(path, answer) for path in _SCREENS),
    ]
    return Starlette(routes=routes, exception_handlers={404: no_such_screen})

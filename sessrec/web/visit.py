"""One request: its parameters, the open record, and the page that answers it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.responses import HTMLResponse

from sessrec.base import clock
from sessrec.base.errors import UsageError
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.base.text import storable, visible
from sessrec.record import journal
from sessrec.render import labels, stand_up
from sessrec.render.export import templating
from sessrec.service.record import Record
from sessrec.views.results import why_more_is_coming
from sessrec.views.work_scope import WorkScope


@dataclass(frozen=True)
class Site:
    data: DataFolder
    config: Path | None  # If the user has named one.
    token: str


@cache
def _templates() -> Environment:
    """Load the reader's templates, beside those of the HTML export, whose macros they use."""
    loader = ChoiceLoader([PackageLoader("sessrec.web"), PackageLoader("sessrec.render.export")])
    environment = templating.environment().overlay(loader=loader)
    environment.filters = environment.filters | {
        "money": labels.money,
        "short_count": labels.short_count,
        "duration": clock.duration,
        "ago": clock.ago,
        "amounts": stand_up.amounts,
        "day_title": stand_up.day_title,
        "abbreviate": abbreviate,
    }
    return environment


@dataclass
class Page:
    site: Site
    path: str
    query: Mapping[str, str]
    more_coming: bool = False
    bad_dates: str = ""  # What is wrong with the dates in the filters.

    def address(self, screen: str, anchor: str = "", **parameters: object) -> str:
        given = {name: storable(str(value)) for name, value in parameters.items() if value}
        fragment = f"#{anchor}" if anchor else ""
        return f"/{screen}?{urlencode(given | {'token': self.site.token})}{fragment}"

    def changed(self, **parameters: object) -> str:
        """Return this page's address, with some parameters set or taken out."""
        left_out = ("screen", "anchor", "mark", "snippet")
        known = {name: value for name, value in self.query.items() if name not in left_out}
        return self.address(self.path.removeprefix("/"), "", **known | parameters)

    def place_of(
        self, repo: str, feature: str, turn: int | None, sha: str | None, **more: str
    ) -> str:
        """Return the address of a turn or a commit within its feature."""
        if sha:
            return self.address(
                "feature", f"c{sha[:12]}", repo=repo, name=feature, commit=sha, **more
            )
        return self.address("feature", f"t{turn}", repo=repo, name=feature, turn=turn, **more)

    def get(self, name: str) -> str:
        return self.query.get(name, "")

    def number(self, name: str) -> int | None:
        text = self.get(name)
        if text and not (text.isdecimal() and len(text) < 16):
            raise UsageError(f"{name} must be a number", "Check the address.")
        return int(text) if text else None

    def page_among(self, count: int, size: int) -> tuple[int, int]:
        """Return the number of the page that is asked for, and how many pages the items fill."""
        pages = max(ceil(count / size), 1)
        return min(self.number("page") or 1, pages), pages

    def render(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        warning = why_more_is_coming() if self.more_coming else ""
        text = _templates().get_template(template).render(page=self, warning=warning, **values)
        return HTMLResponse(visible(storable(text.lstrip())), 400 if self.bad_dates else status)


def _period_of(page: Page) -> clock.Period:
    """Read the filters' dates. Bad ones match nothing, and the form says what is wrong."""
    ends = []
    for label, name, default in (("From", "since", 0), ("To", "until", clock.FOREVER)):
        text = page.get(name)
        try:
            ends.append(clock.parse(text, day_end=name == "until") if text else default)
        except UsageError:
            page.bad_dates = f"{label} ({text}) is not a date. Choose one, or leave it empty."
    if not page.bad_dates and ends[0] > ends[1]:
        since, until = page.get("since"), page.get("until")
        page.bad_dates = f"From ({since}) is later than To ({until}). Change one of them."
    return clock.Period(clock.FOREVER, clock.FOREVER) if page.bad_dates else clock.Period(*ends)


def filter_choices(record: Record) -> dict[str, list[str]]:
    repos = sorted({repo.name for repo in record.registry.repos.values()})
    return {"repos": repos, "agents": sorted(journal.sessions.agents(record.db))}


def scope_of(page: Page, record: Record) -> WorkScope:
    """Read the repo, agent and dates from the filters that several screens share."""
    repo = page.get("repo")
    repos = [record.registry.find(repo).id] if repo else list(record.registry.repos)
    return WorkScope(repos, _period_of(page), page.get("agent") or None)

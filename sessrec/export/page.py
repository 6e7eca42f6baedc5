"""A feature as one HTML page that needs nothing else."""

import base64
import hashlib
from importlib import resources
from itertools import groupby

from jinja2 import Environment, StrictUndefined

from sessrec.base import clock
from sessrec.base.text import counted, decode, visible
from sessrec.export import activity, overview, runs
from sessrec.notes import labels
from sessrec.notes.excerpts import headline
from sessrec.query.features import Feature
from sessrec.query.turns import Turn


def _asset(name: str) -> str:
    return resources.files("sessrec.export").joinpath(name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{decode(base64.b64encode(digest))}'"


def _environment() -> Environment:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["turn"] = lambda item: isinstance(item, Turn)
    environment.filters.update(
        agent_title=labels.agent_title,
        commit_kind=labels.commit_kind,
        token_summary=labels.token_summary,
        token_line=overview.token_line,
        outcome=runs.outcome,
        headline=headline,
        counted=counted,
        day=clock.day,
        minute=clock.minute,
        span=clock.span,
    )
    return environment


def render(feature: Feature) -> str:
    style, script = _asset("page.css"), _asset("page.js")
    # A second defence after escaping: the browser runs our own script only, and fetches nothing.
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )
    days = groupby(enumerate(feature.work), key=lambda pair: clock.day(overview.start_of(pair[1])))
    template = _environment().from_string(_asset("page.html"))
    page = template.render(
        repo=feature.repo,
        feature=feature.feature,
        days=days,
        whole=overview.totals(feature),
        chart=activity.chart(feature),
        has_unaided_commits=any(item.agent is None for item in feature.work),
        style=style,
        script=script,
        policy=policy,
    )
    return visible(page.lstrip())

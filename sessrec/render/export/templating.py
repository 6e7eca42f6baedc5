"""The templates and the static files, with the filters that the templates use."""

from functools import cache, partial
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from sessrec.base import clock
from sessrec.base.text import counted, first_few
from sessrec.render import excerpts, labels
from sessrec.render.export import markup
from sessrec.views.story.story import start_of
from sessrec.views.story.turns import Turn


def static_file(name: str) -> str:
    return (
        resources.files("sessrec.render.export")
        .joinpath("static", name)
        .read_text(encoding="utf-8")
    )


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("sessrec.render.export"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.tests["turn"] = lambda item: isinstance(item, Turn)
    made.filters.update(
        agent_title=labels.agent_title,
        commit_kind=labels.commit_kind,
        decision_subject=labels.decision_subject,
        edits_elsewhere=labels.edits_elsewhere,
        result=labels.result,
        token_summary=partial(labels.token_summary, number=labels.short_count),
        turn_cost=labels.turn_cost,
        story_cost=labels.story_cost,
        start_of=start_of,
        token_line=partial(labels.token_line, number=labels.short_count),
        exact_token_line=labels.token_line,
        headline=excerpts.headline,
        substance=excerpts.substance,
        goal=excerpts.goal,
        markdown=markup.blocks,
        inline_markdown=markup.inline,
        as_line=markup.line,
        counted=counted,
        first_few=first_few,
        day=clock.day,
        minute=clock.minute,
        moment=clock.moment,
        span=clock.span,
    )
    return made

"""A feature as one HTML page that needs nothing else."""

import base64
import hashlib
from itertools import groupby

from sessrec.base import clock
from sessrec.base.text import decode, visible
from sessrec.render.export import activity, templating, turning_points
from sessrec.views.story.story import Story, start_of
from sessrec.views.story.turns import Turn


def _allowed(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{decode(base64.b64encode(digest))}'"


def render(story: Story) -> str:
    style = templating.static_file("page.css")
    script = templating.static_file("page.js")
    # A second defence after escaping: the browser runs our own script only, and fetches nothing.
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )
    items = list(enumerate(story.work))
    template = templating.environment().get_template("page.html")
    page = template.render(
        story=story,
        title=story.full_title,
        points=turning_points.worded(story),
        links={work.id: f"#item-{at}" for at, work in items if isinstance(work, Turn)},
        days=groupby(items, key=lambda item: clock.day(start_of(item[1]))),
        whole=story.totals,
        chart=activity.chart(story),
        has_unaided_commits=any(item.agent is None for item in story.work),
        style=style,
        script=script,
        policy=policy,
    )
    return visible(page.lstrip())

"""Setting a model's text in a document, with the title, the commits and the checks."""

import re
from itertools import groupby

from sessrec.base.text import visible
from sessrec.render import markdown_tree, prose
from sessrec.render.export import pull_request
from sessrec.views.story.story import Story


def _is_heading(node: markdown_tree.Node) -> bool:
    return node.kind == "Heading"


def _harmless_blocks(markdown: str, as_code: re.Pattern[str]) -> list[str]:
    """Split Markdown into its headings and what lies between them, each made harmless."""
    blocks = []
    for is_heading, run in groupby(markdown_tree.parse(markdown), key=_is_heading):
        if is_heading:
            blocks += [prose.heading(node, as_code) for node in run]
        else:
            blocks.append(prose.rewritten(list(run), as_code))
    return [block for block in blocks if block]


def render(story: Story, format: str, markdown: str) -> str:
    as_code = pull_request.ACTS_ON_A_FORGE if format == "pr" else prose.NOTHING
    blocks = _harmless_blocks(visible(markdown), as_code)
    if not blocks[0].startswith("# "):
        blocks.insert(0, f"# {prose.line(story.full_title, as_code)}")
    blocks += [pull_request.commits_section(story), pull_request.checks_section(story)]
    return "\n\n".join(filter(None, blocks)) + "\n"

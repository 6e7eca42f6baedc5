"""Setting a model's text in a document, with the title, the commits and the checks."""

import re

from sessrec.base.text import visible
from sessrec.render import prose
from sessrec.render.export import pull_request
from sessrec.views.story.story import Story


def _harmless_blocks(markdown: str, as_code: re.Pattern[str]) -> list[str]:
    """Split Markdown into its headings and what lies between them, each made harmless."""
    lines = markdown.split("\n")
    tokens = prose.parser().parse(markdown)
    blocks = []
    done = 0
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            start, end = token.map
            blocks.append(prose.rewritten("\n".join(lines[done:start]), as_code))
            marks = "#" * int(token.tag.removeprefix("h"))
            blocks.append(f"{marks} {prose.line(tokens[position + 1].content, as_code)}")
            done = end
    blocks.append(prose.rewritten("\n".join(lines[done:]), as_code))
    return [block for block in blocks if block]


def render(story: Story, format: str, markdown: str) -> str:
    as_code = pull_request.ACTS_ON_A_FORGE if format == "pr" else prose.NOTHING
    blocks = _harmless_blocks(visible(markdown), as_code)
    if not blocks[0].startswith("# "):
        blocks.insert(0, f"# {prose.line(story.full_title, as_code)}")
    blocks += [pull_request.commits_section(story), pull_request.checks_section(story)]
    return "\n\n".join(filter(None, blocks)) + "\n"

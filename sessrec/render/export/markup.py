"""Recorded Markdown as HTML that runs nothing and loads nothing."""

from functools import cache
from typing import Any

import pygments
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.util import ClassNotFound

from sessrec.render import prose

_LONGEST_HIGHLIGHTED = 10_000  # Some lexers take more than linear time.
_LONGEST_FILE = 30_000


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def highlighted(source: str, language: str) -> Markup:
    lexer = _lexer(language.lower()) if language else None
    if lexer is None or len(source) > _LONGEST_HIGHLIGHTED:
        return Markup.escape(source)
    return Markup(pygments.highlight(source, lexer, HtmlFormatter(nowrap=True)))


def highlighted_lines(lines: list[str], file_name: str) -> list[Markup]:
    source = "\n".join(lines)
    lexer = find_lexer_class_for_filename(file_name) if len(source) < _LONGEST_FILE else None
    if lexer:
        html = pygments.highlight(source + "\n", lexer(stripnl=False), HtmlFormatter(nowrap=True))
        coloured = html.split("\n")[:-1]
        if len(coloured) == len(lines):  # A stray carriage return is a line break to Pygments.
            return list(map(Markup, coloured))
    return list(map(Markup.escape, lines))


def _opening_tag(renderer: RendererHTML, tokens: list[Token], position: int, *more: Any) -> str:
    token = tokens[position]
    token.attrs.pop("style", None)  # A cell's alignment, which the page's policy would block.
    if token.tag == "a":
        token.attrs["rel"] = "noreferrer nofollow"
    return renderer.renderToken(tokens, position, *more)


@cache
def _renderer() -> MarkdownIt:
    def highlight(source: str, language: str, _attributes: str) -> str:
        return str(highlighted(source, language))

    renderer = MarkdownIt("js-default", {"breaks": True, "highlight": highlight})
    for rule in ("th_open", "td_open", "link_open"):
        renderer.add_render_rule(rule, _opening_tag)
    return renderer.disable(["reference", "image"])


def blocks(text: str) -> Markup:
    """Render an agent's Markdown."""
    return Markup(_renderer().render(prose.safe(text)))


def inline(markdown: str) -> Markup:
    """Render a line of our own Markdown, in which recorded text is escaped already."""
    return Markup(_renderer().renderInline(markdown))


def line(text: str) -> Markup:
    """Render a line of recorded text, with its code spans."""
    return inline(prose.line(text))

"""Parsing an agent's Markdown into a tree, in which HTML and link definitions are plain text.

The parser is pulldown-cmark, since one written in Python took a quarter of an import's time.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark
from pyromark import Options

from sessrec.base.patterns import lazy_pattern

_PARSER = pyromark.Markdown(options=Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH)
# The parser has no switch for HTML, for definitions or for striking out between single tildes.
# So control characters break up the first two, and stand in for the third.
_HTML_OR_DEFINITION = lazy_pattern(r"<(?!https?://)|\](?=:)")
_SINGLE_TILDE = lazy_pattern(r"~(?<![~\\]~)(?!~)")
_BREAK = "\x01"
_TILDE = "\x02"
_INLINE = set("Text Code SoftBreak HardBreak Emphasis Strong Strikethrough Link Image".split())
_DEEPEST = 40


class Node(NamedTuple):
    """An element, under pulldown-cmark's name for it, such as "Paragraph", "Item" or "Text"."""

    kind: str
    data: Any  # Its text, a list's first number, a link's target, or the `*` or `_` of emphasis.
    children: list["Node"]

    @property
    def is_inline(self) -> bool:
        return self.kind in _INLINE

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, in the order of the text."""
        yield self
        for child in self.children:
            yield from child.walk()

    def plain_text(self) -> str:
        return "".join(node.data for node in self.walk() if node.kind in ("Text", "Code"))


def _disguised(text: str) -> str:
    return _SINGLE_TILDE.sub(_TILDE, _HTML_OR_DEFINITION.sub(rf"\g<0>{_BREAK}", text))


def _restored(text: str) -> str:
    return text.replace(_BREAK, "").replace(_TILDE, "~")


def _opened(tag: Any) -> Node:
    if isinstance(tag, str):
        return Node(tag, None, [])
    [(kind, data)] = tag.items()
    if kind in ("Link", "Image"):
        data = _restored(data["dest_url"])
    return Node(kind, data, [])


def _add_text(siblings: list[Node], text: str) -> None:
    """Add text to the text before it, which the parser parts at each special character."""
    if siblings and siblings[-1].kind == "Text":
        text = siblings.pop().data + text
    siblings.append(Node("Text", text, []))


def parse(text: str) -> list[Node]:
    """Return the text's blocks, or one block of code if it nests too deeply to be prose.

    Its control characters must have been made visible.
    """
    open_nodes = [Node("Document", None, [])]
    disguised = _disguised(text)
    source = disguised.encode()
    event: Any
    for event, place in _PARSER.events_with_range(disguised):
        siblings = open_nodes[-1].children
        if isinstance(event, str):
            siblings.append(Node(event, None, []))
        elif "Text" in event:
            _add_text(siblings, _restored(event["Text"]))
        elif "Code" in event:
            siblings.append(Node("Code", _restored(event["Code"]), []))
        elif "Start" in event:
            node = _opened(event["Start"])
            if node.kind in ("Emphasis", "Strong"):
                node = node._replace(data=chr(source[place["start"]]))
            siblings.append(node)
            open_nodes.append(siblings[-1])
            if len(open_nodes) > _DEEPEST:
                return [Node("CodeBlock", "Indented", [Node("Text", text, [])])]
        elif "End" in event:
            open_nodes.pop()
    return open_nodes[0].children


def survey(text: str) -> tuple[set[str], list[str]]:
    """List the kinds of element in the text, HTML and definitions too, and its links' addresses."""
    kinds = {"Definition"} if pyromark.reference_definitions(text) else set()
    addresses = []
    event: Any
    for event in _PARSER.events(text):
        if isinstance(event, str) or "Text" in event:
            continue
        node = _opened(event.get("Start", event))
        kinds.add(node.kind)
        if node.kind == "Link":
            addresses.append(node.data)
    return kinds, addresses

"""Checking a model's citations and quotations against the evidence that it was sent."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from sessrec.base.text import clipped, visible
from sessrec.render import markdown_tree
from sessrec.render.markdown_tree import Node

_TURNS = r"turns? #?\d+(?:(?:[,;&\u2013 -]|and|to|turns?)+#?\d+)*"
# Models also write "[turn 3]" and "in turn 3". A bare "turns 404 into" is no citation.
_CITATION = re.compile(
    rf"(?i)(?:[(\[] ?(?:see )?{_TURNS}[)\]]?[ ,]*)+|(?P<in_prose>\b(?:in|at|by|from|see) {_TURNS})"
)
# A straight mark after a digit stands for inches.
_QUOTATION = re.compile(r'(?<!\w)"([^"]+)"|\u201c([^\u201d]+)\u201d')
_OMISSION = re.compile(r"\.\.\.|\u2026|\[[^\]]*\]")


class _Passage(NamedTuple):
    """A paragraph, a heading or a table's cell."""

    text: str
    is_block_quote: bool


def _prose_of(node: Node) -> str:
    """Give a node's text. In code, quotation marks and brackets are blanked: they cite nothing."""
    if node.kind == "Code":
        return re.sub(r'["\u201c\u201d(\[]', " ", node.data)
    if node.kind == "Text":
        return str(node.data)
    return " " if node.kind.endswith("Break") else "".join(map(_prose_of, node.children))


def _passages(nodes: list[Node], is_block_quote: bool = False) -> Iterator[_Passage]:
    """List the prose among the nodes and below them."""
    for is_inline, run in groupby(nodes, key=lambda node: node.is_inline):
        if is_inline:
            yield _Passage("".join(map(_prose_of, run)), is_block_quote)
            continue
        for block in run:
            if block.kind != "CodeBlock":
                yield from _passages(block.children, is_block_quote or block.kind == "BlockQuote")


def _turns_in(citation: re.Match[str]) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", citation[0])]


def _words(text: str) -> str:
    """Reduce text to its marked words. Beyond ASCII each letter is one, as Chinese has no gaps."""
    plain = re.sub("['\u2019]", "", text.casefold())
    return "".join(f"<{word}>" for word in re.findall(r"[a-z0-9]+|[^\W_]", plain))


def _is_in(quotation: str, evidence: str) -> bool:
    """Tell whether a line of the evidence has the quotation's parts, in their order."""
    parts = [re.escape(_words(part)) for part in _OMISSION.split(quotation)]
    pattern = re.compile("".join(f"(?>.*?{part})" for part in parts))
    return any(pattern.match(_words(line)) for line in evidence.split("\n"))


def _quotations(passage: _Passage) -> Iterator[tuple[str, list[int]]]:
    """List each quotation with the turns that it is ascribed to."""
    masked = _QUOTATION.sub(lambda found: " " * len(found[0]), passage.text)
    citations = list(_CITATION.finditer(masked))
    quoted = list(_QUOTATION.finditer(passage.text))
    if passage.is_block_quote and not passage.text.startswith(('"', "\u201c")):
        yield _CITATION.sub("", passage.text), [n for each in citations for n in _turns_in(each)]
        return
    for found in quoted:
        before = [each for each in citations if each.start() < found.start()][-1:]
        after = [each for each in citations if each.start() >= found.end()][:1]
        # A citation in brackets closes its own claim, where "in turn 3" may open the next.
        leading = [each for each in before if each["in_prose"] or not after]
        yield found[1] or found[2], [n for each in leading + after for n in _turns_in(each)]


def problems(markdown: str, sent: Mapping[int | None, str]) -> list[str]:
    """List what is wrong with a model's text. It is empty if the text may be used."""
    if not markdown.strip():
        return ["it is empty"]
    passages = list(_passages(markdown_tree.parse(visible(markdown))))
    cited = set()
    for passage in passages:
        for citation in _CITATION.finditer(_QUOTATION.sub(" ", passage.text)):
            cited.update(_turns_in(citation))
    if not cited:
        return [f"it cites no turn, and begins {clipped(markdown.strip(), 100)!r}"]
    found = [f"it cites turn {turn}, which was not sent" for turn in sorted(cited - sent.keys())]
    for passage in passages:
        for quotation, turns in _quotations(passage):
            sources = [sent.get(turn, "") for turn in turns] or sent.values()
            if not any(_is_in(quotation, source) for source in sources):
                place = " or ".join(f"turn {turn}" for turn in turns) or "the evidence"
                shown = clipped(quotation.strip(), 100)
                found.append(f"it quotes {shown!r}, which is not in {place}")
    return found

"""An agent's Markdown, made fit to stand inside a document of ours.

It keeps its emphasis, lists, tables and code. It loses all that could act on the rest: HTML becomes
text, an image a link, and a heading a bold line.
"""

import re
from functools import reduce
from itertools import groupby
from urllib.parse import quote

from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import visible
from sessrec.render import markdown, markdown_tree
from sessrec.render.markdown_tree import Node

# Text with none of these is harmless as it is, which spares most replies the parser.
_MAY_ACT = lazy_pattern(
    r"(?m)<[A-Za-z/!?]|\][(\[:]|!\[|\[[!^]|#(?:\s|$)|^[ \t>]*[=-]+[ \t]*$|\t|\$\$"
    r"|(?:```|~~~) *(?:mermaid|math|\w+json|stl)"
)
_SPECIAL = lazy_pattern(
    r"[\\`*~|$]|(?<![^\W_])_|_(?![^\W_])|!$|&(?=[#\w]+;)"
    r"|\[(?!(?:REDACTED|FORGOTTEN|x| )\](?![(\[:]))"
)
_STARTS_A_BLOCK = lazy_pattern(r"[#>+=:-]|\d+(?=[.)])")
_SAFE_LINK = lazy_pattern(r"(?:https?://|mailto:)[^\s<>]+")
_PLAIN_IN_A_LINK = "%/:?#@!$&'*+,;="
_ACTIVE = ("Html", "InlineHtml", "Image", "Heading", "Definition")
# A forge draws these, where others are only coloured.
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl")
NOTHING = lazy_pattern("(?!)")


def _escaped(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", text)
    return re.sub(r"<(?=[^\s\d=]|$)", "&lt;", escaped)


def _joined(left: str, right: str) -> str:
    """Join two pieces, with a space where touching backticks would open or close a span."""
    return f"{left} {right}" if left.endswith("`") and right.startswith("`") else left + right


def _not_starting_a_block(line: str) -> str:
    line = line.lstrip()
    start = _STARTS_A_BLOCK.match(line)
    if start is None:
        return line
    position = start.end() if start[0].isdigit() else 0
    return f"{line[:position]}\\{line[position:]}"


class _Rewriter:
    """Writes parsed Markdown out again."""

    def __init__(self, as_code: re.Pattern[str]) -> None:
        self._as_code = as_code

    def blocks(self, nodes: list[Node], gap: str = "\n\n") -> str:
        written: list[str] = []
        # The text of a tight list's item stands in no paragraph.
        for is_inline, run in groupby(nodes, key=lambda node: node.is_inline):
            if is_inline:
                written.append(self._paragraph(list(run)))
            else:
                written += map(self._block, run)
        return gap.join(written)

    def _paragraph(self, nodes: list[Node]) -> str:
        return "\n".join(map(_not_starting_a_block, self._inline(nodes).split("\n")))

    def _block(self, node: Node) -> str:
        match node.kind:
            case "Paragraph":
                return self._paragraph(node.children)
            case "Heading":
                heading = self._inline(node.children, is_bold=True).replace("\n", " ").strip()
                return f"**{heading}**" if heading else ""
            case "BlockQuote":
                return markdown.prefixed(self.blocks(node.children), "> ")
            case "List":
                return self._list(node)
            case "Table":
                return self._table(node)
            case "Rule":
                return "___"
        return markdown.fenced(node.plain_text(), "", _language_of(node))

    def _list(self, node: Node) -> str:
        blocks = [block for item in node.children for block in item.children]
        is_tight = all(block.kind != "Paragraph" for block in blocks)
        gap = "\n" if is_tight else "\n\n"
        items = []
        for position, item in enumerate(node.children):
            marker = "- " if node.data is None else f"{node.data + position}. "
            indented = markdown.prefixed(self.blocks(item.children, gap), " " * len(marker))
            items.append((marker + indented[len(marker) :]).rstrip())
        return gap.join(items)

    def _table(self, node: Node) -> str:
        rows = []
        for row in node.children:
            cells = [self._inline(cell.children) for cell in row.children]
            rows.append([re.sub(r"\\?\|", r"\\|", cell) for cell in cells])
        rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)

    def _inline(self, nodes: list[Node], is_bold: bool = False) -> str:
        return reduce(_joined, [self._span(node, is_bold) for node in nodes], "")

    def _span(self, node: Node, is_bold: bool) -> str:
        match node.kind:
            case "Text":
                return self.text(node.data)
            case "Code":
                return markdown.code(node.data)
            case "SoftBreak":
                return "\n"
            case "HardBreak":
                return "  \n"
            case "Link":
                return _link(self._inline(node.children, is_bold), node.data)
            case "Image":
                label = f"image: {node.plain_text()}".removesuffix(": ")
                return _link(self.text(label), node.data)
            case "Strong":
                mark = "" if is_bold else 2 * node.data
            case _:
                mark = node.data or "~~"
        return mark + self._inline(node.children, is_bold) + mark

    def text(self, text: str) -> str:
        text = visible(text).replace("\n", " ")  # An entity can stand for any character.
        pieces = []
        done = 0
        for found in self._as_code.finditer(text):
            pieces += [_escaped(text[done : found.start()]), markdown.code(found[0])]
            done = found.end()
        return reduce(_joined, [*pieces, _escaped(text[done:])])


def _language_of(code_block: Node) -> str:
    info = "" if code_block.data == "Indented" else code_block.data["Fenced"]
    language = re.match(r"[\w+#-]*", info.strip())
    return language[0] if language and language[0].lower() not in _DRAWN else ""


def _link(label: str, address: str) -> str:
    """Write a link, or only its label if the address could do harm."""
    if not _SAFE_LINK.fullmatch(address):
        return label
    return f"[{label}]({quote(address, safe=_PLAIN_IN_A_LINK)})"


def _acts(text: str) -> bool:
    """Tell whether a parser with all of Markdown switched on finds anything unsafe."""
    if not _MAY_ACT.search(text):
        return False
    kinds, addresses = markdown_tree.survey(text)
    return not kinds.isdisjoint(_ACTIVE) or not all(map(_SAFE_LINK.fullmatch, addresses))


def safe(text: str, as_code: re.Pattern[str] = NOTHING) -> str:
    """Rewrite an agent's Markdown so that it can't act on the document around it.

    Quote the result, so that an open fence or list ends with it. What `as_code` matches is set as
    code.
    """
    text = visible(text).strip("\n")
    if not _MAY_ACT.search(text) and not as_code.search(text):
        return text
    return rewritten(markdown_tree.parse(text), as_code)


def rewritten(blocks: list[Node], as_code: re.Pattern[str] = NOTHING) -> str:
    """Write parsed Markdown out again, harmless and with every fence closed."""
    written = _Rewriter(as_code).blocks(blocks)
    return markdown.fenced(written, "") if _acts(written) else written


def heading(node: Node, as_code: re.Pattern[str] = NOTHING) -> str:
    """Write a parsed heading out as a heading, with no markup but its code spans."""
    marks = "#" * int(node.data["level"].removeprefix("H"))
    pieces = []
    for part in node.walk():
        if part.kind in ("Text", "Code"):
            pieces.append(part.data if part.kind == "Text" else f"`{part.data}`")
        elif part.kind.endswith("Break"):
            pieces.append(" ")
    return f"{marks} {line(''.join(pieces), as_code)}"


def quoted(text: str, indent: str = "", as_code: re.Pattern[str] = NOTHING) -> str:
    return markdown.prefixed(safe(text, as_code), f"{indent}> ")


def line(text: str, as_code: re.Pattern[str] = NOTHING) -> str:
    """Escape text for the middle of a line of ours. Only its code spans are kept as markup."""
    writer = _Rewriter(as_code)
    written = ""
    for position, piece in enumerate(re.split(r"(?<!`)`([^`]+)`(?!`)", " ".join(text.split()))):
        is_code = position % 2 == 1
        written = _joined(written, markdown.code(piece) if is_code else writer.text(piece))
    # A heading would take a last `#` for its own.
    return _not_starting_a_block(re.sub(r" (#+)$", r" \\\1", written))

"""An agent's Markdown, made fit to stand inside a document of ours.

It keeps its emphasis, lists, tables and code. It loses all that could act on the rest: HTML becomes
text, an image a link, and a heading a bold line.
"""

import re
from functools import cache, reduce
from typing import TYPE_CHECKING

from sessrec.base.text import visible
from sessrec.render import markdown

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode

# Text with none of these is harmless as it is, which spares most replies the parser.
_MAY_ACT = re.compile(
    r"(?m)<[A-Za-z/!?]|\][(\[:]|!\[|\[[!^]|#(?:\s|$)|^[ \t>]*[=-]+[ \t]*$|\t|\$\$"
    r"|(?:```|~~~) *(?:mermaid|math|\w+json|stl)"
)
_SPECIAL = re.compile(
    r"[\\`*~|$]|(?<![^\W_])_|_(?![^\W_])|!$|&(?=[#\w]+;)"
    r"|\[(?!(?:REDACTED|FORGOTTEN|x| )\](?![(\[:]))"
)
_STARTS_A_BLOCK = re.compile(r"[#>+=:-]|\d+(?=[.)])")
_SAFE_LINK = re.compile(r"(?:https?://|mailto:)[^\s<>]+")
# A forge draws these, where others are only coloured.
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl")
_DEEPEST = 40
NOTHING = re.compile("(?!)")


@cache
def parser(allow_html: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Late, since it is slow to import.

    made = MarkdownIt("js-default", {"html": allow_html})
    # A link's definition would hold for the whole document.
    return made if allow_html else made.disable("reference")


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

    def blocks(self, nodes: list["SyntaxTreeNode"], gap: str = "\n\n") -> str:
        return gap.join(map(self._block, nodes))

    def _block(self, node: "SyntaxTreeNode") -> str:
        match node.type:
            case "paragraph":
                return "\n".join(map(_not_starting_a_block, self._inline(node).split("\n")))
            case "heading":
                heading = self._inline(node, is_bold=True).replace("\n", " ").strip()
                return f"**{heading}**" if heading else ""
            case "blockquote":
                return markdown.prefixed(self.blocks(node.children), "> ")
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "table":
                return self._table(node)
            case "hr":
                return "___"
        language = re.match(r"[\w+#-]*", node.info.strip())
        name = language[0] if language and language[0].lower() not in _DRAWN else ""
        return markdown.fenced(node.content, "", name)

    def _list(self, node: "SyntaxTreeNode") -> str:
        blocks = [block for item in node.children for block in item.children]
        is_tight = all(block.hidden for block in blocks if block.type == "paragraph")
        gap = "\n" if is_tight else "\n\n"
        items = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}. " if node.type == "ordered_list" else "- "
            indented = markdown.prefixed(self.blocks(item.children, gap), " " * len(marker))
            items.append((marker + indented[len(marker) :]).rstrip())
        return gap.join(items)

    def _table(self, node: "SyntaxTreeNode") -> str:
        rows = []
        for part in node.children:
            for row in part.children:
                rows.append([re.sub(r"\\?\|", r"\\|", self._inline(cell)) for cell in row.children])
        rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)

    def _inline(self, node: "SyntaxTreeNode", is_bold: bool = False) -> str:
        written = []
        addresses = []
        for token in node.children[0].to_tokens()[0].children or ():
            if token.type == "link_open":
                address = str(token.attrs["href"])
                addresses.append(address if _SAFE_LINK.fullmatch(address) else "")
                written.append("[" if addresses[-1] else "")
            elif token.type == "link_close":
                written.append(_link_end(addresses.pop()))
            elif not (is_bold and token.tag == "strong"):
                written.append(self._token(token))
        return reduce(_joined, written, "")

    def _token(self, token: "Token") -> str:
        match token.type:
            case "text" | "text_special":
                return self.text(token.content)
            case "code_inline":
                return markdown.code(token.content)
            case "softbreak":
                return "\n"
            case "hardbreak":
                return "  \n"
            case "image":
                label = self.text(f"image: {token.content}".removesuffix(": "))
                address = str(token.attrs["src"])
                return f"[{label}{_link_end(address)}" if _SAFE_LINK.fullmatch(address) else label
        return token.markup

    def text(self, text: str) -> str:
        text = visible(text).replace("\n", " ")  # An entity can stand for any character.
        pieces = []
        done = 0
        for found in self._as_code.finditer(text):
            pieces += [_escaped(text[done : found.start()]), markdown.code(found[0])]
            done = found.end()
        return reduce(_joined, [*pieces, _escaped(text[done:])])


def _link_end(address: str) -> str:
    if not address:
        return ""
    return f"]({address.replace('(', '%28').replace(')', '%29')})"


def _acts(text: str) -> bool:
    """Tell whether a parser with all of Markdown switched on finds anything unsafe."""
    definitions: dict[str, object] = {}
    for block in parser(allow_html=True).parse(text, definitions):
        for token in (block, *(block.children or ())):
            if token.type in ("html_block", "html_inline", "image", "heading_open"):
                return True
            if token.type == "link_open" and not _SAFE_LINK.fullmatch(str(token.attrs["href"])):
                return True
    return bool(definitions)


def safe(text: str, as_code: re.Pattern[str] = NOTHING) -> str:
    """Rewrite an agent's Markdown so that it can't act on the document around it.

    Quote the result, so that an open fence or list ends with it. What `as_code` matches is set as
    code.
    """
    text = visible(text).strip("\n")
    if not _MAY_ACT.search(text) and not as_code.search(text):
        return text
    return rewritten(text, as_code)


def rewritten(text: str, as_code: re.Pattern[str] = NOTHING) -> str:
    """Parse Markdown and write it out again, harmless and with every fence closed."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = parser().parse(text)
    levels = [token.level for block in tokens for token in (block, *(block.children or ()))]
    if max(levels, default=0) < _DEEPEST:
        written = _Rewriter(as_code).blocks(SyntaxTreeNode(tokens).children)
        if not _MAY_ACT.search(written) or not _acts(written):
            return written
    return markdown.fenced(text, "")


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

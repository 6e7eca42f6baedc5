"""raw.md's three parts: the user's text, the generated story, and more of the user's text.

Everything is bytes, so that the user's part comes back exactly, whatever its encoding.
"""

import re
import zlib
from dataclasses import dataclass

_TITLE = b"# Raw session notes: "
_BEGIN = (
    b"<!-- sessrec:begin. Write above this line or below the end; what is between is generated. -->"
)
_BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True)
class Document:
    before: bytes = b""  # With the title line.
    after: bytes = b""
    edited: bool = False  # The generated part is not as sessrec left it.
    story: str | None = None  # The checksum of the generated part, if there is one.

    @property
    def own_text(self) -> bytes:
        """What the user wrote, without our title."""
        title, _, rest = self.before.removeprefix(_BOM).partition(b"\n")
        return (
            (rest if title.startswith(_TITLE) else self.before).strip()
            + b"\n\n"
            + self.after.strip()
        ).strip()

    def titled(self, feature: str, former: str) -> "Document":
        """With the title first. One that the user has reworded stays."""
        bom = _BOM if self.before.startswith(_BOM) else b""
        before, title = self.before.removeprefix(bom), _TITLE + feature.encode()
        first = re.match(rb"[^\r\n]*", before)
        if first and first[0] == _TITLE + former.encode():
            before = title + before[first.end() :]
        elif not before.startswith(_TITLE):
            before = title + b"\n\n" + before
        return Document(bom + before, self.after)


def checksum(story: bytes) -> str:
    # An editor that changes the line ends has not edited the text.
    plain = story.replace(b"\r\n", b"\n") if b"\r" in story else story
    return f"{zlib.crc32(plain):08x}"


def _line_starting(content: bytes, marker: bytes, start: int = 0) -> tuple[int, int] | None:
    at = 0 if start == 0 and content.startswith(marker) else content.find(b"\n" + marker, start) + 1
    if at == 0 and not content.startswith(marker):
        return None
    return at, content.find(b"\n", at) + 1 or len(content)


def parse(content: bytes) -> Document:
    begin = _line_starting(content, b"<!-- sessrec:begin")
    end = _line_starting(content, b"<!-- sessrec:end", begin[1] - 1 if begin else 0)
    if begin is None and end is None:
        return Document(content)
    before = content[: begin[0]] if begin else b""
    if begin is None or end is None:
        return Document(before, content[end[1] :] if end else b"", edited=True)
    story = checksum(content[begin[1] : end[0]])
    markers = content[slice(*begin)].rstrip(), content[slice(*end)].rstrip()
    return Document(before, content[end[1] :], markers != (_BEGIN, _end_marker(story)), story)


def _end_marker(story: str) -> bytes:
    # The checksum is in the file itself, so no crash can set it at odds with the text.
    return f"<!-- sessrec:end {story} -->".encode()


def compose(document: Document, story: bytes) -> bytes:
    before = document.before
    gap = (
        b""
        if before.endswith((b"\n\n", b"\n\r\n"))
        else b"\n"
        if before.endswith(b"\n")
        else b"\n\n"
    )
    return b"".join(
        (before, gap, _BEGIN, b"\n", story, _end_marker(checksum(story)), b"\n", document.after)
    )

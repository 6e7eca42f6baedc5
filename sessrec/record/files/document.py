"""raw.md's three parts: the user's text, the generated part, and more of the user's text.

Everything is bytes, so that the user's part comes back exactly, whatever its encoding.
"""

import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass

from sessrec.base.text import decode_exactly, encode, split_mark

_TITLE = b"# Raw session notes: "
_BEGIN = (
    b"<!-- sessrec:begin. Write above this line or below the end; what is between is generated. -->"
)


def _split_mark(content: bytes) -> tuple[bytes, bytes]:
    mark, rest = split_mark(decode_exactly(content))
    return encode(mark), encode(rest)


@dataclass(frozen=True)
class Document:
    before: bytes = b""  # With the title line.
    after: bytes = b""
    edited: bool = False  # The generated part is not as sessrec left it.
    checksum: str | None = None  # Of the generated part, if there is one.

    @property
    def own_text(self) -> bytes:
        """What the user wrote, without our title."""
        _, before = _split_mark(self.before)
        if before.startswith(_TITLE):
            before = before.partition(b"\n")[2]
        return (before.strip() + b"\n\n" + self.after.strip()).strip()

    @property
    def title_line(self) -> bytes:
        """Our title with its line end, or nothing if the text doesn't start with one."""
        mark, before = _split_mark(self.before)
        return mark + before.partition(b"\n")[0] + b"\n" if before.startswith(_TITLE) else b""

    def titled(self, title: str, former: Collection[str]) -> "Document":
        """Put the title first, in place of a former one. One that the user has reworded stays."""
        mark, before = _split_mark(self.before)
        heading = _TITLE + title.encode()
        first_line = re.split(rb"[\r\n]", before, maxsplit=1)[0]
        if any(first_line == _TITLE + each.encode() for each in former):
            before = heading + before.removeprefix(first_line)
        elif not before.startswith(_TITLE):
            before = heading + b"\n\n" + before
        return Document(mark + before, self.after)


def checksum(generated: bytes) -> str:
    # An editor that changes the line ends has not edited the text.
    if b"\r" in generated:
        generated = generated.replace(b"\r\n", b"\n")
    return f"{zlib.crc32(generated):08x}"


def _find_line(content: bytes, marker: bytes, start: int = 0) -> slice | None:
    """Find the first line from `start` on that begins with the marker, with its line end."""
    if content.startswith(marker, start):
        at = start
    else:
        at = content.find(b"\n" + marker, start) + 1
        if not at:
            return None
    return slice(at, content.find(b"\n", at) + 1 or len(content))


def _end_marker(generated_checksum: str) -> bytes:
    # The checksum is in the file itself, so no crash can set it at odds with the text.
    return f"<!-- sessrec:end {generated_checksum} -->".encode()


def _find_end(content: bytes, begin: slice | None) -> slice | None:
    """Find the end marker's line, unless the file's end cuts through it."""
    end = _find_line(content, b"<!-- sessrec:end", begin.stop if begin else 0)
    return end if end and content[end].endswith((b"\n", b"-->")) else None


def has_begin(content: bytes) -> bool:
    return _find_line(content, b"<!-- sessrec:begin") is not None


def marked_checksum(content: bytes) -> str | None:
    """Return the checksum that sessrec wrote into the end marker."""
    end = _find_line(content, b"<!-- sessrec:end")
    found = re.search(r"[0-9a-f]{8}", decode_exactly(content[end])) if end else None
    return found[0] if found else None


def has_end(content: bytes) -> bool:
    return _find_end(content, None) is not None


def generated_part(content: bytes) -> bytes:
    """Return the text between the markers, or up to the file's end if the last one is lost."""
    begin = _find_line(content, b"<!-- sessrec:begin")
    if begin is None:
        return b""
    end = _find_line(content, b"<!-- sessrec:end", begin.stop)
    return content[begin.stop : end.start if end else None]


def parse(content: bytes) -> Document:
    begin = _find_line(content, b"<!-- sessrec:begin")
    end = _find_end(content, begin)
    if begin and end:
        found = checksum(content[begin.stop : end.start])
        intact = content[begin].rstrip() == _BEGIN and content[end].rstrip() == _end_marker(found)
        return Document(content[: begin.start], content[end.stop :], not intact, found)
    if begin:
        return Document(before=content[: begin.start], edited=True)
    if end:
        return Document(after=content[end.stop :], edited=True)
    return Document(content)


def _with_blank_line(text: bytes) -> bytes:
    if text.endswith((b"\n\n", b"\n\r\n")):
        return text
    if text.endswith(b"\n"):
        return text + b"\n"
    return text + b"\n\n"


def compose(document: Document, generated: bytes) -> bytes:
    before = _with_blank_line(document.before)
    end = _end_marker(checksum(generated))
    return b"".join((before, _BEGIN, b"\n", generated, end, b"\n", document.after))

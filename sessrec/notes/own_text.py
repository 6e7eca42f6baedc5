"""The user's own text in a raw.md: mending what a failed save cut, and merging in more."""

import re
from collections.abc import Callable

from sessrec.journal.texts import Incoming, digest_of
from sessrec.notes import document
from sessrec.notes.document import Document

Redact = Callable[[bytes], bytes]


def _paragraphs(text: bytes) -> list[bytes]:
    return [part for part in re.split(rb"\r?\n(?:[ \t]*\r?\n)+", text.strip()) if part]


def mended(content: bytes, kept: Document, redact: Redact) -> Document | None:
    """With the parts of `kept` that the file has lost along with a marker. None if it has none."""
    found = document.parse(content)
    if found.checksum:
        return None
    if document.has_begin(content):
        return Document(found.before, kept.after)
    if found.edited:
        return Document(kept.before, found.after)
    # Some file systems leave zeros where a write didn't arrive.
    is_cut = document.compose(kept, b"").startswith(redact(content).rstrip(b"\0 \r\n"))
    return kept if is_cut else None


def is_cut_within_a_line(now: Document, kept: Document) -> bool:
    if not kept.after.startswith(now.after) or now.after.endswith(b"\n"):
        return False
    return bool(kept.after[len(now.after) :].partition(b"\n")[0].strip()) and bool(now.after)


def has_lost_its_end(now: Document, kept: Document) -> bool:
    """As after a failed save, though the user may have meant it."""
    is_shorter = now.after.strip() != kept.after.strip() and kept.after.startswith(now.after)
    return is_shorter or (now.checksum is None and kept.own_text not in now.own_text)


def _unredacted(text: bytes, ours: Document, redact: Redact) -> bytes:
    """A secret that the user wrote here has been round the other machine only as a mask."""
    for line in ours.own_text.splitlines():
        masked = redact(line)
        if masked != line:
            text = text.replace(masked, line)
    return text


def _joined(first: Document, second: Document) -> Document:
    """All of the first, then the paragraphs that only the second has."""
    known = set(_paragraphs(first.own_text))
    above = [part for part in _paragraphs(Document(second.before).own_text) if part not in known]
    below = [part for part in _paragraphs(second.after) if part not in known]
    before = b"\n\n".join([first.before.rstrip(), *above, b""]) if above else first.before
    after = b"\n\n".join([first.after.rstrip(), *below]) + b"\n" if below else first.after
    return Document(before, after)


def merged(ours: Document, times: dict[str, int], arrival: Incoming, redact: Redact) -> Document:
    """`times` has our versions. What was written apart is joined, in one order on both."""
    our_digest = digest_of(redact(ours.own_text))
    before = _unredacted(arrival.before, ours, redact)
    theirs = Document(before, _unredacted(arrival.after, ours, redact))
    is_older = arrival.digest in times
    is_newer = arrival.follows(our_digest) or not (ours.own_text or times)
    if is_older and is_newer:  # One side went back to an earlier text.
        is_older = arrival.at <= times.get(our_digest, 0)
    if is_older or arrival.digest == our_digest:
        return ours
    if is_newer:
        return theirs
    return _joined(ours, theirs) if our_digest < arrival.digest else _joined(theirs, ours)

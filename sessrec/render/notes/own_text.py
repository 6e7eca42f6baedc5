"""The user's own text in a raw.md: mending what a failed save cut, and merging in more."""

from collections.abc import Callable
from itertools import accumulate

from sessrec.base.text import decode_exactly, encode
from sessrec.git import merging
from sessrec.record.files import document
from sessrec.record.files.document import Document
from sessrec.record.journal.texts import Incoming, Version, digest_of

Redact = Callable[[bytes], bytes]


def mended(content: bytes, kept: Document, redact: Redact) -> Document | None:
    """Put back the parts of `kept` that the file has lost along with a marker, if any."""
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
    """Tell whether the user's text is shorter than before, as after a failed save."""
    is_shorter = now.after.strip() != kept.after.strip() and kept.after.startswith(now.after)
    return is_shorter or (now.checksum is None and kept.own_text not in now.own_text)


def _unredacted(text: bytes, ours: Document, redact: Redact) -> bytes:
    """Put the user's own secrets back into a text that came from the other machine with masks."""
    for line in ours.own_text.splitlines():
        masked = redact(line)
        if masked != line:
            text = text.replace(masked, line)
    return text


def _lines(text: bytes) -> str:
    """Return the text with plain line ends, and without blank lines around it."""
    plain = decode_exactly(text).replace("\r\n", "\n").strip()
    return f"{plain}\n" if plain else ""


def _halves(own: Document) -> tuple[str, str]:
    return _lines(Document(own.before).own_text), _lines(own.after)


def _split_like(base: str, sides: list[tuple[str, str]]) -> tuple[str, str]:
    """Split an earlier version, which is stored as one text, where the markers stood in it."""
    above = {line for before, _ in sides for line in before.splitlines()}
    below = {line for _, after in sides for line in after.splitlines()}
    if not above or not below:
        return (base, "") if above else ("", base)
    lines = base.splitlines(keepends=True)
    leanings = [(line.strip("\n") in above) - (line.strip("\n") in below) for line in lines]
    fits = list(accumulate(leanings, initial=0))
    cut = fits.index(max(fits))
    return _lines(encode("".join(lines[:cut]))), _lines(encode("".join(lines[cut:])))


def _three_way(first: Document, base: bytes, second: Document) -> Document:
    sides = [_halves(first), _halves(second)]
    halves = zip(sides[0], _split_like(_lines(base), sides), sides[1], strict=True)
    above, below = (_lines(encode(merging.merged(*texts))) for texts in halves)
    before = first.title_line + encode(f"\n{above}\n" if above else "\n")
    return Document(before, encode(f"\n{below}" if below else ""))


def merged(ours: Document, versions: list[Version], arrival: Incoming, redact: Redact) -> Document:
    """Merge a backup's text into ours, with the same result on both machines.

    `versions` are those that ours has been through, oldest first.
    """
    times = {version.digest: version.at for version in versions}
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
    shared = [each.text for each in versions if each.text and arrival.follows(each.digest)]
    base = _unredacted(shared[-1], ours, redact) if shared else b""
    if our_digest < arrival.digest:
        return _three_way(ours, base, theirs)
    return _three_way(theirs, base, ours)

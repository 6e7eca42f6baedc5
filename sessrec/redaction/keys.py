"""Private keys in PEM, OpenSSH, PGP and PuTTY form, whole or cut off at either end."""

from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import looks_generated, regex

_BOUNDARY = r"---{1,3} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{3,5}"
_NOT_KEY_DATA = r"(?<!\\)\\++[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+"
# How many words of a line number, diff mark or log prefix may stand between two lines of a key.
_MAX_PREFIX_WORDS = 12


def _key_length(text: str) -> int:
    """How far from the start of `text` the lines of a key reach."""
    end = skipped = 0
    for word in regex(r"[A-Za-z0-9+/=]++").finditer(text):
        full_line = len(word[0]) >= 40 and not word[0].islower()
        alone = not skipped and regex(r"""[ \t]{0,8}(?:[\r\n"']|\Z)""").match(text, word.end())
        after_break = regex(r"\s++[+>]?").fullmatch(text, end, word.start()) if alone else None
        if full_line or looks_generated(word[0]) or after_break:
            end, skipped = word.end(), 0
        elif (skipped := skipped + 1) > _MAX_PREFIX_WORDS:
            break
    return end


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    part = text[start:end]
    if part.strip():
        yield end - len(part.lstrip()), start + len(part.rstrip())


def find_pem_keys(text: str) -> Iterator[Span]:
    boundaries = list(regex(_BOUNDARY).finditer(text))
    if not boundaries:
        return
    # Same length as the text, so that offsets carry over.
    data = regex(_NOT_KEY_DATA).sub(lambda match: "\n" * len(match[0]), text)
    for before, after in zip([None, *boundaries], [*boundaries, None], strict=True):
        start = before.end() if before else 0
        end = after.start() if after else len(text)
        opened = before is not None and before[1] == "BEGIN"
        closed = after is not None and after[1] == "END"
        between = data[start:end]
        # Code that merely names a boundary has no key data next to it.
        head = _key_length(between) if opened else 0
        tail = _key_length(between[::-1]) if closed else 0
        if head and tail:
            yield from _trimmed(data, start, end)
        else:
            yield from _trimmed(data, start, start + head)
            yield from _trimmed(data, end - tail, end)


def find_putty_keys(text: str) -> Iterator[Span]:
    line_break = r"(?:\s|\\[nr]){1,40}"
    line = r"[A-Za-z0-9+/=]++(?!-)"
    pattern = rf"Private-Lines: \d++{line_break}({line}(?:{line_break}{line})*)"
    for match in regex(pattern).finditer(text):
        yield match.span(1)

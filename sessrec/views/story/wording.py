"""Reading a prompt, a plan or a commit's subject by its form, whatever its language."""

import re

from sessrec.base.patterns import lazy_pattern

_LONGEST_TITLE = 80
_OPENING = 400  # Further on comes what was pasted.
_STEM = 5
_SLASH_COMMAND = lazy_pattern(r"/[\w:-]+(?:\s+|$)")
_ATTACHMENT = lazy_pattern(r"(?i)\[(?:image|pasted text)[^\]\n]*\]|https?://\S+")
_PATH = lazy_pattern(r"(?a)[\w@.-]*/[\w./-]+")
# Chinese, Japanese and Thai have no spaces, so two characters count as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = lazy_pattern(rf"[{_UNSPACED}]{{1,2}}|[^\W\d_{_UNSPACED}]+")
_SENTENCE = lazy_pattern(r".{20,}?[.?!](?= )|.{8,}?[\u3002\uff1f\uff01]|.*")
_HEADING = lazy_pattern(r"(?:.{0,80}[:\uff1a]\s+)?(#{1,3}) +(?:(?:Implementation )?Plan: )?(.+)")
_CODE_BLOCK = lazy_pattern(r"(?s)```.*?(?:```|\Z)")
_COMMIT_TYPE = lazy_pattern(r"(?::\w+: *|[^\x00-\x7f\w]+ +)?(?:([a-z]+)(?:\(.*?\))?!?: +)?")


def words(text: str) -> list[str]:
    """List the words with which a text opens, in lower case."""
    return _WORD.findall(_ATTACHMENT.sub(" ", text[:_OPENING]).lower())


def stems(text: str) -> set[str]:
    """Return the beginnings of a text's longer words, by which two texts can be compared."""
    return {word[:_STEM] for word in words(text) if len(word) > 3 or not word.isascii()}


def without_paths(text: str) -> str:
    return _PATH.sub(" ", text[:_OPENING])


def is_a_command(prompt: str) -> bool:
    return bool(_SLASH_COMMAND.match(prompt.lstrip()))


def typed_words(prompt: str) -> str:
    """Return a prompt without its `/command`. Nothing is left of a `!` line."""
    text = prompt.strip()
    command = _SLASH_COMMAND.match(text)
    if command:
        return text[command.end() :]
    return "" if text.startswith("!") else text


def first_sentence(text: str) -> str:
    found = _SENTENCE.match(text)
    return found[0] if found else text


def has_a_heading(text: str) -> bool:
    return bool(_HEADING.match(text))


def heading(plan: str) -> str | None:
    """Return the heading with which a plan opens, unless it only heads the first section."""
    found = _HEADING.match(plan.strip())
    if found is None or len(words(found[2])) < 2:
        return None
    rest = _CODE_BLOCK.sub("", plan.strip()[found.end() :])
    return None if f"\n{found[1]} " in rest else found[2]


def split_type(subject: str) -> tuple[str | None, str]:
    """Split `fix(cart): round totals` into `fix` and `round totals`."""
    prefix = _COMMIT_TYPE.match(subject)
    assert prefix is not None
    return prefix[1], subject[prefix.end() :]


def as_a_title(text: str) -> str:
    """Put a text on one short line that starts with a capital."""
    title = " ".join(text.split())
    if len(title) > _LONGEST_TITLE:
        cut = title[:_LONGEST_TITLE]
        title = f"{cut.rpartition(' ')[0] or cut}…"
    first_word = title.partition(" ")[0]  # A file or a function keeps its spelling.
    if re.fullmatch(r"[^\W\d_]+(?:-[^\W\d_]+)*,?", first_word) and first_word.islower():
        title = title[0].upper() + title[1:]
    return title.removesuffix(".")


def title_of_request(request: str) -> str:
    """Make a title of a plan's heading, or else of the request's first sentence."""
    found = _HEADING.match(request)
    return as_a_title(found[2] if found else first_sentence(request))

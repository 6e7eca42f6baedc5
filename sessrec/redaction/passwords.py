"""Words that look like a password and stand near a word for logging in, or a program that does.

The more a word looks like a password, the less its surroundings need to say.
"""

import re
from collections.abc import Iterator

from sessrec.redaction.phrases import grouped_span
from sessrec.redaction.shapes import Likeness, is_pronounceable, password_likeness
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import character_classes, lower_in_place, regex, text_before
from sessrec.redaction.vocabulary import ACCOUNT, ID_WORDS, LOGIN, PASSWORD, PROGRAM, mentions

_LETTER = r"[A-Za-z_.*+~#\-\xc0-\xff]"
_DIGIT_OR_SYMBOL = r"[0-9!@$%^&]"
# The end of an escape such as `\n`, a short option, or Markdown's emphasis.
_NO_PART_OF_A_WORD = (
    r"(?:(?<=\\)(?:[nrt]|u[0-9a-f]{4}|x[0-9a-f]{2}))?(?:-[pPwa](?=[^a-z]|[a-z]++[^a-z\s-]))?\**"
)
_LONGEST = 64
_QUOTE = r"""[\\*`"'«“„「]{0,3}+"""
_IS = r"(?:is|was|to|now|ist|lautet|est|es|é|è|är|er|je|on|это|là|adalah|هي)"
_EMAIL = r"\w@[\w-]++(?:\.[\w-]++)++"
_AND = r"(?:[ ]?[/:,|][ ]?|[ ](?:and|with|und|et|y|e|и)[ ])"
# What leads from a word of each kind to a place where nothing but a password is expected.
_AFTER_PASSWORD = rf"""(?x) [a-z]{{0,2}}+ (?:
    {_QUOTE} (?: [ ] | [^\x00-\x7f]{{1,4}}+[ ]? | [ ]?[:=>(]\s{{0,9}}+ )        # password: x
  | (?=[ ]) [^\n.;:=]{{0,50}}?                                                  # ... for a is x
    (?: [ ']{_IS}:?[ ] | [:=\uff1a]\s{{1,9}}+ | [ ][-\u2014]>?[ ] ) ) {_QUOTE}
"""
_AFTER_LOGIN = rf"""(?x) (?:
    [^\n]{{0,40}}? (?: {_EMAIL}{_QUOTE}{_AND} | \w{_QUOTE}[ ]/[ ] )             # login as me / x
  | [^\n]{{0,40}}? ["'],[ ]? (?=["'])                                           # login("me", "x")
  | :?[ ]\w++[:/] ) {_QUOTE}                                                    # creds me:x
"""
_AFTER_PROGRAM = rf"""[^\n|;]*? (?:-[pwa] ?|/p(?:ass)?:|-u ?["']?\w++[%:]){_QUOTE}"""
_AFTER_ACCOUNT = rf"(?:[\w.-]*+{_QUOTE} / |(?<=admin)/|(?<=net user) \S++ ){_QUOTE}"
# The words, a mark that their lead can't do without, and the lead.
_LEADS = (
    (PASSWORD, "", _AFTER_PASSWORD),
    (LOGIN, r"[@,:/]", _AFTER_LOGIN),
    (PROGRAM, r" [-/][pwau]", _AFTER_PROGRAM),
    (ACCOUNT, r"[ n]/|net user", _AFTER_ACCOUNT),
)
_USER_BEFORE = rf"""(?x)
    (?: {_EMAIL} | \b(?:root|admin) | \b(?:user(?:name)?|account|login)\W{{1,5}}+[\w.-]++ )
    [\s:,/|"'`(]{{1,6}}+ \Z
"""
_LINK = rf"(?: {_IS} |[是は:\uff1a] ?){_QUOTE}\Z"
_VERDICT = r"(?:--- |\t|\d |tests? )pass\W++\Z"  # A test's.
_USED_AS_CODE = r"[(\[<=]|\.\w|:\d|:[ ]"
_CELL_BORDERS = "|\t,;"


def _is_heading(cell: str) -> bool:
    noun = regex(PASSWORD).search(cell.strip()[:30])
    return noun is not None and len(cell.strip(' *`"\r')) <= noun.end() + 1


def _is_in_password_column(text: str, start: int) -> bool:
    """Tell whether a row above, in a table or a CSV file, calls this column a password."""
    if not text[max(start - 20, 0) : start].rstrip(" `\"'*").endswith(tuple(_CELL_BORDERS)):
        return False
    *rows_above, row = text_before(text, start, 1500).split("\n")
    for border in _CELL_BORDERS:
        column = row.count(border)
        if not column or row.rpartition(border)[2].strip(" `\"'*"):
            continue
        for above in reversed(rows_above):
            cells = above.lower().split(border)
            if len(cells) <= column:
                break
            if len(cells[column].split()) <= 2 and _is_heading(cells[column]):
                return True
    return False


def _is_announced(before: str) -> bool:
    """Tell whether the text ends where a password is expected, as after `password: `."""
    for words, mark, lead in _LEADS:
        if not regex(mark).search(before):
            continue
        for word in regex(words).finditer(before):
            if regex(lead).fullmatch(before, word.end()):
                return True
    return False


def _is_password(likeness: Likeness, text: str, start: int, end: int) -> bool:
    """Judge a word by its surroundings. The fainter its likeness, the more they must say."""
    before = text_before(text, start, 160).lower().replace("\\\n", " ")
    after = text[end : end + 80].lower()
    if after.startswith("/") or (before.endswith("/") and regex(r"/[^\s/]*+/\Z").search(before)):
        return False  # Part of a path.
    if likeness is Likeness.STRONG:
        is_near = mentions(f"{before} {after}", PASSWORD, LOGIN, PROGRAM, ACCOUNT)
        return is_near or _is_in_password_column(text, start)

    if regex(_USED_AS_CODE).match(after) or before.endswith("<"):
        return False
    if regex(r"[`\"']? (?:is|as) (?:the|my) (?:\w++ )?password").match(after):
        return True
    line = before[-100:].rpartition("\n")[2] + " " + after.partition("\n")[0]
    is_on_the_line = likeness is Likeness.FAIR and mentions(line, PASSWORD, LOGIN, PROGRAM)
    follows_a_user = likeness is Likeness.FAIR and regex(_USER_BEFORE).search(before[-80:])
    if is_on_the_line or follows_a_user or _is_announced(before[-80:]):
        label = regex(r"([a-z]++)\W*+\Z").search(before[-20:])
        is_an_id = label is not None and label[1] in ID_WORDS
        return not is_an_id and not regex(_VERDICT).search(before)
    return _is_in_password_column(text, start)


def _is_pin(text: str, start: int) -> bool:
    before = text_before(text, start, 30).lower()
    link = regex(_LINK).search(before, len(before) - 12)
    if not link or regex(_VERDICT).search(before):
        return False
    return mentions(before[: link.start()][-14:], PASSWORD)


def _words_with_digit_or_symbol(text: str) -> Iterator[Span]:
    classes = character_classes(text, _DIGIT_OR_SYMBOL, _LETTER)
    if b"1" not in classes:
        return
    for match in re.finditer(rb"1[a1]*+(?<=[a1]{4})", classes):
        end = match.end()
        start = classes.rfind(b" ", 0, end) + 1
        if end - start <= _LONGEST:
            yield start, end


def find_passwords(text: str) -> Iterator[Span]:
    """Yield the words that look like a password and whose surroundings suggest one."""
    for start, end in _words_with_digit_or_symbol(text):
        if text[start] in "-*" or text[start - 1] == "\\":
            lead = regex(_NO_PART_OF_A_WORD).match(text, start, end)
            start = lead.end() if lead else start
        word = text[start:end].rstrip(".?").removesuffix("**")
        if text.startswith("=", end) and "&" in word:  # The next parameter of a URL.
            word = word.rpartition("&")[0]
        end = start + len(word)
        if word.isdigit():
            if len(word) >= 4 and _is_pin(text, start):
                yield start, end
            continue
        likeness = password_likeness(word)
        if likeness and _is_password(likeness, text, start, end):
            yield start, end


def find_stated_passwords(text: str) -> Iterator[Span]:
    """Yield what follows "the password is" in quotes, in groups or as hyphenated words."""
    stated = r"(?:pass(?:word|phrase)|recovery key)(?: for [\w .-]{1,40}?)?(?: is:?|:) "
    for match in regex(stated).finditer(lower_in_place(text)):
        start = match.end()
        groups = grouped_span(text, start)
        if groups and not is_pronounceable(text[start : groups[1]].replace(" ", "")):
            yield groups
        phrase = regex(r""""(\w[^"\n]{3,99}+)"|'(\w[^'\n]{3,99}+)'|((?:\w{3,12}+-){2,9}+\w{2,}+)""")
        words = phrase.match(text, start)
        if words and words.lastindex and (" is" in match[0] or words.lastindex == 3):
            yield words.span(words.lastindex)

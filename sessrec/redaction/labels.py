"""Text for people to read, which forms and translation files keep under a secret's name."""

import re

from sessrec.redaction.name_kinds import split_name
from sessrec.redaction.values import regex
from sessrec.redaction.vocabulary import KEY, PASSWORD, mentions, word_set

_FORM_WORDS = word_set(
    "enter please must required invalid incorrect cannot characters match forgot confirm choose "
    "too wrong weak repeat retype"
)
_PUNCTUATION = ".,:;!?¿¡()*…"


def _words(value: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in re.split(r"[ ']", value.lower()) if word]


def repeats_its_name(name: str, value: str, is_field: bool) -> bool:
    """True for `resetPassword: "Reset"` and for the constant `Password = "Password"`."""
    if value.islower() or not value.isascii() or not value.replace(" ", "").isalpha():
        return False
    if not is_field:
        return value == name and not name.isupper()
    if name.isupper():
        return split_name(value) == split_name(name)
    return set(split_name(value)) <= set(split_name(name))


def is_label(value: str, is_field: bool) -> bool:
    """True for "Forgot your password?", and for a lone "Password" in a field of a mapping.

    In an assignment a lone word is a weak password, and so is one in lower case anywhere.
    """
    if any(character.isdigit() for character in value) and " " not in value:
        return False
    words = _words(value)
    has_noun = mentions(value.lower(), PASSWORD, KEY)
    has_form_word = not _FORM_WORDS.isdisjoint(words)
    if value[0].islower():
        return has_form_word and has_noun
    if len(words) == 1 and value.isascii():
        return is_field and any(regex(kind).fullmatch(words[0]) for kind in (PASSWORD, KEY))
    return has_form_word or (has_noun and not any(character.isdigit() for character in value))

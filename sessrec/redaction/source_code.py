"""Telling a piece of source code after a secret's name from the secret itself."""

from sessrec.redaction.name_kinds import names_a_secret, split_name
from sessrec.redaction.values import has_letter_and_digit, looks_generated, regex
from sessrec.redaction.vocabulary import word_set

_CALL = r"[a-z_]++\d{0,2}+(?:\.\w++)*\.[a-z_]\w*+\("
_EXPRESSION = r"[*&!(\[{]*+[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:!?[(\[<]|$)"
_SEVERAL_PIECES_OF_CODE = r"[A-Za-z_.]++(?:[,;]|[):]++(?:$|[.,]))"
_PASSWORD_WITH_PUNCTUATION = r"[A-Z][a-z]*+\d[a-z]|\w*?\d\w*+\.\w++$|\w++\.\w*?\d\d"
_CODE_CONTINUES = r"[,)}]|;\s|;$| ++(?:[-+*/%|?=<>&]{1,3} |(?:if|or|and|as) )"
_TYPE_NAME = r"(?:[A-Z][a-z]*+)*(?:Str|Bytes|String|Type|Field|Key|Token)$"
_REFERENCE = r"(?:os|process|self|settings|config|env|args)\.|[a-z_][a-z_.]*+\((?:.*\))?$"
_SMALL_NUMBER = r"\d\d?$"
_INTEGER_TYPE = r"(?i)u?(?:int|i)?\d\d?(?:array)?$"
_CODE_PUNCTUATION = r"[(\[<.]|::|->|^[*&_]"

CODE_WORDS = word_set(
    "str string bytes int bool boolean number any unknown object text char varchar self this new "
    "await async not lambda function if else return value val data input result env line arg args "
    "the a an is to for of and or in with was when must can "
    "flag flags option options argument parameter "
    "invalid missing expired failed incorrect include omit same-origin inherit read write"
)


def _is_identifier(name: str, separator: str, word: str, after: str) -> bool:
    """Tell whether a plain word is a variable or a type rather than a password."""
    is_spaced = separator.strip() != ":" and separator.startswith(" ")
    repeats_name = split_name(word) == split_name(name)
    if split_name(word)[:1] == split_name(name) and word.startswith(f"{name}_"):
        return separator != "="  # As in `"pass1": pass1_label`.
    if has_letter_and_digit(word):
        if regex(_INTEGER_TYPE).match(word):
            return True
        is_variable = repeats_name or names_a_secret(word[:-1])  # As in `password2`.
        return is_variable and is_spaced
    if repeats_name or regex(_CODE_CONTINUES).match(after) or regex(_TYPE_NAME).match(word):
        return True
    if is_spaced or word.isupper():
        return "_" in word or names_a_secret(word)
    return False


def is_code(name: str, separator: str, value: str, after: str) -> bool:
    """Tell `password=args.pw` and `password: str` from `password=hunter2`."""
    if name.isupper() and separator == "=":  # The shell's form, in which nearly all is literal.
        return bool(regex(_REFERENCE).match(value))
    if value.endswith("):") and is_code(name, separator, value[:-2], "):"):
        return True  # The last of a function's parameters, before its return type.
    if value.lower() in CODE_WORDS or value.lstrip("&").startswith(("(", "[", "{")):
        return True
    if regex(_CALL).match(value) or regex(_SMALL_NUMBER).match(value):
        return True
    if looks_generated(value) or not regex(_EXPRESSION).match(value):
        return bool(regex(_SEVERAL_PIECES_OF_CODE).match(value))
    if regex(_CODE_PUNCTUATION).search(value):
        return not regex(_PASSWORD_WITH_PUNCTUATION).match(value)
    return _is_identifier(name, separator, value, after)

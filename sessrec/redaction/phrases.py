"""Secrets that have spaces in them and no quotes of their own to show where they end."""

from sessrec.redaction.name_kinds import names_a_secret, word_set
from sessrec.redaction.shapes import is_pronounceable
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import looks_generated, regex

_FIRST_GROUP = r"[A-Za-z0-9]{3,8}+(?= )"
_COMMON_WORDS = CODE_WORDS | word_set(
    "are has have had you your our its that than then them they there these will would should "
    "been being does from into only also more some very too but all now use used uses needs "
    "long short empty wrong reset still never after before which what where while on at as by so "
    "via when until works"
)
_OPERATOR_WORDS = word_set("if else or and not as for")
_WORD = r"""(?:[^\s\x00"'`\\;=|<>()\[\]{}]|(?<=\w)'(?=\w)){1,40}+"""
# 24 words make the longest recovery phrase.
_PHRASE = rf"{_WORD}(?: {{1,2}}(?!#|//|&&){_WORD}){{1,23}}+"
_END_OF_LINE = r"[ \t]{0,40}+(?:[\r\n\x00]|\\[nr]|\Z|(?<=[ \t])(?:#|//))"
# Indentation, a line number, a diff or list mark, or the file name that grep puts first.
_START_OF_LINE = (
    r"(?:\A|[\n\x00]|\\n)(?:[\w./-]{1,60}+:)?[\s\d:\u2192+>#*-]*+(?:(?:export|set|ENV) )?[\w.-]*+\Z"
)
_LOOK_BACK = 120
# After `NAME=value` the shell runs the next word.
_PROGRAMS = word_set(
    "sh bash zsh env sudo exec time make just cmake git gh ssh curl wget docker docker-compose "
    "podman kubectl helm terraform ansible ansible-playbook aws az gcloud psql pg_dump pg_restore "
    "mysql mysqldump mongosh redis-cli python python3 pytest pip uv uvx poetry tox flask uvicorn "
    "gunicorn celery alembic node npm npx pnpm yarn bun deno tsx jest vitest next prisma ruby "
    "rails rake bundle rspec php composer go cargo java mvn gradle dotnet mix restic borg sshpass"
)
_WITHIN_A_COMMAND = r"(?: --?[a-z-]++|&&|;|\$|=\S*+|\b(?:env|sudo|make)) \Z"
_COMMAND_SYNTAX = r" (?:--?[A-Za-z]|[.~]{0,2}/|\$\w)|\w/\w|\w\.(?:sh|py|js|ts|rb|php)\b"


def grouped_span(text: str, start: int) -> Span | None:
    """Three or more groups of one length, as app passwords and recovery codes are shown."""
    first = regex(_FIRST_GROUP).match(text, start)
    if not first:
        return None
    group = rf" [A-Za-z0-9]{{{len(first[0])}}}(?![\w=/-])"
    rest = regex(rf"(?:{group}){{2,15}}").match(text, first.end())
    if not rest:
        return None
    groups = [first[0], *rest[0].split()]
    # The sentence around it may go on with a word of the same length.
    while groups and groups[-1].lower() in _COMMON_WORDS:
        groups.pop()
    if len(groups) < 3 or groups[0].lower() in _COMMON_WORDS or groups[1] in _PROGRAMS:
        return None
    found = " ".join(groups)
    if len(groups) == 3 and found.replace(" ", "").isalpha() and not found.isupper():
        return None  # Three words are too often alike by chance.
    return start, start + len(found)


def random_groups_span(text: str, start: int) -> Span | None:
    """For places where only the groups themselves can show that they are no sentence."""
    span = grouped_span(text, start)
    if span is None:
        return None
    groups = text[start : span[1]].split()
    return None if all(map(is_pronounceable, groups)) else span


def _fills_its_place(text: str, name_start: int, end: int) -> bool:
    """True if the setting is all of a line, of a quoted argument or of a `;`-separated field."""
    before = text[max(name_start - _LOOK_BACK, 0) : name_start]
    opening = before[-1:]
    if opening in ('"', "'", "`", ";") and text.startswith((opening, '\\"', '"'), end):
        return True
    if not regex(_END_OF_LINE).match(text, end):
        return False
    return opening == ";" or bool(regex(_START_OF_LINE).search(before))


def _ends_a_remark(name: str, words: list[str], before: str) -> bool:
    """True for "my .env has NAME=two words", but not for "set NAME=word and restart"."""
    if not name.isupper() or words[0].endswith((".", ",")) or words[1].lower() in _COMMON_WORDS:
        return False
    if "then" in words or "and" in words:
        return False
    return not regex(_WITHIN_A_COMMAND).search(before)


def _reads_as_description(name: str, words: list[str]) -> bool:
    # A variable is seldom described in place, so there a small word later on proves nothing.
    telling = _OPERATOR_WORDS if name.isupper() else CODE_WORDS
    if words[0].lower() in CODE_WORDS:
        return True
    for word in words:
        if word.lower() in telling or names_a_secret(word) or word.endswith((".", ",")):
            return True
        if not regex(r"\w|[^\x00-\x7f]").search(word):  # An operator.
            return True
    return False


def phrase_span(name: str, separator: str, text: str, start: int) -> Span | None:
    """All the words of a setting, unless they read as a command, as code or as a description."""
    phrase = regex(_PHRASE).match(text, start)
    if not phrase:
        return None
    words = phrase[0].split()
    if looks_generated(words[0]):
        return None  # It is whole, and something else follows it.
    name_start = start - len(separator) - len(name)
    before = text[max(name_start - _LOOK_BACK, 0) : name_start]
    ends_its_line = regex(_END_OF_LINE).match(text, phrase.end())
    ends_a_remark = separator == "=" and ends_its_line and _ends_a_remark(name, words, before)
    if not ends_a_remark and not _fills_its_place(text, name_start, phrase.end()):
        return None

    if separator == "=":
        if words[1] in _PROGRAMS or regex(_COMMAND_SYNTAX).search(phrase[0]):
            return None
        is_keyword_argument = not name.isupper() and words[0].endswith(",")
        return None if is_keyword_argument else phrase.span()

    # At the margin, `password: reject empty input` is the subject of a commit.
    is_indented = text.endswith(("  ", "\t", "."), 0, name_start)
    is_subject = separator.startswith(":") and name.lower() == "password" and not is_indented
    if is_subject and len(words) < 4 and words[0].isalpha():
        return None
    if _reads_as_description(name, words):
        return None
    return phrase.span()

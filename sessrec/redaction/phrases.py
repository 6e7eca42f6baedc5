"""Secrets that have spaces in them and no quotes of their own to show where they end."""

from sessrec.redaction.name_kinds import names_a_secret
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import looks_generated, regex, text_before
from sessrec.redaction.vocabulary import word_set

_SMALL_WORDS = CODE_WORDS | word_set(
    "are has have your that than then them they will been does from into only also more some very "
    "used uses long what on at as by so via until works"
)
_GROUP = rf"(?!(?:{'|'.join(sorted(_SMALL_WORDS))})\b)"
_GROUPS = "|".join(
    rf"{_GROUP}[A-Za-z0-9]{{{n}}}(?: {_GROUP}[A-Za-z0-9]{{{n}}}(?![\w=/-])){{3,15}}"
    for n in (4, 5, 6)
)
_WORD = r"""(?:[^\s\x00"'`\\;=|<>()\[\]{}]|(?<=\w)'(?=\w)){1,40}+"""
# 24 words make the longest recovery phrase. It fills its line, its quotes or its field.
_PHRASE = rf"""(?x) {_WORD} (?: [ ]{{1,2}} (?!\#|//|&&) {_WORD} ){{1,23}}+
    (?= [ \t]{{0,40}}+ (?:[\r\n\x00]|\\[nr]|\Z|(?<=[ \t])(?:\#|//)) | \\?["'`;] )
"""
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
_SENTENCE_OR_CODE = r"[.,](?: |$)| (?:(?=[\x00-\x7f])[^\w\s])++(?: |$)| (?:if|else|or|and|then) "


def grouped_span(text: str, start: int) -> Span | None:
    """Return four or more groups of one length, as app passwords and recovery codes are shown."""
    groups = regex(_GROUPS).match(text, start)
    return groups.span() if groups else None


def phrase_span(name: str, separator: str, text: str, start: int) -> Span | None:
    """Return all the words of a setting, unless they read as a command, code or a description."""
    phrase = regex(_PHRASE).match(text, start)
    if not phrase or regex(_SENTENCE_OR_CODE).search(phrase[0]):
        return None
    words = phrase[0].split()
    if looks_generated(words[0]) or words[0].lower() in CODE_WORDS:
        return None
    before = text_before(text, start - len(separator) - len(name), 120)

    if separator == "=":
        is_command = words[1] in _PROGRAMS or regex(_COMMAND_SYNTAX).search(phrase[0])
        is_remark = words[1] in _SMALL_WORDS and regex(r"[a-z] \Z").search(before)
        if not name.isupper() and regex(r"[^\s\d>#*+-] [\w.-]*+\Z").search(before):
            return None  # Within a line, only a variable's value goes on after a space.
        if is_command or is_remark or regex(_WITHIN_A_COMMAND).search(before):
            return None
    elif not name.isupper():
        # At the margin, `password: reject empty input` is the subject of a commit.
        is_subject = separator.startswith(":") and name.lower() == "password" and len(words) < 4
        if is_subject and not before.endswith(("  ", "\t", ".")):
            return None
        if any(word.lower() in CODE_WORDS or names_a_secret(word) for word in words):
            return None
    return phrase.span()

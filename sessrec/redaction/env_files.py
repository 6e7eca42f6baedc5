"""Which files hold a project's environment variables, and which of their values are secret."""

import io
from urllib.parse import unquote

from dotenv.parser import parse_stream

from sessrec.base.text import split_mark
from sessrec.redaction.name_kinds import is_harmless, kind_of
from sessrec.redaction.rules import find_secrets
from sessrec.redaction.shapes import (
    Likeness,
    is_id,
    is_pronounceable,
    is_uuid,
    looks_random,
    password_likeness,
)
from sessrec.redaction.values import is_placeholder, regex
from sessrec.redaction.vocabulary import word_set

_ENV_FILE = r"\.(?:env|envrc|flaskenv)(?:[._-].*)?|.+\.env(?:\..+)?|\.dev\.vars(?:\..+)?"
_TEMPLATE_WORDS = word_set("example examples sample template tmpl tpl dist defaults schema j2")
_CODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".py", ".md", ".go", ".rs")
_SHORTEST = 6
_LONGEST_ORDINARY_WORD = 11


def is_env_file(name: str) -> bool:
    """Tell whether a file's name is like `.env.local` or `prod.env`, and not a template's."""
    name = name.lower()
    if not regex(_ENV_FILE).fullmatch(name) or name.endswith(_CODE_SUFFIXES):
        return False
    return _TEMPLATE_WORDS.isdisjoint(regex(r"[._-]").split(name))


def _is_distinctive(value: str) -> bool:
    """Tell whether masking the value everywhere would spare ordinary words and numbers."""
    if len(value) < _SHORTEST or is_placeholder(value):
        return False
    if value.isdigit():
        return len(value) >= 8 and value not in "01234567890"
    if regex(r"[A-Z]?[a-z_-]++|[A-Z_-]++").fullmatch(value):
        is_random = value.isalpha() and len(value) >= 10 and not is_pronounceable(value)
        return is_random or len(value) > _LONGEST_ORDINARY_WORD
    return True


def _is_secret(name: str, value: str) -> bool:
    if is_harmless(name) or regex(r"\w++://").match(value):
        return False
    if kind_of(name.upper()) or password_likeness(value[:100]) is Likeness.STRONG:
        return True
    return looks_random(value) and not is_uuid(value) and not is_id(value)


def secrets_in(text: str) -> set[str]:
    """Return the secret values in the text of an env file that are safe to mask everywhere."""
    text = split_mark(text)[1].replace("\r\n", "\n")
    secrets = set()
    ordinary = set()
    for binding in parse_stream(io.StringIO(text)):
        value = (binding.value or "").strip()
        if binding.key and _is_secret(binding.key, value):
            secrets.add(value)
            continue
        ordinary.add(value)
        # The rules find a password in a URL, and one in a comment or a malformed line.
        line = binding.original.string
        for start, end in find_secrets(line):
            secrets.update([line[start:end], unquote(line[start:end])])
    # A password that is also the name of the user or the database is a word of the project.
    names = {value for value in ordinary if regex(r"[a-z_-]++").fullmatch(value)}
    return set(filter(_is_distinctive, secrets - names))

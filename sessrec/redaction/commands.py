"""Arguments that are a secret whatever they look like, because of the program that takes them."""

import re
from collections.abc import Iterator

from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import (
    is_placeholder,
    looks_generated,
    peek_value,
    regex,
    value_span,
)

# Up to a line break, pipe or separator outside quotes.
_ARGUMENTS = r"""(?:[^\n\x00|;&"'\\]++|\\\r?[\s\S]|"(?:[^"\\]++|\\[\s\S])*"?|'[^']*+'?|(?<=\w)&)*"""
_USER = r"""(?=\\?["']?[^\s:"']{0,100}+:)"""
_SPACE = r"(?:[ =]++|(?=\S))"
_STORE = r"secrets?(?:[ :](?:set|put|create|add)|(?<=[te]-secret)(?:-value)?| generic)"
_VALUE_OPTION = r"(?:(?:--body|--value|--secret-string|<<<)[ =]++|-b *+)"

# Hint, program, option. Group `user` marks an argument of the form user:password.
_COMMANDS = (
    # "mysql" is also a common folder, library and container name.
    ("mysql", r"mysql[a-z_]{0,12}", r"-p(?!\d++:\d|(?:rint0?|ath|erm|rune|thread)\b)(?=\S)"),
    ("mariadb", r"mariadb[a-z-]{0,12}", r"-p(?!\d++:\d)(?=\S)"),
    ("mongo", r"mongo(?:sh|dump|restore|export|import)?", r"-p ++(?!\d++:\d)"),
    ("sshpass", r"sshpass(?= ++-p)", r"(?<=sshpass )-p *+"),
    ("login", r"(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login", rf"-p{_SPACE}"),
    ("redis-cli", "redis-cli", r"-a ++"),
    ("sqlcmd", "sqlcmd", r"-P *+"),
    ("ldap", r"ldap(?:search|add|modify|delete|passwd|whoami)", r"-w *+"),
    ("zip ", r"(?:un)?zip", r"-P ++"),
    ("7z", r"7z[az]?", r"-p(?=\S)"),
    ("ssh-keygen", "ssh-keygen", r"-[NP] ++"),
    ("-password", r"security add-(?:generic|internet)-password", r"-w ++"),
    ("secret", _STORE, _VALUE_OPTION),
    ("secret", _STORE, r"(?:--from-literal[ =]['\"]?)?(?<![^ ='\"])\w[\w.-]{0,80}+=(?!=)"),
    ("secret", r'"secret", "set",', r'"--body", '),
    ("vault ", r"vault (?:kv (?:put|patch)|write)", r"\w{1,80}+=(?!@)"),
    ("securestring", r"put-parameter(?=[^\n]{0,300}SecureString)", _VALUE_OPTION),
    ("openssl", "openssl", r"(?:pass:|-k ++)"),
    (
        "curl",
        r"curl(?:\.exe)?",
        rf"(?:(?P<user>(?:--(?:proxy-)?user|-[fiksLSv]{{0,6}}[uU]){_SPACE}{_USER})"
        r"""|-b ++(?=\\?["']?[\w.-]{1,100}+=))""",
    ),
)


COMMAND_HINTS = tuple(hint for hint, _, _ in _COMMANDS)


def _passwords_in(command: re.Match[str], options: re.Pattern[str], text: str) -> Iterator[Span]:
    position = command.start()
    while True:
        option = options.search(text, position, command.end())
        if not option:
            return
        position = option.end()
        value = peek_value(text, position)
        user_length = 0  # With its colon.
        if option.lastgroup == "user":
            user_length = value.preview.find(":") + 1
        password = value.preview[user_length:]
        is_next_option = not value.quote and value.preview.startswith("-")
        if user_length and not password and looks_generated(value.preview[:-1]):
            yield value.start, value.start + user_length - 1  # An API key in place of the user.
        elif not is_placeholder(password) and not is_next_option:
            start, end = value_span(text, value)
            yield start + user_length, end
            position = end


def find_command_passwords(text: str, hints: set[str]) -> Iterator[Span]:
    """Yield the secret arguments of the programs whose `hints` the text has."""
    for hint, program, option in _COMMANDS:
        if hint in hints:
            for command in regex(rf"{program}(?=\s){_ARGUMENTS}").finditer(text):
                yield from _passwords_in(command, regex(rf"(?<=\s){option}"), text)

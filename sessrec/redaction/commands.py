"""Short options that take a password in one program and something harmless in the next."""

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

# Hint, program, option. Group `user` marks an argument of the form user:password.
COMMANDS = (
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
    ("openssl", "openssl", r"(?:pass:|-k ++)"),
    (
        "curl",
        r"curl(?:\.exe)?",
        rf"(?:(?P<user>(?:--(?:proxy-)?user|-[fiksLSv]{{0,6}}[uU]){_SPACE}{_USER})"
        r"""|-b ++(?=\\?["']?[\w.-]{1,100}+=))""",
    ),
)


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


def find_command_passwords(program: str, option: str, text: str) -> Iterator[Span]:
    commands = regex(rf"{program}(?=\s){_ARGUMENTS}")
    options = regex(rf"(?<=\s){option}")
    for command in commands.finditer(text):
        yield from _passwords_in(command, options, text)

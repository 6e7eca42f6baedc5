"""Commands that put a value into a store of secrets or settings, such as `gh secret set`."""

from collections.abc import Iterator
from typing import NamedTuple

from sessrec.redaction.name_kinds import could_be_secret, kind_of, word_set
from sessrec.redaction.shapes import looks_like_password, looks_random
from sessrec.redaction.source_code import CODE_WORDS
from sessrec.redaction.user_patterns import Span
from sessrec.redaction.values import is_placeholder, regex

_WRITES = r"(?:set|put|create|add|update|write|edit|patch|new)"
_THEN = r"""(?:[ :]|["'], ?["'])"""
# Hint, and the subcommand that begins with it. Whatever these commands store is a secret.
SECRET_STORES = (
    ("secret", rf"secrets?(?:{_THEN}(?:versions )?{_WRITES}|(?<=[te]-secret)(?:-value)?| generic)"),
    ("vault ", r"vault (?:kv (?:put|patch)|write)"),
)
# These store a secret only if its name or a flag says so.
SETTING_STORES = (
    ("config", rf"config(?:ure)?(?:[ :](?:vars )?{_WRITES}|(?<=git config))"),
    ("env", rf"env(?:[ :]{_WRITES}|(?<=setenv))"),
    ("variable", rf"variables?[ :]{_WRITES}"),
    ("put-parameter", "put-parameter"),
    ("set", r"set(?:x|(?<=npm set)|(?= -[gUl]?x))"),
)
_ARGUMENT = r"""(?x) (?:[ \t]|\\\r?\n)++
    ( <<< | (?!\#) (?: [^\s\x00|;&<>"'`\\()]++ | \\"[^"\n]*+" | \\[^\s"n] | (?<=\$)\([^)\n]*+\)
                     | "(?:[^"\\\n]++|\\.)*+" | '[^'\n]*+' )++ )
"""
_LIST_ITEM = r""",\s{0,40}+("(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'|[\w.]++)"""
_HERE_DOCUMENT = r""" ?<<-? ?["']?(\w{1,20}+)["']?\r?\n([\s\S]{1,4000}?)\r?\n\t*+\1\b"""
_MOST_ARGUMENTS = 40
_PIPED_IN = (
    r"""(?:echo|printf) (?:-n |["']?%s(?:\\n)?["']? )?"""
    r"""("[^"\n]++"|'[^'\n]++'|[^\s|]++) ?\|[^|\n]*+\Z"""
)
_LOOK_BACK = 400
_VALUE_FLAGS = word_set(
    "-b --body -v --value --secret-string --secret-binary --secret-value --string-value --data "
    "--plaintext --payload --text <<<"
)
_NAME_FLAGS = word_set("-n --name --key")
_PAIR_FLAGS = word_set("--from-literal --secrets")
_SWITCHES = word_set(
    "-g -x -gx -Ux -lx --global --local --system --secret --secure --masked --sensitive --stage "
    "--overwrite --force --silent"
)
_SECRET_MARKS = word_set("--secret --secure --masked --sensitive SecureString")
_FILE = r"-$|@|file://|fileb://|[\w./-]*\.(?:txt|json|ya?ml|pem|key|crt|env)$"


class _Argument(NamedTuple):
    start: int
    text: str

    def unquoted(self) -> "_Argument":
        quoted = regex(r"""(\\?["'])(.*)\1""").fullmatch(self.text)
        if not quoted:
            return self
        return _Argument(self.start + quoted.start(2), quoted[2])

    def after_equals(self) -> "_Argument":
        length = self.text.index("=") + 1
        return _Argument(self.start + length, self.text[length:]).unquoted()


class _Setting(NamedTuple):
    name: str
    value: _Argument
    is_operand: bool = False


def _read_arguments(text: str, position: int) -> tuple[list[_Argument], int]:
    """Those of one command, and where they end."""
    is_list = text[position] in "\"'"  # As a program passes them: ["secret", "set", "NAME"].
    pattern = regex(_LIST_ITEM if is_list else _ARGUMENT)
    if is_list:
        position += 1
    arguments: list[_Argument] = []
    while len(arguments) < _MOST_ARGUMENTS:
        match = pattern.match(text, position)
        if not match:
            break
        is_variable = is_list and match[1][0] not in "\"'"
        argument = _Argument(match.start(1), "$VARIABLE" if is_variable else match[1])
        arguments.append(argument.unquoted())
        position = match.end()
    return arguments, position


def _with_their_flags(arguments: list[_Argument]) -> Iterator[tuple[str, _Argument]]:
    """An operand has the empty flag."""
    flag = ""
    for argument in arguments:
        if regex(r"-b[^=]").match(argument.text):
            yield "-b", _Argument(argument.start + 2, argument.text[2:]).unquoted()
            flag = ""
        elif not regex(r"--?[A-Za-z][\w-]*+(?:=|$)|<<<").match(argument.text):
            yield flag, argument
            flag = ""
        elif "=" in argument.text:
            yield argument.text.partition("=")[0], argument.after_equals()
            flag = ""
        else:
            flag = "" if argument.text in _SWITCHES else argument.text


def _settings(arguments: list[_Argument], piped: _Argument | None) -> list[_Setting]:
    names = []
    operands = []
    values = [piped] if piped else []
    pairs = []
    for flag, argument in _with_their_flags(arguments):
        is_pair = regex(r"[\w.:/-]++=[^=]").match(argument.text)
        if flag in _VALUE_FLAGS:
            values.append(argument)
        elif flag in _NAME_FLAGS:
            names.append(argument.text)
        elif is_pair and (not flag or flag in _PAIR_FLAGS):
            pairs.append(_Setting(argument.text.partition("=")[0], argument.after_equals()))
        elif not flag:
            operands.append(argument)

    names += [operand.text for operand in operands]
    if values or pairs:
        name = names[0] if names else ""
        return pairs + [_Setting(name, value) for value in values]
    if len(operands) < 2:
        return []
    return [_Setting(operands[0].text, operands[1], is_operand=True)]


def _piped_value(text: str, command_start: int, command_end: int) -> _Argument | None:
    document = regex(_HERE_DOCUMENT).match(text, command_end)
    if document:
        return _Argument(document.start(2), document[2])
    look_from = max(command_start - _LOOK_BACK, 0)
    piped = regex(_PIPED_IN).search(text, look_from, command_start)
    if not piped:
        return None
    return _Argument(piped.start(1), piped[1]).unquoted()


def _is_secret(setting: _Setting, holds_secrets: bool, is_marked: bool) -> bool:
    value = setting.value.text
    if is_placeholder(value) or regex(_FILE).match(value[:200]) or value.lower() in CODE_WORDS:
        return False
    if is_marked or (holds_secrets and not setting.is_operand):
        return True
    kind = kind_of(regex(r"[./:]").sub("_", setting.name[-80:]))
    if kind is not None and could_be_secret(kind, value[:200]):
        # In "the secret set password flow" the words only happen to stand like a command's.
        is_sentence = setting.is_operand and setting.name.isalpha() and value.isalpha()
        return not is_sentence or setting.name.isupper()
    if not holds_secrets or setting.name in ("generic", "tls", "docker-registry"):
        return False
    return looks_random(value) or (not setting.name.islower() and looks_like_password(value))


def find_stored_values(subcommand: str, holds_secrets: bool, text: str) -> Iterator[Span]:
    commands = regex(rf"""{subcommand}(?=[ \t]|["'],)""")
    position = 0
    while True:
        command = commands.search(text, position)
        if not command:
            return
        arguments, position = _read_arguments(text, command.end())
        is_marked = any(argument.text in _SECRET_MARKS for argument in arguments)
        piped = _piped_value(text, command.start(), position)
        for setting in _settings(arguments, piped):
            if _is_secret(setting, holds_secrets, is_marked):
                yield setting.value.start, setting.value.start + len(setting.value.text)

"""The text that `echo`, `printf` and `cat` print, as far as the command line tells it."""

import re

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.programs import program_and_arguments
from sessrec.shell.syntax import UNKNOWN, Call, unescaped

_PLACEHOLDER = lazy_pattern(r"(%[-+ #\d.]*[a-zA-Z%])")


def _echoed(arguments: list[str]) -> str:
    options = ""
    while arguments and re.fullmatch(r"-[neE]+", arguments[0]):
        options += arguments[0]
        arguments = arguments[1:]
    text = " ".join(arguments)
    if "e" in options:
        text = unescaped(text)
    return text if "n" in options else text + "\n"


def _formatted(template: str, values: list[str]) -> str:
    """Fill in a template as printf does, which repeats it until the values are used up."""
    pieces = _PLACEHOLDER.split(template)
    waiting = values[::-1]
    text = []
    while True:
        for position, piece in enumerate(pieces):
            if position % 2 == 0:
                text.append(unescaped(piece))
            elif piece == "%%":
                text.append("%")
            else:
                value = waiting.pop() if waiting else ""
                text.append(value if piece in ("%s", "%d") else UNKNOWN)
        if len(waiting) in (0, len(values)):
            return "".join(text)


def input_of(call: Call) -> str:
    """Return the text that a heredoc or a pipe gives the call."""
    if call.input is not None:
        return call.input
    return output_of(call.piped_from) if call.piped_from else UNKNOWN


def output_of(call: Call) -> str:
    """Return the text that the call prints, with `UNKNOWN` for what can't be told."""
    program, words = program_and_arguments(call)
    arguments = [call.as_expanded(word) for word in words if word != "--"]
    if program == "echo":
        return _echoed(arguments)
    if program == "printf" and arguments:
        return _formatted(arguments[0], arguments[1:])
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return input_of(call)
    return "" if program in (":", "true") else UNKNOWN

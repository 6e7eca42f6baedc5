"""What a script for sed or perl makes of a line."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import re2

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.syntax import UNKNOWN, unescaped

_SUBSTITUTION = lazy_pattern(
    r"(?<![a-zA-Z_])s([/|#@,!:~%+=;])((?:\\.|(?!\1)[^\\\n])*)\1((?:\\[\s\S]|(?!\1)[^\\\n])*)\1(\w*)"
)
_INSERTION = lazy_pattern(r"(?m)(?:^|[\d$/])\s*[aic](?:\\\n?| |(?<=\d.))((?:\\\n|.)+)")
_REFERENCE = lazy_pattern(r"(\\[\s\S]|\$\{?\d\}?|\$?&)")
_QUIET = re2.Options()
_QUIET.log_errors = False


class Substitution(NamedTuple):
    """One `s/pattern/replacement/` command."""

    pattern: "re2._Regexp[str]"
    replacement: str
    most: int  # In one line. 0 is any number.

    def apply(self, line: str) -> list[str]:
        """Return the lines that this one becomes. Empty if the pattern isn't in it."""
        text, count = self.pattern.subn(self._filled_in, line, self.most)
        return text.split("\n") if count else []

    def _filled_in(self, match: "re2._Match[str]") -> str:
        def value(reference: re.Match[str]) -> str:
            name = reference[0].strip("\\${}")
            if name == "&" and reference[0] != "\\&":
                name = "0"
            if name.isdecimal() and int(name) <= self.pattern.groups:
                return match.group(int(name)) or ""
            return unescaped(reference[0]).removeprefix("\\")

        return _REFERENCE.sub(value, self.replacement)


def _as_extended(basic: str) -> str:
    """Translate one of sed's basic patterns, where a backslash gives `(` or `+` its meaning."""

    def swapped(match: re.Match[str]) -> str:
        if match[0][-1] not in "(){}+?|":
            return match[0]
        return match[0][1:] or f"\\{match[0]}"

    return re.sub(r"\\.|[(){}+?|]", swapped, basic)


@lru_cache(maxsize=256)
def substitutions_in(script: str) -> list[Substitution]:
    """List the script's `s` commands, each read as an extended and as a basic pattern."""
    found = []
    for _, pattern, replacement, flags in _SUBSTITUTION.findall(script):
        pattern = re.sub(r"\\[<>]", r"\\b", pattern).replace(UNKNOWN, ".+")
        case = "(?i)" if "i" in flags.lower() else ""
        for spelling in dict.fromkeys([pattern, _as_extended(pattern)]):
            with suppress(re2.error, UnicodeError):
                compiled = re2.compile(case + spelling, _QUIET)
                found.append(Substitution(compiled, replacement, 0 if "g" in flags else 1))
    return found


def inserted_by(script: str) -> list[str]:
    """List the lines that the script spells out, as those of sed's `a`, `i` and `c`."""
    texts = _INSERTION.findall(_SUBSTITUTION.sub("", script))
    texts += [replacement for _, _, replacement, _ in _SUBSTITUTION.findall(script)]
    lines = [line for text in texts for line in unescaped(text).split("\n")]
    return [line for line in lines if UNKNOWN not in line]

"""Rewriting shell code so that its paths to a profile's scripts lead to sessrec's own copy."""

import os
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field

from sessrec.shell import needs, syntax

_OWN_COPY = re.compile(
    r"^(?:\$\(git rev-parse --git-common-dir\)/sessrec/scripts|\$\{?SESSREC_SCRIPTS\}?)(?=/)"
)
# To these a path is a piece of text, or a file of the repo's.
_NOT_RUNNING = frozenset("echo printf grep rg git cp mv rm".split())
# `python -m` would look in the current folder first. This looks there last.
_RUN_MODULE = (
    "import importlib.util, os, runpy, sys; "
    'sys.path[0] = os.path.join(os.environ["SESSREC_SCRIPTS"], "{folder}"); '
    'importlib.util.find_spec("{module}"); sys.path.append(""); '
    'runpy.run_module("{module}", run_name="__main__", alter_sys=True)'
)


def in_own_copy(path: str) -> str:
    """Return the shell word for the own copy of a profile's file or folder."""
    return f'"$SESSREC_SCRIPTS"/{shlex.quote(path)}'


def hooks_folder_of(path: str) -> str | None:
    """Return the outermost folder around a file that is named as one for hooks."""
    found = re.match(r"(?:[^/]+/)*?[^/]*(?:hook|husky)[^/]*(?=/)", path)
    return found[0] if found else None


@dataclass
class Pointed:
    """Shell code whose paths have been rewritten to lead to the own copy of the scripts."""

    text: str
    rest: str  # The code without those paths.
    scripts: list[str] = field(default_factory=list)  # Those that the paths name.
    enters_own_copy: bool = False  # It makes a folder there the current one.


def _from_the_top(word: str, folder: str | None) -> str | None:
    """Return the path that a word names from the top, if the current folder allows telling."""
    path = _OWN_COPY.sub(".", needs.with_top_as_dot(word))
    if path != word:
        return os.path.normpath(path)
    if folder is None or re.search(r"[$`~]|^/", path):
        return None
    return os.path.normpath(os.path.join(folder, path))


class _Pointer:
    def __init__(self, text: str, scripts: Collection[str]) -> None:
        self._text = text
        self._scripts = scripts
        self._folder: str | None = "."
        self._result = Pointed("", "")

    def point(self) -> Pointed:
        result = self._result
        position = 0
        for word in syntax.words(self._text):
            new = self._replacement(word) if word.start >= position else None
            if new is None:
                continue
            kept = self._text[position : word.start]
            if word.before[-1:] == ("-m",):
                kept = re.sub(r"-m(\s+)$", r"-c\1", kept)
            result.text += kept + new
            result.rest += kept
            position = word.end
        result.text += self._text[position:]
        result.rest += self._text[position:]
        return result

    def _replacement(self, word: syntax.Word) -> str | None:
        program = word.before[0] if word.before else ""
        if program in ("cd", "pushd"):
            return self._entered(word)
        if program in _NOT_RUNNING:
            return None
        if any(_from_the_top(earlier, self._folder) in self._scripts for earlier in word.before):
            # Only the script knows what its argument is for, unless that starts at the top.
            return self._script(word, folder=None)
        command = " ".join(word.before)
        if re.search(r"\bpython[\d.]*(?: -\w+)* -m$", command):
            return self._module(word.text)
        if re.search(r"\b(?:ba|da|z)?sh -[a-z]*c$", command):
            return self._inner_line(word)
        return self._script(word, self._folder)

    def _script(self, word: syntax.Word, folder: str | None) -> str | None:
        path = _from_the_top(word.text, folder)
        is_a_bare_name = "/" not in word.text and not word.text.endswith(needs.SCRIPT_SUFFIXES)
        if path is None or path not in self._scripts or is_a_bare_name:
            return None
        self._result.scripts.append(path)
        return in_own_copy(path)

    def _entered(self, word: syntax.Word) -> str | None:
        folder = self._folder = _from_the_top(word.text, self._folder)
        if folder is None or hooks_folder_of(f"{folder}/") is None:
            return None
        run = [script.path for script in needs.scripts_run_by(self._text)]
        there = [path for path in run if path.startswith(f"{folder}/")]
        if not there or any(path not in self._scripts for path in there):
            return None
        self._result.enters_own_copy = True
        return in_own_copy(folder)

    def _module(self, module: str) -> str | None:
        stem = _from_the_top(module.replace(".", "/"), self._folder)
        files = [file for file in (f"{stem}.py", f"{stem}/__main__.py") if file in self._scripts]
        if not files:
            return None
        self._result.scripts += files
        return shlex.quote(_RUN_MODULE.format(folder=self._folder, module=module))

    def _inner_line(self, word: syntax.Word) -> str | None:
        """Rewrite the line that `sh -c` is given, if the outer shell puts nothing into it."""
        is_literal = self._text[word.start] == "'" or not re.search(r"[$`]", word.text)
        if not is_literal or self._folder != ".":
            return None
        inner = pointed(word.text, self._scripts)
        if not inner.scripts:
            return None
        self._result.scripts += inner.scripts
        self._result.enters_own_copy |= inner.enters_own_copy
        self._result.rest += f"{inner.rest}\n"
        return shlex.quote(inner.text)


def pointed(text: str, scripts: Collection[str]) -> Pointed:
    """Point a shell line or script, which starts at the top, at the own copy of these scripts."""
    return _Pointer(text, scripts).point()

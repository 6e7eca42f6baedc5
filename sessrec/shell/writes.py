"""The files that a command line writes, and what its words tell of their new lines."""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sessrec.base.patterns import lazy_pattern
from sessrec.shell import printed
from sessrec.shell.folders import resolved
from sessrec.shell.programs import git_arguments, program_and_arguments
from sessrec.shell.runs import runs_in
from sessrec.shell.syntax import UNKNOWN, Call, parse

_EDITORS = ("sed", "gsed", "perl")
_COPIERS = ("cp", "mv", "install")
_IN_PLACE = lazy_pattern(r"-[Ernspla0wuz]*i.*|--in-place.*")
_SCRIPT_OPTION = lazy_pattern(r"-[Ernspla0wuz]*e|--expression|-f")
_COPY_OPTION = lazy_pattern(r"-[mogSt]|-Dm")
_COPIES_NOTHING_CERTAIN = lazy_pattern(r"-[a-zA-Z]*[dn][a-zA-Z]*|--no-clobber|--directory")
_APPLIES_NOTHING = frozenset("--check --stat --numstat --dry-run -R --reverse --cached".split())
# These seldom fail without saying so under their own name.
_DEPENDABLE = frozenset("cd pushd mkdir cat echo printf tee touch chmod sed cp mv rm".split())


class How(Enum):
    REPLACES = auto()  # `text` is the file's new content.
    APPENDS = auto()  # `text` is what it gains.
    PATCHES = auto()  # `text` is a patch, and `path` the folder that it is applied in.
    COPIES = auto()  # `text` is the path of the source.
    EDITS = auto()  # `text` is a script for sed or perl.


class Write(NamedTuple):
    """One write to a file. In its text, `UNKNOWN` stands for what the line doesn't tell."""

    path: str  # Absolute, or from the folder that the line starts in.
    how: How
    text: str
    call: Call


class Writes(NamedTuple):
    all: list[Write]
    last_folder: str  # Where the line leaves the shell.


def _split_options(
    arguments: list[str], takes_a_value: re.Pattern[str]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the values of each option that takes one, and the operands."""
    values: dict[str, list[str]] = {}
    operands = []
    words = iter(arguments)
    for word in words:
        if takes_a_value.fullmatch(word):
            values.setdefault(word, []).append(next(words, ""))
        elif word and not word.startswith("-"):
            operands.append(word)
    return values, operands


def _script_and_files(call: Call, arguments: list[str]) -> tuple[str, list[str]]:
    values, files = _split_options(arguments, _SCRIPT_OPTION)
    scripts = [script for each in values.values() for script in each]
    if not scripts:
        scripts, files = files[:1], files[1:]
    script = UNKNOWN if "-f" in values else "\n".join(map(call.as_expanded, scripts))
    return script, files


def _copies(call: Call, arguments: list[str], folder: str) -> Iterator[Write]:
    if any(map(_COPIES_NOTHING_CERTAIN.fullmatch, arguments)):
        return
    values, files = _split_options(arguments, _COPY_OPTION)
    files += values.get("-t", [])
    for source in files[:-1]:
        target = files[-1]
        if "-t" in values or len(files) > 2 or target.endswith(("/", ".")):
            target = os.path.join(target, os.path.basename(source))
        yield Write(target, How.COPIES, resolved(source, folder), call)


def _writes_of(call: Call, folder: str) -> Iterator[Write]:
    program, arguments = program_and_arguments(call)
    if call.output:
        how = How.APPENDS if call.appends else How.REPLACES
        yield Write(call.output, how, printed.output_of(call), call)
    if program == "tee":
        how = How.APPENDS if {"-a", "--append"} & set(arguments) else How.REPLACES
        for file in arguments:
            if not file.startswith("-"):
                yield Write(file, how, printed.input_of(call), call)
    elif program in _EDITORS and any(map(_IN_PLACE.fullmatch, arguments)):
        script, files = _script_and_files(call, arguments)
        for file in files:
            yield Write(file, How.EDITS, script, call)
    elif program in _COPIERS:
        yield from _copies(call, arguments, folder)
    elif program in ("apply_patch", "applypatch", "patch") or git_arguments(call)[:1] == ["apply"]:
        is_given_as_a_word = arguments and arguments[0].startswith("*** Begin Patch")
        patch = call.as_expanded(arguments[0]) if is_given_as_a_word else printed.input_of(call)
        place = arguments[1] if arguments[1:] and arguments[0] == "-C" else "."
        if _APPLIES_NOTHING.isdisjoint(arguments):
            yield Write(place, How.PATCHES, patch, call)


def _is_a_log(write: Write, command: str) -> bool:
    """Tell whether the file only keeps what a check or a server printed."""
    if write.text != UNKNOWN or write.how is How.EDITS:
        return False
    printer = write.call.piped_from if write.call.program == "tee" else write.call
    is_a_check = any(run.call is printer and run.purpose for run in runs_in(command))
    return is_a_check or write.path.endswith(".log")


@lru_cache(maxsize=4096)
def writes_in(command: str) -> Writes:
    """List what the line writes if all of it runs, in order."""
    line = parse(command)
    found = []
    folders: dict[tuple[int, ...], str] = {(): "."}  # Of the shell and each subshell.
    for call in line.calls if line.is_understood else ():
        shell = call.subshells
        while shell not in folders:
            shell = shell[:-1]
        folder = folders[shell]
        if call.program in ("cd", "pushd", "popd"):
            target = call.words[-1] if call.words[1:] else "~"
            is_known = call.program != "popd" and target != "-"
            folders[call.subshells] = _path(target, folder) if is_known else ""
            continue
        for write in _writes_of(call, folder):
            path = _path(write.path, folder)
            if path and not path.startswith("/dev/") and not _is_a_log(write, command):
                found.append(write._replace(path=path))
    return Writes(found, folders[()])


def edit_scripts(command: str) -> list[str]:
    """List the scripts with which the line edits files in place, whichever files those are."""
    scripts = []
    for call in parse(command).calls:
        starts = [at for at, word in enumerate(call.words) if word in _EDITORS]
        arguments = call.words[starts[0] + 1 :] if starts else []
        if any(map(_IN_PLACE.fullmatch, arguments)):
            scripts.append(_script_and_files(call, arguments)[0])
    return scripts


def _path(word: str, folder: str) -> str:
    """Resolve a word to a path. It is empty if the word or the folder is not known."""
    path = resolved(word, folder)
    if re.search(r"[`{\n\0]|^[<>]?\(", path):
        return ""
    return path if folder or os.path.isabs(path) else ""


def _complains(name: str, output: str) -> bool:
    """Tell whether the output has an error of that program's, or the shell's about that file."""
    shell = r"(?:\S+:(?: line)? ?(?:\d+: ?)?)?"
    return f"{name}:" in output and bool(re.search(rf"(?m)^{shell}{re.escape(name)}:", output))


def took_place(write: Write, command: str, has_failed: bool, output: str) -> bool:
    """Tell whether the write was carried out, given how the whole line ended."""
    if write.call.is_heard and not has_failed:
        return True
    needed = [write.call]
    for call in needed:
        needed += [each for each in call.requires if not any(each is seen for seen in needed)]
    names = [call.program for call in needed] + [write.call.output or write.path]
    if write.how is How.PATCHES:
        names.append("error")
    if any(_complains(name, output) for name in names):
        return False
    if write.call.stands_in_for and UNKNOWN in write.text:
        return False
    if not has_failed:
        return True
    is_last = write.call is parse(command).calls[-1]
    return not is_last and all(call.program in _DEPENDABLE for call in needed[1:])

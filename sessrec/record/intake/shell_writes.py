"""Working out the files that a finished command wrote, and hashing the lines that it spells out."""

import glob
import os
from collections.abc import Callable, Iterator

from sessrec.agents import apply_patch, changes
from sessrec.agents.changes import Precision, TextChange
from sessrec.agents.facts import Fact, WrittenFile
from sessrec.base.patterns import lazy_pattern
from sessrec.record.intake.line_hashes import added_by, is_generated
from sessrec.shell.syntax import UNKNOWN
from sessrec.shell.writes import How, Write, took_place, writes_in

_DIFF_HEADER = lazy_pattern(r"(?m)^--- .*\n\+\+\+ (?:b/)?([^\t\n]+).*\n")


def _start_folder(fact: Fact, last_folder: str) -> str:
    """Find where the line began. Some agents report the folder that it ended in."""
    folder = os.path.join(fact.cwd or "", fact.workdir or "").rstrip("/")
    if folder.endswith(f"/{last_folder}") and not os.path.isdir(f"{folder}/{last_folder}"):
        return folder.removesuffix(f"/{last_folder}")
    return folder


def _patched(patch: str) -> dict[str, TextChange]:
    if "*** Begin Patch" in patch:
        return apply_patch.changes_by_path(patch, add_overwrites=True)
    _, *parts = _DIFF_HEADER.split(patch)
    diffs = zip(parts[::2], parts[1::2], strict=True)
    return {path: changes.of_unified_diff(diff) or changes.NO_LINES for path, diff in diffs}


def _files_of(write: Write, start: str) -> list[str]:
    """List the files that a write's path stands for, which may be a pattern or a folder."""
    path = os.path.normpath(os.path.join(start, write.path))
    if write.how is How.COPIES and os.path.isdir(path):
        is_a_folder = os.path.isdir(os.path.join(start, write.text))
        path = os.path.join(path, os.path.basename(write.text))
        if is_a_folder or not os.path.isfile(path):
            return []
    if "*" in path:
        return sorted(glob.glob(path)) if write.how is How.EDITS else []
    return [path]


def _changes(write: Write, start: str) -> Iterator[tuple[str, TextChange | None]]:
    if write.how is How.PATCHES:
        for path, change in _patched(write.text).items():
            yield os.path.normpath(os.path.join(start, write.path, path)), change
        return
    for path in _files_of(write, start):
        if write.how is How.REPLACES:
            yield path, TextChange("", write.text, Precision.WHOLE_FILE)
        elif write.how is How.APPENDS:
            yield path, TextChange("", write.text, Precision.EXACT)
        else:
            yield path, None


def _known_lines(change: TextChange) -> TextChange:
    lines = [line for line in change.after.split("\n") if UNKNOWN not in line]
    return change._replace(after="\n".join(lines))


def written_by(
    fact: Fact, command: str, output: str, redact: Callable[[str], str]
) -> tuple[WrittenFile, ...]:
    """List the files that the command wrote. `command` is whole, and not yet redacted."""
    writes, last_folder = writes_in(command)
    if not writes or not fact.cwd or "\0" in fact.cwd + (fact.workdir or ""):
        return ()
    start = _start_folder(fact, last_folder)
    parts: dict[str, list[TextChange]] = {}
    for write in writes:
        if not took_place(write, command, bool(fact.exit_code), output):
            continue
        for path, change in _changes(write, start):
            if write.how is How.COPIES:
                source = os.path.normpath(os.path.join(start, write.text))
                parts[path] = list(parts.get(source, []))
            elif write.how is How.REPLACES or path not in parts:
                parts[path] = []
            if change:
                parts[path].append(_known_lines(change))
    files = []
    for path, its_parts in parts.items():
        has_lines = any(part.after for part in its_parts) and not is_generated(path)
        lines = added_by(changes.joined(its_parts), redact) if has_lines else None
        if "/.git/" not in path and "\0" not in path:
            files.append(WrittenFile(path, lines))
    return tuple(files)

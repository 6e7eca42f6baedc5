"""Made-up turns of a coding session: a prompt, tool calls with their results, and a reply."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.filler import Filler

Json = dict[str, Any]
_FAILING_COMMANDS = 0.15


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    shown: str  # The result as the model sees it.
    response: Json | None  # The result as hooks see it. None if the call failed.
    id: str


@dataclass(frozen=True)
class Turn:
    id: str
    prompt: str
    reply: str
    calls: list[Call] = field(default_factory=list)


def _call(filler: Filler, tool: str, arguments: Json, shown: str, response: Json | None) -> Call:
    return Call(tool, arguments, shown, response, filler.identifier("toolu"))


def read(filler: Filler, repo: Path) -> Call:
    path, content = str(repo / filler.path()), filler.code(80)
    lines = content.split("\n")
    shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
    file = {"filePath": path, "content": content, "startLine": 1}
    response = {"type": "text", "file": file | {"numLines": len(lines), "totalLines": len(lines)}}
    return _call(filler, "Read", {"file_path": path}, shown, response)


def search(filler: Filler, repo: Path) -> Call:
    files = [filler.path() for _ in range(filler.around(6))]
    response = {"mode": "files_with_matches", "filenames": files, "numFiles": len(files)}
    arguments = {"pattern": Path(files[0]).stem, "path": str(repo)}
    return _call(filler, "Grep", arguments, "\n".join(files), response)


def passing_command(filler: Filler, command: str, output: str) -> Call:
    response = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
    return _call(filler, "Bash", {"command": command}, output, response)


def failing_command(filler: Filler) -> Call:
    output = f"Exit code 1\n{filler.output(25)}"
    return _call(filler, "Bash", {"command": filler.command()}, output, None)


def command(filler: Filler, repo: Path) -> Call:
    if filler.random.random() < _FAILING_COMMANDS:
        return failing_command(filler)
    return passing_command(filler, filler.command(), filler.output(15))


def edit(filler: Filler, repo: Path) -> Call:
    path, old, new = str(repo / filler.path()), filler.code(5), filler.code(8)
    removed, added = old.split("\n"), new.split("\n")
    hunk = {
        "oldStart": 1,
        "oldLines": len(removed),
        "newStart": 1,
        "newLines": len(added),
        "lines": [*(f"-{line}" for line in removed), *(f"+{line}" for line in added)],
    }
    response = {
        "filePath": path,
        "oldString": old,
        "newString": new,
        "originalFile": f"{old}\n{filler.code(120)}",
        "structuredPatch": [hunk],
        "userModified": False,
        "replaceAll": False,
    }
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    return _call(filler, "Edit", arguments, f"Edited {path}", response)


def write(filler: Filler, repo: Path) -> Call:
    path, content = str(repo / filler.path()), filler.code(60)
    response = {"type": "create", "filePath": path, "content": content, "structuredPatch": []}
    return _call(filler, "Write", {"file_path": path, "content": content}, f"Made {path}", response)


def turn_of(filler: Filler, calls: list[Call]) -> Turn:
    identity = filler.uuid()
    # The tags let a benchmark find each prompt and reply in any program's output.
    prompt = f"Task{identity[:8]}: {filler.prose(3)}"
    return Turn(identity, prompt, f"Done{identity[:8]}. {filler.prose(8)}", calls)


def random_turn(filler: Filler, repo: Path) -> Turn:
    shares = {command: 35, read: 28, edit: 22, search: 11, write: 4}
    makers = filler.random.choices(list(shares), list(shares.values()), k=filler.around(6) - 1)
    return turn_of(filler, [make(filler, repo) for make in makers])


def small_turn(filler: Filler, repo: Path) -> Turn:
    """Eight calls that each hold a line or two, so that a transcript has many small records."""
    calls = []
    for _ in range(2):
        path, old, new = str(repo / filler.path()), filler.code(1), filler.code(1)
        change = {"file_path": path, "old_string": old, "new_string": new}
        calls += [
            search(filler, repo),
            _call(filler, "Read", {"file_path": path}, filler.code(2), {"type": "text"}),
            _call(filler, "Edit", change, f"Edited {path}", {"filePath": path}),
            passing_command(filler, filler.command(), filler.output(2)),
        ]
    return turn_of(filler, calls)

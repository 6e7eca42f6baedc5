"""Printing. Everything that could hold outside text goes through here, and is made harmless."""

import io
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO

import typer

from sessrec.base.text import visible

if TYPE_CHECKING:
    from sessrec.planner.findings import Finding

Cell = str | tuple[str, str]  # Text, or text and a colour.


def has_colours(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*cells: Cell, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    parts = []
    for cell in cells:
        text, colour = (cell, "") if isinstance(cell, str) else cell
        styles: dict[str, Any] = {colour: True} if colour in ("bold", "dim") else {"fg": colour}
        parts.append(
            typer.style(visible(text), **styles)
            if colour and has_colours(stream)
            else visible(text)
        )
    encoding = stream.encoding or "utf-8"
    print("".join(parts).encode(encoding, "replace").decode(encoding), file=stream)


class _Screen(io.StringIO):
    """Collects what is printed for a terminal."""

    encoding = "utf-8"

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    """Output that is taller than the terminal goes through the user's pager."""
    if not sys.stdout.isatty():
        yield
        return
    import signal
    import subprocess

    with redirect_stdout(_Screen()) as screen:
        yield
    text, pager = screen.getvalue(), os.environ.get("PAGER", shutil.which("less") or "")
    content = text.encode(sys.stdout.encoding, "replace")
    if pager and text.count("\n") >= shutil.get_terminal_size().lines:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's.
        environment = {"LESS": "FRX", **os.environ}
        if subprocess.run(pager, shell=True, input=content, env=environment).returncode != 127:
            return
    sys.stdout.buffer.write(content)


def wrapped(text: str, indent: int) -> str:
    """Folded at spaces to fit a terminal. A pipe gets the lines whole."""
    lines = visible(text).split("\n")
    if sys.stdout.isatty():
        import textwrap

        width = max(shutil.get_terminal_size().columns - indent, 10)
        lines = [part for line in lines for part in textwrap.wrap(line, width) or [""]]
    return f"\n{' ' * indent}".join(lines)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2))


def state_colour(state: str) -> str:
    if state == "ok":
        return "green"
    return "red" if state in ("broken", "blocked", "missing") else "yellow"


def print_findings(where: str, findings: "Iterable[Finding]") -> None:
    """Findings that several layers share are printed once."""
    layers: dict[tuple[str, str, str | None], list[str]] = {}
    for finding in findings:
        layers.setdefault((finding.state, finding.detail, finding.fix), []).append(finding.layer)
    for (state, detail, fix), names in layers.items():
        label = "note" if state == "ok" else state
        subject = " ".join(filter(None, (where, f"[{', '.join(dict.fromkeys(names))}]")))
        say((label, state_colour(state)), " ", (subject, "bold"), f" {detail}")
        if fix:
            say(("  fix: ", "dim"), fix)

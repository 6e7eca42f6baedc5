"""Printing. Everything that could hold outside text goes through here, and is made harmless."""

import io
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO, TypeVar

import typer

from sessrec.base.text import visible
from sessrec.views.results import ReadResult, to_json, why_more_is_coming

Cell = str | tuple[str, str]  # Text, or text and a colour.
Result = TypeVar("Result")


def has_colours(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def text_and_colour(cell: Cell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else cell


def _coloured(text: str, colour: str) -> str:
    if colour == "bold":
        return typer.style(text, bold=True)
    if colour == "dim":
        return typer.style(text, dim=True)
    return typer.style(text, fg=colour)


def say(*cells: Cell, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    line = ""
    for text, colour in map(text_and_colour, cells):
        if colour and has_colours(stream):
            line += _coloured(visible(text), colour)
        else:
            line += visible(text)
    print(line, file=stream)


def note(text: str, label: str = "note") -> None:
    say((f"{label}: ", "yellow"), text, err=True)


def print_json(result: object) -> None:
    print(json.dumps(to_json(result), indent=2))


def present(result: Result, as_json: bool, for_people: Callable[[Result], None]) -> None:
    """Print a result as JSON or for people."""
    if as_json:
        print_json(result)
    else:
        for_people(result)
    if isinstance(result, ReadResult) and result.more_coming:
        sys.stdout.flush()
        note(why_more_is_coming())
    if isinstance(result, ReadResult) and result.missing:
        sys.stdout.flush()
        note(result.missing)


class _Screen(io.StringIO):
    """Collects what is printed for a terminal."""

    encoding = "utf-8"

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    """Send output that is taller than the terminal through the user's pager."""
    if not sys.stdout.isatty():
        yield
        return
    import signal
    import subprocess

    with redirect_stdout(_Screen()) as screen:
        yield
    text = screen.getvalue()
    content = text.encode(sys.stdout.encoding, "replace")
    pager = os.environ.get("PAGER", shutil.which("less") or "")
    if pager and text.count("\n") >= shutil.get_terminal_size().lines:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's.
        done = subprocess.run(pager, shell=True, input=content, env={"LESS": "FRX", **os.environ})
        if done.returncode != 127:  # The shell found no such program.
            return
    sys.stdout.buffer.write(content)


def wrapped(text: str, indent: int) -> str:
    """Wrap and indent text to fit a terminal. For a pipe, lines stay whole."""
    line_break = "\n" + " " * indent
    lines = visible(text).split("\n")
    if not sys.stdout.isatty():
        return line_break.join(lines)
    import textwrap

    width = max(shutil.get_terminal_size().columns - indent, 10)
    folded = []
    for line in lines:
        folded += textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""]
    return line_break.join(folded)


def state_colour(state: str) -> str:
    if state == "ok":
        return "green"
    return "red" if state in ("broken", "blocked", "missing") else "yellow"

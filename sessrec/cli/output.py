"""Printing. Everything that could hold outside text goes through here, and is made harmless."""

import io
import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO

import typer

from sessrec.plain_text import one_line, visible

if TYPE_CHECKING:
    from sessrec.layers.pieces import Finding

Cell = str | tuple[str, str]  # Text, or text and a colour.
_FEWEST_FOR_A_BAR = 10


def _colours(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*cells: Cell, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    parts = []
    for cell in cells:
        text, colour = (cell, "") if isinstance(cell, str) else cell
        styles: dict[str, Any] = {colour: True} if colour in ("bold", "dim") else {"fg": colour}
        parts.append(
            typer.style(visible(text), **styles) if colour and _colours(stream) else visible(text)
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
    return (
        "green"
        if state == "ok"
        else "red"
        if state in ("broken", "blocked", "missing")
        else "yellow"
    )


def _folded_table(headings: Sequence[str], rows: list[list[tuple[str, str]]]) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(text, style) for text, style in row))
    Console(color_system="auto" if _colours(sys.stdout) else None).print(grid)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Rich takes half a millisecond a row, so it gets only what must be folded or measured."""
    pairs = (((c, "") if isinstance(c, str) else c for c in row) for row in rows)
    body = [[(one_line(text), colour) for text, colour in row] for row in pairs]
    lines = [[(heading, "bold") for heading in headings], *body]
    widths = [max(len(text) for text, _ in column) for column in zip(*lines, strict=True)]
    total = sum(widths) + 2 * (len(widths) - 1)
    plain = all(text.isascii() for row in body for text, _ in row)
    if sys.stdout.isatty() and not (plain and total <= shutil.get_terminal_size().columns):
        _folded_table(headings, body)
        return
    widths[-1] = 0
    for line in lines:
        padded = zip(line, (width and width + 2 for width in widths), strict=True)
        say(*((text.ljust(width), colour) for (text, colour), width in padded))
        if line is lines[0]:
            say("\u2500" * total)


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


@contextmanager
def progress(description: str, total: int, wanted: bool = True) -> Iterator[Callable[..., None]]:
    """Yields a function that moves a bar on, by 1 or by its argument. Only a terminal gets one."""
    if not wanted or total < _FEWEST_FOR_A_BAR or not sys.stderr.isatty():
        yield lambda amount=1: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Drawn here rather than by rich's own thread, which would keep an import from forking.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, drawn = bar.add_task(description, total=total), time.monotonic()

        def advance(amount: int = 1) -> None:
            nonlocal drawn
            bar.advance(task, amount)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield advance

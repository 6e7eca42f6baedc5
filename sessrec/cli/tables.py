"""Tables that fit the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from sessrec.base.text import one_line
from sessrec.cli.output import Cell, has_colours, say

_Lines = list[list[tuple[str, str]]]
_GAP = 2


def _folded_table(headings: Sequence[str], rows: _Lines) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(text, style) for text, style in row))
    Console(color_system="auto" if has_colours(sys.stdout) else None).print(grid)


def _measured(
    headings: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> tuple[_Lines, list[int], int]:
    """The lines with the headings first, each column's width, and the whole width."""
    pairs = (((c, "") if isinstance(c, str) else c for c in row) for row in rows)
    body = [[(one_line(text), colour) for text, colour in row] for row in pairs]
    lines = [[(heading, "bold") for heading in headings], *body]
    widths = [max(len(text) for text, _ in column) for column in zip(*lines, strict=True)]
    return lines, widths, sum(widths) + _GAP * (len(widths) - 1)


def fits(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bool:
    """A pipe takes any width."""
    if not sys.stdout.isatty():
        return True
    return _measured(headings, rows)[2] <= shutil.get_terminal_size().columns


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Rich takes half a millisecond a row, so it gets only what must be folded or measured."""
    lines, widths, total = _measured(headings, rows)
    plain = all(text.isascii() for line in lines for text, _ in line)
    if sys.stdout.isatty() and not (plain and total <= shutil.get_terminal_size().columns):
        _folded_table(headings, lines[1:])
        return
    widths[-1] = 0
    for line in lines:
        padded = zip(line, (width and width + _GAP for width in widths), strict=True)
        say(*((text.ljust(width), colour) for (text, colour), width in padded))
        if line is lines[0]:
            say("\u2500" * total)

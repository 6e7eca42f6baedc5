"""Tables that fit the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from sessrec.cli.output import Cell, has_colours, say
from sessrec.plain_text import one_line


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
    Console(color_system="auto" if has_colours(sys.stdout) else None).print(grid)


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

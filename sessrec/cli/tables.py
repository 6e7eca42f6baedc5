"""Tables that fit the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from sessrec.base.text import one_line
from sessrec.cli.output import Cell, has_colours, say, text_and_colour

_GAP = 2


class Table:
    def __init__(self, headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        self._headings = headings
        self._widths = list(map(len, headings))
        self._is_ascii = True
        self._rows = []
        for row in rows:
            cells = []
            for column, (text, colour) in enumerate(map(text_and_colour, row)):
                text = one_line(text)
                cells.append((text, colour))
                self._widths[column] = max(self._widths[column], len(text))
                self._is_ascii &= text.isascii()
            self._rows.append(cells)
        self._width = sum(self._widths) + _GAP * (len(headings) - 1)

    def fits(self) -> bool:
        """Tell whether the table fits the terminal. A pipe takes any width."""
        return not sys.stdout.isatty() or self._width <= shutil.get_terminal_size().columns

    def print(self) -> None:
        # Rich takes half a millisecond a row, so it gets only what must be folded or measured.
        if sys.stdout.isatty() and not (self._is_ascii and self.fits()):
            self._print_with_rich()
            return
        self._print_row([(heading, "bold") for heading in self._headings])
        say("\u2500" * self._width)
        for row in self._rows:
            self._print_row(row)

    def _print_row(self, row: list[tuple[str, str]]) -> None:
        padded = []
        for (text, colour), width in zip(row[:-1], self._widths, strict=False):
            padded.append((text.ljust(width + _GAP), colour))
        say(*padded, row[-1])

    def _print_with_rich(self) -> None:
        import rich.box
        import rich.console
        import rich.table
        import rich.text

        grid = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
        )
        for heading in self._headings:
            grid.add_column(heading, overflow="fold")
        for row in self._rows:
            grid.add_row(*(rich.text.Text(text, style) for text, style in row))
        rich.console.Console(color_system="auto" if has_colours(sys.stdout) else None).print(grid)

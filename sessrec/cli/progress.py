"""A progress bar, for work on many repos or transcripts."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FEWEST_FOR_A_BAR = 10


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Yields a function that moves a bar on, by 1 or by its argument. Only a terminal gets one."""
    if total < _FEWEST_FOR_A_BAR or not sys.stderr.isatty():
        yield lambda amount=1: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Drawn here rather than by rich's own thread, which would keep an import from forking.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(description, total=total)
        drawn = time.monotonic()

        def advance(amount: int = 1) -> None:
            nonlocal drawn
            bar.advance(task, amount)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield advance

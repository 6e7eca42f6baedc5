"""import."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sessrec.base.errors import SessrecError, describe
from sessrec.base.paths import absolute
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, the_record
from sessrec.cli.output import print_json, say
from sessrec.cli.progress import progress


def _summary(numbers: dict[str, int]) -> str:
    nouns = {
        "bad_lines": "bad line",
        "unknown_lines": "unknown record",
        "unmanaged_files": "unmanaged folder's transcript",
    }
    skipped = [counted(numbers[key], noun) for key, noun in nouns.items() if numbers[key]]
    mended = f" Replaced invalid characters in {counted(numbers['mended_lines'], 'line')}."
    return (
        f"Read {counted(numbers['files'], 'transcript')} ({counted(numbers['lines'], 'line')})"
        f" and added {counted(numbers['turns'], 'turn')} and"
        f" {counted(numbers['commits'], 'commit')}."
        f" Skipped {', '.join(skipped) or 'nothing'}.{mended if numbers['mended_lines'] else ''}"
    )


def import_transcripts(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Transcripts. Default: all those of managed repos.", metavar="FILE"),
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(
            help="Only this repo's. With FILE, the repo it goes to, wherever it was made."
        ),
    ] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Backfill the record from past transcripts. Doing it twice adds nothing."""
    from sessrec.record import backfill, transcripts
    from sessrec.record.places import ForcedLocator

    paths = [absolute(file) for file in files or []]
    if missing := [str(path) for path in paths if not path.is_file()]:
        fix = "Check the path, or name no file to import every transcript of the managed repos."
        raise SessrecError(f"no such file: {', '.join(missing)}", fix)
    tally, failures = transcripts.Tally(), []
    with the_record() as record, record.exclusive():
        chosen = record.registry.find(repo) if repo else None
        record.drain()
        before = backfill.totals(record.db)
        found = (
            backfill.named(paths)
            if paths
            else backfill.past(record.db, [chosen] if chosen else record.registry.active())
        )
        locator = record.locator(only=chosen)
        with progress("Importing", sum(os.path.getsize(path) for _, path in found)) as advance:
            for agent, path in found:
                if paths and chosen and (path in paths):
                    locator = ForcedLocator(record.data, record.db, record.registry, chosen)
                try:
                    transcripts.read(
                        record.db, agent, path, locator, record.redact, tally, advance=advance
                    )
                except OSError as error:
                    failures.append(describe(error))
        record.drain()
        turns, commits = (
            now - then for now, then in zip(backfill.totals(record.db), before, strict=True)
        )
    numbers = vars(tally) | {"turns": turns, "commits": commits}
    if as_json:
        print_json(numbers | {"failures": failures})
    else:
        say(_summary(numbers))
    if paths and tally.unmanaged_files and not repo:
        failures.append(
            "a transcript was made outside the managed repos; say where it goes with --repo"
        )
    if paths and tally.lines and tally.lines == tally.bad_lines + tally.unknown_lines:
        failures.append(
            "no line could be read; a transcript has one JSON record on each line, in UTF-8"
        )
    for failure in failures:
        say(("error: ", "red"), failure, err=True)
    return int(bool(failures))

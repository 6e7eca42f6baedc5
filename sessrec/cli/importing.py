"""import."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import absolute
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, the_record
from sessrec.cli.output import present, say
from sessrec.cli.progress import progress

if TYPE_CHECKING:
    from sessrec.service.importing import ImportResult


def _print(result: "ImportResult") -> None:
    skipped = []
    for number, noun in (
        (result.bad_lines, "bad line"),
        (result.unknown_lines, "unknown record"),
        (result.unmanaged_files, "unmanaged folder's transcript"),
    ):
        if number:
            skipped.append(counted(number, noun))
    summary = (
        f"Read {counted(result.files, 'transcript')} ({counted(result.lines, 'line')})"
        f" and added {counted(result.turns, 'turn')} and {counted(result.commits, 'commit')}."
        f" Skipped {', '.join(skipped) or 'nothing'}."
    )
    if result.mended_lines:
        summary += f" Replaced invalid characters in {counted(result.mended_lines, 'line')}."
    say(summary)


def _complaints_about_named_files(result: "ImportResult", repo: str | None) -> list[str]:
    complaints = []
    if result.unmanaged_files and not repo:
        complaints.append(
            "a transcript was made outside the managed repos; say where it goes with --repo"
        )
    if result.lines and result.lines == result.bad_lines + result.unknown_lines:
        complaints.append(
            "no line could be read; a transcript has one JSON record on each line, in UTF-8"
        )
    return complaints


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
    from sessrec.service import importing

    paths = list(map(absolute, files or []))
    with the_record(config) as record:
        result = importing.import_transcripts(record, paths, repo, partial(progress, "Importing"))
    present(result, as_json, _print)
    failures = list(result.failures)
    if paths:
        failures += _complaints_about_named_files(result, repo)
    for failure in failures:
        say(("error: ", "red"), failure, err=True)
    return 1 if failures else 0

"""The `import` command, and its summary."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate, absolute
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, the_record
from sessrec.cli.output import present, say
from sessrec.cli.progress import progress

if TYPE_CHECKING:
    from sessrec.service.importing import ImportResult

_NAMED_FOR_A_REASON = 10


def _print(result: "ImportResult") -> None:
    skipped = []
    unread = {each.file for each in result.unread}
    for number, noun in (
        (result.bad_lines, "bad line"),
        (result.unknown_lines, "unknown record"),
        (result.unmanaged_files, "unmanaged folder's transcript"),
        (max(len(unread) - result.unmanaged_files, 0), "file"),
    ):
        if number:
            skipped.append(counted(number, noun))
    summary = (
        f"Read {counted(result.files, 'transcript')} ({counted(result.lines, 'line')})"
        f" and added {counted(result.turns, 'turn')} and {counted(result.commits, 'commit')}."
    )
    if result.incomplete_commits:
        commits = counted(result.incomplete_commits, "commit")
        skipped.append(f"the files of {commits} that this clone lacks")
    if skipped or not result.failures:
        summary += f" Skipped {', '.join(skipped) or 'nothing'}."
    if result.failures:
        summary += " The import is incomplete: mend the error and run it again."
    if result.mended_lines:
        summary += f" Replaced invalid characters in {counted(result.mended_lines, 'line')}."
    if not result.files and not result.unread and not result.failures:
        summary += " For sessions made at another path: sessrec import FOLDER --repo REPO"
    say(summary)


def _report_unread(result: "ImportResult", named: list[Path]) -> list[str]:
    """Name the files that gave nothing, and return as errors those that the user asked for."""
    errors = []
    shown = Counter[str]()
    for each in result.unread:
        line = f"{abbreviate(Path(each.file))}: {each.reason}"
        if Path(each.file) in named:
            errors.append(line)
            continue
        shown[each.reason] += 1
        if shown[each.reason] <= _NAMED_FOR_A_REASON:
            say(("skipped: ", "yellow"), line, err=True)
    for reason, number in shown.items():
        if number > _NAMED_FOR_A_REASON:
            more = f"{number - _NAMED_FOR_A_REASON} more, which --json names: {reason}"
            say(("skipped: ", "yellow"), more, err=True)
    if named and not result.files and not errors and not result.failures:
        errors.append(f"no transcript was found in {', '.join(map(abbreviate, named))}")
    return errors


def import_transcripts(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Transcripts, or folders of them. Default: all those of managed repos.",
            metavar="FILE",
        ),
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
    failures += _report_unread(result, paths)
    for failure in failures:
        say(("error: ", "red"), failure, err=True)
    return 1 if failures else 0

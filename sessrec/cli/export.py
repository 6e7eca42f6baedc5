"""The `export` command."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import UsageError, unknown
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    SessionOption,
    SinceOption,
    UntilOption,
    chosen_config,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import present, say

if TYPE_CHECKING:
    from sessrec.service.exporting import Export

_FORMATS = ("html", "story", "pr")


def _chosen_format(given: str | None, output: Path | None) -> str:
    if given is None and output and output.suffix.lower() in (".html", ".htm"):
        return "html"
    if given and given in _FORMATS:
        return given
    problem = unknown("format", given, _FORMATS) if given else "no --format was given"
    fix = "Pass --format html for a page, story for an article's outline, or pr."
    raise UsageError(problem, fix)


def _print(result: "Export", output: Path | None) -> None:
    text = result.prompt or result.text
    if text is None:
        say(f"Wrote {output}.", err=True)
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # `> FILE` gives the same bytes as -o.
    say(text.removesuffix("\n"))


def export(
    features: Annotated[
        list[str] | None,
        typer.Argument(
            help="Features, as `log` lists them.", metavar="FEATURE", autocompletion=feature_names
        ),
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="A page, an outline for an article, or a pull request description.",
            metavar="|".join(_FORMATS),
            autocompletion=lambda: list(_FORMATS),
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write here instead of stdout.", metavar="FILE", readable=False
        ),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Have your model write the story or the pr.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what --write would send, and call nothing.")
    ] = False,
    session: SessionOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export work as a page, an article outline or a pull request description."""
    from sessrec.service import exporting
    from sessrec.service.selecting import WorkFilter

    if not (features or session or since or until):
        fix = "Name features, or pass --session, --since or --until."
        raise UsageError("nothing was chosen to export", fix)
    wanted = WorkFilter(repo, features or (), session, clock.parse_period(since, until))
    form = _chosen_format(form, output)
    if dry_run and not write:
        raise UsageError("--dry-run shows what --write would send", "Add --write.")
    if write and form == "html":
        raise UsageError("--write makes no page", "Pass --format pr or --format story.")
    file = None if output == Path("-") else output
    with the_record(config) as record:
        if write:
            result = exporting.export_by_model(
                record, chosen_config(config), wanted, form, file, dry_run
            )
        else:
            result = exporting.export(record, wanted, form, file)
    present(result, as_json, lambda _: _print(result, output))

"""export."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import UsageError, unknown
from sessrec.cli.common import ConfigOption, FeatureArgument, JsonOption, RepoOption, the_record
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
    if result.text is None:
        say(f"Wrote {output}.", err=True)
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # `> FILE` gives the same bytes as -o.
    say(result.text.removesuffix("\n"))


def export(
    feature: FeatureArgument,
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
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export a feature as a page, an article outline or a pull request description."""
    from sessrec.service import exporting

    form = _chosen_format(form, output)
    file = None if output == Path("-") else output
    with the_record(config) as record:
        result = exporting.export(record, feature, repo, form, file)
    present(result, as_json, lambda _: _print(result, output))

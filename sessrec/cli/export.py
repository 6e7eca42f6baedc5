"""export."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import SessrecError, UsageError, unknown
from sessrec.cli.common import ConfigOption, JsonOption, RepoOption
from sessrec.cli.completion import feature_names
from sessrec.cli.output import print_json, say
from sessrec.cli.reading import chosen_story

if TYPE_CHECKING:
    from sessrec.record.story import Checkpoint, Turn

_FORMATS = ("html", "story", "pr")


def _render(form: str, repo: str, feature: str, items: "Sequence[Turn | Checkpoint]") -> str:
    if form == "html":
        from sessrec.notes import page

        return page.render(repo, feature, items)
    from sessrec.notes import outline, pull_request

    return (outline.render if form == "story" else pull_request.render)(feature, items)


def _write(file: Path, text: str) -> None:
    # In place rather than by a rename, so that a pipe or /dev/stdout will do as the file.
    try:
        file.write_text(text, encoding="utf-8")
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SessrecError(
            f"cannot write {file}: {error.strerror}",
            "Give -o a file in a folder that exists and that you can write to.",
        ) from None


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # `> FILE` gives the same bytes as -o.
    say(text.removesuffix("\n"))


def export(
    feature: Annotated[
        str, typer.Argument(help="A feature, as `log` lists it.", autocompletion=feature_names)
    ],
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
    if form is None and output and output.suffix.lower() in (".html", ".htm"):
        form = "html"
    if form is None or form not in _FORMATS:
        raise UsageError(
            unknown("format", form, _FORMATS) if form else "no --format was given",
            "Pass --format html for a page, story for an article's outline, or pr.",
        )
    chosen, name, items = chosen_story(repo, feature)
    text = _render(form, chosen.name, name, items)
    file = None if output == Path("-") else output
    if file:
        _write(file, text)
    if as_json:
        result = {"file": str(file.absolute()) if file else None, "text": None if file else text}
        print_json({"feature": name, "format": form} | result)
    elif file:
        say(f"Wrote {file}.", err=True)
    else:
        _print(text)

"""The commands `why` and `blame`."""

from typing import Annotated

import typer

from sessrec.base import clock
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.output import present


def why(
    target: Annotated[str, typer.Argument(help="FILE:LINE, FILE:FROM-TO, FILE or a commit.")],
    repo: RepoOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Show why a line was written, with its turn and its commit."""
    from sessrec.cli.why_view import print_why
    from sessrec.service.why import why

    with the_record(config) as record:
        result = why(record, target, repo, clock.parse_period(since, until))
    present(result, as_json, print_why)
    return 0 if result.matches else 1


def blame(
    file: Annotated[str, typer.Argument(help="A file in a recorded repo.", metavar="FILE")],
    repo: RepoOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a file with the turn that wrote each line."""
    from sessrec.cli.blame_view import print_blame
    from sessrec.service.why import blame

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = blame(record, file, repo, period)
    present(result, as_json, print_blame)

"""log and show."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import UsageError
from sessrec.cli.common import (
    AllOption,
    ConfigOption,
    JsonOption,
    ProjectOption,
    RepoOption,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import paged, present, say
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.query.features import Feature, FeatureList

_NO_MATCH = "Nothing that is recorded passes these filters."


@paged()
def _print_log(result: "FeatureList", with_repo: bool, filtered: bool) -> None:
    if not result.features:
        say(_NO_MATCH if filtered else "Nothing is recorded yet.")
        return
    first_column = 0 if with_repo else 1
    headings = ["repo", "feature", "turns", "commits", "last activity", "title"]
    rows = []
    for summary in result.features:
        when = clock.moment(summary.last_activity)
        row = [
            summary.repo,
            summary.feature,
            str(summary.turns),
            str(summary.commits),
            when,
            summary.title,
        ]
        rows.append(row[first_column:])
    Table(headings[first_column:], rows).print()


def log(
    repo: RepoOption = None,
    everywhere: AllOption = False,
    project: ProjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the recorded features, latest first."""
    from sessrec.service import reading

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = reading.log(record, repo, everywhere, project, period)
    filtered = bool(project or since or until)
    present(result, as_json, partial(_print_log, with_repo=everywhere, filtered=filtered))


@paged()
def _print_feature(feature: "Feature") -> None:
    from sessrec.cli.work_view import print_feature

    if feature.work:
        print_feature(feature)
    else:
        say(_NO_MATCH)


def show(
    feature: Annotated[
        str | None,
        typer.Argument(help="A feature, as `log` lists it.", autocompletion=feature_names),
    ] = None,
    turn: Annotated[
        int | None,
        typer.Option(help="One turn, by the number that other commands print.", metavar="N"),
    ] = None,
    repo: RepoOption = None,
    project: ProjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a feature's turns and commits, or one turn."""
    from sessrec.service import reading

    if (feature is None) == (turn is None):
        raise UsageError("give a feature or --turn, and not both", "Example: sessrec show rounding")
    if turn is not None and (project or since or until):
        raise UsageError("--project and dates narrow a feature, not a turn", "Leave them out.")
    period = clock.parse_period(since, until)
    with the_record(config) as record:
        if turn is None:
            result = reading.show(record, feature or "", repo, project, period)
        else:
            result = reading.show_turn(record, turn, repo)
    present(result, as_json, _print_feature)

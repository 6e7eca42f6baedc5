"""The commands `log` and `show`."""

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
    SessionOption,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import paged, present, say
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.views.story.feature_list import FeatureList
    from sessrec.views.story.story import Story

_NO_MATCH = "Nothing that is recorded passes these filters."


@paged()
def _print_log(result: "FeatureList", with_repo: bool, filtered: bool) -> None:
    from sessrec.render.labels import money

    if not result.features:
        say(_NO_MATCH if filtered else "Nothing is recorded yet.")
        return
    first_column = 0 if with_repo else 1
    headings = ["repo", "feature", "turns", "commits", "cost", "last activity", "title"]
    rows = []
    for summary in result.features:
        when = clock.moment(summary.last_activity)
        row = [
            summary.repo,
            summary.feature,
            str(summary.turns),
            str(summary.commits),
            money(summary.cost_usd, summary.unpriced),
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
def _print_story(story: "Story") -> None:
    from sessrec.cli.work_view import print_story

    if story.work:
        print_story(story)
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
    session: SessionOption = None,
    repo: RepoOption = None,
    everywhere: AllOption = False,
    project: ProjectOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the turns and commits of a feature or a session, or one turn."""
    from sessrec.service import reading, selecting
    from sessrec.views.story.features import narrowed

    if (turn is None) == (feature is None and session is None):
        problem = "give a feature, --session or --turn, and with --turn neither of the others"
        raise UsageError(problem, "Example: sessrec show rounding")
    if project and (turn is not None or session is not None):
        raise UsageError("--project narrows a feature, not a session or a turn", "Leave it out.")
    period = clock.parse_period(since, until)
    with the_record(config) as record:
        if turn is not None:
            result = narrowed(reading.show_turn(record, turn, repo), period)
        elif session is not None:
            result = selecting.of_session(record, session, repo, feature, period)
        else:
            result = reading.show(record, feature or "", repo, project, period, everywhere)
    present(result, as_json, _print_story)

"""The commands `timeline`, `sessions`, `resume` and `cost`."""

import os
import shutil
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import SessrecError
from sessrec.base.text import visible
from sessrec.cli.common import (
    AllOption,
    ConfigOption,
    JsonOption,
    RepoOption,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.completion import repo_names
from sessrec.cli.output import paged, present, say, wrapped
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.views.costs.report import CostReport
    from sessrec.views.story.sessions import SessionList
    from sessrec.views.story.timeline import FeatureDay, Timeline

_NOTHING = "Nothing is recorded for that time. `sessrec import` adds your past sessions."


def _print_entry(entry: "FeatureDay") -> None:
    from sessrec.render.stand_up import amounts, capped

    say("  ", (wrapped(entry.title, 2), "bold"))
    say((f"  {entry.repo} · {entry.feature} · {amounts(entry)}", "dim"))
    for label, colour, lines in (
        ("asked", "cyan", [f"{each.text} (turn {each.turn})" for each in entry.asked]),
        ("commit", "green", [f"{sha[:8]} {subject}" for sha, subject in entry.committed]),
        ("failing", "red", [f"{each.command} (turn {each.turn})" for each in entry.failing]),
    ):
        for line in capped(lines):
            say((f"    {label:8}", colour), wrapped(line, 12))
    say()


@paged()
def _print_timeline(result: "Timeline") -> None:
    from sessrec.render import stand_up

    if not result.days:
        say(f"{_NOTHING} --since 4w looks further back.")
    elif not result.stand_up:
        say("No work changed anything in that time. `sessrec sessions` lists the sessions.")
    elif not sys.stdout.isatty():
        say(stand_up.render(result.stand_up))
    else:
        for day in result.stand_up:
            say((stand_up.day_title(day), "yellow"))
            for entry in day.features:
                _print_entry(entry)


def timeline(
    repo: Annotated[
        str | None,
        typer.Option("--repo", help="Only this repo.", metavar="REPO", autocompletion=repo_names),
    ] = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Every repo, as by default.")] = False,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what was done day by day, in every repo. Seven days by default; piped, as Markdown."""
    from sessrec.service import overview

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = overview.timeline(record, repo, period)
    present(result, as_json, _print_timeline)


@paged()
def _print_sessions(result: "SessionList") -> None:
    from sessrec.render.labels import money

    if not result.sessions:
        say(_NOTHING)
        return
    rows = []
    for each in result.sessions:
        when = clock.moment(each.started_at)
        cost = money(each.cost_usd, each.unpriced)
        rows.append([each.short_id, each.agent, each.repo, when, str(each.turns), cost, each.title])
    Table(["session", "agent", "repo", "started", "turns", "cost", "title"], rows).print()
    say(("Open one with `sessrec show --session ID`, or go on with `sessrec resume ID`.", "dim"))


def sessions(
    repo: RepoOption = None,
    everywhere: AllOption = False,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the sessions, latest first."""
    from sessrec.service import overview

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = overview.list_sessions(record, repo, everywhere, period)
    present(result, as_json, _print_sessions)


def resume(
    session: Annotated[str, typer.Argument(help="A session's id or name, or the start of one.")],
    agent: Annotated[
        str | None,
        typer.Option("--with", metavar="AGENT", help="Start this agent on a brief of the work."),
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Only show the command.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start a session's agent again in its folder, or hand its work to another agent."""
    from sessrec.service import resuming

    with the_record(config) as record:
        if agent is None:
            result = resuming.resumption(record, session)
        else:
            result = resuming.hand_over(record, session, agent)
    if only_print or as_json:
        present(result, as_json, lambda _: print(visible(result.shell_line)))
        return
    if shutil.which(result.program) is None:
        fix = "Install it, then run this again. --print shows the command."
        raise SessrecError(f"{result.program} is not on your PATH", fix)
    os.chdir(result.folder)
    os.execvpe(result.command[0], result.command, os.environ | {"PWD": str(result.folder)})


@paged()
def _print_cost(result: "CostReport", by: str) -> None:
    from sessrec.render.labels import LIST_PRICES, money

    for warning in result.warnings:
        say((warning, "yellow"))
    if not result.rows:
        say("No tokens are recorded for that time.")
        return
    rows = []
    for row in result.rows:
        tokens = [f"{count:,}" for count in row.tokens]
        rows.append([row.key, *tokens, money(row.cost_usd, row.unpriced)])
    Table([by, "input", "output", "cache read", "cache write", "cost"], rows).print()
    say((f"Total: {money(result.total_usd, result.unpriced)}. ", "bold"), LIST_PRICES)
    if result.unpriced:
        say(f"Unpriced: {', '.join(result.unpriced)}. Give rates under [prices] in the config.")


def cost(
    by: Annotated[str, typer.Option(help="day, repo, feature or model.")] = "day",
    repo: RepoOption = None,
    everywhere: AllOption = False,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add up tokens, and their cost at list prices."""
    from sessrec.service import overview

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = overview.cost(record, repo, everywhere, period, by)
    present(result, as_json, partial(_print_cost, by=by))

"""The command `hooks stats`."""

from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from sessrec.base import clock
from sessrec.base.text import clipped, one_line
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    ReposArgument,
    SinceOption,
    UntilOption,
    the_record,
)
from sessrec.cli.output import Cell, paged, present, say, wrapped
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.views.hook_stats import HookStats, HookStatsList

_HEADINGS = ("Hook", "Runs", "Refused", "Errors", "Time-outs", "Median", "Last run", "In")
_LONGEST_COMMAND = 40
_NOT_PORTED = (
    "* Not ported, so known only from Claude Code's transcripts. A hook that passes silently"
    " leaves no record there, except at Stop, so it may have run more often."
)


def _amount(number: int, colour: str) -> Cell:
    return f"{number:,}", colour if number else "dim"


def _command(text: str) -> str:
    """Shorten a command in the middle, since its start and its script's name say most."""
    text = " ".join(one_line(text).split())
    if len(text) <= _LONGEST_COMMAND:
        return text
    half = _LONGEST_COMMAND // 2
    return clipped(text, half) + text[-half:]


def _row(hook: "HookStats") -> list[Cell]:
    return [
        (hook.id, "cyan") if hook.ported else f"* {_command(hook.id)}",
        _amount(hook.runs, ""),
        _amount(hook.refusals, "yellow"),
        _amount(hook.errors, "red"),
        _amount(hook.timeouts, "red"),
        clock.duration(hook.median_seconds),
        clock.ago(hook.last_run) if hook.last_run else "-",
        (f"skipped: {hook.why_off}", "dim") if hook.why_off else ", ".join(hook.agents) or "-",
    ]


def _print_fleet(hooks: "list[HookStats]") -> None:
    from sessrec.cli.fleet import print_repos, say_wrapped
    from sessrec.hooks.causes import grouped
    from sessrec.views.hook_stats import across_repos

    rows = [[*_row(total)[:-1], str(len(same))] for total, same in across_repos(hooks)]
    Table((*_HEADINGS[:-1], "Repos"), rows).print()
    ran = {hook.id for hook in hooks if hook.runs}
    failing = [hook for hook in hooks if hook.errors or hook.timeouts]
    idle = [hook for hook in hooks if not hook.runs and hook.id in ran]
    for label, chosen in (("Errors or time-outs: ", failing), ("No runs: ", idle)):
        for group in grouped((hook.repo, hook.id) for hook in chosen):
            say_wrapped((label, "yellow"), ", ".join(map(_command, group.items)))
            print_repos(group.repos)
    say(("The median is the slowest repo's. For detail: sessrec hooks stats REPO", "dim"))


@paged()
def _print_stats(result: "HookStatsList", is_named: bool) -> None:
    if not result.hooks:
        say("No hook is ported, and no run of another is on record for that time.")
    if is_named or len({hook.repo for hook in result.hooks}) <= 1:
        for number, (repo, hooks) in enumerate(groupby(result.hooks, lambda hook: hook.repo)):
            say("\n" if number else "", (repo, "bold"))
            Table(_HEADINGS, map(_row, hooks)).print()
    else:
        _print_fleet(result.hooks)
    if not all(hook.ported for hook in result.hooks):
        say("\n", (wrapped(_NOT_PORTED, 0), "dim"))


def stats(
    repos: ReposArgument = None,
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how often each hook ran, refused, failed and timed out, and how long it took."""
    from sessrec.service import hook_stats

    period = clock.parse_period(since, until)
    with the_record(config) as record:
        result = hook_stats.stats(record, repos or [], period)
        present(result, as_json, partial(_print_stats, is_named=bool(repos)))

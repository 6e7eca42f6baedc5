"""hooks list and test."""

from itertools import groupby
from typing import TYPE_CHECKING

from sessrec.base.paths import DataFolder, abbreviate
from sessrec.base.text import clipped, counted
from sessrec.cli.common import ConfigOption, JsonOption, ReposArgument, chosen_config
from sessrec.cli.output import paged, present, say, wrapped

if TYPE_CHECKING:
    from sessrec.hooks.audit.hook_list import HookList, ListedHook
    from sessrec.hooks.audit.hook_trials import HookTrials, Trial

_LONGEST_COMMAND = 100
_LONGEST_OUTPUT = 600


def _short(command: str) -> str:
    return clipped(" ".join(command.split()), _LONGEST_COMMAND)


def _print_hooks_of_a_file(hooks: "list[ListedHook]") -> None:
    own = [hook for hook in hooks if hook.owner == "sessrec" and not hook.problem]
    if own:
        events = ", ".join(dict.fromkeys(hook.event for hook in own))
        say("    ", ("sessrec: ", "dim"), wrapped(events, 13))
    for hook in (hook for hook in hooks if hook not in own):
        when = f"{hook.event} [{hook.matcher}]" if hook.matcher else hook.event
        owner = f" ({hook.owner})" if hook.owner else ""
        say("    ", (when, "cyan"), f" {_short(hook.command)}", (owner, "dim"))
        if hook.problem:
            say("      ", (hook.problem, "red"))


@paged()
def _print_list(result: "HookList") -> None:
    for repo in result.repos:
        say((repo.name, "bold"), f": {counted(len(repo.hooks), 'hook')}")
        for (source, file), hooks in groupby(repo.hooks, lambda hook: (hook.source, hook.file)):
            say(f"  {source}, ", (abbreviate(file), "dim"))
            _print_hooks_of_a_file(list(hooks))
    if not result.repos:
        say("No repo is listed. List one with: sessrec add PATH")


def list_all(
    repos: ReposArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List every hook that would run in each repo, whoever put it there. Nothing is run."""
    from sessrec.hooks.audit.hook_list import list_hooks

    present(list_hooks(DataFolder.find(), chosen_config(config), repos or []), as_json, _print_list)


def _print_trial(run: "Trial") -> None:
    place = "the top" if run.folder == "." else run.folder
    verdict = (run.problem, "red") if run.problem else ("exit 0", "green")
    say(f"    from {place}: ", verdict, f", {run.seconds * 1000:,.0f} ms")
    if run.output:
        say("      ", (wrapped(clipped(run.output, _LONGEST_OUTPUT), 6), "dim"))


def _print_trials(result: "HookTrials") -> None:
    for repo in result.repos:
        say((repo.name, "bold"), "" if repo.runs else ": no ported hook is installed")
        for hook, runs in groupby(repo.runs, lambda run: (run.source, run.event, run.command)):
            source, event, command = hook
            say("  ", (f"{source} {event}", "cyan"), f" {_short(command)}")
            for run in runs:
                _print_trial(run)


def try_all(
    repos: ReposArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Run the ported hooks on harmless sample events, from the top and from a subfolder."""
    from sessrec.hooks.audit.hook_trials import try_hooks

    result = try_hooks(DataFolder.find(), chosen_config(config), repos or [])
    present(result, as_json, _print_trials)
    return 0 if result.is_ok else 1

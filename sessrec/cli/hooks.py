"""hooks list and test."""

from itertools import groupby
from typing import TYPE_CHECKING

from sessrec.base.paths import DataFolder, abbreviate
from sessrec.base.text import clipped, counted
from sessrec.cli.common import ConfigOption, JsonOption, ReposArgument, chosen_config
from sessrec.cli.output import paged, present, say, wrapped

if TYPE_CHECKING:
    from sessrec.hooks.audit.hook_list import HookList, ListedHook
    from sessrec.hooks.audit.hook_trials import HookTrials, RepoTrials, Trial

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
        remarks = [hook.owner, hook.id, hook.why_off]
        owner = f" ({', '.join(filter(None, remarks))})" if hook.owner else ""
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

    result = list_hooks(DataFolder.find(), chosen_config(config), repos or [])
    present(result, as_json, _print_list)
    for problem in dict.fromkeys(repo.problem for repo in result.repos):
        if problem:
            say((problem, "red"), err=True)


def _print_trial(run: "Trial") -> None:
    place = "the top" if run.folder == "." else run.folder
    verdict = (run.problem, "red") if run.problem else (str(run.outcome), "green")
    duration = f", {run.seconds * 1000:,.0f} ms" if run.outcome else ""
    say(f"    from {place}: ", verdict, duration)
    if run.output:
        say("      ", (wrapped(clipped(run.output, _LONGEST_OUTPUT), 6), "dim"))


def _print_repo_trials(repo: "RepoTrials") -> None:
    is_empty = not (repo.runs or repo.findings or repo.notes)
    say((repo.name, "bold"), ": its profile ports no hook" if is_empty else "")
    for hook, runs in groupby(repo.runs, lambda run: (run.source, run.event, run.command, run.id)):
        source, event, command, name = hook
        say("  ", (f"{source} {event}", "cyan"), f" {_short(command)}", (f" ({name})", "dim"))
        for run in runs:
            _print_trial(run)
    for finding in repo.findings:
        say("  ", (finding.state, "red"), f": {finding.detail}")
        if finding.fix:
            say("    ", ("fix: ", "dim"), finding.fix)
    for note in repo.notes:
        say("  ", (note, "dim"))


def _verdict(result: "HookTrials") -> tuple[str, str]:
    runs = [run for repo in result.repos for run in repo.runs]
    if not result.ok:
        failed = sum(run.problem is not None for run in runs)
        findings = sum(len(repo.findings) for repo in result.repos)
        causes = [f"{failed} of {counted(len(runs), 'trial')} went wrong"] if failed else []
        causes += [f"the audit has {counted(findings, 'finding')}"] if findings else []
        return f"Failed: {', and '.join(causes)}.", "red"
    if not runs:
        return "No hook was tried.", "dim"
    skipped = sum(run.outcome == "skipped" for run in runs)
    rest = f", and {skipped} skipped the sample event" if skipped else ""
    return f"Passed: {counted(len(runs) - skipped, 'trial')} went well{rest}.", "green"


def _print_trials(result: "HookTrials") -> None:
    for repo in result.repos:
        _print_repo_trials(repo)
    say(_verdict(result))


def try_all(
    repos: ReposArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Run the ported hooks on harmless sample events, in a throwaway copy of each repo."""
    from sessrec.service.trying import try_hooks

    result = try_hooks(DataFolder.find(), chosen_config(config), repos or [])
    present(result, as_json, _print_trials)
    return 0 if result.ok else 1

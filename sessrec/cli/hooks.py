"""The commands `hooks list` and `hooks test`."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sessrec.base.paths import DataFolder, abbreviate
from sessrec.base.text import clipped, counted
from sessrec.cli.common import ConfigOption, JsonOption, ReposArgument, chosen_config
from sessrec.cli.output import paged, present, say, wrapped

if TYPE_CHECKING:
    from sessrec.hooks.audit.hook_list import HookList, ListedHook, RepoHooks
    from sessrec.hooks.audit.hook_trials import HookTrials, RepoTrials, Trial

_LONGEST_COMMAND = 100
_LONGEST_OUTPUT = 600


def _short(command: str) -> str:
    return clipped(" ".join(command.split()), _LONGEST_COMMAND)


def _remarks(hook: "ListedHook") -> list[str | None]:
    return [hook.owner, hook.id, hook.why_off]


def _when(hook: "ListedHook") -> str:
    return f"{hook.event} [{hook.matcher}]" if hook.matcher else hook.event


def _print_hooks_of_a_file(hooks: "list[ListedHook]") -> None:
    own = [hook for hook in hooks if hook.owner == "sessrec" and not hook.problem]
    if own:
        events = ", ".join(dict.fromkeys(hook.event for hook in own))
        say("    ", ("sessrec: ", "dim"), wrapped(events, 13))
    for hook in (hook for hook in hooks if hook not in own):
        owner = f" ({', '.join(filter(None, _remarks(hook)))})" if hook.owner else ""
        say("    ", (_when(hook), "cyan"), f" {_short(hook.command)}", (owner, "dim"))
        if hook.problem:
            say("      ", (hook.problem, "red"))


class _Row(NamedTuple):
    """A hook in words that fit any repo."""

    source: str
    when: str
    command: str
    remarks: str


def _row(hook: "ListedHook", top: Path) -> _Row:
    from sessrec.hooks.causes import without_path

    remarks = ", ".join(filter(None, _remarks(hook))) if hook.owner else abbreviate(hook.file)
    command = without_path(hook.command, top)
    return _Row(hook.source, _when(hook), command, without_path(remarks, top))


def _print_rows(rows: list[_Row]) -> None:
    """Print one line for each hook, however many agents run it."""
    alike: dict[tuple[str, str], list[_Row]] = {}
    for row in rows:
        alike.setdefault((row.command, row.remarks), []).append(row)
    for (command, remarks), same in alike.items():
        first, *others = same
        also = "".join(f", {row.source} {row.when}" for row in others)
        when = f"{first.source} {first.when}{also}"
        say((when, "cyan"), f" {_short(command)}", (f" ({remarks})", "dim"))


def _print_fleet(repos: "list[RepoHooks]") -> None:
    from sessrec.cli.fleet import print_repos, say_wrapped
    from sessrec.hooks.causes import grouped, without_path

    recorded: dict[str, set[str]] = {}
    rows = []
    problems = []
    for repo in repos:
        for hook in repo.hooks:
            if hook.owner == "sessrec":
                recorded.setdefault(hook.source, set()).add(repo.name)
                name = "sessrec's recording hooks"
            else:
                row = _row(hook, repo.path)
                rows.append((repo.name, row))
                name = hook.id or _short(row.command)
            if hook.problem:
                problems.append((repo.name, (without_path(hook.problem, repo.path), name)))
    if recorded:
        counts = ", ".join(f"{source} {len(names)}" for source, names in recorded.items())
        say_wrapped(("sessrec's recording hooks, by number of repos: ", "dim"), counts)
    for group in grouped(rows):
        _print_rows(group.items)
        print_repos(group.repos)
    for troubled in grouped(problems):
        for problem, pairs in groupby(sorted(troubled.items), lambda pair: pair[0]):
            say_wrapped(", ".join(name for _, name in pairs), ": ", (problem, "red"))
        print_repos(troubled.repos)
    say(f"{counted(len(repos), 'repo')}. For detail: sessrec hooks list REPO")


def _print_repo(repo: "RepoHooks") -> None:
    say((repo.name, "bold"), f": {counted(len(repo.hooks), 'hook')}")
    for (source, file), hooks in groupby(repo.hooks, lambda hook: (hook.source, hook.file)):
        say(f"  {source}, ", (abbreviate(file), "dim"))
        _print_hooks_of_a_file(list(hooks))


@paged()
def _print_list(result: "HookList", is_named: bool) -> None:
    from sessrec.cli.fleet import print_causes
    from sessrec.hooks.causes import RepoFindings

    for reason in result.absent:
        say((reason, "red"))
    if is_named or len(result.repos) == 1:
        for repo in result.repos:
            _print_repo(repo)
    elif result.repos:
        _print_fleet(result.repos)
    elif not result.absent:
        say("No repo is listed. List one with: sessrec add PATH")
    findings = [RepoFindings(repo.name, repo.path, repo.findings) for repo in result.repos]
    print_causes(findings, in_detail=is_named)


def list_all(
    repos: ReposArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List every hook that would run in each repo, whoever put it there. Nothing is run."""
    from sessrec.service.trying import list_hooks

    result = list_hooks(DataFolder.find(), chosen_config(config), repos or [])
    present(result, as_json, partial(_print_list, is_named=bool(repos)))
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


def _print_fleet_trials(repos: "list[RepoTrials]") -> None:
    from sessrec.cli.fleet import print_causes, print_repos, say_wrapped
    from sessrec.hooks.causes import RepoFindings, grouped, without_path

    passes = []
    failures = []
    outputs = {}
    for repo in repos:
        failed = {run.id for run in repo.runs if run.problem}
        passes += [(repo.name, run.id) for run in repo.runs if run.id not in failed]
        for run in repo.runs:
            if run.problem:
                place = "the top" if run.folder == "." else "a subfolder"
                problem = without_path(run.problem, repo.path)
                failures.append((repo.name, (run.id, problem, f"{run.source} from {place}")))
                outputs[repo.name, run.id, problem] = run.output
    for passed in grouped(passes):
        say_wrapped(("ok ", "green"), ", ".join(passed.items))
        print_repos(passed.repos)
    for group in grouped(failures):
        for (name, problem), same in groupby(sorted(group.items), lambda item: item[:2]):
            places = ", ".join(item[2] for item in same)
            say_wrapped((name, "cyan"), ": ", (problem, "red"), f" ({places})")
            output = outputs[group.repos[0], name, problem]
            if output:
                sample = f"{group.repos[0]}: {clipped(output, _LONGEST_OUTPUT)}"
                say("    ", (wrapped(sample, 4), "dim"))
        print_repos(group.repos)
    print_causes([RepoFindings(repo.name, repo.path, repo.findings) for repo in repos], False)
    for noted in grouped((repo.name, note) for repo in repos for note in repo.notes):
        for note in noted.items:
            say((note, "dim"))
        print_repos(noted.repos)


def _print_trials(result: "HookTrials", is_named: bool) -> None:
    if is_named or len(result.repos) == 1:
        for repo in result.repos:
            _print_repo_trials(repo)
    else:
        _print_fleet_trials(result.repos)
    say(_verdict(result))


def try_all(
    repos: ReposArgument = None, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Run the ported hooks on harmless sample events, in a throwaway copy of each repo."""
    from sessrec.service.trying import try_hooks

    result = try_hooks(DataFolder.find(), chosen_config(config), repos or [])
    present(result, as_json, partial(_print_trials, is_named=bool(repos)))
    return 0 if result.ok else 1

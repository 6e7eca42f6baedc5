"""Telling the user what a sync did, or would do."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.agents import TITLES
from sessrec.base.paths import abbreviate, real
from sessrec.base.text import counted, first_few
from sessrec.cli.fleet import MOST_SUBJECTS, print_causes, print_findings, print_repos, say_wrapped
from sessrec.cli.output import note, present, print_json, say
from sessrec.git.checkouts import checkout_around
from sessrec.hooks.causes import RepoFindings, grouped, without_path
from sessrec.hooks.sync.results import LayerChanges, PlannedChange, RepoChanges, SyncResult
from sessrec.hooks.sync.subjects import Change
from sessrec.service.setup import count_past_transcripts, where_notes_appear
from sessrec.views.results import to_json

_DIFF_COLOURS = {"+": "green", "-": "red"}


def _print_diff(diff: str) -> None:
    for number, line in enumerate(diff.split("\n")):
        say((line, "bold" if number < 2 else _DIFF_COLOURS.get(line[:1], "")))


def _print_changes(changes: list[Change], with_diffs: bool, in_detail: bool) -> None:
    subjects_by_action: dict[str, list[str]] = {}
    for change in changes:
        if change.diff and with_diffs:
            _print_diff(change.diff)
        else:
            subjects_by_action.setdefault(change.action, []).append(change.subject)
    for action, subjects in subjects_by_action.items():
        most = len(subjects) if in_detail else MOST_SUBJECTS
        say_wrapped((f"Would {action} ", "yellow"), first_few(subjects, most))


def _print_plans(repos: list[RepoChanges], with_diffs: bool, in_detail: bool) -> None:
    pairs = []
    for repo in repos:
        for change in repo.told_changes(in_detail):
            diff = change.diff if with_diffs else ""
            if not in_detail:
                diff = without_path(diff, repo.path)
            pairs.append((repo.name, change._replace(diff=diff)))
    for group in grouped(pairs):
        _print_changes(group.items, with_diffs, in_detail)
        print_repos(group.repos)


def _print_preview(result: SyncResult, with_diffs: bool, in_detail: bool) -> None:
    for launcher in result.changes[:1]:
        say(f"Would {launcher.action} the launcher, {abbreviate(launcher.path)}")
    if result.settings_changed:
        say("Would update the settings in sessrec's registry")
    for change in result.global_.changes:
        assert isinstance(change, PlannedChange)
        told = Change(change.action, abbreviate(change.path), change.diff)
        _print_changes([told], with_diffs, in_detail)
    _print_plans(result.repos, with_diffs, in_detail)


def _print_global(part: LayerChanges) -> None:
    for change in part.changes:
        layers = ", ".join(change.layers)
        say(("synced ", "green"), (abbreviate(change.path), "bold"), f": {layers}")
    for notice in part.notices:
        say(f"  {notice}")


def _print_done(repos: list[RepoChanges]) -> None:
    outcomes = []
    remarks = []
    for repo in repos:
        if repo.is_unlisted and not repo.findings:
            outcomes.append((repo.name, ("removed", repo.summary)))
        elif repo.changed:
            outcomes.append((repo.name, ("synced", repo.summary)))
        remarks += [(repo.name, text) for text in (*repo.notices, *repo.unlinked)]
    for group in grouped(outcomes):
        for verb, summary in group.items:
            say_wrapped((f"{verb} ", "green"), (", ".join(group.repos), "bold"), f": {summary}")
    for remarked in grouped(remarks):
        for text in remarked.items:
            say_wrapped(("note ", "green"), (", ".join(remarked.repos), "bold"), f" {text}")
    for repo in repos:
        for folder in repo.kept:
            say(f"  Kept {abbreviate(folder)}")


def _print_problems(result: SyncResult, in_detail: bool) -> None:
    print_findings("global", result.global_.findings)
    repos = [RepoFindings(repo.name, repo.path, repo.findings) for repo in result.repos]
    print_causes(repos, in_detail)


def _print_total(result: SyncResult) -> None:
    changed = sum(repo.changed for repo in result.repos)
    verb = "would change" if result.dry_run else "changed"
    parts = [f"{changed or 'none'} {verb}"]
    troubled = sum(repo.is_troubled for repo in result.repos)
    if troubled:
        parts.append(f"{troubled} with problems")
    if not result.dry_run and result.changes and result.changes[0].action == "update":
        parts.append("launcher updated")
    say(f"{counted(len(result.repos), 'repo')}: {', '.join(parts)}.")


def _print(result: SyncResult, is_named: bool) -> None:
    in_detail = is_named or len(result.repos) == 1
    if result.config_written:
        say(f"Wrote {abbreviate(result.config_written)}")
    if result.dry_run:
        _print_preview(result, with_diffs=True, in_detail=in_detail)
    else:
        _print_global(result.global_)
        _print_done(result.repos)
    _print_problems(result, in_detail)
    _print_total(result)


def show(result: SyncResult, as_json: bool, is_named: bool = False) -> int:
    """Print the result, and return the exit status. Repos that were named get their detail."""
    for notice in result.notices:
        note(notice)
    for refusal in result.refusals:
        say(("skipped: ", "red"), f"{refusal}\n  {refusal.fix}", err=True)
    present(result, as_json, lambda result: _print(result, is_named))
    return 0 if result.is_ok else 1


def show_check(result: SyncResult, as_json: bool) -> int:
    """Print without diffs what a dry run found, and return 1 if a sync would change or fail."""
    if as_json:
        print_json(to_json(result) | {"in_sync": result.is_in_sync})
    elif result.is_in_sync:
        _print_problems(result, in_detail=False)
        say(f"{counted(len(result.repos), 'repo')}: in sync.")
    else:
        _print_preview(result, with_diffs=False, in_detail=False)
        _print_problems(result, in_detail=False)
        _print_total(result)
    return 0 if result.is_in_sync else 1


def welcome(result: SyncResult, given: Sequence[Path]) -> None:
    """Print what the user should know about the repos that `add` has just listed."""
    tops = {repo.top for repo in result.synced}
    for path in map(real, given):
        around = checkout_around(path)
        if around and around.top != path and around.top in tops:
            say(
                f"All of {abbreviate(around.top)} is recorded, not only {path.name}. To tag work"
                " by sub-project, set `projects` for it in the config."
            )
    if not result.new:
        return
    parts = (*result.repos, result.global_)
    has_problems = any(finding.state != "ok" for part in parts for finding in part.findings)
    recorded = [repo for repo in result.new if not {"git", *TITLES}.isdisjoint(repo.layers)]
    if result.is_ok and not has_problems and not recorded:
        say("That profile has no recording hooks. To check on its other hooks: sessrec audit")
    elif result.is_ok and not has_problems:
        folder = where_notes_appear(recorded[0])
        say(f"Work as usual: notes appear in {folder}/. To check on it: sessrec audit")
    else:
        say("Put the problems above right, and then check with: sessrec audit")
    transcripts = count_past_transcripts(result.new)
    if transcripts:
        found = counted(transcripts, "past transcript")
        say(f"Found {found}. Add that history with: sessrec import")

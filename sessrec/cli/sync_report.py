"""Telling the user what a sync did, or would do."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.base.paths import abbreviate, real
from sessrec.base.text import counted
from sessrec.cli.output import present, print_findings, say
from sessrec.git.checkouts import checkout_around
from sessrec.hooks.sync.results import LayerChanges, PlannedChange, RepoChanges, SyncResult
from sessrec.service.setup import count_past_transcripts, where_notes_appear

_MOST_NAMED = 25
_DIFF_COLOURS = {"+": "green", "-": "red"}


def _print_diffs(part: LayerChanges) -> None:
    for change in part.changes:
        assert isinstance(change, PlannedChange)
        for line in change.diff.split("\n"):
            if line.startswith(("+++", "---")):
                say((line, "bold"))
            else:
                say((line, _DIFF_COLOURS.get(line[:1], "")))


def _print_global(part: LayerChanges, dry_run: bool) -> None:
    if dry_run:
        _print_diffs(part)
    else:
        for change in part.changes:
            layers = ", ".join(change.layers)
            say(("synced ", "green"), (abbreviate(change.path), "bold"), f": {layers}")
        for notice in part.notices:
            say(f"  {notice}")
    print_findings("global", part.findings)


def _print_repo(repo: RepoChanges, dry_run: bool, named: bool) -> None:
    if dry_run:
        _print_diffs(repo)
    else:
        if repo.is_unlisted and not repo.findings:
            say(("removed ", "green"), (repo.name, "bold"), f": {repo.summary}")
        elif named and repo.has_changed:
            say(("synced ", "green"), (repo.name, "bold"), f": {repo.summary}")
        for notice in repo.notices:
            say(f"  {notice}")
        for folder in repo.kept:
            say(f"  Kept {abbreviate(folder)}")
        for reason in repo.unlinked:
            say(("note", "green"), " ", (repo.name, "bold"), f" {reason}")
    print_findings(repo.name, repo.findings)


def _print(result: SyncResult) -> None:
    if result.config_written:
        say(f"Wrote {abbreviate(result.config_written)}")
    launcher = result.changes[0] if result.changes else None
    if launcher and result.dry_run:
        say(f"Would {launcher.action} the launcher, {abbreviate(launcher.path)}")
    _print_global(result.global_, result.dry_run)
    changed = sum(repo.has_changed for repo in result.repos)
    for repo in result.repos:
        _print_repo(repo, result.dry_run, named=changed <= _MOST_NAMED)
    verb = "would change" if result.dry_run else "changed"
    parts = [f"{changed or 'none'} {verb}"]
    troubled = sum(repo.is_troubled for repo in result.repos)
    if troubled:
        parts.append(f"{troubled} with problems")
    if launcher and launcher.action == "update" and not result.dry_run:
        parts.append("launcher updated")
    say(f"{counted(len(result.repos), 'repo')}: {', '.join(parts)}.")


def show(result: SyncResult, as_json: bool) -> int:
    """Print the result, and return the exit status."""
    for refusal in result.refusals:
        say(("skipped: ", "red"), f"{refusal}\n  {refusal.fix}", err=True)
    present(result, as_json, _print)
    return 0 if result.is_ok else 1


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
    folder = where_notes_appear(result.new[0])
    say(f"Work as usual: notes appear in {folder}/. To check on it: sessrec audit")
    transcripts = count_past_transcripts(result.new)
    if transcripts:
        found = counted(transcripts, "past transcript")
        say(f"Found {found}. Add that history with: sessrec import")

"""Telling the user what a sync did, or would do."""

from collections.abc import Sequence
from difflib import unified_diff
from pathlib import Path
from typing import Any

from sessrec.base.paths import abbreviate, real
from sessrec.base.text import counted
from sessrec.cli.output import print_findings, print_json, say
from sessrec.git.checkouts import checkout_around
from sessrec.manage import Result
from sessrec.planner.compare import RECIPE, FilePlan
from sessrec.planner.findings import Finding
from sessrec.sync.syncing import GlobalSync, RepoSync

_MOST_NAMED = 25


def _diff(file: FilePlan) -> str:
    shown = abbreviate(file.path)
    old, new = ((text or "").splitlines() for text in (file.old, file.new))
    old_name, new_name = ("/dev/null" if text is None else shown for text in (file.old, file.new))
    lines = unified_diff(old, new, old_name, new_name, lineterm="", n=2)
    return "\n".join(lines) or f"chmod +x {shown}"


def _action(file: FilePlan) -> str:
    return "delete" if file.new is None else "create" if file.old is None else "update"


def _left(outcome: RepoSync | GlobalSync) -> list[Finding]:
    return [finding for finding in outcome.findings if not finding.mended]


def _is_troubled(outcome: RepoSync | GlobalSync) -> bool:
    return any(finding.state != "ok" and not finding.external for finding in _left(outcome))


def _as_json(result: Result) -> dict[str, Any]:
    def changes(files: list[FilePlan]) -> list[dict[str, Any]]:
        return [
            {"path": str(f.path), "action": _action(f), "layers": f.layers}
            | ({"diff": _diff(f)} if result.dry_run else {})
            for f in files
        ]

    def told(outcome: RepoSync | GlobalSync) -> dict[str, Any]:
        names = ("layer", "state", "detail", "fix")
        findings = [{name: getattr(finding, name) for name in names} for finding in _left(outcome)]
        return {"changes": changes(outcome.written), "findings": findings}

    return {
        "dry_run": result.dry_run,
        "repos": [
            {"name": o.subject.name, "path": str(o.subject.path)} | told(o) for o in result.outcomes
        ],
        "global": told(result.everywhere),
        "changes": changes(result.launcher),
        "refused": list(map(str, result.refused)),
    }


def _print_diffs(files: list[FilePlan]) -> None:
    for line in (line for file in files for line in _diff(file).split("\n")):
        colour = {"+": "green", "-": "red"}.get(line[:1], "")
        say((line, "bold" if line[:3] in ("+++", "---") else colour))


def _print_takeovers(outcome: RepoSync | GlobalSync) -> None:
    layers = {
        finding.layer for finding in outcome.findings if finding.mended and RECIPE in finding.detail
    }
    if layers - {"memory"}:
        say("  Replaced the hand-installed recipe's hooks. Its notes are kept.")
    if "memory" in layers:
        say("  Replaced the old session-consolidate.sh hook. The script itself is kept.")


def _print_global(outcome: GlobalSync, dry_run: bool) -> None:
    if dry_run:
        _print_diffs(outcome.written)
    else:
        for file in outcome.written:
            say(
                ("synced ", "green"), (abbreviate(file.path), "bold"), f": {', '.join(file.layers)}"
            )
        _print_takeovers(outcome)
    print_findings("global", _left(outcome))


def _has_changed(outcome: RepoSync) -> bool:
    """Settings such as `trunks` reach the worker, and no file of the repo's."""
    known, entry = outcome.subject.known, outcome.entry
    return bool(outcome.written or (known and entry and known != entry and not outcome.failure))


def _what_changed(outcome: RepoSync) -> str:
    known, entry = outcome.subject.known, outcome.entry
    written = sorted({layer for file in outcome.written for layer in file.layers})
    if entry is None:
        taken = f"took out {', '.join(written) or 'nothing'}"
        return taken if outcome.subject.checkout else "it is no longer there"
    if not known or not known.active or known.layers == entry.layers:
        return ", ".join(written) or "settings"
    added = [layer for layer in entry.layers if layer not in known.layers]
    gone = [layer for layer in known.layers if layer not in entry.layers]
    parts = [
        f"{verb} {', '.join(some)}" for verb, some in (("added", added), ("took out", gone)) if some
    ]
    return "; ".join([f"profile {entry.profile}", *parts])


def _print_outcome(outcome: RepoSync, dry_run: bool, named: bool) -> None:
    subject = outcome.subject
    if dry_run:
        _print_diffs(outcome.written)
    else:
        if subject.listed is None and not _left(outcome):
            say(("removed ", "green"), (subject.name, "bold"), f": {_what_changed(outcome)}")
        elif named and _has_changed(outcome):
            say(("synced ", "green"), (subject.name, "bold"), f": {_what_changed(outcome)}")
        _print_takeovers(outcome)
    print_findings(subject.name, _left(outcome))


def _print(result: Result, troubled: int) -> None:
    if result.config_written:
        say(f"Wrote {abbreviate(result.config_written)}")
    if result.dry_run and result.launcher:
        say(
            f"Would {_action(result.launcher[0])} the launcher,"
            f" {abbreviate(result.launcher[0].path)}"
        )
    _print_global(result.everywhere, result.dry_run)
    changed = sum(map(_has_changed, result.outcomes))
    for outcome in result.outcomes:
        _print_outcome(outcome, result.dry_run, named=changed <= _MOST_NAMED)
    parts = [f"{changed or 'none'} {'would change' if result.dry_run else 'changed'}"]
    if troubled:
        parts.append(f"{troubled} with problems")
    if not result.dry_run and any(file.old and file.new for file in result.launcher):
        parts.append("launcher updated")
    say(f"{counted(len(result.outcomes), 'repo')}: {', '.join(parts)}.")


def show(result: Result, as_json: bool) -> int:
    """Print the result, and return the exit status."""
    troubled = sum(map(_is_troubled, result.outcomes))
    for reason in result.refused:
        say(("skipped: ", "red"), f"{reason}\n  {reason.fix}", err=True)
    if as_json:
        print_json(_as_json(result))
    else:
        _print(result, troubled)
    return int(bool(troubled or result.refused or _is_troubled(result.everywhere)))


def welcome(result: Result, given: Sequence[Path]) -> None:
    """What to know about the repos that `add` has just listed."""
    from sessrec.record import backfill

    entries = {o.entry.top: o for o in result.outcomes if o.entry and not o.failure}
    for path in map(real, given):
        around = checkout_around(path)
        if around and around.top != path and around.top in entries:
            say(
                f"All of {abbreviate(around.top)} is recorded, not only {path.name}. To tag work"
                " by sub-project, set `projects` for it in the config."
            )
    known = {o.subject.known.id for o in result.outcomes if o.subject.known}
    new = [o.entry for o in entries.values() if o.entry and o.entry.id not in known]
    if new:
        say(f"Work as usual: notes appear in {new[0].notes_dir}/. To check on it: sessrec audit")
    if transcripts := backfill.past(None, new):
        found = counted(len(transcripts), "past transcript")
        say(f"Found {found}. Add that history with: sessrec import")

"""status."""

from pathlib import Path
from typing import TYPE_CHECKING

from sessrec.base import clock
from sessrec.base.errors import UsageError
from sessrec.base.paths import abbreviate
from sessrec.base.text import counted
from sessrec.cli.audit import captures, layer_cell, layer_json
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_config,
    chosen_place,
    the_record,
)
from sessrec.cli.output import Cell, print_findings, print_json, say

if TYPE_CHECKING:
    from sessrec.audit.report import RepoReport
    from sessrec.config.registry import Repo
    from sessrec.drain import Record


def _audited(record: "Record", repo: "Repo", config: Path | None) -> "list[RepoReport]":
    from sessrec.audit.report import build
    from sessrec.config.load import load
    from sessrec.sync.survey import survey

    try:
        loaded = load(chosen_config(config or Path(record.registry.config or "sessrec.toml")))
    except UsageError as error:
        say(("note: ", "yellow"), f"the layers were not checked: {error}", err=True)
        return []
    subjects = [one for one in survey(loaded.repos, record.registry) if one.known is repo]
    return build(loaded, subjects, record.data, record.registry, False, lambda: None).repos


def _line(label: str, *cells: Cell) -> None:
    say((f"{label:10}", "dim"), *cells)


def status(
    repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Say what is being recorded here."""
    from sessrec.layers.notes_layout import RAW_NOTES
    from sessrec.record import features, recordings, state_file
    from sessrec.record.summaries import summaries

    with the_record() as record:
        place = chosen_place(record, repo)
        with record.exclusive():
            record.drain(also=[place.repo])
        if manual := recordings.running(record.db, place.repo.id, place.worktree):
            name = features.present_name(record.db, place.repo.id, manual["name"])
            origin = f"started by hand {clock.ago(manual['started'])}"
        else:
            name = state_file.automatic_feature(record.site(place.repo), place.branch)
            origin = f"from {place.branch or 'a detached HEAD'}"
        so_far = next((s for s in summaries(record.db, place.repo) if s.feature == name), None)
        reports = _audited(record, place.repo, config)
    layers = [layer for report in reports for layer in report.layers]
    notes = place.repo.notes / name / RAW_NOTES
    turns, commits = (so_far.turns, so_far.commits) if so_far else (0, 0)
    if as_json:
        where = {"repo": place.repo.name, "branch": place.branch, "feature": name}
        totals = {"manual": bool(manual), "notes": str(notes), "turns": turns, "commits": commits}
        print_json(where | totals | {"layers": list(map(layer_json, layers))})
        return
    work = f"{counted(turns, 'turn')}, {counted(commits, 'commit')}"
    _line("repo", f"{place.repo.name} (profile {place.repo.profile})")
    _line("feature", (name, "bold"), f" ({origin}): {work}")
    _line("notes", abbreviate(notes), "" if notes.exists() else " (not written yet)")
    for report in reports:
        _line("captures", captures(report))
    for layer in layers:
        _line(layer.layer, layer_cell(layer))
    print_findings("", (finding for layer in layers for finding in layer.findings))

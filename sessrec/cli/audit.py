"""The commands `audit` and `status`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.base.text import counted, first_few
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    ReposArgument,
    chosen_config,
    named_config,
    the_record,
)
from sessrec.cli.output import (
    Cell,
    note,
    paged,
    present,
    say,
    state_colour,
)
from sessrec.cli.progress import progress
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.hooks.audit.results import AuditResult, LayerReport, RepoReport
    from sessrec.hooks.planner.findings import Finding
    from sessrec.service.status import FleetStatus, StatusResult

_MOST_NAMED = 3


def _layer_cell(layer: "LayerReport | None") -> Cell:
    from sessrec.agents.table import AGENTS

    if layer is None:
        return "-", "dim"
    text = layer.state
    if layer.has_never_fired:
        text += ", never fired"
    elif layer.last_fired and (layer.layer == "git" or layer.layer in AGENTS):
        text += f", {clock.ago(layer.last_fired)}"
    return text, state_colour(layer.state)


def _findings_of(layers: "list[LayerReport]") -> "list[Finding]":
    findings = []
    for layer in layers:
        findings += layer.findings
    return findings


def _table(repos: "list[RepoReport]", layers: list[str]) -> Table:
    rows = []
    for repo in repos:
        by_name = {layer.layer: layer for layer in repo.layers}
        cells = [_layer_cell(by_name.get(name)) for name in layers]
        rows.append([(repo.name, "bold"), *cells])
    return Table(["repo", *layers], rows)


def _layers_of(repos: "list[RepoReport]") -> list[str]:
    from sessrec.config.profiles import LAYERS

    used: set[str] = set()
    for repo in repos:
        used.update(layer.layer for layer in repo.layers)
    return [name for name in LAYERS if name in used]


def _print_in_slices(repos: "list[RepoReport]") -> None:
    """Print the repos in as many tables as it takes for their layers to fit the terminal."""
    layers = _layers_of(repos)
    while layers:
        count = len(layers)
        while count > 1 and not _table(repos, layers[:count]).fits():
            count -= 1
        _table(repos, layers[:count]).print()
        say()
        layers = layers[count:]


def _print_tables(repos: "list[RepoReport]") -> None:
    """Print one table if it fits, or else one for each group of repos with the same layers."""
    if _table(repos, _layers_of(repos)).fits():
        _print_in_slices(repos)
        return
    groups: dict[tuple[str, ...], list[RepoReport]] = {}
    for repo in repos:
        groups.setdefault(tuple(_layers_of([repo])), []).append(repo)
    for group in groups.values():
        _print_in_slices(group)


def _print_captures(repos: "list[RepoReport]") -> None:
    from sessrec.cli.fleet import say_wrapped
    from sessrec.hooks.audit.results import captures_in_words
    from sessrec.hooks.causes import grouped

    captures = [(repo.name, captures_in_words(repo.captures, repo.layers)) for repo in repos]
    for group in grouped(captures):
        say_wrapped((first_few(group.repos, _MOST_NAMED), "bold"), f": {group.items[0]}")


def _print_verdict(result: "AuditResult") -> None:
    troubled = sum(not repo.is_ok for repo in result.repos)
    total = counted(len(result.repos), "repo")
    if result.is_ok and result.repos:
        say(f"{total}, every layer ok.")
    elif result.is_ok:
        say("No repo is listed. List one with: sessrec add PATH")
    elif troubled and len(result.repos) > 1:
        healthy = len(result.repos) - troubled
        say(f"{total}: {healthy} ok, {troubled} with problems. For detail: sessrec audit REPO")


@paged()
def _print_audit(result: "AuditResult", is_named: bool = False) -> None:
    from sessrec.cli.fleet import print_causes, print_findings

    in_detail = is_named or len(result.repos) == 1
    if in_detail:
        _print_tables(result.repos)
    _print_captures(result.repos)
    print_causes([repo.findings() for repo in result.repos], in_detail)
    print_findings("", result.notes_by_layer)
    print_findings("", result.findings)
    _print_verdict(result)


def audit(
    repos: ReposArgument = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Also fire each hook and follow it to the journal.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Say, layer by layer, whether recording will really happen."""
    from sessrec.service import auditing

    file = chosen_config(config)
    bar = partial(progress, "Auditing")
    result = auditing.audit(DataFolder.find(), file, Path.cwd(), repos or [], probe, bar)
    present(result, as_json, partial(_print_audit, is_named=bool(repos)))
    return 0 if result.is_ok else 1


def _line(label: str, *cells: Cell) -> None:
    say((f"{label:10}", "dim"), *cells)


def _print_status(result: "StatusResult") -> None:
    from sessrec.cli.fleet import print_findings
    from sessrec.hooks.audit.results import captures_in_words

    if result.manual:
        origin = f"started by hand {clock.ago(result.started_by_hand_at)}"
    else:
        origin = f"from {result.branch or 'a detached HEAD'}"
    work = f"{counted(result.turns, 'turn')}, {counted(result.commits, 'commit')}"
    _line("repo", f"{result.repo} (profile {result.settings.profile})")
    _line("feature", (result.feature, "bold"), f" ({origin}): {work}")
    _line("notes", abbreviate(result.notes), "" if result.notes.exists() else " (not written yet)")
    if not result.notes.is_relative_to(result.settings.notes):
        _line("kept in", abbreviate(result.settings.notes))
    if result.captures:
        _line("captures", captures_in_words(result.captures, result.layers))
    for layer in result.layers:
        _line(layer.layer, _layer_cell(layer))
    print_findings("", _findings_of(result.layers))
    if result.unsynced:
        clones = ", ".join(map(abbreviate, result.unsynced))
        _line("unsynced", (clones, "yellow"), " (not recorded until: sessrec sync)")


def _print_fleet(result: "FleetStatus") -> None:
    if result.not_here:
        say(result.not_here)
    if result.why_unchecked:
        say(f"Recording {counted(len(result.recorded), 'repo')}: {', '.join(result.recorded)}")
    else:
        _print_audit(result)


def status(
    repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Say what is being recorded here, or outside a repo, in all of them."""
    from sessrec.service.status import FleetStatus, status

    with the_record(config) as record:
        result = status(record, repo, named_config(config))
    if result.why_unchecked:
        note(f"the layers were not checked: {result.why_unchecked}")
    if isinstance(result, FleetStatus):
        present(result, as_json, _print_fleet)
        return
    for trouble in result.troubles:
        note(trouble, label="warning")
    present(result, as_json, _print_status)

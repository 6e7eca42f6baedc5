"""audit."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from sessrec.base import clock
from sessrec.base.paths import DataFolder
from sessrec.base.text import counted, first_few
from sessrec.cli.common import ConfigOption, JsonOption, chosen_config, current_registry
from sessrec.cli.output import Cell, paged, print_findings, print_json, say, state_colour, wrapped
from sessrec.cli.progress import progress
from sessrec.cli.setup import Repos
from sessrec.cli.tables import fits, table

if TYPE_CHECKING:
    from sessrec.audit.report import LayerReport, RepoReport, Report

_MOST_NAMED = 12


def layer_json(layer: "LayerReport") -> dict[str, Any]:
    return {
        "layer": layer.layer,
        "state": layer.state,
        "detail": layer.detail,
        "fix": layer.fix,
        "last_fired": clock.iso(layer.last_fired),
    }


def _as_json(report: "Report") -> dict[str, Any]:
    repos = [
        {
            "name": repo.name,
            "path": str(repo.path),
            "layers": list(map(layer_json, repo.layers)),
            "captures": {"session_detail": repo.session_detail, "commits": repo.commits},
        }
        for repo in report.repos
    ]
    return {
        "repos": repos,
        "notes": [note.detail for note in report.notes],
        "findings": [{"state": f.state, "detail": f.detail, "fix": f.fix} for f in report.findings],
    }


def layer_cell(layer: "LayerReport | None") -> Cell:
    from sessrec.agents import AGENTS

    if layer is None:
        return "-", "dim"
    text = layer.state
    if layer.layer == "git" or layer.layer in AGENTS:
        text += f", {clock.ago(layer.last_fired)}" if layer.last_fired else ", never fired"
    return text, state_colour(layer.state)


def captures(repo: "RepoReport") -> str:
    if not repo.session_detail:
        return "commit skeleton only" if repo.commits else "nothing"
    detail = f"{', '.join(repo.session_detail)} session detail"
    return f"{detail}; commit skeleton for the rest" if repo.commits else detail


def _table_of(repos: "list[RepoReport]", layers: list[str]) -> tuple[list[str], list[list[Cell]]]:
    rows: list[list[Cell]] = []
    for repo in repos:
        by_name = {one.layer: one for one in repo.layers}
        rows.append([(repo.name, "bold"), *(layer_cell(by_name.get(name)) for name in layers)])
    return ["repo", *layers], rows


def _layers_of(repos: "list[RepoReport]") -> list[str]:
    from sessrec.config.profiles import LAYERS

    used = {one.layer for repo in repos for one in repo.layers}
    return [name for name in LAYERS if name in used]


def _print_tables(repos: "list[RepoReport]") -> None:
    """One table where it fits. Otherwise repos with the same layers, as many as fit at a time."""
    whole = fits(*_table_of(repos, _layers_of(repos)))
    groups: dict[tuple[str, ...], list[RepoReport]] = {}
    for repo in repos:
        groups.setdefault(() if whole else tuple(_layers_of([repo])), []).append(repo)
    for alike in groups.values():
        layers = _layers_of(alike)
        while layers:
            counts = range(len(layers), 1, -1)
            most = next((n for n in counts if fits(*_table_of(alike, layers[:n]))), 1)
            table(*_table_of(alike, layers[:most]))
            say()
            layers = layers[most:]


def _print_captures(repos: "list[RepoReport]") -> None:
    alike: dict[str, list[str]] = {}
    for repo in repos:
        alike.setdefault(captures(repo), []).append(repo.name)
    for captured, names in alike.items():
        named = first_few(names, _MOST_NAMED)
        lines = wrapped(f"{named}: {captured}", 0)
        say((lines[: len(named)], "bold"), lines[len(named) :])


def _print(report: "Report") -> None:
    _print_tables(report.repos)
    _print_captures(report.repos)
    findings = [[f for one in repo.layers for f in one.findings] for repo in report.repos]
    # The launcher and the global hooks serve every repo, so their trouble is said once.
    shared = (
        [f for f in findings[0] if all(f in own for own in findings)] if len(findings) > 1 else []
    )
    print_findings("all repos", shared)
    for repo, own in zip(report.repos, findings, strict=True):
        print_findings(repo.name, (finding for finding in own if finding not in shared))
    print_findings("", report.notes)
    print_findings("", report.findings)
    if report.is_ok:
        say(
            f"{counted(len(report.repos), 'repo')}, every layer ok."
            if report.repos
            else "No repo is listed. List one with: sessrec add PATH"
        )


def audit(
    repos: Repos = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Also fire each hook and follow it to the journal.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Say, layer by layer, whether recording will really happen."""
    from sessrec.audit.report import build
    from sessrec.config.load import load
    from sessrec.sync.survey import select, survey

    loaded, data = load(chosen_config(config)), DataFolder.find()
    registry = current_registry(data)
    subjects = select(survey(loaded.repos, registry), repos or [])
    with progress("Auditing", len(subjects)) as done:
        report = build(loaded, subjects, data, registry, probe, done)
    if as_json:
        print_json(_as_json(report))
    else:
        with paged():
            _print(report)
    return int(not report.is_ok)

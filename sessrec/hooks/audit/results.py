"""What an audit reports."""

from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.table import AGENTS
from sessrec.hooks.causes import RepoFindings
from sessrec.hooks.planner.findings import STATES, Finding
from sessrec.views.results import ReadResult, Time, internal


@dataclass(frozen=True)
class LayerReport:
    layer: str
    state: str
    detail: str | None
    fix: str | None
    last_fired: Time | None
    findings: list[Finding] = internal()  # Worst first.

    @property
    def has_never_fired(self) -> bool:
        """Whether this is a layer of recording hooks, none of which has run yet."""
        return (self.layer == "git" or self.layer in AGENTS) and not self.last_fired


@dataclass(frozen=True)
class Captures:
    session_detail: list[str]  # The agents whose sessions will be recorded.
    commits: bool


@dataclass(frozen=True)
class RepoReport:
    name: str
    path: Path
    layers: list[LayerReport]
    captures: Captures

    @property
    def is_ok(self) -> bool:
        return all(layer.state == "ok" for layer in self.layers)

    def findings(self) -> RepoFindings:
        found = [finding for layer in self.layers for finding in layer.findings]
        return RepoFindings(self.name, self.path, found)


@dataclass
class AuditResult(ReadResult):
    repos: list[RepoReport]
    findings: list[Finding]  # Like the notes, those that belong to no repo.
    notes: list[str]
    notes_by_layer: list[Finding] = internal()

    @property
    def is_ok(self) -> bool:
        return all(repo.is_ok for repo in self.repos) and not self.findings


def layer_report(layer: str, all_findings: list[Finding], last_fired: int | None) -> LayerReport:
    findings = [finding for finding in all_findings if finding.layer == layer]
    findings.sort(key=lambda finding: STATES.index(finding.state))
    details = dict.fromkeys(finding.detail for finding in findings)
    fixes = dict.fromkeys(finding.fix for finding in findings if finding.fix)
    return LayerReport(
        layer=layer,
        state=findings[0].state if findings else "ok",
        detail="; ".join(details) or None,
        fix="\n".join(fixes) or None,
        last_fired=Time(last_fired) if last_fired else None,
        findings=findings,
    )


def captures_of(layers: list[LayerReport]) -> Captures:
    states = {layer.layer: layer.state for layer in layers}
    if states.get("launcher") not in ("ok", "outdated"):
        return Captures([], commits=False)
    agents = [name for name in AGENTS if states.get(name) == "ok"]
    return Captures(agents, commits=states.get("git") == "ok")


def captures_as_synced(layers: list[str]) -> Captures:
    """Return what a repo records while its profile can't be read: what the last sync set up."""
    return Captures([name for name in AGENTS if name in layers], commits="git" in layers)


def captures_in_words(captures: Captures, layers: list[LayerReport]) -> str:
    """Say what a repo with these layers will record."""
    recording = [each for each in layers if each.layer in (*AGENTS, "git", "launcher")]
    is_outdated = any(found.state == "outdated" for each in recording for found in each.findings)
    working = [*captures.session_detail, "launcher", "git" if captures.commits else None]
    if is_outdated and any(each.layer not in working for each in recording):
        return "not certain until `sessrec sync`"  # An earlier release's hooks may well record.
    if not captures.session_detail:
        return "commit skeleton only" if captures.commits else "nothing"
    text = f"{', '.join(captures.session_detail)} session detail"
    if captures.commits:
        text += "; commit skeleton for the rest"
    return text

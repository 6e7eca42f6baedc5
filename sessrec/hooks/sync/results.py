"""What add, sync, remove and uninstall report."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate
from sessrec.config.registry import Repo
from sessrec.hooks.planner.compare import FilePlan
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync.syncing import GlobalSync, RepoSync
from sessrec.record.files import placement
from sessrec.views.results import internal


@dataclass(frozen=True)
class ReportedFinding:
    layer: str
    state: str
    detail: str
    fix: str | None


@dataclass(frozen=True)
class FileChange:
    path: Path
    action: str
    layers: list[str]


@dataclass(frozen=True)
class PlannedChange(FileChange):
    """A change that a dry run would make, with its diff."""

    diff: str


@dataclass(frozen=True)
class LayerChanges:
    changes: list[FileChange]
    findings: list[ReportedFinding]  # Those that the changes did not put right.
    is_troubled: bool = internal()
    notices: list[str] = internal()  # About hooks that ours have replaced.


@dataclass(frozen=True, kw_only=True)
class RepoChanges(LayerChanges):
    name: str
    path: Path
    is_unlisted: bool = internal()
    has_changed: bool = internal()
    summary: str = internal()
    kept: list[Path]  # The folders in which a removed repo's notes and memories stay.
    unlinked: list[str] = internal()  # Where they are, if a build keeps them from being linked.


@dataclass
class SyncResult:
    dry_run: bool
    repos: list[RepoChanges]
    global_: LayerChanges
    changes: list[FileChange]  # The launcher's.
    refused: list[str]
    refusals: list[SessrecError] = internal()  # The same, with their fixes.
    config_written: Path | None = internal()
    synced: list[Repo] = internal()
    new: list[Repo] = internal()  # Those of them that had never been synced.

    @property
    def is_ok(self) -> bool:
        troubled = any(part.is_troubled for part in (*self.repos, self.global_))
        return not troubled and not self.refused


def reported(findings: Iterable[Finding]) -> list[ReportedFinding]:
    return [ReportedFinding(each.layer, each.state, each.detail, each.fix) for each in findings]


def _diff(file: FilePlan) -> str:
    shown = abbreviate(file.path)
    lines = unified_diff(
        (file.old or "").splitlines(),
        (file.new or "").splitlines(),
        "/dev/null" if file.old is None else shown,
        "/dev/null" if file.new is None else shown,
        lineterm="",
        n=2,
    )
    return "\n".join(lines) or f"chmod +x {shown}"


def _change(file: FilePlan, dry_run: bool) -> FileChange:
    action = "update"
    if file.new is None:
        action = "delete"
    elif file.old is None:
        action = "create"
    if dry_run:
        return PlannedChange(file.path, action, file.layers, _diff(file))
    return FileChange(file.path, action, file.layers)


def _layer_changes(synced: RepoSync | GlobalSync, dry_run: bool) -> LayerChanges:
    left = [finding for finding in synced.findings if not finding.mended]
    notices = {finding.notice for finding in synced.findings if finding.notice}
    return LayerChanges(
        changes=[_change(file, dry_run) for file in synced.written],
        findings=reported(left),
        is_troubled=any(finding.state != "ok" and not finding.external for finding in left),
        notices=sorted(notices),
    )


def _change_of_profile(old: Repo, new: Repo) -> str:
    parts = [f"profile {new.profile}"]
    added = [layer for layer in new.layers if layer not in old.layers]
    if added:
        parts.append(f"added {', '.join(added)}")
    gone = [layer for layer in old.layers if layer not in new.layers]
    if gone:
        parts.append(f"took out {', '.join(gone)}")
    return "; ".join(parts)


def _summary(synced: RepoSync) -> str:
    old, new = synced.surveyed.known, synced.entry
    layers: set[str] = set()
    for file in synced.written:
        layers.update(file.layers)
    written = ", ".join(sorted(layers))
    if synced.surveyed.checkout is None:
        return "it is no longer there"
    if new is None:
        return f"took out {written or 'nothing'}"
    if old and old.active and old.layers != new.layers:
        return _change_of_profile(old, new)
    return written or "settings"


def _kept(repo: Repo) -> list[Path]:
    return list(filter(Path.exists, (repo.notes_store, repo.memory_store)))


def _repo_changes(synced: RepoSync, dry_run: bool) -> RepoChanges:
    old, new = synced.surveyed.known, synced.entry
    # Settings such as `trunks` reach the worker, and no file of the repo's.
    has_new_settings = old and new and old != new and not synced.failure
    return RepoChanges(
        **vars(_layer_changes(synced, dry_run)),
        name=synced.surveyed.name,
        path=synced.surveyed.path,
        is_unlisted=synced.surveyed.listed is None,
        has_changed=bool(synced.written or has_new_settings),
        summary=_summary(synced),
        kept=_kept(old) if old and synced.surveyed.listed is None else [],
        unlinked=list(placement.why_unlinked(new).values()) if new and synced.written else [],
    )


def sync_result(
    repos: list[RepoSync],
    launcher: list[FilePlan],
    everywhere: GlobalSync | None = None,
    *,
    dry_run: bool = False,
    config_written: Path | None = None,
    refusals: Iterable[SessrecError] = (),
) -> SyncResult:
    synced = [repo.entry for repo in repos if repo.entry and not repo.failure]
    known = {repo.surveyed.known.id for repo in repos if repo.surveyed.known}
    return SyncResult(
        dry_run=dry_run,
        repos=[_repo_changes(repo, dry_run) for repo in repos],
        global_=_layer_changes(everywhere or GlobalSync(), dry_run),
        changes=[_change(file, dry_run) for file in launcher],
        refused=list(map(str, refusals)),
        refusals=list(refusals),
        config_written=config_written,
        synced=synced,
        new=[repo for repo in synced if repo.id not in known],
    )

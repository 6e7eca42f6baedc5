"""What add, sync, remove and uninstall report."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate
from sessrec.config.registry import Repo
from sessrec.hooks.planner.compare import FilePlan
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync import subjects
from sessrec.hooks.sync.syncing import GlobalSync, RepoSync
from sessrec.views.results import internal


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
    findings: list[Finding]  # Those that the changes did not put right.
    is_troubled: bool = internal()
    notices: list[str] = internal()  # About hooks that ours have replaced.


@dataclass(frozen=True, kw_only=True)
class RepoChanges(LayerChanges):
    name: str
    path: Path
    is_unlisted: bool = internal()
    changed: bool
    sync: RepoSync = internal()
    summary: str = internal()
    kept: list[Path]  # The folders in which a removed repo's notes and memories stay.
    unlinked: list[str] = internal()  # Where they are, if a build keeps them from being linked.

    def told_changes(self, in_detail: bool) -> list[subjects.Change]:
        """Return a dry run's changes in the user's terms."""
        told = []
        if self.is_unlisted:
            told.append(subjects.Change("stop", "recording, as the config no longer lists it"))
        elif self.changed and not self.changes:
            told.append(subjects.Change("update", "the repo's settings in sessrec's registry"))
        if self.sync.target and (in_detail or not self.is_unlisted):
            told += subjects.changes(self.sync.target, self.sync.written, in_detail)
        return told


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
    settings_changed: bool = False  # In a dry run, those of the registry that are no repo's.
    notices: list[str] = field(default_factory=list, metadata={"internal": True})  # Of masking.

    def refuse(self, error: SessrecError) -> None:
        self.refusals.append(error)
        self.refused.append(str(error))

    @property
    def is_ok(self) -> bool:
        troubled = any(part.is_troubled for part in (*self.repos, self.global_))
        return not troubled and not self.refused

    @property
    def is_in_sync(self) -> bool:
        """Whether a dry run found nothing to change, and nothing that would fail."""
        elsewhere = self.changes or self.global_.changes or self.settings_changed
        return self.is_ok and not elsewhere and not any(repo.changed for repo in self.repos)


def _change(file: FilePlan, dry_run: bool) -> FileChange:
    if not dry_run:
        return FileChange(file.path, file.action, file.layers)
    shown = abbreviate(file.path)
    diff = subjects.diff_of(file.old, file.new, shown) or f"chmod +x {shown}"
    return PlannedChange(file.path, file.action, file.layers, diff)


def _layer_changes(synced: RepoSync | GlobalSync, dry_run: bool) -> LayerChanges:
    left = [finding for finding in synced.findings if not finding.mended]
    notices = {finding.notice for finding in synced.findings if finding.notice}
    return LayerChanges(
        changes=[_change(file, dry_run) for file in synced.written],
        findings=left,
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
    has_new_settings = old != new and not synced.failure
    lacks_its_id = dry_run and old and new and not old.is_at_home()
    return RepoChanges(
        **vars(_layer_changes(synced, dry_run)),
        name=synced.surveyed.name,
        path=synced.surveyed.path,
        is_unlisted=synced.surveyed.listed is None,
        changed=bool(synced.written or has_new_settings or lacks_its_id),
        sync=synced,
        summary=_summary(synced),
        kept=_kept(old) if old and synced.surveyed.listed is None else [],
        unlinked=list(synced.unlinked.values()) if synced.written else [],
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

"""What a sync tells the worker: each repo's id and settings, as the registry holds them."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sessrec.base.errors import UsageError
from sessrec.base.paths import DataFolder, abbreviate, real
from sessrec.config import registry as registries
from sessrec.config.load import ListedRepo
from sessrec.config.registry import Registry, Repo
from sessrec.git import history
from sessrec.git.checkouts import first_line, id_file
from sessrec.layers.target import Target
from sessrec.sync.survey import SurveyedRepo


def check_config_owns(data: DataFolder, registry: Registry, file: Path, force: bool) -> None:
    if registry.config not in (None, str(real(file))) and registry.is_in_use() and not force:
        raise UsageError(
            f"{abbreviate(data.root)} belongs to another config, {registry.config}",
            "Set SESSREC_HOME to another folder, or hand this one over with --force.",
        )


def entry_for(subject: SurveyedRepo, listed: ListedRepo, target: Target) -> Repo:
    home, known = target.home, subject.known
    stored_id = first_line(id_file(home.common_dir))
    if known is None or not known.active or stored_id != known.id:
        tips = target.branch_tips
        # A new clone in an old place goes on with the record only if it is the same project.
        if known and stored_id != known.id and known.baseline:
            known = known if history.rev_list(home.top, "-1", *known.baseline) else None
        identity = known.id if known else subject.unclaimed_id or secrets.token_hex(8)
        known = Repo(identity, "", "", "", "", int(time.time()), tips)
    return replace(
        known,
        name=subject.name,
        listed=str(listed.path),
        root=str(home.top),
        common=str(home.common_dir),
        inode=home.common_dir.stat().st_ino,
        lost=False,
        profile=listed.profile.name,
        layers=list(listed.profile.layers),
        notes_dir=listed.options.notes_dir,
        trunks=listed.options.trunks,
        projects=listed.options.projects,
    )


def register(registry: Registry, subject: SurveyedRepo, entry: Repo | None) -> None:
    known = subject.known
    if known and entry and known.id != entry.id:
        known.active = False
    if entry:
        registry.repos[entry.id] = entry
    elif known and subject.listed is None and subject.checkout is None:
        known.lost = True  # It may be on a disk that isn't mounted, so it goes on recording.


def rename_others(data: DataFolder, registry: Registry, subjects: Sequence[SurveyedRepo]) -> None:
    """Listing or unlisting a repo can change the name of one that shares its folder's name."""
    for subject in subjects:
        if subject.listed and subject.known and subject.known.id in registry.repos:
            registry.repos[subject.known.id].name = subject.name
    registries.save(data, registry)

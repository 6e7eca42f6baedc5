"""Writing each repo's id and settings to the registry, where the worker reads them."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import replace

from sessrec.base.paths import DataFolder, real
from sessrec.config import registry as registries
from sessrec.config.load import Config, ListedRepo
from sessrec.config.registry import Registry, Repo
from sessrec.git import history
from sessrec.git.checkouts import Checkout, first_line, id_file
from sessrec.hooks.layers.target import Target
from sessrec.hooks.sync.survey import SurveyedRepo


def _is_same_project(known: Repo, home: Checkout, stored_id: str) -> bool:
    if stored_id == known.id or not known.baseline:
        return True
    return bool(history.rev_list(home.top, "-1", *known.baseline))


def _id_for(surveyed: SurveyedRepo, home: Checkout, stored_id: str) -> str:
    # A new clone in an old place goes on with the record only if it is the same project.
    if surveyed.known and _is_same_project(surveyed.known, home, stored_id):
        return surveyed.known.id
    return surveyed.unclaimed_id or secrets.token_hex(8)


def _current_or_new_entry(surveyed: SurveyedRepo, target: Target) -> Repo:
    known = surveyed.known
    stored_id = first_line(id_file(target.home.common_dir))
    if known and known.active and stored_id == known.id:
        return known
    tips = target.branch_tips
    repo_id = _id_for(surveyed, target.home, stored_id)
    since = int(time.time())
    if surveyed.is_a_new_member and surveyed.listed_since:
        # It was to be recorded from the moment it was cloned. Its reflog has the user's commits.
        since = surveyed.listed_since - 1
    return Repo(
        repo_id,
        name="",
        listed="",
        root="",
        common="",
        since=since,
        baseline=tips,
        data=target.data,
    )


def entry_for(surveyed: SurveyedRepo, listed: ListedRepo, target: Target) -> Repo:
    """Return the settings that the registry is to hold for a repo after this sync."""
    home = target.home
    entry = _current_or_new_entry(surveyed, target)
    known = surveyed.known
    return replace(
        entry,
        earlier=known.earlier_once_at(home.top) if known and known.id == entry.id else [],
        name=surveyed.name,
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
        hook_ids=[name for hook in listed.profile.hooks for name in hook.ids],
    )


def note_settings(registry: Registry, config: Config) -> None:
    """Copy to the registry the settings that belong to no one repo."""
    registry.config = str(real(config.file))
    registry.redact_patterns = config.settings.redact.patterns
    registry.memory = config.memory()
    earlier = registry.globs_since
    entries = config.glob_entries()
    now = int(time.time())
    registry.globs_since = {entry.path: earlier.get(entry.path, now) for entry in entries}
    registry.auto_synced_globs = [entry.path for entry in entries if entry.auto_sync]
    registry.config_as_named = str(config.file)


def register(registry: Registry, surveyed: SurveyedRepo, entry: Repo | None) -> None:
    """Put a repo's new entry in the registry, or mark an unlisted repo that is gone as lost."""
    known = surveyed.known
    if entry:
        if known and known.id != entry.id:
            known.active = False
        registry.repos[entry.id] = entry
    elif known and surveyed.listed is None and surveyed.checkout is None:
        known.lost = True  # It may be on a disk that isn't mounted, so it goes on recording.


def rename_others(data: DataFolder, registry: Registry, repos: Sequence[SurveyedRepo]) -> None:
    """Save each listed repo's present name.

    Listing or unlisting a repo can change the name of another that has the same folder name.
    """
    for surveyed in repos:
        known = surveyed.known
        if surveyed.listed and known and known.id in registry.repos:
            registry.repos[known.id].name = surveyed.name
    registries.save(data, registry)

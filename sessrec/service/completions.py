"""Names for the shell to complete. These only look: they never drain, and create no journal."""

from pathlib import Path

from sessrec.base.paths import DataFolder
from sessrec.config import registry as registries
from sessrec.record import journal
from sessrec.views.filing import filing_table


def repo_names(data: DataFolder) -> set[str]:
    return {repo.name for repo in registries.load(data).repos.values()}


def feature_names(data: DataFolder, here: Path, repo: str | None) -> list[str]:
    registry = registries.load(data)
    chosen = registry.find(repo) if repo else registry.around(here)
    if chosen is None or not data.journal.exists():
        return []
    with journal.opened(data) as db:
        return filing_table.feature_names(db, chosen.id)

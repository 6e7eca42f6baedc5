"""Names for the shell to complete. A completion never fails, and never changes anything."""

from contextlib import suppress
from pathlib import Path

import typer

from sessrec.base.paths import DataFolder


def repo_names(incomplete: str) -> list[str]:
    from sessrec.config import registry

    with suppress(Exception):
        repos = registry.load(DataFolder.find()).repos.values()
        return sorted({repo.name for repo in repos if repo.name.startswith(incomplete)})
    return []


def feature_names(context: typer.Context, incomplete: str) -> list[str]:
    from sessrec.config import registry
    from sessrec.record import features, journal

    with suppress(Exception):
        data, named = DataFolder.find(), context.params.get("repo")
        repos = registry.load(data)
        repo = repos.find(named) if named else repos.around(Path.cwd())
        if repo and data.journal.exists():
            with journal.opened(data) as db:
                return sorted(
                    name for name in features.names(db, repo.id) if name.startswith(incomplete)
                )
    return []

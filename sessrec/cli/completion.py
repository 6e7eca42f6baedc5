"""Names for the shell to complete. A completion never fails, and never changes anything."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import typer

from sessrec.base.paths import DataFolder


def _starting_with(names: Iterable[str], incomplete: str) -> list[str]:
    return sorted(name for name in names if name.startswith(incomplete))


def repo_names(incomplete: str) -> list[str]:
    from sessrec.service import completions

    with suppress(Exception):
        return _starting_with(completions.repo_names(DataFolder.find()), incomplete)
    return []


def feature_names(context: typer.Context, incomplete: str) -> list[str]:
    from sessrec.service import completions

    with suppress(Exception):
        names = completions.feature_names(DataFolder.find(), Path.cwd(), context.params.get("repo"))
        return _starting_with(names, incomplete)
    return []

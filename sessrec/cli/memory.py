"""memory run and memory list."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, chosen_config, the_record
from sessrec.cli.output import print_json, say
from sessrec.cli.tables import table
from sessrec.errors import SessrecError
from sessrec.paths import abbreviate, absolute

if TYPE_CHECKING:
    from sessrec.config.registry import Registry
    from sessrec.memory.project import Project


def _project(registry: "Registry", name: str | None) -> "Project":
    from sessrec.memory import project

    folder = absolute(name or ".")
    listed = any(repo.name == name for repo in registry.active())
    if name and (listed or not folder.is_dir()):
        folder = registry.find(name).top
    found = project.at(Path(folder), registry)
    if found is None:
        raise SessrecError(f"{abbreviate(folder)} is not in a git repo", "Name one with --repo.")
    return found


def run(
    repo: RepoOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print exactly what would be sent, and stop.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Run with nothing new, or past the daily cap.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Consolidate now, whatever the cooldown."""
    from sessrec.config.load import load_or_empty
    from sessrec.consolidator import Consolidation
    from sessrec.memory.runs import BY_HAND
    from sessrec.redaction.redactor import make_redactor

    loaded = load_or_empty(chosen_config(config))
    with the_record() as record:
        record.redact = make_redactor(
            [*record.registry.redact_patterns, *loaded.settings.redact.patterns]
        )
        project = _project(record.registry, repo)
        consolidation = Consolidation(record, project, loaded.memory())
        if dry_run:
            record.refresh()
            found = consolidation.evidence()
            if as_json:
                print_json({"prompt": found.prompt, "new": found.is_new})
            else:
                print(found.prompt, end="")
            return 0
        if not project.on:
            raise SessrecError(
                f"the memory layer is not on for {project.name}, so no model is called",
                "Turn it on with: sessrec add . --profile memory",
            )
        outcome = consolidation.run(BY_HAND, force)
    if outcome.failed:
        raise SessrecError(outcome.message, "The evidence is kept for the next run.")
    if as_json:
        print_json({"outcome": outcome.message, "files": outcome.files})
    else:
        say(f"{project.name}: {outcome.message}")
    return 0


def list_all(
    repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List the project's memories."""
    from sessrec.memory import context
    from sessrec.memory.store import Store

    with the_record() as record, record.exclusive():
        project = _project(record.registry, repo)
        if project.on:
            context.refresh(record.db, project, record.redact)
        stored = Store(record.db, project, record.redact).read()
    if as_json:
        print_json({"memories": [vars(one.memory) | {"owner": one.owner} for one in stored]})
    elif stored:
        owners = {"sessrec": "sessrec", "user": "you", "git": "git (not injected)"}
        rows = (
            (o.memory.file, o.memory.type, o.memory.updated, owners[o.owner], o.memory.description)
            for o in stored
        )
        table(["file", "type", "updated", "from", "description"], rows)
    else:
        say(f"There are no memories in {abbreviate(project.folder)}.")

"""memory run and memory list."""

from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate, absolute, shell_word
from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, chosen_config, the_record
from sessrec.cli.output import print_json, say
from sessrec.cli.profiles import how_to_combine
from sessrec.cli.tables import table

if TYPE_CHECKING:
    from sessrec.config.registry import Registry
    from sessrec.memory.project import Project
    from sessrec.memory.store import Stored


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


def _how_to_turn_on(project: "Project") -> str:
    profile = project.repo.profile if project.repo else "default"
    if profile == "default":
        return f"To turn it on: sessrec add {shell_word(project.home.top)} --profile memory"
    return f"To turn it on and keep the other layers, {how_to_combine(profile, 'memory')}"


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
                _how_to_turn_on(project),
            )
        outcome = consolidation.run(BY_HAND, force)
    if outcome.failed:
        raise SessrecError(
            f"{project.name}: {outcome.message}",
            "No file was changed, and the evidence is kept. To try again: sessrec memory run",
        )
    if as_json:
        print_json({"outcome": outcome.message, "files": outcome.files})
    else:
        say(f"{project.name}: {outcome.message}")
    return 0


def _row(stored: "Stored", withheld: bool) -> list[str]:
    owner = {"sessrec": "sessrec", "user": "you", "git": "git (not injected)"}[stored.owner]
    memory, origin = stored.memory, f"{owner} (withheld)" if withheld else owner
    return [memory.file, memory.type, memory.updated, origin, memory.description]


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
        store = Store(record.db, project, record.redact)
        stored = [(one, store.is_withheld(one)) for one in store.read()]
    if as_json:
        listed = [vars(o.memory) | {"owner": o.owner, "withheld": held} for o, held in stored]
        print_json({"memories": listed})
        return
    if stored:
        table(["file", "type", "updated", "from", "description"], starmap(_row, stored))
    else:
        say(f"There are no memories in {abbreviate(project.folder)}.")
    if not project.on:
        say(f"The memory layer is off here. {_how_to_turn_on(project)}")

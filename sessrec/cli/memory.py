"""The commands `memory run`, `memory list` and `memory forget`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, chosen_config, the_record
from sessrec.cli.output import present, say
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.service.memory import MemoryList

_OWNERS = {"sessrec": "sessrec", "user": "you", "git": "git (not injected)"}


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
) -> None:
    """Consolidate now, whatever the cooldown."""
    from sessrec.service import memory

    file = chosen_config(config)
    with the_record(config) as record:
        if dry_run:
            preview = memory.preview(record, file, repo)
            present(preview, as_json, lambda _: print(preview.prompt, end=""))
        else:
            project, result = memory.run(record, file, repo, force)
            present(result, as_json, lambda _: say(f"{project}: {result.outcome}"))


def _print_list(result: "MemoryList") -> None:
    rows = []
    for memory in result.memories:
        origin = _OWNERS[memory.owner]
        if memory.withheld:
            origin += " (withheld)"
        sources = f"{counted(len(memory.turns), 'turn')}, {counted(len(memory.commits), 'commit')}"
        about = (
            f"[stale; {memory.stale}] {memory.description}" if memory.stale else memory.description
        )
        rows.append([memory.file, memory.type, f"{memory.age_days} d", origin, sources, about])
    if rows:
        Table(["file", "type", "age", "from", "evidence", "description"], rows).print()
    else:
        say(f"There are no memories in {abbreviate(result.folder)}.")
    if result.how_to_turn_on:
        say(f"The memory layer is off here. {result.how_to_turn_on}")


def list_all(
    repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """List the project's memories."""
    from sessrec.service import memory

    with the_record(config) as record:
        result = memory.list_memories(record, repo)
    present(result, as_json, _print_list)


def forget(
    name: Annotated[str, typer.Argument(help="A memory's file or name.")],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove one memory and its copies. It is not written again from the same evidence."""
    from sessrec.service import memory

    with the_record(config) as record:
        result = memory.forget(record, repo, name)
    present(result, as_json, lambda _: say(f"Removed {abbreviate(result.file)} and its copies."))

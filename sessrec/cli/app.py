"""The table of commands."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from sessrec import __version__
from sessrec.cli import (
    audit,
    backfill,
    export,
    filing,
    forget,
    memory,
    profiles,
    reading,
    recording,
    search,
    setup,
    status,
    why,
)
from sessrec.cli.common import ConfigOption, handled

app = typer.Typer(
    help="Record coding-agent sessions and commits into notes, in every repo, from one config.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sessrec {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    config: ConfigOption = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    if config:
        os.environ["SESSREC_CONFIG"] = str(config)


_COMMANDS: dict[str, Callable[..., int | None]] = {
    "init": setup.init,
    "add": setup.add,
    "sync": setup.sync,
    "audit": audit.audit,
    "remove": setup.remove,
    "uninstall": setup.uninstall,
    "status": status.status,
    "start": filing.start,
    "stop": filing.stop,
    "move": filing.move,
    "flush": recording.flush,
    "hook": recording.hook,
    "import": backfill.import_transcripts,
    "log": reading.log,
    "show": reading.show,
    "search": search.search,
    "why": why.why,
    "export": export.export,
    "forget": forget.forget,
}
_PROFILE_COMMANDS: dict[str, Callable[..., int | None]] = {
    "list": profiles.list_all,
    "show": profiles.show,
    "import": profiles.import_hooks,
}

_MEMORY_COMMANDS: dict[str, Callable[..., int | None]] = {
    "run": memory.run,
    "list": memory.list_all,
}

profile_app = typer.Typer(help="List, show and import profiles.", no_args_is_help=True)
memory_app = typer.Typer(help="Consolidate and list memories.", no_args_is_help=True)
_GROUPS = ((app, _COMMANDS), (profile_app, _PROFILE_COMMANDS), (memory_app, _MEMORY_COMMANDS))
for group, commands in _GROUPS:
    for name, command in commands.items():
        # What people paste into a search may well start with a dash.
        settings = {"ignore_unknown_options": name == "search"}
        group.command(name, context_settings=settings)(handled(command))
app.add_typer(profile_app, name="profile")
app.add_typer(memory_app, name="memory")

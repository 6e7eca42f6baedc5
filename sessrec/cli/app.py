"""The table of commands."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from sessrec import __version__
from sessrec.cli import (
    audit,
    backup,
    export,
    filing,
    forget,
    hooks,
    importing,
    memory,
    overview,
    profiles,
    reading,
    recording,
    search,
    serving,
    setup,
    why,
)
from sessrec.cli.common import ConfigOption
from sessrec.cli.failures import Commands, handled

app = typer.Typer(
    cls=Commands,
    help="Record coding-agent sessions and commits into notes, in every repo, from one config.",
    epilog="Start with: sessrec add PATH. A layer is one set of hooks, such as git's.",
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


# Each command, and the arguments of its example.
_COMMANDS: dict[str, tuple[Callable[..., int | None], str]] = {
    "init": (setup.init, ""),
    "schema": (setup.schema, "> sessrec.schema.json"),
    "add": (setup.add, "~/Work/shop --profile all-agents"),
    "sync": (setup.sync, "shop --dry-run"),
    "audit": (audit.audit, "shop --probe"),
    "remove": (setup.remove, "shop"),
    "uninstall": (setup.uninstall, ""),
    "status": (audit.status, "--repo shop"),
    "start": (filing.start, "checkout-page"),
    "stop": (filing.stop, ""),
    "move": (filing.move, "rounding cents"),
    "flush": (recording.flush, ""),
    "hook": (recording.hook, "generic prompt < event.json"),
    "import": (importing.import_transcripts, "--repo shop"),
    "timeline": (overview.timeline, "--since 2w"),
    "sessions": (overview.sessions, "--all --since 3d"),
    "resume": (overview.resume, "1f3a9c20"),
    "cost": (overview.cost, "--by feature"),
    "browse": (serving.browse, "--port 8765"),
    "mcp": (serving.mcp, ""),
    "log": (reading.log, "--repo shop --since 2w"),
    "show": (reading.show, "rounding --repo shop"),
    "search": (search.search, "rounding error --all"),
    "why": (why.why, "prices.py:2"),
    "blame": (why.blame, "prices.py"),
    "export": (export.export, "rounding --format html -o page.html"),
    "forget": (forget.forget, "--feature rounding"),
    "versions": (backup.versions, "rounding"),
    "backup": (backup.backup, "~/Sync/laptop.sessrec"),
    "restore": (backup.restore, "~/Sync/desktop.sessrec --dry-run"),
    "rebuild": (backup.rebuild, ""),
    "profile list": (profiles.list_all, ""),
    "profile show": (profiles.show, "all-agents"),
    "profile import": (profiles.import_hooks, "shop --name team"),
    "profile update": (profiles.update, "team"),
    "hooks list": (hooks.list_all, "shop"),
    "hooks test": (hooks.try_all, "shop"),
    "memory run": (memory.run, "--dry-run"),
    "memory forget": (memory.forget, "money.md"),
    "memory list": (memory.list_all, "--repo shop"),
}
_GROUPS = {
    "profile": typer.Typer(help="List, show, import and update profiles.", no_args_is_help=True),
    "hooks": typer.Typer(help="List every hook, and try the ported ones.", no_args_is_help=True),
    "memory": typer.Typer(help="Consolidate, list and remove memories.", no_args_is_help=True),
}

for words, (command, example) in _COMMANDS.items():
    group, _, name = words.rpartition(" ")
    _GROUPS.get(group, app).command(
        name,
        short_help=(command.__doc__ or "").partition(". ")[0].removesuffix(".") + ".",
        epilog=f"Example: sessrec {words} {example}".rstrip(),
        # What people paste into a search may well start with a dash.
        context_settings={"ignore_unknown_options": name == "search"},
    )(handled(command))
for name, commands in _GROUPS.items():
    app.add_typer(commands, name=name)

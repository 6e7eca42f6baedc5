"""The table of commands, and how a failure becomes a message and an exit status."""

import functools
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from sessrec import __version__
from sessrec.base.errors import SessrecError, describe, fix_for, whereabouts
from sessrec.cli import (
    audit,
    backup,
    export,
    filing,
    forget,
    hook_stats,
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
from sessrec.cli.output import print_json, say

# For each job, its commands with the arguments of their examples.
_JOBS: dict[str, dict[str, tuple[Callable[..., int | None], str]]] = {
    "Set up": {
        "add": (setup.add, "~/Work/shop --profile all-agents"),
        "sync": (setup.sync, "shop --dry-run"),
        "audit": (audit.audit, "shop --probe"),
        "remove": (setup.remove, "shop"),
        "uninstall": (setup.uninstall, ""),
        "init": (setup.init, ""),
        "schema": (setup.schema, "> sessrec.schema.json"),
    },
    "Port hooks": {
        "profile list": (profiles.list_all, ""),
        "profile show": (profiles.show, "all-agents"),
        "profile export": (profiles.export, "team -o tools/team-hooks"),
        "profile import": (profiles.import_hooks, "shop --name team"),
        "profile update": (profiles.update, "team"),
        "hooks list": (hooks.list_all, "shop"),
        "hooks test": (hooks.try_all, "shop"),
        "hooks stats": (hook_stats.stats, "shop --since 2w"),
    },
    "Record": {
        "status": (audit.status, "--repo shop"),
        "import": (importing.import_transcripts, "--repo shop"),
        "start": (filing.start, "checkout-page"),
        "stop": (filing.stop, ""),
        "move": (filing.move, "rounding cents"),
        "title": (filing.title, 'rounding "Round totals to cents"'),
        "flush": (recording.flush, ""),
        "hook": (recording.hook, "generic prompt < event.json"),
    },
    "Read and write up": {
        "why": (why.why, "prices.py:2"),
        "blame": (why.blame, "prices.py"),
        "search": (search.search, "rounding error --all"),
        "log": (reading.log, "--repo shop --since 2w"),
        "show": (reading.show, "rounding --repo shop"),
        "timeline": (overview.timeline, "--since 2w"),
        "sessions": (overview.sessions, "--all --since 3d"),
        "resume": (overview.resume, "1f3a9c20"),
        "cost": (overview.cost, "--by feature"),
        "browse": (serving.browse, "--port 8765"),
        "export": (export.export, "rounding --format html -o page.html"),
    },
    "Give the record to agents": {
        "memory run": (memory.run, "--dry-run"),
        "memory list": (memory.list_all, "--repo shop"),
        "memory forget": (memory.forget, "money.md"),
        "mcp": (serving.mcp, ""),
    },
    "Keep and erase": {
        "backup": (backup.backup, "~/Sync/laptop.sessrec"),
        "restore": (backup.restore, "~/Sync/desktop.sessrec --dry-run"),
        "rebuild": (backup.rebuild, ""),
        "versions": (backup.versions, "rounding"),
        "forget": (forget.forget, "--feature rounding"),
    },
}
_GROUPS = {
    "profile": typer.Typer(help="List, import, update and export profiles.", no_args_is_help=True),
    "hooks": typer.Typer(help="List hooks, try them, and count their runs.", no_args_is_help=True),
    "memory": typer.Typer(help="Consolidate, list and remove memories.", no_args_is_help=True),
}


def _tell(message: str, fix: str, as_json: bool) -> None:
    if as_json:
        print_json({"error": message, "fix": fix})
    say(("error: ", "red"), f"{message}\n{fix}", err=True)


def _require_a_current_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise SessrecError("the current folder has been deleted", "Go to another: cd ~") from None


def _handled(command: Callable[..., int | None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        as_json = bool(arguments.get("as_json"))
        try:
            try:
                status = command(**arguments) or 0
            except FileNotFoundError:
                _require_a_current_folder()
                raise
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # As `| head` expects.
            status = 0
        except (SessrecError, OSError) as error:
            status = getattr(error, "exit_code", 1)
            _tell(describe(error), fix_for(error), as_json)
        except Exception as bug:
            if os.environ.get("SESSREC_DEBUG"):
                raise
            status = 1
            fix = "Please report it with that line. SESSREC_DEBUG=1 shows the whole traceback."
            _tell(f"a bug in sessrec {__version__}: {whereabouts(bug)}", fix, as_json)
        raise typer.Exit(status)

    return run


class Commands(TyperGroup):
    """A command group that reports a usage mistake like any other failure, with an example."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # For a terminal that lacks some characters.
        if args[:1] == ["help"]:
            args = [*args[1:], "--help"]
        ctx.meta["as_json"] = "--json" in args
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Known by its shape, since the class comes from Click in some versions of Typer.
            mistake: Any = error
            failed = getattr(mistake, "ctx", None)
            if failed is None or not isinstance(failed.command, TyperCommand):
                raise
            fix = f"{failed.command.epilog}\nSee: {failed.command_path} --help"
            _tell(mistake.format_message(), fix, ctx.meta["as_json"])
            raise typer.Exit(2) from None


class _CommandsByJob(Commands):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in _JOBS.items():
            names = dict.fromkeys(words.split()[0] for words in commands)
            rows = [(name.ljust(10), self.commands[name].get_short_help_str(200)) for name in names]
            with formatter.section(job):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_CommandsByJob,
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


def _register(words: str, command: Callable[..., int | None], example: str) -> None:
    group, _, name = words.rpartition(" ")
    _GROUPS.get(group, app).command(
        name,
        short_help=(command.__doc__ or "").partition(". ")[0].removesuffix(".") + ".",
        epilog=f"Example: sessrec {words} {example}".rstrip(),
        # What people paste into a search may well start with a dash.
        context_settings={"ignore_unknown_options": name == "search"},
    )(_handled(command))


for commands_of_job in _JOBS.values():
    for words, (command, example) in commands_of_job.items():
        _register(words, command, example)
for name, subcommands in _GROUPS.items():
    app.add_typer(subcommands, name=name)


def run() -> None:
    """Run the command line. For speed, Typer builds only the command that is asked for."""
    asked_for = [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]
    if asked_for:
        app.registered_commands = asked_for
        app.registered_groups = []
    app(prog_name="sessrec")

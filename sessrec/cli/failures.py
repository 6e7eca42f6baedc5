"""The one place where a failure becomes a message, a JSON object and an exit status."""

import functools
import io
import os
import sys
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from sessrec import __version__
from sessrec.base.errors import SessrecError, describe, fix_for, whereabouts
from sessrec.cli.output import print_json, say


def _tell(message: str, fix: str, as_json: bool) -> None:
    if as_json:
        print_json({"error": message, "fix": fix})
    say(("error: ", "red"), f"{message}\n{fix}", err=True)


def _require_a_current_folder() -> None:
    try:
        os.getcwd()
    except FileNotFoundError:
        raise SessrecError("the current folder has been deleted", "Go to another: cd ~") from None


def handled(command: Callable[..., int | None]) -> Callable[..., None]:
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
    """Answers a mistake on the command line like any other failure, and with an example."""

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

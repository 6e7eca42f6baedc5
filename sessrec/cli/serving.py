"""browse and mcp."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sessrec.base.errors import SessrecError
from sessrec.base.paths import DataFolder, absolute
from sessrec.cli.common import ConfigOption, JsonOption, named_config
from sessrec.cli.output import say


def browse(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Default: the same as last time. 0 is any free one."),
    ] = None,
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Renew the secret. Earlier URLs stop working.")
    ] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help="Don't start a browser.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the record in a browser. It runs until Ctrl-C, and its first line is the URL."""
    import json
    import threading
    import webbrowser

    from sessrec.web import secret, server

    def tell(message: str) -> None:
        say(message, err=True)

    def print_url(url: str) -> None:
        say(json.dumps({"url": url}) if as_json else url)
        sys.stdout.flush()

    def announce(url: str) -> None:
        print_url(url)
        tell("Anyone on this machine who has that URL can read the record. Ctrl-C stops.")
        if not no_open:  # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    data = DataFolder.find()
    named = named_config(config)
    if new_token:
        secret.renew(data)
        tell("The token is renewed. Earlier URLs no longer work.")
    running = server.running_at(data, port, tell)
    if running is None:
        server.serve(data, named, port, announce, tell)
        return
    print_url(running)
    tell("The reader is already running there.")
    if not no_open:
        webbrowser.open(running)


def mcp(
    data: Annotated[
        Path | None,
        typer.Option(help="The data folder, instead of the usual one.", metavar="FOLDER"),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Serve the record to an agent over stdio, read-only. `mcp` in [global] registers it."""
    from sessrec.hooks.layers.mcp import HOW_TO_ADD, NO_PACKAGE, has_package

    if not has_package():
        raise SessrecError(NO_PACKAGE, HOW_TO_ADD)
    from sessrec.mcp_server import server

    folder = DataFolder(absolute(data)) if data else DataFolder.find()
    server.serve(folder, named_config(config), Path.cwd())

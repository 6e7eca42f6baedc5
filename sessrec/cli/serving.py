"""browse and mcp."""

import sys
from typing import Annotated

import typer

from sessrec.base.paths import DataFolder
from sessrec.cli.common import ConfigOption, JsonOption, named_config
from sessrec.cli.output import say


def browse(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free one.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Don't start a browser.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the record in a browser. It runs until Ctrl-C, and its first line is the URL."""
    import json
    import threading
    import webbrowser

    from sessrec.web import server

    def announce(url: str) -> None:
        say(json.dumps({"url": url}) if as_json else url)
        sys.stdout.flush()
        say("Anyone on this machine who has that URL can read the record. Ctrl-C stops.", err=True)
        if not no_open:  # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    server.serve(DataFolder.find(), named_config(config), port, announce)

"""flush and hook."""

from typing import Annotated

import typer

from sessrec.cli.common import ConfigOption, JsonOption, the_record
from sessrec.cli.output import present, say


def flush(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Return once all spooled events and missed commits are in the journal and the notes."""
    from sessrec.service import recording

    with the_record(config) as record:
        result = recording.flush(record)
    present(result, as_json, lambda _: say("The journal and the notes are up to date."))


def hook(
    source: Annotated[str, typer.Argument(help="An agent, git, or generic.")],
    event: Annotated[str, typer.Argument(help="The event, as that source names it.")],
    argument: Annotated[str, typer.Argument(help="Git's first argument to the hook.")] = "",
) -> None:
    """Feed one event from stdin, for a tool's forwarding script. Always exits 0."""
    from sessrec.cli.hook import forward

    forward([source, event, argument])

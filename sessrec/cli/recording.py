"""flush and hook."""

from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import SessrecError
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    the_record,
)
from sessrec.cli.output import print_json, say

if TYPE_CHECKING:
    pass


def flush(config: ConfigOption = None, as_json: JsonOption = False) -> int:
    """Return once all spooled events and missed commits are in the journal and the notes."""
    from sessrec.record import spool, vitals

    with the_record() as record, record.exclusive():
        waiting = len(spool.waiting(record.data))
        record.drain(thoroughly=record.registry.active())
        problems = [
            f"{r.name}: {p}"
            for r in record.registry.active()
            if (p := vitals.problem(record.db, r.id))
        ]
    if problems:
        raise SessrecError(
            "\n".join(problems), "The journal has it all. `sessrec audit` gives the fix."
        )
    if as_json:
        print_json({"events": waiting})
    else:
        say("The journal and the notes are up to date.")
    return 0


def hook(
    source: Annotated[str, typer.Argument(help="An agent, git, or generic.")],
    event: Annotated[str, typer.Argument(help="The event, as that source names it.")],
    argument: Annotated[str, typer.Argument(help="Git's first argument to the hook.")] = "",
) -> None:
    """Feed one event from stdin, for a tool's forwarding script. Always exits 0."""
    from sessrec.cli.hook import forward

    forward([source, event, argument])

"""why."""

from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, the_record
from sessrec.cli.output import Cell, paged, present, say

if TYPE_CHECKING:
    from sessrec.query.why import WhyResult


def _title(sha: str | None) -> Cell:
    return sha[:8] if sha else "Not committed yet", "bold"


@paged()
def _print(result: "WhyResult") -> None:
    from sessrec.cli.work_view import print_turn

    for match in result.matches:
        subject = f" {match.subject or ''}".rstrip()
        say(_title(match.commit), subject, (f" · {match.feature or 'since replaced'}", "dim"))
        if match.inferred:
            say(("A squash merge. Its link to these turns is inferred from its diff.", "yellow"))
        for turn in match.turns:
            print_turn(turn, brief=True)
        say("" if match.turns else "No recorded turn led to it.")
    for sha in result.unrecorded:
        reason = " It was made before sessrec or somewhere else, or has been forgotten."
        say(_title(sha), ": never recorded.", reason if sha else "")


def why(
    target: Annotated[str, typer.Argument(help="FILE:LINE, FILE:FROM-TO, FILE or a commit.")],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Show the commit behind a line, and the turns that produced it."""
    from sessrec.service.why import why

    with the_record(config) as record:
        result = why(record, target, repo)
    present(result, as_json, _print)
    return 0 if result.matches else 1

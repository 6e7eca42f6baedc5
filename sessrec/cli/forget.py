"""The `forget` command."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.paths import abbreviate
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, the_record
from sessrec.cli.completion import feature_names, repo_names
from sessrec.cli.output import present, say

if TYPE_CHECKING:
    from sessrec.service.forgetting import ForgetPreview, ForgetResult

_SHORTEST_TEXT = 4


def _print_preview(preview: "ForgetPreview", of_text: bool, err: bool) -> None:
    what = f"{counted(preview.turns, 'turn')} and {counted(preview.commits, 'commit')}"
    if of_text:
        what = f"the string from {what}, and from all notes and memories"
    say(f"This erases {what}.", err=err)
    for repo, feature in preview.features:
        say(f"  in {repo}: {feature}", err=err)
    for file in preview.saved_edits:
        say(f"  and deletes the saved edit {abbreviate(file)}", err=err)


def _ask() -> None:
    sys.stdout.flush()  # In a pipe, the preview would come after the question.
    print("Erase it for good? [y/N] ", end="", file=sys.stderr, flush=True)
    try:
        answer = sys.stdin.readline()
    except KeyboardInterrupt:
        say("\nNothing was erased.", err=True)
        raise
    if answer.strip().lower() not in ("y", "yes"):
        raise SessrecError("nothing was erased", "Pass --yes to erase without being asked.")


def _string_to_erase(given: str) -> str:
    if given == "-" and sys.stdin.isatty():
        from getpass import getpass

        given = getpass("The string to erase (it is not shown): ")
    elif given == "-":
        given = sys.stdin.read().strip("\r\n")
    if len(given.strip()) < _SHORTEST_TEXT:
        raise UsageError(
            f"a string of under {_SHORTEST_TEXT} characters would match all over the record",
            "Give the whole secret, or a longer piece of it.",
        )
    return given


def _print_result(result: "ForgetResult", of_text: bool) -> None:
    if result.only_finished_earlier:
        say("Finished the earlier forget, which had failed. No copy is left.")
        return
    if not (of_text or result.turns or result.commits):
        say("None of it was on record.")
        return
    say("Erased. The agents' own transcripts and git's history still hold it.")
    say("So do files that you made earlier with `sessrec backup`, but `restore` leaves it out.")
    for file in result.memories:
        if of_text:
            say(f"Erased it from this memory: {abbreviate(file)}")
        else:
            say(f"Drawn from it, and withheld until you edit or delete it: {abbreviate(file)}")


def _is_one_choice(narrowed: list[str | None], alone: list[str | None], repo: str | None) -> bool:
    """Tell whether the options name one thing to erase.

    `--repo` stands by itself, or with an option that it narrows.
    """
    given = [value for value in narrowed + alone if value is not None]
    if not given:
        return bool(repo)
    return len(given) == 1 and all(given) and not (repo and any(alone))


def forget(
    turn: Annotated[int | None, typer.Option(help="A turn's number.", min=1, max=2**62)] = None,
    session: Annotated[str | None, typer.Option(help="A session's id, or its start.")] = None,
    feature: Annotated[
        str | None, typer.Option(help="A feature.", autocompletion=feature_names)
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(
            help="A whole repo; or where --feature or --before applies.", autocompletion=repo_names
        ),
    ] = None,
    before: Annotated[
        str | None, typer.Option(help="Everything before then.", metavar="DATE")
    ] = None,
    text: Annotated[
        str | None, typer.Option(help="A string, everywhere. - reads it from stdin.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a turn, a session, a feature, a repo, all before a date, or a leaked string."""
    from sessrec.service import forgetting

    if not _is_one_choice([feature, before], [str(turn) if turn else None, session, text], repo):
        raise UsageError(
            "give one of --turn, --session, --feature, --repo, --before and --text",
            "--repo also narrows --feature or --before. Example: sessrec forget --feature rounding",
        )
    if text == "-" and not yes and not sys.stdin.isatty():
        raise UsageError("with the string in a pipe, there is no way to ask first", "Pass --yes.")
    request = forgetting.ForgetRequest(
        turn=turn,
        session=session,
        feature=feature,
        repo=repo,
        before=clock.parse(before) if before else None,
        text=_string_to_erase(text) if text else None,
    )

    def confirm(preview: "ForgetPreview") -> None:
        _print_preview(preview, of_text=bool(text), err=as_json)
        if not yes:
            _ask()

    with the_record(config) as record:
        result = forgetting.forget(record, request, confirm)
    present(result, as_json, partial(_print_result, of_text=bool(text)))

"""forget."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.paths import abbreviate
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, chosen_repo, the_record
from sessrec.cli.completion import feature_names, repo_names
from sessrec.cli.output import print_json, say

if TYPE_CHECKING:
    from sessrec.drain import Record
    from sessrec.forgetting import Forgetting
    from sessrec.record.erasure import Selection

_SHORTEST_TEXT = 4


def _selector(
    record: "Record",
    session: str | None,
    feature: str | None,
    repo: str | None,
    before: str | None,
    text: str | None,
) -> "Callable[[], Selection]":
    from sessrec.record import erasure, features

    db = record.db
    if text:
        return lambda: erasure.of_text(db, text)
    if session:
        return lambda: erasure.of_session(db, session)
    if feature:
        chosen = chosen_repo(record.registry, repo).id
        return lambda: erasure.of_feature(
            db, (features.find(db, chosen, feature) or features.require(db, chosen, feature))["id"]
        )
    scope = record.registry.find(repo).id if repo else ""
    at = clock.parse(before) if before else clock.FOREVER
    # A cutoff in the future would stop the recording.
    return lambda: erasure.before(db, scope, min(at, time.time_ns()))


def _preview(plan: "Forgetting", err: bool) -> None:
    selection = plan.selection
    work = (
        f"{counted(len(selection.turns), 'turn')} and {counted(len(selection.commits), 'commit')}"
    )
    what = f"the string from {work}, and from all notes and memories" if selection.text else work
    say(f"This erases {what}.", err=err)
    for repo, name, _ in plan.features:
        say(f"  in {repo.name}: {name}", err=err)
    for file in plan.saved_edits():
        say(f"  and deletes the saved edit {abbreviate(file)}", err=err)


def _confirm() -> None:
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


def _not_found(plan: "Forgetting", as_json: bool) -> None:
    """There is nothing to ask about, but the string may still be in the journal's free pages."""
    was_unfinished = plan.record.data.unfinished_erasure.exists()
    plan.carry_out()
    nowhere = "that string is nowhere in the record, the notes or the memories"
    if not was_unfinished:
        fix = "Case and spacing count. `sessrec search --all WORDS` shows how it is written."
        raise SessrecError(nowhere, fix)
    if as_json:
        print_json({"turns": 0, "commits": 0, "memories": []})
    else:
        say(f"Finished the last forget, which had failed. Now {nowhere}.")


def _print_outcome(found: bool, text: str | None, memories: list[Path]) -> None:
    if not found:
        say("None of it was on record.")
        return
    say("Erased. The agents' own transcripts and git's history still hold it.")
    for file in memories:
        if text:
            say(f"Erased it from this memory: {abbreviate(file)}")
        else:
            say(f"Drawn from it, and withheld until you edit or delete it: {abbreviate(file)}")


def forget(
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
    """Erase a session, a feature, a repo, everything before a date, or a leaked string."""
    from sessrec.forgetting import Forgetting

    chosen = [one for one in (session, feature, before, text) if one is not None]
    if len(chosen) > 1 or not all(chosen) or not (chosen or repo) or (repo and (session or text)):
        raise UsageError(
            "give one of --session, --feature, --repo, --before and --text",
            "--repo also narrows --feature or --before. Example: sessrec forget --feature rounding",
        )
    if text == "-" and not yes and not sys.stdin.isatty():
        raise UsageError("with the string in a pipe, there is no way to ask first", "Pass --yes.")
    text = text and _string_to_erase(text)
    with the_record() as record:
        select = _selector(record, session, feature, repo, before, text)
        with record.exclusive():
            record.drain(thoroughly=record.registry.active())
            plan = Forgetting(record, select())
            if text and not plan.finds_anything():
                _not_found(plan, as_json)
                return
            _preview(plan, err=as_json)
        if not yes:
            _confirm()  # Without the lock, so that recording goes on meanwhile.
        with record.exclusive():
            record.drain()
            plan = Forgetting(record, select())
            memories = plan.memories()
            plan.carry_out()
    memories = [file for file in memories if file.exists()]  # A digest is simply deleted.
    if as_json:
        numbers = {"turns": len(plan.selection.turns), "commits": len(plan.selection.commits)}
        print_json(numbers | {"memories": list(map(str, memories))})
    else:
        _print_outcome(bool(text or plan.selection.turns or plan.selection.commits), text, memories)

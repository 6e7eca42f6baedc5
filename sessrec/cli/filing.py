"""start, stop, move and title."""

from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, the_record
from sessrec.cli.completion import feature_names
from sessrec.cli.output import present, say

if TYPE_CHECKING:
    from sessrec.service.recording import MoveResult, StartResult, StopResult, TitleResult


def _print_start(result: "StartResult") -> None:
    until = "until `sessrec stop`, or a switch between feature branches"
    say(f"Work here goes to {result.feature} {until}.")


def start(
    name: Annotated[str, typer.Argument(help="The feature.")],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """File this worktree's work under NAME, whatever the branch is called."""
    from sessrec.service import recording

    with the_record(config) as record:
        result = recording.start(record, name, repo)
    present(result, as_json, _print_start)


def _print_stop(result: "StopResult") -> None:
    outcome = f"Stopped {result.stopped}." if result.stopped else "Nothing was started here."
    say(f"{outcome} The branch names the feature.")


def stop(repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """End `start`, so that the branch names the feature again."""
    from sessrec.service import recording

    with the_record(config) as record:
        result = recording.stop(record, repo)
    present(result, as_json, _print_stop)


def _print_move(result: "MoveResult") -> None:
    if result.session:
        say(f"Moved session {result.session} from {result.feature} to {result.to}.")
    elif result.merged:
        say(f"Merged {result.feature} into {result.to}.")
    else:
        say(f"Renamed {result.feature} to {result.to}.")


def move(
    feature: Annotated[
        str, typer.Argument(help="The feature to move.", autocompletion=feature_names)
    ],
    new: Annotated[str, typer.Argument(help="Its new name, or a feature to merge it into.")],
    session: Annotated[
        str | None, typer.Option(help="Move only this session (an id, or its start).")
    ] = None,
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rename or merge a feature, or refile one session. Later events follow."""
    from sessrec.service import recording

    with the_record(config) as record:
        result = recording.move(record, feature, new, session, repo)
    present(result, as_json, _print_move)


def _print_title(result: "TitleResult") -> None:
    outcome = "goes by the record's title again" if result.cleared else "is now titled"
    say(f"{result.feature} {outcome}: {result.title}")


def title(
    feature: Annotated[str, typer.Argument(help="The feature.", autocompletion=feature_names)],
    text: Annotated[str, typer.Argument(help='Its title, or "" to clear yours.')],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a feature a title in your own words."""
    from sessrec.service import recording

    with the_record(config) as record:
        result = recording.title(record, feature, text, repo)
    present(result, as_json, _print_title)

"""start, stop and move."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_place,
    chosen_repo,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import print_json, say

if TYPE_CHECKING:
    pass


def _switch(name: str | None, repo: str | None) -> str | None:
    """Start a manual recording or, with no name, stop it. Returns the name of the one before."""
    from sessrec.record import features, recordings

    with the_record() as record, record.exclusive():
        place = chosen_place(record, repo)
        record.drain(also=[place.repo])
        before = recordings.running(record.db, place.repo.id, place.worktree)
        if name:
            recordings.start(
                record.site(place.repo), place.worktree, name, time.time_ns(), place.branch
            )
        else:
            recordings.stop(record.db, place.repo.id, place.worktree, time.time_ns())
        record.drain(also=[place.repo])
        return features.present_name(record.db, place.repo.id, before["name"]) if before else None


def start(
    name: Annotated[str, typer.Argument(help="The feature.")],
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """File this worktree's work under NAME, whatever the branch is called."""
    from sessrec.record.features import checked_name

    before = _switch(checked_name(name), repo)
    if as_json:
        print_json({"feature": name, "stopped": before})
    else:
        say(f"Work here goes to {name} until `sessrec stop`, or a switch between feature branches.")


def stop(repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """End `start`, so that the branch names the feature again."""
    before = _switch(None, repo)
    if as_json:
        print_json({"stopped": before})
    else:
        say(
            f"Stopped {before}." if before else "Nothing was started here.",
            " The branch names the feature.",
        )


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
    from sessrec.record import features
    from sessrec.record.journal import transaction

    features.checked_name(new)
    with the_record() as record, record.exclusive():
        chosen = chosen_repo(record.registry, repo)
        record.drain(thoroughly=[chosen])
        with transaction(record.db):
            source = features.require(record.db, chosen.id, feature)
            moved = (
                None if session is None else features.move_session(record.db, source, session, new)
            )
            merged = not moved and features.move(record.db, source, new)
        record.drain()
    if as_json:
        print_json({"feature": source["name"], "to": new, "merged": merged, "session": moved})
    elif moved:
        say(f"Moved session {moved} from {source['name']} to {new}.")
    else:
        say(
            f"Merged {source['name']} into {new}."
            if merged
            else f"Renamed {source['name']} to {new}."
        )

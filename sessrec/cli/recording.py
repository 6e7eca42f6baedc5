"""status, start, stop, move, flush and hook."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec import clock
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_config,
    chosen_repo,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import print_findings, print_json, say
from sessrec.errors import SessrecError, UsageError
from sessrec.paths import abbreviate
from sessrec.plain_text import counted

if TYPE_CHECKING:
    from sessrec.audit.report import RepoReport
    from sessrec.config.registry import Repo
    from sessrec.drain import Record
    from sessrec.record.places import Place


def _place(record: "Record", name: str | None) -> "Place":
    """The worktree that we stand in, or else the named repo's main one."""
    from sessrec.checkouts import checkout_around
    from sessrec.record.places import Place, current_branch, worktree_name

    repo = chosen_repo(record.registry, name)
    here = checkout_around(Path.cwd())
    checkout = here if here and str(here.common_dir) == repo.common else repo.checkout()
    if checkout is None or not repo.active:
        raise SessrecError(
            f"sessrec does not record {repo.name} now", "List it with: sessrec add PATH"
        )
    return Place(
        repo, str(checkout.top), worktree_name(repo, checkout.top), current_branch(checkout)
    )


def _layers(record: "Record", repo: "Repo", config: Path | None) -> "list[RepoReport]":
    from sessrec.audit.report import build
    from sessrec.config.load import load
    from sessrec.layers.survey import survey

    try:
        loaded = load(chosen_config(config or Path(record.registry.config or "sessrec.toml")))
    except UsageError as error:
        say(("note: ", "yellow"), f"the layers were not checked: {error}", err=True)
        return []
    subjects = [one for one in survey(loaded.repos, record.registry) if one.known is repo]
    return build(loaded, subjects, record.data, record.registry, False, lambda: None).repos


def status(
    repo: RepoOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Say what is being recorded here."""
    from sessrec.cli.audit import captures, layer_cell, layer_json
    from sessrec.notes_layout import RAW_NOTES
    from sessrec.record import features, recordings, state_file, story

    with the_record() as record:
        place = _place(record, repo)
        with record.exclusive():
            record.drain(also=[place.repo])
        manual = recordings.running(record.db, place.repo.id, place.worktree)
        name = (
            manual["name"]
            if manual
            else state_file.automatic_feature(record.site(place.repo), place.branch)
        )
        name = features.present_name(record.db, place.repo.id, name)
        so_far = next(
            (s for s in story.summaries(record.db, place.repo) if s.feature == name), None
        )
        reports = _layers(record, place.repo, config)
    layers = [layer for report in reports for layer in report.layers]
    notes = place.repo.notes / name / RAW_NOTES
    turns, commits = (so_far.turns, so_far.commits) if so_far else (0, 0)
    if as_json:
        facts = {
            "repo": place.repo.name,
            "branch": place.branch,
            "feature": name,
            "manual": bool(manual),
        }
        totals = {"notes": str(notes), "turns": turns, "commits": commits}
        print_json(facts | totals | {"layers": list(map(layer_json, layers))})
    else:
        how = (
            f"started by hand {clock.ago(manual['started'])}"
            if manual
            else f"from {place.branch or 'a detached HEAD'}"
        )
        say(("repo      ", "dim"), f"{place.repo.name} (profile {place.repo.profile})")
        say(
            ("feature   ", "dim"),
            (name, "bold"),
            f" ({how}): {counted(turns, 'turn')}, {counted(commits, 'commit')}",
        )
        say(
            ("notes     ", "dim"), abbreviate(notes), "" if notes.exists() else " (not written yet)"
        )
        for report in reports:
            say(("captures  ", "dim"), captures(report))
        for layer in layers:
            say((f"{layer.layer:10}", "dim"), layer_cell(layer))
        print_findings("", (finding for layer in layers for finding in layer.findings))
    return 0


def _switch(name: str | None, repo: str | None) -> str | None:
    """Start a manual recording or, with no name, stop it. Returns the name of the one before."""
    from sessrec.record import features, recordings

    with the_record() as record, record.exclusive():
        place = _place(record, repo)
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


def flush(config: ConfigOption = None, as_json: JsonOption = False) -> int:
    """Return once all spooled events and missed commits are in the journal and the notes."""
    from sessrec.record import spool, story

    with the_record() as record, record.exclusive():
        waiting = len(spool.waiting(record.data))
        record.drain(thoroughly=record.registry.active())
        problems = [
            f"{r.name}: {p}" for r in record.registry.active() if (p := story.problem(record.db, r))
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

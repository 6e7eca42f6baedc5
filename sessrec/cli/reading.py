"""log and show."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base import clock
from sessrec.base.errors import SessrecError, unknown
from sessrec.cli.common import (
    ConfigOption,
    JsonOption,
    RepoOption,
    chosen_repo,
    chosen_repos,
    the_record,
)
from sessrec.cli.completion import feature_names
from sessrec.cli.output import paged, print_json, say
from sessrec.cli.tables import table

if TYPE_CHECKING:
    from sessrec.config.registry import Repo
    from sessrec.record.story import Checkpoint, Turn
    from sessrec.record.summaries import Summary

_NO_MATCH = "Nothing that is recorded passes these filters."

AllOption = Annotated[bool, typer.Option("--all", help="Every repo.")]
SinceOption = Annotated[
    str | None, typer.Option("--since", help="A date, or an age such as 3d.", metavar="DATE")
]
ProjectOption = Annotated[
    str | None,
    typer.Option("--project", help="Only work that touched this sub-project.", metavar="PATH"),
]


def chosen_project(repos: "list[Repo]", wanted: str | None) -> str | None:
    """The project's path. Its folder's name will do, if only one has it."""
    from sessrec.config import projects

    if wanted is None:
        return None
    wanted = str(Path(wanted))
    # A project that has since been deleted still matches its glob.
    if any(projects.of_paths([f"{wanted}/file"], repo.projects) == [wanted] for repo in repos):
        return wanted
    known = {project for repo in repos for project in projects.on_disk(repo.top, repo.projects)}
    matches = [project for project in known if Path(project).name == wanted]
    if len(matches) != 1:
        fix = "A repo's sub-projects are the folders that `projects` in the config matches."
        raise SessrecError(unknown("project", wanted, matches or known), fix)
    return matches[0]


def chosen_story(
    repo: str | None, feature: str, project: str | None = None, since: int = 0
) -> "tuple[Repo, str, list[Turn | Checkpoint]]":
    """The repo, the feature's present name, and its turns and commits."""
    from sessrec.record import features, story

    with the_record() as record:
        chosen = chosen_repo(record.registry, repo)
        record.refresh([chosen])
        record.db.execute("BEGIN")  # One view of the journal, whatever a worker does meanwhile.
        try:
            found = features.require(record.db, chosen.id, feature)
        except SessrecError as error:
            others = record.registry.repos.values()
            if holders := [r.name for r in others if feature in features.names(record.db, r.id)]:
                error.fix = f"{holders[0]} has one. Add: --repo {shlex.quote(holders[0])}"
            raise
        path = chosen_project([chosen], project)
        items = story.of_feature(record.db, chosen, found["id"], path, since)
        return chosen, found["name"], list(items)


def _print_summaries(found: "list[Summary]", with_repo: bool) -> None:
    rows = [["repo", "feature", "turns", "commits", "last activity"]]
    for one in found:
        when = clock.moment(one.last_activity)
        rows.append([one.repo, one.feature, str(one.turns), str(one.commits), when])
    headings, *rest = (row if with_repo else row[1:] for row in rows)
    table(headings, rest)


def log(
    repo: RepoOption = None,
    everywhere: AllOption = False,
    project: ProjectOption = None,
    since: SinceOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the recorded features, latest first."""
    from sessrec.record.summaries import summaries

    start = clock.parse(since) if since else 0
    with the_record() as record:
        repos = chosen_repos(record.registry, repo, everywhere)
        record.refresh(repos)
        path = chosen_project(repos, project)
        found = [summary for one in repos for summary in summaries(record.db, one, path, start)]
    found.sort(key=lambda summary: -summary.last_activity)
    if as_json:
        print_json(
            {"features": [vars(s) | {"last_activity": clock.iso(s.last_activity)} for s in found]}
        )
    elif found:
        with paged():
            _print_summaries(found, everywhere)
    else:
        say(_NO_MATCH if project or since else "Nothing is recorded yet.")


def show(
    feature: Annotated[
        str, typer.Argument(help="A feature, as `log` lists it.", autocompletion=feature_names)
    ],
    repo: RepoOption = None,
    project: ProjectOption = None,
    since: SinceOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a feature's turns and commits."""
    from sessrec.cli import story_view

    _, name, items = chosen_story(repo, feature, project, clock.parse(since) if since else 0)
    if as_json:
        print_json(story_view.as_json(name, items))
    elif items:
        with paged():
            story_view.print_story(name, items)
    else:
        say(_NO_MATCH)

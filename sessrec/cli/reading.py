"""log and show."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec import clock
from sessrec.cli.common import ConfigOption, JsonOption, RepoOption, chosen_repo, the_record
from sessrec.cli.output import print_json, say, table
from sessrec.errors import SessrecError, suggest

if TYPE_CHECKING:
    from sessrec.config.registry import Repo

ProjectOption = Annotated[
    str | None,
    typer.Option("--project", help="Only work that touched this sub-project.", metavar="PATH"),
]


def _project(repos: "list[Repo]", wanted: str | None) -> str | None:
    """The project's path. Its folder's name will do, if only one has it."""
    from sessrec import projects

    if wanted is None:
        return None
    wanted = str(Path(wanted))
    # A project that has since been deleted still matches its glob.
    if any(projects.of_paths([f"{wanted}/file"], repo.projects) == [wanted] for repo in repos):
        return wanted
    known = {project for repo in repos for project in projects.on_disk(repo.top, repo.projects)}
    matches = [project for project in known if Path(project).name == wanted]
    if len(matches) != 1:
        fix = (
            None
            if known
            else "Name a repo's sub-projects with `projects` in the config, then sync."
        )
        raise SessrecError(
            f"no project is called {wanted!r}. {suggest(wanted, matches or known)}", fix
        )
    return matches[0]


def log(
    repo: RepoOption = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Every repo.")] = False,
    project: ProjectOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the recorded features, latest first."""
    from sessrec.record import story

    with the_record() as record:
        repos = (
            list(record.registry.repos.values())
            if everywhere
            else [chosen_repo(record.registry, repo)]
        )
        record.refresh(repos)
        path = _project(repos, project)
        found = [summary for one in repos for summary in story.summaries(record.db, one, path)]
    found.sort(key=lambda summary: -summary.last_activity)
    if as_json:
        print_json(
            {"features": [vars(s) | {"last_activity": clock.iso(s.last_activity)} for s in found]}
        )
    elif found:
        start = 0 if everywhere else 1
        rows = (
            [
                s.repo,
                s.feature,
                str(s.turns),
                str(s.commits),
                f"{clock.day(s.last_activity)} {clock.minute(s.last_activity)}",
            ]
            for s in found
        )
        table(
            ["repo", "feature", "turns", "commits", "last activity"][start:],
            (row[start:] for row in rows),
        )
    else:
        say("Nothing is recorded yet.")


def show(
    feature: Annotated[str, typer.Argument(help="A feature, as `log` lists it.")],
    repo: RepoOption = None,
    project: ProjectOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a feature's turns and commits."""
    from sessrec.cli import story_view
    from sessrec.record import features, story

    with the_record() as record:
        chosen = chosen_repo(record.registry, repo)
        record.refresh([chosen])
        record.db.execute("BEGIN")  # One view of the journal, whatever a worker does meanwhile.
        found = features.require(record.db, chosen.id, feature)
        items = list(story.of_feature(record.db, chosen, found["id"], _project([chosen], project)))
    if as_json:
        print_json(story_view.as_json(found["name"], items))
    else:
        story_view.print_story(found["name"], items)

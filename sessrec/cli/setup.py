"""init, schema, add, sync, remove and uninstall."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import UsageError
from sessrec.base.paths import DataFolder, abbreviate
from sessrec.cli.common import ConfigOption, ForceOption, JsonOption, chosen_config
from sessrec.cli.completion import repo_names
from sessrec.cli.output import print_json, say
from sessrec.cli.profiles import how_to_combine
from sessrec.cli.progress import progress

if TYPE_CHECKING:
    from sessrec.manage import Manager

Repos = Annotated[
    list[str] | None,
    typer.Argument(help="Names or paths. Default: all.", metavar="REPO", autocompletion=repo_names),
]


def _manager(config: Path | None, force: bool) -> "Manager":
    from sessrec.manage import Manager

    return Manager(DataFolder.find(), chosen_config(config), force, partial(progress, "Syncing"))


def init(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Write a commented config, if there is none."""
    from sessrec.base.files import write_text
    from sessrec.config.edit import TEMPLATE

    file = chosen_config(config)
    created = not file.exists()
    if created:
        write_text(file, TEMPLATE)
    if as_json:
        print_json({"config": str(file), "created": created})
    elif created:
        say(f"Wrote {abbreviate(file)}. List repos with: sessrec add PATH")
    else:
        say(f"{abbreviate(file)} exists already, and is unchanged.")


def schema() -> None:
    """Print the JSON Schema of sessrec.toml, for your editor."""
    from sessrec.config.schema import generate

    print_json(generate())


def add(
    paths: Annotated[
        list[Path], typer.Argument(help="Repos, or with --scan folders of them.", metavar="PATH")
    ],
    profile: Annotated[
        list[str] | None, typer.Option(help="Their profile, in place of any other.", metavar="P")
    ] = None,
    scan: Annotated[bool, typer.Option("--scan", help="Look for repos under each PATH.")] = False,
    force: ForceOption = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """List repos in the config, creating it if needed, and sync them."""
    from sessrec.cli import sync_report
    from sessrec.sync.discovery import find_repos

    if profile and (len(set(profile)) > 1 or "," in profile[0]):
        fix = f"To combine layers, {how_to_combine('all-agents', 'memory')}"
        raise UsageError("a repo has one profile", fix)
    found, refused = find_repos(paths, scan)
    manager = _manager(config, force)
    result = manager.add(found, profile[0] if profile else None)
    result.refused = refused
    status = sync_report.show(result, as_json)
    if not as_json:
        sync_report.welcome(result, paths)
    return status


def sync(
    repos: Repos = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")
    ] = False,
    force: ForceOption = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Make each repo's layers match the config."""
    from sessrec.cli import sync_report

    manager = _manager(config, force)
    return sync_report.show((manager.preview if dry_run else manager.sync)(repos or []), as_json)


def remove(
    repos: Annotated[
        list[str],
        typer.Argument(help="Names or paths.", metavar="REPO", autocompletion=repo_names),
    ],
    force: ForceOption = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Unlist repos and take their layers out. Notes and the journal stay."""
    from sessrec.cli import sync_report

    manager = _manager(config, force)
    return sync_report.show(manager.remove(repos), as_json)


def uninstall(
    force: ForceOption = False, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Take every layer out of every repo. Notes, the journal and the config stay."""
    from sessrec.cli import sync_report

    manager = _manager(config, force)
    status = sync_report.show(manager.uninstall(), as_json)
    if not as_json:
        data = abbreviate(manager.data.root)
        say(f"The journal stays in {data}. `sessrec sync` puts the layers back.")
        say(f"The program stays too, in {abbreviate(Path(sys.prefix))}. No hook needs it now.")
    return status

"""The commands `init`, `schema`, `add`, `sync`, `remove` and `uninstall`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import DataFolder, abbreviate
from sessrec.cli.common import ConfigOption, ForceOption, JsonOption, ReposArgument, chosen_config
from sessrec.cli.completion import repo_names
from sessrec.cli.output import present, print_json, say
from sessrec.cli.progress import progress

if TYPE_CHECKING:
    from sessrec.service.setup import InitResult, Setup


def _setup(config: Path | None, force: bool) -> "Setup":
    from sessrec.service.setup import Setup

    return Setup(DataFolder.find(), chosen_config(config), force, partial(progress, "Syncing"))


def _print_init(result: "InitResult") -> None:
    if result.created:
        say(f"Wrote {abbreviate(result.config)}. List repos with: sessrec add PATH")
    else:
        say(f"{abbreviate(result.config)} exists already, and is unchanged.")


def init(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Write a commented config, if there is none."""
    from sessrec.service import setup

    present(setup.init(chosen_config(config)), as_json, _print_init)


def schema() -> None:
    """Print the JSON Schema of sessrec.toml, for your editor."""
    from sessrec.config.schema import generate

    print_json(generate())


def add(
    paths: Annotated[
        list[Path], typer.Argument(help="Repos, or with --scan folders of them.", metavar="PATH")
    ],
    profile: Annotated[
        list[str] | None,
        typer.Option(help="Their profile. Repeat it to combine several.", metavar="P"),
    ] = None,
    scan: Annotated[bool, typer.Option("--scan", help="Look for repos under each PATH.")] = False,
    force: ForceOption = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """List repos in the config, creating it if needed, and sync them."""
    from sessrec.cli import sync_report

    names = [name.strip() for given in profile or () for name in given.split(",")]
    result = _setup(config, force).add(paths, list(dict.fromkeys(names)), scan)
    status = sync_report.show(result, as_json)
    if not as_json:
        sync_report.welcome(result, paths)
    return status


def sync(
    repos: ReposArgument = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the diff, and write nothing.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit 1 if a sync would, or fail.")
    ] = False,
    force: ForceOption = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Make each repo's layers match the config."""
    from sessrec.cli import sync_report

    setup = _setup(config, force)
    if check:
        return sync_report.show_check(setup.check(repos or []), as_json)
    result = setup.preview(repos or []) if dry_run else setup.sync(repos or [])
    return sync_report.show(result, as_json, is_named=bool(repos))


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

    setup = _setup(config, force)
    return sync_report.show(setup.remove(repos), as_json)


def uninstall(
    force: ForceOption = False, config: ConfigOption = None, as_json: JsonOption = False
) -> int:
    """Take every layer out of every repo. Notes, the journal and the config stay."""
    from sessrec.cli import sync_report

    setup = _setup(config, force)
    status = sync_report.show(setup.uninstall(), as_json)
    if not as_json:
        data = abbreviate(setup.data.root)
        say(f"The journal and the notes stay in {data}. `sessrec sync` puts the layers back.")
        say(f"The program stays too, in {abbreviate(Path(sys.prefix))}. No hook needs it now.")
    return status

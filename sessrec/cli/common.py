"""What the commands share: options, error handling, and finding the config and the repo."""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sessrec.cli.completion import repo_names
from sessrec.cli.output import print_json, say
from sessrec.errors import SessrecError, describe
from sessrec.paths import DataFolder, config_file, real

if TYPE_CHECKING:
    from sessrec.config.registry import Registry, Repo
    from sessrec.drain import Record
    from sessrec.record.places import Place

ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", help="The config file, instead of the usual one.", metavar="FILE"),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
RepoOption = Annotated[
    str | None,
    typer.Option(
        "--repo",
        help="A name or a path. Default: the repo you are in.",
        metavar="REPO",
        autocompletion=repo_names,
    ),
]
ForceOption = Annotated[
    bool,
    typer.Option(
        "--force", help="Overwrite edits to sessrec's own entries, or take over the data folder."
    ),
]


def handled(command: Callable[..., int | None]) -> Callable[..., None]:
    """Turns a command's result into the exit status, and its expected failures into messages."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            status = command(**arguments) or 0
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # As `| head` expects.
            status = 0
        except (SessrecError, OSError) as error:
            status, fix = getattr(error, "exit_code", 1), getattr(error, "fix", None)
            if arguments.get("as_json"):
                print_json({"error": describe(error), "fix": fix})
            say(("error: ", "red"), describe(error), f"\n{fix}" if fix else "", err=True)
        raise typer.Exit(status)

    return run


def chosen_config(option: Path | None) -> Path:
    file, local = config_file(option), Path("sessrec.toml")
    if (
        not option
        and not os.environ.get("SESSREC_CONFIG")
        and local.is_file()
        and real(local) != real(file)
    ):
        say(
            ("note: ", "yellow"),
            "./sessrec.toml is not read, so that a cloned repo cannot choose your hooks."
            " To use it, pass --config sessrec.toml or set SESSREC_CONFIG.",
            err=True,
        )
    return file


def current_registry(data: DataFolder) -> "Registry":
    """The synced repos, with the one we stand in found again if it has moved."""
    from sessrec.checkouts import checkout_around
    from sessrec.config import registry as registries

    registry = registries.load(data)
    checkout = checkout_around(Path.cwd())
    if checkout and (repo := registry.of(checkout.common_dir)):
        registries.follow_move(data, repo, checkout.common_dir)
    return registry


@contextmanager
def the_record() -> "Iterator[Record]":
    from sessrec.drain import open_record

    data = DataFolder.find()
    with open_record(data, current_registry(data)) as record:
        yield record


def chosen_repo(registry: "Registry", name: str | None) -> "Repo":
    repo = registry.find(name) if name else registry.around(Path.cwd())
    if repo is None:
        raise SessrecError(
            "this folder is not in a repo that sessrec records",
            "List it with `sessrec add .`, or name another with --repo.",
        )
    return repo


def chosen_place(record: "Record", name: str | None) -> "Place":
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


def chosen_repos(registry: "Registry", name: str | None, everywhere: bool) -> "list[Repo]":
    return list(registry.repos.values()) if everywhere else [chosen_repo(registry, name)]

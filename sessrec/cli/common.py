"""What the commands share: options, and finding the config and the repo."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.errors import SessrecError
from sessrec.base.paths import DataFolder, abbreviate, absolute, config_file, real, shell_word
from sessrec.cli.completion import repo_names
from sessrec.cli.output import say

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
    from sessrec.config import registry as registries
    from sessrec.git.checkouts import checkout_around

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


def not_recorded(path: Path) -> SessrecError:
    from sessrec.git.checkouts import checkout_around

    if checkout := checkout_around(path):
        fix = f"To record it: sessrec add {shell_word(checkout.top)}"
    else:
        fix = "Go to one, name one with --repo, or list one with: sessrec add PATH"
    return SessrecError(f"{abbreviate(path)} is not in a repo that sessrec records", fix)


def chosen_repo(registry: "Registry", name: str | None) -> "Repo":
    if not registry.repos:
        raise SessrecError("sessrec records no repo yet", "List one with: sessrec add PATH")
    repo = registry.find(name) if name else registry.around(Path.cwd())
    if repo is None:
        raise not_recorded(Path.cwd())
    return repo


def chosen_place(record: "Record", name: str | None) -> "Place":
    """The worktree that is named or that we stand in, or else the repo's main one."""
    from sessrec.git.checkouts import checkout_around
    from sessrec.git.refs import current_branch
    from sessrec.record.places import Place, worktree_name

    repo = chosen_repo(record.registry, name)
    here = checkout_around(absolute(name) if name and name != repo.name else Path.cwd())
    checkout = here if here and str(here.common_dir) == repo.common else repo.checkout()
    if checkout is None:
        raise SessrecError(
            f"{repo.name} is no longer at {abbreviate(repo.top)}",
            "If it has moved: sessrec add NEW_PATH",
        )
    if not repo.active:
        raise SessrecError(
            f"sessrec does not record {repo.name} now, as its layers have been taken out",
            f"To put them back: sessrec add {shell_word(repo.top)}",
        )
    top = checkout.top
    return Place(repo, str(top), worktree_name(repo, top), current_branch(checkout))


def chosen_repos(registry: "Registry", name: str | None, everywhere: bool) -> "list[Repo]":
    return list(registry.repos.values()) if everywhere else [chosen_repo(registry, name)]

"""What the commands share: options, finding the config, and opening the record."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import DataFolder, abbreviate, config_file, real
from sessrec.cli.completion import feature_names, repo_names
from sessrec.cli.output import note

if TYPE_CHECKING:
    from sessrec.service.record import Record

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
AllOption = Annotated[bool, typer.Option("--all", help="Every repo.")]
SinceOption = Annotated[
    str | None, typer.Option("--since", help="A date, or an age such as 3d.", metavar="DATE")
]
UntilOption = Annotated[
    str | None, typer.Option("--until", help="Only up to then, that day included.", metavar="DATE")
]
SessionOption = Annotated[
    str | None,
    typer.Option("--session", help="A session's id, or any unique start of it.", metavar="ID"),
]
ProjectOption = Annotated[
    str | None,
    typer.Option("--project", help="Only work that touched this sub-project.", metavar="PATH"),
]
FeatureArgument = Annotated[
    str, typer.Argument(help="A feature, as `log` lists it.", autocompletion=feature_names)
]
ReposArgument = Annotated[
    list[str] | None,
    typer.Argument(help="Names or paths. Default: all.", metavar="REPO", autocompletion=repo_names),
]


def named_config(option: Path | None) -> Path | None:
    """Return the config that the user named by option or variable, if any."""
    if option or os.environ.get("SESSREC_CONFIG"):
        return config_file(option)
    return None


def chosen_config(option: Path | None) -> Path:
    file = config_file(option)
    local = Path("sessrec.toml")
    if not named_config(option) and local.is_file() and real(local) != real(file):
        note(
            "./sessrec.toml is not read, so that a cloned repo cannot choose your hooks."
            " To use it, pass --config sessrec.toml or set SESSREC_CONFIG."
        )
    return file


@contextmanager
def the_record(config_option: Path | None) -> "Iterator[Record]":
    """Open the record, warning if it belongs to another config than the one named."""
    from sessrec.service.record import open_record, owner_if_not

    data = DataFolder.find()
    named = named_config(config_option)
    with open_record(data, Path.cwd()) as record:
        owner = named and owner_if_not(record, named)
        if named and owner:
            note(
                f"this is the record in {abbreviate(data.root)}, which belongs to the config"
                f" {abbreviate(owner)}, not to {abbreviate(named)}."
                " To use another record, set SESSREC_HOME to its data folder.",
                label="warning",
            )
        yield record
        for notice in record.take_notices():
            note(notice)

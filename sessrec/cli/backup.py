"""The commands `backup`, `restore`, `rebuild` and `versions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate, absolute
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, FeatureArgument, JsonOption, RepoOption, the_record
from sessrec.cli.output import present, say

if TYPE_CHECKING:
    from sessrec.service.backups import BackupResult
    from sessrec.service.reading import VersionsResult
    from sessrec.service.restoring import RebuildResult, RestoreResult

FileArgument = Annotated[Path, typer.Argument(help="The backup.", metavar="FILE", readable=False)]


def _listed(*counts: tuple[int, str]) -> str:
    words = [counted(number, noun) for number, noun in counts if number]
    return ", ".join(words)


def _contents(result: "BackupResult | RestoreResult", moves: int = 0) -> str:
    return _listed(
        (result.turns, "turn"),
        (result.commits, "commit"),
        (result.texts, "note"),
        (result.memories, "memory"),
        (moves, "move"),
    )


def _print_backup(result: "BackupResult") -> None:
    say(f"Wrote {abbreviate(result.file)}: {_contents(result) or 'the record is empty'}.")


def _print_restore(result: "RestoreResult") -> None:
    added, erased = ("Would add", "Would erase") if result.dry_run else ("Added", "Erased")
    say(f"{added} {_contents(result, result.moves) or 'nothing new'}.")
    forgotten = _listed(
        (result.forgotten_turns, "turn"),
        (result.forgotten_commits, "commit"),
        (result.forgotten_strings, "string"),
    )
    if forgotten:
        say(f"{erased} what was forgotten there: {forgotten}.")
    for name in result.awaited:
        say(f"No listed repo is certain to be {name}. Its record waits until you add it.")
    if result.awaited:
        say("If it is listed, give both copies the same origin, or the same name and trunk.")


def _print_rebuild(result: "RebuildResult") -> None:
    say(f"Rebuilt {counted(result.turns, 'turn')} and {counted(result.commits, 'commit')}.")


def _print_versions(result: "VersionsResult") -> None:
    if not result.versions:
        say(f"The notes of {result.feature} have had no text of yours.")
    for version in result.versions:
        say((f"--- {version.at or 'earlier'}", "dim"))
        say(version.text)


def backup(file: FileArgument, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Write the whole record to one file."""
    from sessrec.service import backups

    with the_record(config) as record:
        result = backups.back_up(record, absolute(file))
    present(result, as_json, _print_backup)


def restore(
    file: FileArgument,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would come in.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge a backup into the record. Doing it twice changes nothing."""
    from sessrec.service import restoring

    with the_record(config) as record:
        result = restoring.restore(record, absolute(file), dry_run)
    present(result, as_json, _print_restore)


def rebuild(
    force: Annotated[
        bool,
        typer.Option("--force", help="Also set aside notes that hold more than the journal does."),
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Work out filing, links, the search index and the notes again."""
    from sessrec.service import restoring

    with the_record(config) as record:
        result = restoring.rebuild(record, force)
    present(result, as_json, _print_rebuild)


def versions(
    feature: FeatureArgument,
    repo: RepoOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print each version of your own text in a feature's notes."""
    from sessrec.service import reading

    with the_record(config) as record:
        result = reading.versions(record, feature, repo)
    present(result, as_json, _print_versions)

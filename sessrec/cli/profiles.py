"""The commands `profile list`, `show`, `import`, `update` and `export`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate, shell_word
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, chosen_config
from sessrec.cli.output import Cell, present, say
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.hooks.profiles.imported import ProfileUpdate
    from sessrec.service.pins import PinUpdate
    from sessrec.service.profiles import PluginExport, ProfileImportResult, ProfileList, ProfileView

RevOption = Annotated[
    str | None, typer.Option("--rev", help="For a git URL: the tag, branch or commit to pin.")
]


def _version(rev: str | None, commit: str | None) -> str:
    from sessrec.config.pins import version

    return version(rev, commit or "")


def _print_list(result: "ProfileList") -> None:
    rows: list[list[Cell]] = []
    for profile in result.profiles:
        layers = [layer for layer in profile.layers if layer != "launcher"]
        description = (
            (f"broken: {profile.problem}", "red") if profile.problem else profile.description
        )
        rows.append([(profile.name, "bold"), ", ".join(layers), description])
    Table(["profile", "layers", "description"], rows).print()


def list_all(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List the built-in profiles and your own."""
    from sessrec.service import profiles

    present(profiles.list_profiles(chosen_config(config)), as_json, _print_list)


def _print_profile(profile: "ProfileView") -> None:
    origin = abbreviate(profile.file) if profile.file else "built in"
    say((profile.name, "bold"), f" ({origin}) {profile.description}")
    if profile.url:
        say(("url     ", "dim"), profile.url)
        say(("rev     ", "dim"), profile.rev or "the default branch")
        say(("commit  ", "dim"), profile.commit or "")
    say(("layers  ", "dim"), ", ".join(profile.layers))
    for hook in profile.hooks:
        when = f"{hook['source']} {hook['event']}"
        if hook.get("matcher"):
            when += f" [{hook['matcher']}]"
        if hook.get("also"):
            when += f", also {', '.join(hook['also'])}"
        if hook.get("projects"):
            when += f", in {', '.join(hook['projects'])}"
        say(("hook    ", "dim"), f"{when}: {hook.get('command') or hook['type']}")
    for script in profile.scripts:
        say(("script  ", "dim"), f"{abbreviate(script.from_)} -> {script.to}")


def show(
    name: Annotated[str, typer.Argument(help="The profile.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a profile with its parents folded in."""
    from sessrec.service import profiles

    present(profiles.show(chosen_config(config), name), as_json, _print_profile)


def _print_import(result: "ProfileImportResult") -> None:
    taken = f"{counted(len(result.hooks), 'hook')}, {counted(len(result.scripts), 'script')}"
    say(f"Wrote {abbreviate(result.file)}: {taken}.")
    if result.url:
        say(f"Pinned to {_version(result.rev, result.commit)} of {result.url}.")
    for hook in result.hooks:
        only = f", only on {' and '.join(hook['os'])}" if hook.get("os") else ""
        say(("  hook   ", "dim"), f"{hook['id']} ({hook['source']} {hook['event']}{only})")
    for label, lines in (("took", result.scripts), ("left", result.left), ("needs", result.needs)):
        for line in lines:
            say((f"  {label:7}", "dim"), line)
    entries = "entry" if result.permissions_left == 1 else "entries"
    if result.permissions_left:
        say(
            f"Left {result.permissions_left} permission {entries} behind, with every other setting."
        )
    else:
        say("Left every other setting behind.")
    for remark in result.remarks:
        say((remark, "yellow"))
    say(f"Use it with: sessrec add PATH --profile {result.profile}")


def import_hooks(
    repo: Annotated[str, typer.Argument(help="A repo, a folder like ~/.claude, or a git URL.")],
    name: Annotated[str, typer.Option(help="The new profile's name.")],
    rev: RevOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a repo's own hooks and their files into a profile. Permissions stay behind."""
    from sessrec.service import profiles

    present(profiles.import_hooks(chosen_config(config), repo, name, rev), as_json, _print_import)


def _print_update(result: "ProfileUpdate") -> None:
    source = abbreviate(result.source)
    for change in result.changes:
        say((f"{change.action} {change.path}", "bold"))
        say(change.diff)
    if result.conflicts:
        say(f"Nothing was taken. Both you and {source} have changed {', '.join(result.conflicts)}.")
        say("To take the source's anyway, add --force.")
    elif not result.changes:
        say(f"Nothing has changed in {source}.")
    elif not result.dry_run:
        say(f"Took {counted(len(result.changes), 'change')} from {source}. Now run: sessrec sync")


def _print_pin_update(result: "PinUpdate") -> None:
    for change in result.changes:
        say((f"{change.action} {change.path}", "bold"))
        say(change.diff)
    for line in result.left:
        say(("  left   ", "dim"), line)
    for remark in result.remarks:
        say((remark, "yellow"))
    new = _version(result.rev, result.commit)
    if (result.rev, result.commit) == (result.previous_rev, result.previous_commit):
        say(f"Nothing has changed: {result.profile} is {new} of {result.source}.")
        return
    old = _version(result.previous_rev, result.previous_commit) or "no commit"
    move = f"{result.profile} from {old} to {new}"
    if result.dry_run:
        say(f"Would move {move}.")
    elif result.changes:
        say(f"Moved {move}. Now run: sessrec sync")
    else:
        say(f"Moved {move}. Its hooks and files are the same.")


def update(
    name: Annotated[str, typer.Argument(help="An imported profile.")],
    rev: RevOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what changed.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Also replace files that you have changed.")
    ] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> int:
    """Show what has changed at an imported profile's source, and take it."""
    from sessrec.service import pins, profiles

    result = profiles.update(chosen_config(config), name, dry_run, force, rev)
    if isinstance(result, pins.PinUpdate):
        present(result, as_json, _print_pin_update)
    else:
        present(result, as_json, _print_update)
    return 1 if result.conflicts else 0


def _print_export(result: "PluginExport") -> None:
    say(f"Wrote the plugin {result.plugin} {result.version} to {abbreviate(result.folder)}.")
    say(f"It has {counted(len(result.hooks), 'hook')}: {', '.join(result.hooks)}")
    names: dict[tuple[str, str], list[str]] = {}
    for left in result.left:
        names.setdefault((left.kind, left.reason), []).append(left.name)
    if names:
        say(("Not carried:", "yellow"))
    for (kind, reason), same in names.items():
        say((f"  {kind:7}", "dim"), f"{', '.join(same)}: {reason}")
    say("Commit the folder to a repo at this `path`, with these lines in .claude/settings.json:")
    say(json.dumps(result.settings, indent=2))
    say("They apply to sessions that start at the top of that repo, once it is trusted.")
    say("For every session on a machine or in a container, run there:")
    say(f"  claude plugin marketplace add {shell_word(result.folder)}")
    say(f"  claude plugin install {result.plugin}")


def export(
    name: Annotated[str, typer.Argument(help="The profile.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The plugin's folder.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a profile's hooks as a Claude Code plugin that needs no sessrec."""
    from sessrec.service import profiles

    present(profiles.export(chosen_config(config), name, output), as_json, _print_export)

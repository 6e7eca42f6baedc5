"""profile list, show and import."""

from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, chosen_config
from sessrec.cli.output import Cell, present, say
from sessrec.cli.tables import Table

if TYPE_CHECKING:
    from sessrec.service.profiles import ProfileImportResult, ProfileList, ProfileView


def _print_list(result: "ProfileList") -> None:
    rows: list[list[Cell]] = []
    for profile in result.profiles:
        layers = [layer for layer in profile.layers if layer != "launcher"]
        rows.append([(profile.name, "bold"), ", ".join(layers), profile.description])
    Table(["profile", "layers", "description"], rows).print()


def list_all(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List the built-in profiles and your own."""
    from sessrec.service import profiles

    present(profiles.list_profiles(chosen_config(config)), as_json, _print_list)


def _print_profile(profile: "ProfileView") -> None:
    origin = abbreviate(profile.file) if profile.file else "built in"
    say((profile.name, "bold"), f" ({origin}) {profile.description}")
    say(("layers  ", "dim"), ", ".join(profile.layers))
    for hook in profile.hooks:
        when = f"{hook['source']} {hook['event']}"
        if hook.get("matcher"):
            when += f" [{hook['matcher']}]"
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
    entries = "entry" if result.permissions_left == 1 else "entries"
    say(f"Left {result.permissions_left} permission {entries} behind, with every other setting.")
    for remark in result.remarks:
        say((remark, "yellow"))
    say(f"Use it with: sessrec add PATH --profile {result.profile}")


def import_hooks(
    repo: Annotated[str, typer.Argument(help="A name or a path.")],
    name: Annotated[str, typer.Option(help="The new profile's name.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a repo's own hooks and their scripts into a profile. Permissions stay behind."""
    from sessrec.service import profiles

    present(profiles.import_hooks(chosen_config(config), repo, name), as_json, _print_import)

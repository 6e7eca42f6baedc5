"""profile export."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from sessrec.base.paths import abbreviate, shell_word
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, chosen_config
from sessrec.cli.output import present, say

if TYPE_CHECKING:
    from sessrec.service.plugin_export import PluginExport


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
    from sessrec.service import plugin_export

    present(plugin_export.export(chosen_config(config), name, output), as_json, _print_export)

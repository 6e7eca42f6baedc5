"""profile list, show and import."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sessrec.base.errors import SessrecError, UsageError, suggest, unknown
from sessrec.base.paths import abbreviate, absolute
from sessrec.base.text import counted
from sessrec.cli.common import ConfigOption, JsonOption, chosen_config
from sessrec.cli.output import print_json, say
from sessrec.cli.tables import table

if TYPE_CHECKING:
    from sessrec.config.profiles import ResolvedProfile


def _as_json(profile: "ResolvedProfile") -> dict[str, Any]:
    return {
        "name": profile.name,
        "description": profile.description,
        "file": str(profile.file) if profile.file else None,
        "layers": profile.layers,
        "ignore_file": profile.ignore_file,
        "hooks": [hook.model_dump(mode="json", exclude_none=True) for hook in profile.hooks],
        "scripts": [{"from": str(script.source), "to": script.to} for script in profile.scripts],
    }


def how_to_combine(profile: str, layer: str) -> str:
    return (
        "give the repo a profile of your own. In the config:\n"
        f'  [profiles.mine]\n  extends = "{profile}"\n  layers = ["{layer}"]\n'
        "Then: sessrec add PATH --profile mine"
    )


def list_all(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List the built-in profiles and your own."""
    from sessrec.config.load import load_or_empty

    profiles = load_or_empty(chosen_config(config)).profiles.values()
    if as_json:
        print_json({"profiles": list(map(_as_json, profiles))})
    else:
        rows = (((p.name, "bold"), ", ".join(p.layers[1:]), p.description) for p in profiles)
        table(["profile", "layers", "description"], rows)


def show(
    name: Annotated[str, typer.Argument(help="The profile.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a profile with its parents folded in."""
    from sessrec.config.load import load_or_empty

    profiles = load_or_empty(chosen_config(config)).profiles
    if name not in profiles:
        raise SessrecError(unknown("profile", name, profiles), "See: sessrec profile list")
    profile = profiles[name]
    if as_json:
        print_json(_as_json(profile))
        return
    say(
        (name, "bold"),
        f" ({abbreviate(profile.file) if profile.file else 'built in'}) {profile.description}",
    )
    say(("layers  ", "dim"), ", ".join(profile.layers))
    for hook in profile.hooks:
        matcher = f" [{hook.matcher}]" if hook.matcher else ""
        say(
            ("hook    ", "dim"), f"{hook.source} {hook.event}{matcher}: {hook.command or hook.type}"
        )
    for script in profile.scripts:
        say(("script  ", "dim"), f"{abbreviate(script.source)} -> {script.to}")


def import_hooks(
    repo: Annotated[str, typer.Argument(help="A name or a path.")],
    name: Annotated[str, typer.Option(help="The new profile's name.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a repo's own hooks and their scripts into a profile. Permissions stay behind."""
    from sessrec.config.load import load_or_empty
    from sessrec.git.checkouts import checkout_around
    from sessrec.sync import profile_import

    loaded = load_or_empty(chosen_config(config))
    if not re.fullmatch(r"\w[\w.-]*", name) or name in loaded.profiles:
        trouble = (
            "is taken" if name in loaded.profiles else "must be letters, digits, '.', '-' and '_'"
        )
        raise UsageError(f"the profile name {name!r} {trouble}", "Choose another with --name.")
    listed = {one.name: one.checkout for one in loaded.repos}
    checkout = listed.get(repo) or (
        checkout_around(absolute(repo)) if absolute(repo).exists() else None
    )
    if checkout is None:
        raise SessrecError(
            f"{repo!r} is neither a git repo nor a listed name. {suggest(repo, listed)}",
            "Give the path of the repo whose hooks you want.",
        )
    found = profile_import.read(checkout.top)
    file = loaded.file.parent / "profiles" / f"{name}.toml"
    profile_import.save(found, checkout.top, file)
    if as_json:
        print_json({"profile": name, "file": str(file)} | vars(found))
        return
    say(
        f"Wrote {abbreviate(file)}: {counted(len(found.hooks), 'hook')},"
        f" {counted(len(found.scripts), 'script')}."
    )
    entries = "entry" if found.permissions_left == 1 else "entries"
    say(f"Left {found.permissions_left} permission {entries} behind, with every other setting.")
    for remark in found.remarks:
        say((remark, "yellow"))
    say(f"Use it with: sessrec add PATH --profile {name}")

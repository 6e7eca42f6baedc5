"""A finding, which is a problem with a layer or a note about it, and the states it can have."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sessrec.agents.base import Obstacle
from sessrec.base.paths import abbreviate, shell_word

# Worst first. A layer's state is that of its worst finding.
STATES = (
    "broken",
    "blocked",
    "shadowed",
    "edited",
    "missing",
    "outdated",
    "unapproved",
    "orphaned",
    "ok",
)
OWN_FILES = "sessrec's own files"
_INTERNAL = {"internal": True}  # `--json` leaves such a field out.


class Gist(NamedTuple):
    """A finding without its repo's paths, so that equal findings of many repos can be grouped."""

    state: str
    problem: str
    subject: str  # A hook, a script, another file, or `OWN_FILES`.


@dataclass(frozen=True)
class Finding:
    """A problem with a layer or, with the state `ok`, a note about it."""

    layer: str
    state: str
    detail: str
    fix: str | None = None
    # The plan's changes put it right.
    mended: bool = field(default=False, metadata=_INTERNAL)
    # The layer is as configured; the cause is elsewhere.
    external: bool = field(default=False, metadata=_INTERNAL)
    # What to tell the user once it is mended.
    notice: str | None = field(default=None, metadata=_INTERNAL)
    # The file's items that it is about, if not the whole.
    items: tuple[str, ...] = field(default=(), metadata=_INTERNAL)
    gists: tuple[Gist, ...] = field(default=(), metadata=_INTERNAL)
    # The file is in sessrec's part of the git folder.
    is_about_own_file: bool = field(default=False, metadata=_INTERNAL)


def edit_command(file: Path) -> str:
    return f"${{EDITOR:-vi}} {shell_word(file)}"


def _remedy(obstacle: Obstacle, folder: Path | None) -> str:
    if obstacle.command is None:
        return edit_command(obstacle.file)
    if folder is None:
        return obstacle.command
    return f"cd {shell_word(folder)} && {obstacle.command}"


def obstacle_findings(layer: str, obstacles: list[Obstacle], folder: Path | None) -> list[Finding]:
    """Turn the settings that keep an agent from running a layer's hooks into findings."""
    findings = []
    for obstacle in obstacles:
        if obstacle.for_ported not in (None, layer == "hooks"):
            continue
        detail = f"{abbreviate(obstacle.file)}: {obstacle.problem}"
        fix = f"{_remedy(obstacle, folder)}  # {obstacle.remedy}"
        findings.append(Finding(layer, obstacle.state, detail, fix, external=True))
    return findings

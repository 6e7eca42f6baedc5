"""What layers hand to the planner, and what everyone hands to the user."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.agents.base import Obstacle
from sessrec.layers.formats.base import Items
from sessrec.paths import abbreviate, shell_word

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
)


@dataclass(frozen=True)
class Finding:
    """Why a layer isn't right. With the state `ok` it is something that is good to know."""

    layer: str
    state: str
    detail: str
    fix: str | None = None
    mended: bool = False  # The plan's changes put it right.
    external: bool = False  # The layer is as configured; the cause is elsewhere.


@dataclass(frozen=True)
class Piece:
    """One layer's part of one file, as it should be."""

    layer: str
    path: Path
    format: str
    items: Items
    executable: bool = False
    takes_over: bool = False  # It may replace what sessrec didn't write; removal puts that back.
    replaces_recipe: Callable[[str], str] | None = None
    displaced_by: str | None = None  # Who is to blame if it is gone after it was installed.
    by_hand: str | None = None  # What the user can do if the file must not be changed.


@dataclass
class Wanted:
    pieces: list[Piece] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, other: "Wanted") -> None:
        self.pieces += other.pieces
        self.findings += other.findings


def _remedy(obstacle: Obstacle, folder: Path | None) -> str:
    if obstacle.command is None:
        return f"${{EDITOR:-vi}} {shell_word(obstacle.file)}"
    return f"cd {shell_word(folder)} && {obstacle.command}" if folder else obstacle.command


def obstacle_findings(layer: str, obstacles: list[Obstacle], folder: Path | None) -> list[Finding]:
    return [
        Finding(
            layer,
            obstacle.state,
            f"{abbreviate(obstacle.file)}: {obstacle.problem}",
            f"{_remedy(obstacle, folder)}  # {obstacle.remedy}",
            external=True,
        )
        for obstacle in obstacles
    ]

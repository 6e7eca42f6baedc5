"""What the planner and the audit have to say about a layer."""

from dataclasses import dataclass
from pathlib import Path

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

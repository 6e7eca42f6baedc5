"""What layers hand to the planner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.base.formats import Items
from sessrec.hooks.planner.findings import Finding


@dataclass(frozen=True)
class FilePart:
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

    @property
    def owner(self) -> str:
        """Its name in a receipt."""
        return f"{self.layer} {self.format}"

    @property
    def is_wanted(self) -> bool:
        """False for a part that only takes things out."""
        return any(self.items.values())


@dataclass
class Wanted:
    parts: list[FilePart] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def add(self, other: "Wanted") -> None:
        self.parts += other.parts
        self.findings += other.findings

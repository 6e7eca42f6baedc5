"""One repo while its new events are worked out. Each question is put to git once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sessrec.base.clock import SECOND
from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.git import refs, setup, tracking
from sessrec.git.checkouts import checkout_at
from sessrec.layers.notes_layout import is_ours
from sessrec.record.journal import Journal, Row, rows


@dataclass
class Site:
    db: Journal
    repo: Repo
    redact: Callable[[str], str]
    _dirty: dict[str, list[str]] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.repo.id

    @cached_property
    def present(self) -> bool:
        return self.repo.checkout() is not None

    @cached_property
    def trunk_refs(self) -> dict[str, str]:
        return refs.trunk_refs(self.repo.top, self.repo.trunks) if self.present else {}

    @cached_property
    def email(self) -> str:
        return setup.user_email(self.repo.top)

    @cached_property
    def _renames(self) -> list[Row]:
        return rows(
            self.db, "SELECT * FROM branches WHERE repo = ? AND old != '' ORDER BY at", self.id
        )

    def forget_renames(self) -> None:
        self.__dict__.pop("_renames", None)

    def is_trunk(self, branch: str | None) -> bool:
        """A detached HEAD counts as one."""
        return branch is None or branch in self.repo.trunks or branch in self.trunk_refs.values()

    def present_name(self, branch: str, at: int) -> str:
        """What the branch that had this name at that time is called now."""
        for rename in self._renames:
            # The reflog's times are whole seconds.
            if rename["old"] == branch and at < rename["at"] + SECOND:
                branch = rename["new"]
        return branch

    def clean(self, text: str) -> str:
        return self.redact(storable(text))

    def top_of(self, worktree: str) -> Path | None:
        """The work tree's folder, if it is still there."""
        checkout = checkout_at(Path(worktree or self.repo.root))
        return checkout.top if checkout and str(checkout.common_dir) == self.repo.common else None

    def tracked(self, folder: str) -> list[str]:
        return tracking.tracked(self.repo.top, [folder])

    def dirty_paths(self, top: Path) -> list[str]:
        """Files that differ from HEAD, apart from sessrec's notes."""
        if str(top) not in self._dirty:
            notes = f"{self.repo.notes_dir}/"
            paths = tracking.dirty_paths(top)
            self._dirty[str(top)] = [p for p in paths if not (p.startswith(notes) and is_ours(p))]
        return self._dirty[str(top)]

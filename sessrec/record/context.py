"""A repo with its journal and its redactor, and the answers that git has given about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.git import refs, tracking
from sessrec.git.checkouts import checkout_at
from sessrec.record.files.notes_layout import is_ours
from sessrec.record.journal import Journal
from sessrec.record.own_commits import User


@dataclass
class RepoContext:
    db: Journal
    repo: Repo
    redact: Callable[[str], str]
    # The commits that were matched without some of their files, since the clone lacks those.
    incomplete_commits: set[str] = field(default_factory=set)
    _dirty_paths: dict[Path, list[str]] = field(default_factory=dict)
    _clean_paths: dict[str, str] = field(default_factory=dict)

    @cached_property
    def is_on_disk(self) -> bool:
        return self.repo.checkout() is not None

    @cached_property
    def trunk_refs(self) -> dict[str, str]:
        if not self.is_on_disk:
            return {}
        return refs.trunk_refs(self.repo.top, self.repo.trunks)

    @cached_property
    def _user(self) -> User:
        return User(self.db, self.repo)

    def is_users(self, author: str, email: str) -> bool:
        """Tell whether a commit with this author is the user's own."""
        return self._user.is_called(author, email)

    def is_trunk(self, branch: str | None) -> bool:
        """Tell whether the branch is a trunk. A detached HEAD counts as one."""
        return branch is None or branch in self.repo.trunks or branch in self.trunk_refs.values()

    def clean(self, text: str) -> str:
        """Make text from git fit to be stored."""
        return self.redact(storable(text))

    def clean_path(self, path: str) -> str:
        """Spell a path from git as the journal does. Many commits name the same few paths."""
        if path not in self._clean_paths:
            self._clean_paths[path] = self.clean(path)
        return self._clean_paths[path]

    def top_of(self, worktree: str) -> Path | None:
        """Find the work tree's folder, if it is still there."""
        checkout = checkout_at(Path(worktree or self.repo.root))
        if checkout and str(checkout.common_dir) == self.repo.common:
            return checkout.top
        return None

    def _is_notes_file(self, path: str) -> bool:
        return path.startswith(f"{self.repo.notes_dir}/") and is_ours(path)

    def dirty_paths(self, top: Path) -> list[str]:
        """List the files that differ from HEAD, apart from sessrec's notes."""
        if top not in self._dirty_paths:
            paths = tracking.dirty_paths(top)
            self._dirty_paths[top] = [path for path in paths if not self._is_notes_file(path)]
        return self._dirty_paths[top]

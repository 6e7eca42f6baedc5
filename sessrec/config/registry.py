"""The settings as the last sync resolved them.

The worker reads these instead of sessrec.toml, so a half-edited config never stops recording.
"""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from sessrec.base.errors import SessrecError, unknown
from sessrec.base.files import read_text, write_text
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, absolute, is_inside, know, real
from sessrec.config.memory import MemorySettings
from sessrec.git.checkouts import (
    Checkout,
    checkout_around,
    checkout_at,
    first_line,
    home_checkout,
    id_file,
    linked_checkouts,
)

FORMAT = 1


@dataclass
class Repo:
    """A repo that has been synced, with the settings that recording needs."""

    id: str
    name: str
    listed: str  # Its path in the config.
    root: str  # The checkout in which its notes appear.
    common: str
    since: int  # When it was first synced, in seconds.
    baseline: list[str] = field(default_factory=list)  # Its branches' commits at that moment.
    active: bool = True  # False once its layers are out. Its record can still be read.
    inode: int = field(default=0, compare=False)  # Of its git folder, which a copy doesn't share.
    lost: bool = False  # It is unlisted and can't be found, and the user has been told.
    profile: str = "default"
    layers: list[str] = field(default_factory=list)
    notes_dir: str = "docs/notes"
    trunks: list[str] = field(default_factory=lambda: ["main", "master"])
    projects: list[str] = field(default_factory=list)
    # Of all its profile's hooks. runner.sh reads them here, to check SESSREC_SKIP.
    hook_ids: list[str] = field(default_factory=list, compare=False)
    earlier: list[str] = field(default_factory=list)  # The paths that it has moved from.
    data: DataFolder = field(kw_only=True, compare=False)  # It is not saved.

    @property
    def top(self) -> Path:
        return Path(self.root)

    @property
    def notes_in_repo(self) -> Path:
        return self.top / self.notes_dir

    @property
    def notes_store(self) -> Path:
        return self.data.notes / self.id

    @property
    def memory_store(self) -> Path:
        return self.data.memories / self.id

    @property
    def has_private_notes(self) -> bool:
        """Whether its notes belong in the data folder.

        A removed repo's stay where they were. So do those that a symlink leads out of the repo.
        """
        is_wanted = "ignore" in self.layers if self.active else self.notes_store.exists()
        return is_wanted and is_inside(real(self.notes_in_repo), self.top)

    @property
    def notes(self) -> Path:
        """The real folder that holds its features' folders."""
        return self.notes_store if self.has_private_notes else self.notes_in_repo

    def checkout(self) -> Checkout | None:
        """Return the repo's main checkout, if that is still where it was."""
        checkout = checkout_at(self.top)
        if checkout and checkout.common_dir == Path(self.common):
            return checkout
        return None

    def earlier_once_at(self, top: Path) -> list[str]:
        """Return what `earlier` is to be once the repo has moved to `top`."""
        paths = dict.fromkeys([*self.earlier, self.root])
        return [path for path in paths if path not in ("", str(top))]

    def is_at_home(self) -> bool:
        """Tell whether the git folder at the repo's known place still carries its id."""
        return first_line(id_file(Path(self.common))) == self.id


@dataclass
class Registry:
    """Every synced repo by its id, and the settings that they share."""

    config: str | None = None
    redact_patterns: list[str] = field(default_factory=list)
    repos: dict[str, Repo] = field(default_factory=dict)
    global_layers: list[str] = field(default_factory=list)
    memory: MemorySettings = field(default_factory=MemorySettings)
    # When each of the config's globs was first synced, in seconds.
    globs_since: dict[str, int] = field(default_factory=dict)
    auto_synced_globs: list[str] = field(default_factory=list)
    config_as_named: str | None = None  # Relative globs start from its folder, even for a link.
    data: DataFolder = field(default_factory=DataFolder.find, compare=False)  # It is not saved.

    def active(self) -> list[Repo]:
        return [repo for repo in self.repos.values() if repo.active]

    def is_in_use(self) -> bool:
        return bool(self.active() or self.global_layers)

    def belongs_to_another_config(self, file: Path) -> bool:
        return self.config not in (None, str(real(file))) and self.is_in_use()

    def by_git_folder(self) -> dict[str, Repo]:
        """Map each git folder to the latest repo that it has held."""
        ordered = sorted(self.repos.values(), key=lambda repo: (repo.active, repo.since))
        return {repo.common: repo for repo in ordered}

    def of(self, common_dir: Path, places: dict[str, Repo] | None = None) -> Repo | None:
        """Return the repo with this git folder, even if moved or removed, but not for a copy."""
        known = self.repos.get(first_line(id_file(common_dir)))
        if known and (known.common == str(common_dir) or not known.is_at_home()):
            return known
        if places is None:
            places = self.by_git_folder()
        return places.get(str(common_dir))

    def around(self, path: Path) -> Repo | None:
        checkout = checkout_around(path)
        if checkout is None:
            return None
        return self.of(checkout.common_dir)

    def find(self, name_or_path: str) -> Repo:
        # Active repos come first, and then the newest.
        repos = sorted(self.repos.values(), key=lambda repo: (not repo.active, -repo.since))
        path = absolute(name_or_path)
        for repo in repos:
            if repo.name == name_or_path or repo.listed == str(path) or repo.top == real(path):
                return repo
        if path.exists():
            enclosing = self.around(path)
            if enclosing:
                return enclosing
        message = unknown("recorded repo", name_or_path, (repo.name for repo in repos))
        raise SessrecError(message, "`sessrec audit` lists them, and `sessrec add PATH` adds one.")


_Kind = TypeVar("_Kind", Repo, Registry, MemorySettings)


def _from_stored(kind: type[_Kind], stored: dict[str, Any]) -> _Kind:
    """Build a dataclass from stored keys, skipping unknown ones and defaulting missing ones."""
    values = {}
    for attribute in fields(kind):
        if attribute.name in stored:
            values[attribute.name] = stored[attribute.name]
    return kind(**values)


def _to_stored(repo: Repo) -> dict[str, Any]:
    return {name: value for name, value in vars(repo).items() if name != "data"}


def _know_folders(repos: list[Repo]) -> None:
    """Give each repo's folders one spelling in this process, and each git folder one active repo.

    Earlier releases listed a repo anew for another spelling of its folder.
    """
    by_git_folder: dict[str, list[Repo]] = {}
    for repo in sorted(repos, key=lambda repo: not repo.active):
        repo.root = know(repo.root)
        repo.common = know(repo.common)
        for checkout in linked_checkouts(Path(repo.common)):
            know(checkout.top)
        by_git_folder.setdefault(repo.common, []).append(repo)
    for sharing in by_git_folder.values():
        if len(sharing) == 1:
            continue
        for owner in filter(Repo.is_at_home, sharing):
            for repo in sharing:
                if repo is not owner and repo.inode in (0, owner.inode):
                    repo.active = False


def load(data: DataFolder) -> Registry:
    """Read the registry, which is empty before the first sync."""
    text = read_text(data.registry)
    if text is None:
        return Registry(data=data)
    try:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise SessrecError(f"{data.registry} is from a newer sessrec", "Upgrade sessrec.")
        repos = {repo["id"]: _from_stored(Repo, repo | {"data": data}) for repo in stored["repos"]}
        _know_folders(list(repos.values()))
        stored["globs_since"] = stored.get("globs_since") or {}
        memory = _from_stored(MemorySettings, stored.get("memory", {}))
        return _from_stored(Registry, stored | {"repos": repos, "memory": memory, "data": data})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SessrecError(
            f"{data.registry} is damaged: {error}", "Delete that file and run: sessrec sync"
        ) from None


def save(data: DataFolder, registry: Registry) -> None:
    """Write the registry if it has changed. Call with the sync lock held."""
    stored = {
        "format": FORMAT,
        "config": registry.config,
        "redact_patterns": registry.redact_patterns,
        "global_layers": registry.global_layers,
        "memory": vars(registry.memory),
        "globs_since": registry.globs_since,
        "auto_synced_globs": registry.auto_synced_globs,
        "config_as_named": registry.config_as_named,
        "repos": [_to_stored(repo) for repo in registry.repos.values()],
    }
    text = json.dumps(stored) + "\n"
    if text != read_text(data.registry):
        write_text(data.registry, text, mode=0o600)


def _move(repo: Repo, top: Path, common_dir: Path) -> None:
    repo.earlier = repo.earlier_once_at(top)
    repo.root = str(top)
    repo.common = str(common_dir)
    repo.lost = False


def follow_move(data: DataFolder, repo: Repo, common_dir: Path) -> None:
    """Update a repo's place if its git folder has moved to `common_dir`.

    While the repo is gone from its place, a copy is taken for it until the repo itself turns up.
    """
    if str(common_dir) == repo.common:
        return
    home = home_checkout(common_dir)
    if home is None:
        return
    is_copy = repo.is_at_home() and common_dir.stat().st_ino != repo.inode
    if is_copy:
        return
    _move(repo, home.top, common_dir)
    if data.is_read_only():
        return
    with locked(data.sync_lock):
        registry = load(data)
        if repo.id in registry.repos:
            _move(registry.repos[repo.id], home.top, common_dir)
            save(data, registry)

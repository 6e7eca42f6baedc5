"""Finding the repos that a command works on: listed ones, synced ones and those given to `add`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.errors import SessrecError, unknown
from sessrec.base.paths import abbreviate, absolute, real, shell_word
from sessrec.config.load import ListedRepo
from sessrec.config.registry import Registry, Repo
from sessrec.git.checkouts import (
    Checkout,
    checkout_around,
    first_line,
    home_checkout,
    id_file,
    is_bare,
)
from sessrec.hooks.planner.findings import Finding

_NEVER_SCANNED = frozenset(
    """node_modules bower_components vendor venv site-packages __pycache__ Pods Library""".split()
)


@dataclass
class SurveyedRepo:
    """A repo as the config, the registry and the disk each know it."""

    name: str
    path: Path
    checkout: Checkout | None  # None if the repo isn't there.
    listed: ListedRepo | None  # None if the config no longer has it.
    known: Repo | None  # None if it was never synced.
    unclaimed_id: str | None = None  # The id it carries, if the registry has lost it.
    listed_since: int | None = None  # When its glob was first synced, in seconds.

    @property
    def layers(self) -> Sequence[str]:
        if self.listed:
            return self.listed.profile.layers
        if self.known:
            return self.known.layers
        return ()

    @property
    def is_a_new_member(self) -> bool:
        """Whether the repo is a new clone under a glob that an earlier sync already knew."""
        return self.listed_since is not None and self.known is None and not self.unclaimed_id

    def absence(self) -> tuple[str, str]:
        """Return why there is no repo at this path, and the fix."""
        remove = shlex.join(["sessrec", "remove", self.name])
        shown = abbreviate(self.path)
        if self.known and self.known.checkout() and self.known.top != real(self.path):
            fix = f"sessrec add {shell_word(self.known.top)}"
            return f"{shown} has moved to {abbreviate(self.known.top)}", fix
        if not os.path.exists(self.path):
            fix = (
                f"{remove}  # if it moved: sessrec add NEW_PATH."
                " If only this machine lacks it, clone it or set optional = true in its entry"
            )
            return f"{shown} does not exist", fix
        if is_bare(self.path):
            fix = f"git -C {shell_word(self.path)} worktree add FOLDER && sessrec sync"
            return f"{shown} is a bare repo with no worktree to keep notes in", fix
        around = checkout_around(self.path)
        if around:
            fix = f"{remove} && sessrec add {shell_word(around.top)}"
            return f"{shown} is a folder inside the repo {abbreviate(around.top)}", fix
        return f"{shown} is not a git repo", remove

    def findings_for_each_layer(self, state: str, detail: str, fix: str | None) -> list[Finding]:
        """Repeat a finding about the whole repo for each of its layers."""
        findings = []
        for layer in self.layers:
            if layer != "launcher":
                findings.append(Finding(layer, state, detail, fix))
        return findings or [Finding("launcher", state, detail, fix)]


def _survey_listed(listed_repos: Sequence[ListedRepo], registry: Registry) -> list[SurveyedRepo]:
    by_listing = {repo.listed: repo for repo in registry.active()}
    by_git_folder = registry.by_git_folder()
    repos = []
    claimed_ids: set[str] = set()
    for listed in listed_repos:
        surveyed = SurveyedRepo(listed.name, listed.path, listed.checkout, listed, known=None)
        surveyed.listed_since = registry.globs_since.get(listed.glob or "")
        repos.append(surveyed)
        if listed.checkout is None:
            surveyed.known = by_listing.get(str(listed.path))
            continue
        known = registry.of(listed.checkout.common_dir, by_git_folder)
        stored_id = first_line(id_file(listed.checkout.common_dir))
        is_unregistered = stored_id.isalnum() and stored_id not in registry.repos
        # Of several copies of a repo that is gone, the first is the repo.
        if known and known.id not in claimed_ids:
            surveyed.known = known
            claimed_ids.add(known.id)
        elif is_unregistered and stored_id not in claimed_ids:
            surveyed.unclaimed_id = stored_id
            claimed_ids.add(stored_id)
    return repos


def survey(listed_repos: Sequence[ListedRepo], registry: Registry) -> list[SurveyedRepo]:
    """Return the listed repos, and then those that were synced and are no longer listed."""
    repos = _survey_listed(listed_repos, registry)
    listed_ids = {surveyed.known.id for surveyed in repos if surveyed.known}
    for known in registry.active():
        if known.id in listed_ids:
            continue
        checkout = known.checkout() or home_checkout(Path(known.common))
        if checkout or not known.lost:
            repos.append(SurveyedRepo(known.name, known.top, checkout, listed=None, known=known))
    return repos


def _find(repos: list[SurveyedRepo], name_or_path: str) -> SurveyedRepo:
    path = absolute(name_or_path)
    around = None
    if path.exists():
        around = home_checkout(path) or checkout_around(path)
    for surveyed in repos:
        if surveyed.name == name_or_path or real(surveyed.path) == real(path):
            return surveyed
    if around:
        for surveyed in repos:
            if surveyed.checkout and surveyed.checkout.common_dir == around.common_dir:
                return surveyed
    names = [surveyed.name for surveyed in repos]
    to_add = shell_word(path) if around else "PATH"
    message = unknown("listed repo", name_or_path, names)
    raise SessrecError(message, f"To list it: sessrec add {to_add}")


def select(repos: list[SurveyedRepo], wanted: Sequence[str]) -> list[SurveyedRepo]:
    """Return the repos that `wanted` names, by name or by path, or all if it is empty."""
    if not wanted:
        return repos
    chosen = {}
    for name_or_path in wanted:
        surveyed = _find(repos, name_or_path)
        chosen[id(surveyed)] = surveyed  # A repo that is named twice is chosen once.
    return list(chosen.values())


def _is_scanned(name: str) -> bool:
    return not name.startswith(".") and name not in _NEVER_SCANNED


def _scan(folder: Path) -> Iterator[Path]:
    """Yield the repos at or under `folder`, entering no hidden folder, dependency or repo."""
    for current, folders, files in os.walk(folder):
        may_be_repo = ".git" in folders or ".git" in files or "HEAD" in files
        if may_be_repo and home_checkout(Path(current)):
            yield Path(current)
            if current != str(folder):
                folders.clear()
        folders[:] = sorted(filter(_is_scanned, folders))


def _not_a_repo(path: Path) -> SessrecError:
    has_repos_below = any(_scan(path))
    if has_repos_below:
        fix = f"To list the repos under it: sessrec add --scan {shell_word(path)}"
    else:
        fix = f"To make it one: git init {shell_word(path)}"
    return SessrecError(f"{path} is not a git repo with a work tree", fix)


def _repo_at(path: Path) -> Path:
    if not path.is_dir():
        trouble = "is not a folder" if path.exists() else "does not exist"
        raise SessrecError(f"{path} {trouble}", "Give the folder of a git repo.")
    home = home_checkout(path)
    if home:
        # The user's spelling is kept, unless it names a linked worktree, which may not last.
        if real(path) == home.top or is_bare(path):
            return path
        return home.top
    around = checkout_around(path)
    # Everything is inside a home folder that is kept in git, and that is rarely what was meant.
    if around is None or around.top == real(Path.home()):
        raise _not_a_repo(path)
    return _repo_at(around.top)


def _candidates(path: Path, scanning: bool) -> list[Path]:
    if not scanning or not path.is_dir():
        return [path]
    found = list(_scan(path))
    if not found:
        fix = "--scan passes over hidden folders and dependencies. Name such a repo itself."
        raise SessrecError(f"there is no git repo under {path}", fix)
    return found


def _as_one_error(errors: list[SessrecError]) -> SessrecError:
    messages = []
    fixes = []
    for error in errors:
        messages.append(str(error))
        if error.fix not in fixes:
            fixes.append(error.fix)
    return SessrecError("\n".join(messages), "\n".join(fixes))


def find_repos(paths: Sequence[Path], scanning: bool) -> tuple[list[Path], list[SessrecError]]:
    """Return the repos at the paths that `add` was given, and an error for each other path."""
    found = []
    refusals = []
    for given in paths:
        path = absolute(given)
        try:
            for candidate in _candidates(path, scanning):
                found.append(_repo_at(candidate))
        except SessrecError as error:
            refusals.append(error)
    if not found:
        raise _as_one_error(refusals)
    return found, refusals

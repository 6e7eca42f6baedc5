"""Matching the repos in the config with those that earlier syncs have touched."""

import os
import shlex
from collections.abc import Sequence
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
from sessrec.planner.findings import Finding


@dataclass
class SurveyedRepo:
    name: str
    path: Path
    checkout: Checkout | None  # None if the repo isn't there.
    listed: ListedRepo | None  # None if the config no longer has it.
    known: Repo | None  # None if it was never synced.
    unclaimed_id: str | None = None  # The id it carries, if the registry has lost it.

    @property
    def layers(self) -> Sequence[str]:
        if self.listed:
            return self.listed.profile.layers
        return self.known.layers if self.known else ()

    def absence(self) -> tuple[str, str]:
        """Why there is no repo to work on, and the fix."""
        remove, shown = shlex.join(["sessrec", "remove", self.name]), abbreviate(self.path)
        if self.known and self.known.checkout() and self.known.top != real(self.path):
            new = self.known.top
            return f"{shown} has moved to {abbreviate(new)}", f"sessrec add {shell_word(new)}"
        if not os.path.exists(self.path):
            return f"{shown} does not exist", f"{remove}  # if it moved: sessrec add NEW_PATH"
        if is_bare(self.path):
            add = f"git -C {shell_word(self.path)} worktree add FOLDER && sessrec sync"
            return f"{shown} is a bare repo with no worktree to keep notes in", add
        if around := checkout_around(self.path):
            fix = f"{remove} && sessrec add {shell_word(around.top)}"
            return f"{shown} is a folder inside the repo {abbreviate(around.top)}", fix
        return f"{shown} is not a git repo", remove

    def findings_for_each_layer(self, state: str, detail: str, fix: str | None) -> list[Finding]:
        """One finding for each layer, about the repo as a whole."""
        layers = [layer for layer in self.layers if layer != "launcher"] or ["launcher"]
        return [Finding(layer, state, detail, fix) for layer in layers]


def survey(listed_repos: Sequence[ListedRepo], registry: Registry) -> list[SurveyedRepo]:
    by_listing = {repo.listed: repo for repo in registry.active()}
    places = registry.by_git_folder()
    subjects = []
    claimed: set[str] = set()
    for listed in listed_repos:
        subject = SurveyedRepo(listed.name, listed.path, listed.checkout, listed, None)
        subjects.append(subject)
        if listed.checkout is None:
            subject.known = by_listing.get(str(listed.path))
            continue
        known = registry.of(listed.checkout.common_dir, places)
        stored = first_line(id_file(listed.checkout.common_dir))
        # Of several copies of a repo that is gone, the first is the repo.
        if known and known.id not in claimed:
            subject.known = known
            claimed.add(known.id)
        elif stored.isalnum() and stored not in registry.repos and stored not in claimed:
            subject.unclaimed_id = stored
            claimed.add(stored)
    claimed |= {subject.known.id for subject in subjects if subject.known}
    for repo in registry.active():
        checkout = repo.checkout() or home_checkout(Path(repo.common))
        if repo.id not in claimed and (checkout or not repo.lost):
            subjects.append(SurveyedRepo(repo.name, repo.top, checkout, None, repo))
    return subjects


def select(subjects: list[SurveyedRepo], wanted: Sequence[str]) -> list[SurveyedRepo]:
    """The repos that `wanted` names, by name or by path. All of them if it is empty."""
    chosen: dict[int, SurveyedRepo] = {}
    for word in wanted:
        path = absolute(word)
        around = (home_checkout(path) or checkout_around(path)) if path.exists() else None
        common = around.common_dir if around else None
        matches = [one for one in subjects if word == one.name or real(path) == real(one.path)]
        matches = matches or [s for s in subjects if s.checkout and s.checkout.common_dir == common]
        if not matches:
            raise SessrecError(
                unknown("listed repo", word, (one.name for one in subjects)),
                f"To list it: sessrec add {shell_word(path) if around else 'PATH'}",
            )
        chosen[id(matches[0])] = matches[0]
    return list(chosen.values()) if wanted else subjects

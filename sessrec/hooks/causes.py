"""Grouping what many repos report, so that each thing is told once with the repos that share it."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from sessrec.base.paths import abbreviate, real, shell_word
from sessrec.hooks.planner.findings import OWN_FILES, STATES, Finding, Gist

Item = TypeVar("Item")

ANY_PATH = "<repo>"
_ANY_NAME = "<name>"
_AMOUNT = re.compile(r"\b\d[\d,]* (?:\w+ (ago)|(time|run|session|commit)s?)\b")


@dataclass(frozen=True)
class Group(Generic[Item]):
    items: list[Item]
    repos: list[str]  # Each of them has all the items.


def grouped(pairs: Iterable[tuple[str, Item]]) -> list[Group[Item]]:
    """Group items by the repos that have them. `pairs` holds a repo's name and one of its items."""
    repos_by_item: dict[Item, dict[str, None]] = {}
    for repo, item in pairs:
        repos_by_item.setdefault(item, {})[repo] = None
    items_by_repos: dict[tuple[str, ...], list[Item]] = {}
    for item, repos in repos_by_item.items():
        items_by_repos.setdefault(tuple(repos), []).append(item)
    return [Group(items, list(repos)) for repos, items in items_by_repos.items()]


def without_path(text: str, top: Path) -> str:
    """Put a placeholder wherever the text names this repo's folder."""
    for folder in dict.fromkeys([top, real(top)]):
        for spelling in (shell_word(folder), abbreviate(folder), str(folder)):
            text = re.sub(rf"(?<![\w/~]){re.escape(spelling)}(?=[/\s:,;'\"]|$)", ANY_PATH, text)
    return text


class RepoFindings(NamedTuple):
    name: str
    path: Path
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Problem:
    state: str
    layers: list[str]
    text: str
    subjects: list[str]  # The hooks or files that the text is about, if it doesn't name them.


@dataclass(frozen=True)
class Cause:
    """All the problems that one fix cures, grouped by the repos that have them."""

    groups: list[Group[Problem]]
    fix: str | None  # If it has `ANY_PATH`, it is to be run once for each repo.


@dataclass(frozen=True)
class _Symptom:
    """A finding in words that fit any repo."""

    gist: Gist
    layer: str
    own_words: str = field(compare=False)  # As the first repo that has it would put it.


def _general_fix(fix: str | None, repo: RepoFindings) -> str | None:
    if fix is None:
        return None
    name = re.escape(shlex.quote(repo.name))
    command = r"(sessrec (?:sync|remove|hooks test)(?: --force)?)"
    fix = re.sub(rf"{command} {name}(?!\S)", rf"\1 {_ANY_NAME}", fix)
    return without_path(fix, repo.path)


def _fix_for_all(fix: str, repos: list[str]) -> str:
    """Fill in the repos' names. A plain sync needs none, since it harms no other repo."""
    fix = fix.replace(f"sessrec sync {_ANY_NAME}", "sessrec sync")
    return fix.replace(_ANY_NAME, shlex.join(repos))


def _without_amount(match: re.Match[str]) -> str:
    return "some time ago" if match[1] else f"some {match[2]}s"


def _symptoms(finding: Finding, repo: RepoFindings, in_detail: bool) -> list[_Symptom]:
    if finding.gists and (finding.is_about_own_file or not in_detail):
        return [_Symptom(gist, finding.layer, gist.problem) for gist in finding.gists]
    text = finding.detail
    if not in_detail:
        text = _AMOUNT.sub(_without_amount, without_path(text, repo.path))
    return [_Symptom(Gist(finding.state, text, ""), finding.layer, finding.detail)]


def _worth_telling(symptoms: list[_Symptom]) -> list[_Symptom]:
    """Leave out sessrec's own files, unless they are all that a fix is for."""
    return [each for each in symptoms if each.gist.subject != OWN_FILES] or symptoms


def _severity(group: Group[Problem]) -> int:
    return STATES.index(group.items[0].state)


def _problems(group: Group[_Symptom]) -> list[Problem]:
    problems: dict[tuple[str, str], Problem] = {}
    for symptom in group.items:
        state, text, subject = symptom.gist
        shown = text if len(group.repos) > 1 else symptom.own_words
        problem = problems.setdefault((state, text), Problem(state, [], shown, []))
        if symptom.layer not in problem.layers:
            problem.layers.append(symptom.layer)
        if subject and subject not in problem.subjects:
            problem.subjects.append(subject)
    return sorted(problems.values(), key=lambda problem: STATES.index(problem.state))


def causes(repos: Iterable[RepoFindings], in_detail: bool = False) -> list[Cause]:
    """Group the repos' findings by cause, worst first.

    `in_detail` keeps each file's finding as it is, except for the files in sessrec's own folder.
    """
    symptoms_by_fix: dict[str | None, list[tuple[str, _Symptom]]] = {}
    own_fixes = {}
    for repo in repos:
        of_repo: dict[str | None, list[_Symptom]] = {}
        for finding in repo.findings:
            fix = finding.fix if in_detail else _general_fix(finding.fix, repo)
            own_fixes[repo.name, fix] = finding.fix
            of_repo.setdefault(fix, []).extend(_symptoms(finding, repo, in_detail))
        for fix, symptoms in of_repo.items():
            pairs = [(repo.name, symptom) for symptom in _worth_telling(symptoms)]
            symptoms_by_fix.setdefault(fix, []).extend(pairs)
    found = []
    for fix, pairs in symptoms_by_fix.items():
        groups = [Group(_problems(group), group.repos) for group in grouped(pairs)]
        groups.sort(key=_severity)
        names = list(dict.fromkeys(name for name, _ in pairs))
        is_shared = fix is not None and len(names) > 1
        cure = _fix_for_all(str(fix), names) if is_shared else own_fixes[names[0], fix]
        found.append(Cause(groups, cure))
    return sorted(found, key=lambda cause: _severity(cause.groups[0]))

"""Printing the findings of many repos, grouped by cause, with the repos named under each."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sessrec.base.text import counted, first_few
from sessrec.cli.output import Cell, say, state_colour, text_and_colour, wrapped
from sessrec.hooks.causes import ANY_PATH, Cause, Problem, RepoFindings, causes
from sessrec.hooks.planner.findings import Finding

MOST_SUBJECTS = 6


def say_wrapped(*cells: Cell) -> None:
    """Print cells as `say` does, but break long lines between words and indent the rest."""
    parts = list(map(text_and_colour, cells))
    whole = "".join(text for text, _ in parts)
    folded = wrapped(whole, 4)
    shown = []
    for text, colour in parts:
        if not folded.startswith(text):
            break
        shown.append((text, colour))
        folded = folded.removeprefix(text)
    say(*shown, folded)


def print_repos(names: Sequence[str]) -> None:
    label = f"  in {counted(len(names), 'repo')}: " if len(names) > 1 else "  in "
    say_wrapped((label, "dim"), (", ".join(names), "bold"))


def _print_problem(problem: Problem, repo: str, in_detail: bool) -> None:
    label = "note" if problem.state == "ok" else problem.state
    where = f"{repo} [{', '.join(problem.layers)}]".lstrip()
    text = problem.text
    if problem.subjects:
        most = len(problem.subjects) if in_detail else MOST_SUBJECTS
        text += f": {first_few(problem.subjects, most)}"
    say_wrapped((label, state_colour(problem.state)), " ", (where, "bold"), f" {text}")


def _print_cause(cause: Cause, in_detail: bool) -> None:
    for group in cause.groups:
        is_shared = len(group.repos) > 1
        for problem in group.items:
            _print_problem(problem, "" if is_shared else group.repos[0], in_detail)
        if is_shared:
            print_repos(group.repos)
    if cause.fix:
        label = "  fix, for each: " if ANY_PATH in cause.fix else "  fix: "
        say((label, "dim"), cause.fix)


def print_causes(repos: Iterable[RepoFindings], in_detail: bool) -> None:
    """Print the repos' findings: each repo's by themselves if `in_detail`, or else by cause."""
    batches = [[repo] for repo in repos] if in_detail else [list(repos)]
    for batch in batches:
        for cause in causes(batch, in_detail):
            _print_cause(cause, in_detail)


def print_findings(where: str, findings: Sequence[Finding]) -> None:
    """Print findings in full, such as those that belong to no repo."""
    print_causes([RepoFindings(where, Path(), findings)], in_detail=True)

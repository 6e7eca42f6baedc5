"""A feature as a short pull request description."""

import re

from sessrec.base.text import counted
from sessrec.notes import overview, runs
from sessrec.notes.excerpts import beginning, file_list, headline
from sessrec.notes.markdown import code, fenced, quoted, words
from sessrec.notes.overview import Items

# In a pull request, prose such as "@name" notifies someone and "fixes #1" closes an issue.
_ACTS_ON_A_FORGE = re.compile(r"@\w|[#!]\d|\bGH-\d|(?m:^/\w)", re.IGNORECASE)
_LONGEST_REQUEST = 600
_MOST_FOLLOW_UPS = 5
_MOST_COMMITS = 15
_MOST_CHECKS = 8


def _inline(text: str) -> str:
    return code(text) if _ACTS_ON_A_FORGE.search(text) else words(text)


def _bullets(lines: list[str], most: int, noun: str) -> str:
    more = [f"and {counted(len(lines) - most, f'more {noun}')}"] if len(lines) > most else []
    return "\n".join(f"- {line}" for line in [*lines[:most], *more])


def _asked(items: Items) -> list[str]:
    opening, productive = overview.opening_turn(items), overview.productive_turns(items)
    if opening is None:
        return ["No prompt is recorded."]
    request = beginning(opening.texts("prompt")[0], _LONGEST_REQUEST)
    blocks = [fenced(request, "> ") if _ACTS_ON_A_FORGE.search(request) else quoted(request)]
    prompts = dict.fromkeys(
        prompt
        for turn in overview.turns_of(items)
        if turn is opening or turn.id in productive
        for prompt in turn.texts("prompt")
    )
    if later := [_inline(headline(prompt, 160)) for prompt in list(prompts)[1:]]:
        blocks += ["Then:", _bullets(later, _MOST_FOLLOW_UPS, "request")]
    return blocks


def _changed(items: Items) -> list[str]:
    # A merge brings in other work, and its files are not this feature's.
    commits = [commit for commit in overview.commits_of(items) if not commit.is_merge]
    committed = dict.fromkeys(file for commit in commits for file in commit.files)
    edited = dict.fromkeys(file for turn in overview.turns_of(items) for file in turn.edits)
    subjects = [f"{_inline(commit.subject)} ({code(commit.sha[:8])})" for commit in commits]
    blocks = [_bullets(subjects, _MOST_COMMITS, "commit")] if commits else []
    if committed:
        blocks.append(f"Files: {file_list(list(committed))}")
    if uncommitted := [file for file in edited if file not in committed]:
        blocks.append(f"Edited, but in no recorded commit: {file_list(uncommitted)}")
    return blocks or ["No change is recorded."]


def _check(check: runs.Check) -> str:
    run = check.last_run
    result = f"**{runs.outcome(run)}**" if run.failed else runs.outcome(run)
    caveat = " (files changed afterwards)" if check.outdated else ""
    return f"{code(headline(run.text))}: {result}{caveat}"


def _checked(items: Items) -> list[str]:
    # The list may be cut, so runs on the final files come first, and failures first among them.
    checks = sorted(
        runs.checks(overview.steps_of(items)),
        key=lambda check: (check.outdated, not check.last_run.failed, -check.last_run.at),
    )
    if not checks:
        return ["No check is recorded."]
    return [_bullets(list(map(_check, checks)), _MOST_CHECKS, "command")]


def render(feature: str, items: Items) -> str:
    blocks = [
        f"# {_inline(feature)}",
        "## What was asked",
        *_asked(items),
        "## What changed",
        *_changed(items),
        "## What was run to check it",
        *_checked(items),
    ]
    return "\n\n".join(blocks) + "\n"

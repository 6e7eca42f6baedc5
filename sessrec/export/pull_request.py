"""A feature as a short pull request description."""

import re

from sessrec.base.text import counted
from sessrec.export import overview, runs
from sessrec.notes.excerpts import beginning, file_list, headline
from sessrec.notes.markdown import code, fenced, quoted, words
from sessrec.query.features import Feature

# In a pull request, prose such as "@name" notifies someone and "fixes #1" closes an issue.
_ACTS_ON_A_FORGE = re.compile(r"@\w|[#!]\d|\bGH-\d|(?m:^/\w)", re.IGNORECASE)
_LONGEST_REQUEST = 600
_MOST_FOLLOW_UPS = 5
_MOST_COMMITS = 15
_MOST_CHECKS = 8


def _inline(text: str) -> str:
    return code(text) if _ACTS_ON_A_FORGE.search(text) else words(text)


def _bullets(lines: list[str], most: int, noun: str) -> str:
    shown = lines[:most]
    if len(lines) > most:
        shown.append(f"and {counted(len(lines) - most, f'more {noun}')}")
    return "\n".join(f"- {line}" for line in shown)


def _asked(feature: Feature) -> list[str]:
    opening = overview.opening_turn(feature)
    if opening is None:
        return ["No prompt is recorded."]
    productive = overview.productive_turns(feature)
    prompts = []
    for turn in feature.turns:
        if turn is opening or turn.id in productive:
            prompts += turn.texts("prompt")
    first, *later = dict.fromkeys(prompts)
    request = beginning(first, _LONGEST_REQUEST)
    blocks = [fenced(request, "> ") if _ACTS_ON_A_FORGE.search(request) else quoted(request)]
    if later:
        headlines = [_inline(headline(prompt, 160)) for prompt in later]
        blocks += ["Then:", _bullets(headlines, _MOST_FOLLOW_UPS, "request")]
    return blocks


def _changed(feature: Feature) -> list[str]:
    subjects = []
    committed: dict[str, None] = {}
    for commit in feature.commits:
        # A merge brings in other work, and its files are not this feature's.
        if not commit.is_merge:
            subjects.append(f"{_inline(commit.subject)} ({code(commit.sha[:8])})")
            committed |= dict.fromkeys(commit.files)
    edited: dict[str, None] = {}
    for turn in feature.turns:
        edited |= dict.fromkeys(turn.edits)
    uncommitted = [file for file in edited if file not in committed]
    blocks = []
    if subjects:
        blocks.append(_bullets(subjects, _MOST_COMMITS, "commit"))
    if committed:
        blocks.append(f"Files: {file_list(list(committed))}")
    if uncommitted:
        blocks.append(f"Edited, but in no recorded commit: {file_list(uncommitted)}")
    return blocks or ["No change is recorded."]


def _check(check: runs.CheckResult) -> str:
    run = check.last_run
    result = runs.outcome(run)
    if run.failed:
        result = f"**{result}**"
    if check.outdated:
        result += " (files changed afterwards)"
    return f"{code(headline(run.text))}: {result}"


def _checked(feature: Feature) -> list[str]:
    # The list may be cut, so runs on the final files come first, and failures first among them.
    checks = sorted(
        runs.checks(overview.steps_of(feature)),
        key=lambda check: (check.outdated, not check.last_run.failed, -check.last_run.at),
    )
    if not checks:
        return ["No check is recorded."]
    return [_bullets(list(map(_check, checks)), _MOST_CHECKS, "command")]


def render(feature: Feature) -> str:
    blocks = [
        f"# {_inline(feature.feature)}",
        "## What was asked",
        *_asked(feature),
        "## What changed",
        *_changed(feature),
        "## What was run to check it",
        *_checked(feature),
    ]
    return "\n\n".join(blocks) + "\n"

"""A feature as a short pull request description."""

import re

from sessrec.render import excerpts, prose
from sessrec.render.export import checks, overview
from sessrec.render.labels import decision_line
from sessrec.render.markdown import bullets, code
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.features import Feature
from sessrec.views.story.requests import request_in

# In a pull request, prose such as "@name" notifies someone and "fixes #1" closes an issue.
_ACTS_ON_A_FORGE = re.compile(
    r"(?i)@\w[\w/-]*|(?:[\w.-]+/[\w.-]+)?[#!]\d+|\bGH-\d+|^/\w+"
    r"|https?://\S+/(?:issues|pull|merge_requests)/\d+"
)
_TRAILER = re.compile(r"(?m)^(?:[A-Z]\w*(?:-\w+)+: .*|\W*Generated with .*)$")
_LONGEST_REQUEST = 600
_LONGEST_ACCOUNT = 1500
_MOST_FOLLOW_UPS = 5
_MOST_COMMITS = 15
_MOST_DECISIONS = 6


def _inline(text: str) -> str:
    return prose.line(text, _ACTS_ON_A_FORGE)


def _asked(feature: Feature) -> list[str]:
    goal = overview.goal(feature)
    if goal is None:
        return ["No prompt is recorded."]
    blocks = [f"> {_inline(excerpts.goal(goal, _LONGEST_REQUEST))}"]
    productive = overview.productive_turns(feature)
    requests: list[str | None] = []
    for turn in feature.turns:
        if turn.id in productive:
            requests += map(request_in, turn.texts("prompt"))
    later = [request for request in dict.fromkeys(requests) if request and request != goal]
    if later:
        lines = [_inline(excerpts.goal(request, 160)) for request in later]
        blocks += ["Then:", bullets(lines, _MOST_FOLLOW_UPS, "request")]
    return blocks


def _commit(commit: RecordedCommit) -> str:
    line = f"{_inline(commit.subject)} ({code(commit.sha[:8])})"
    body = _TRAILER.sub("", commit.body).strip()
    return f"{line}: {_inline(excerpts.substance(body, 300))}" if body else line


def _files(feature: Feature, commits: list[RecordedCommit]) -> list[str]:
    committed = dict.fromkeys(file for commit in commits for file in commit.files)
    edited = dict.fromkeys(file for turn in feature.turns for file in turn.edits)
    uncommitted = [file for file in edited if file not in committed]
    blocks = []
    if committed:
        blocks.append(f"Files: {excerpts.file_list(committed)}")
    if uncommitted:
        blocks.append(f"Edited, but in no recorded commit: {excerpts.file_list(uncommitted)}")
    return blocks


def _changed(feature: Feature) -> list[str]:
    # A merge brings in other work, and its files are not this feature's.
    commits = [commit for commit in feature.commits if not commit.is_merge]
    blocks = []
    if commits:
        blocks.append(bullets(list(map(_commit, commits)), _MOST_COMMITS, "commit"))
    account = overview.main_account(feature)
    if account:
        start = excerpts.leading_blocks(account, _LONGEST_ACCOUNT)
        blocks += ["In the agent's words:", prose.quoted(start, as_code=_ACTS_ON_A_FORGE)]
    return blocks + _files(feature, commits) or ["No change is recorded."]


def _decided(feature: Feature) -> list[str]:
    """Only what the user put into words tells a reviewer why."""
    steps = [step for step in overview.steps_of(feature) if step.decision and step.detail]
    if not steps:
        return []
    lines = [decision_line(step, _ACTS_ON_A_FORGE) for step in steps]
    return ["## What was decided", bullets(lines, _MOST_DECISIONS, "decision")]


def render(feature: Feature) -> str:
    blocks = [
        f"# {_inline(overview.title(feature))}",
        "## What was asked",
        *_asked(feature),
        "## What changed",
        *_changed(feature),
        *_decided(feature),
        "## What was run to check it",
        checks.as_markdown(feature) or "No check is recorded.",
    ]
    return "\n\n".join(blocks) + "\n"

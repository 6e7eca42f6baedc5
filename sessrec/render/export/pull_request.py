"""A feature as a short pull request description."""

import re

from sessrec.render import excerpts, prose
from sessrec.render.labels import check_list, decision_line
from sessrec.render.markdown import bullets, code
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.story import Story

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


def _asked(story: Story) -> list[str]:
    goal = story.goal
    if goal is None:
        return ["No prompt states the goal."]
    blocks = [f"> {_inline(excerpts.goal(goal, _LONGEST_REQUEST))}"]
    later = story.follow_ups
    if later:
        lines = [_inline(excerpts.goal(request, 160)) for request in later]
        blocks += ["Then:", bullets(lines, _MOST_FOLLOW_UPS, "request")]
    return blocks


def _commit(commit: RecordedCommit) -> str:
    line = f"{_inline(commit.subject)} ({code(commit.sha[:8])})"
    body = _TRAILER.sub("", commit.body).strip()
    return f"{line}: {_inline(excerpts.substance(body, 300))}" if body else line


def _files(story: Story, commits: list[RecordedCommit]) -> list[str]:
    committed = dict.fromkeys(file for commit in commits for file in commit.files)
    edited = dict.fromkeys(file for turn in story.turns for file in turn.edits)
    uncommitted = [file for file in edited if file not in committed]
    blocks = []
    if committed:
        blocks.append(f"Files: {excerpts.file_list(committed)}")
    if uncommitted:
        blocks.append(f"Edited, but in no recorded commit: {excerpts.file_list(uncommitted)}")
    return blocks


def _changed(story: Story) -> list[str]:
    # A merge brings in other work, and its files are not this feature's.
    commits = [commit for commit in story.commits if not commit.is_merge]
    blocks = []
    if commits:
        blocks.append(bullets(list(map(_commit, commits)), _MOST_COMMITS, "commit"))
    account = story.account
    if account:
        start = excerpts.leading_blocks(account, _LONGEST_ACCOUNT)
        blocks += ["In the agent's words:", prose.quoted(start, as_code=_ACTS_ON_A_FORGE)]
    return blocks + _files(story, commits) or ["No change is recorded."]


def _decided(story: Story) -> list[str]:
    lines = [decision_line(step, _ACTS_ON_A_FORGE) for step in story.decisions]
    if not lines:
        return []
    return ["## What was decided", bullets(lines, _MOST_DECISIONS, "decision")]


def render(story: Story) -> str:
    blocks = [
        f"# {_inline(story.full_title)}",
        "## What was asked",
        *_asked(story),
        "## What changed",
        *_changed(story),
        *_decided(story),
        "## What was run to check it",
        check_list(story) or "No check is recorded.",
    ]
    return "\n\n".join(blocks) + "\n"

"""A feature as a short pull request description."""

import re

from sessrec.render import excerpts, prose
from sessrec.render.export import home
from sessrec.render.labels import check_list, decision_line
from sessrec.render.markdown import bullets, code
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Step
from sessrec.views.story.story import Story
from sessrec.views.story.titles import Job, without_pull_number
from sessrec.views.story.turning_points import take_backs

# In a pull request, prose such as "@name" notifies someone and "fixes #1" closes an issue.
ACTS_ON_A_FORGE = re.compile(
    r"(?i)@\w[\w/-]*|(?:[\w.-]+/[\w.-]+)?[#!]\d+|\bGH-\d+|^/[\w:-]+"
    r"|https?://\S+/(?:issues|pull|merge_requests)/\d+(?:#[\w-]+)?"
)
_TRAILER = re.compile(r"(?m)^(?:[A-Z]\w*(?:-\w+)+: .*|\W*Generated with .*)$")
_WRAPPED_LINE = re.compile(r"(?<=\S)\n *(?![-*\s]|\d+\. )")
_LONGEST_REQUEST = 600
_LONGEST_JOB = 300
_MOST_JOBS = 20
_MOST_COMMITS = 40
_MOST_COMMITS_WITH_REASONS = 3
_MOST_DECISIONS = 6


def _inline(text: str) -> str:
    return prose.line(text, ACTS_ON_A_FORGE)


def _section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def _job_line(job: Job) -> str:
    return _inline(excerpts.goal(job.goal.text, _LONGEST_JOB) if job.goal else job.title)


def _request_section(story: Story) -> str:
    if story.jobs:
        return _section("Requests", bullets(list(map(_job_line, story.jobs)), _MOST_JOBS, "job"))
    if not story.goal:
        return ""
    return _section("Request", f"> {_inline(excerpts.goal(story.goal.text, _LONGEST_REQUEST))}")


def _commit_line(namesakes: list[RecordedCommit], with_reason: bool) -> str:
    """Put the commits that share a subject on one line."""
    commit = namesakes[0]
    shas = ", ".join(code(each.sha[:8]) for each in namesakes)
    line = f"{_inline(commit.subject)} ({shas})"
    body = _WRAPPED_LINE.sub(" ", _TRAILER.sub("", commit.body).strip())
    return f"{line}: {_inline(excerpts.substance(body, 300))}" if body and with_reason else line


def commits_section(story: Story) -> str:
    """List the work's own commits under a heading, or return "" if it has none."""
    by_subject: dict[str, list[RecordedCommit]] = {}
    for commit in story.own_commits:
        by_subject.setdefault(without_pull_number(commit.subject), []).append(commit)
    are_few = len(by_subject) <= _MOST_COMMITS_WITH_REASONS
    lines = [_commit_line(each, with_reason=are_few) for each in by_subject.values()]
    for subject, squash in story.squashed_only.items():
        if without_pull_number(subject) not in by_subject:
            lines.append(f"{_inline(subject)} (within {code(squash.sha[:8])})")
    return _section("Commits", bullets(lines, _MOST_COMMITS, "commit"))


def _edits_section(story: Story) -> str:
    edited = dict.fromkeys(file for turn in story.turns for file in turn.edits)
    return _section("Edited, with no commit recorded", excerpts.file_list(edited))


def _decision_line(step: Step) -> str:
    if step.kind != "prompt":
        return decision_line(step, ACTS_ON_A_FORGE)
    words = excerpts.beginning(" ".join(step.text.split()), _LONGEST_JOB)
    return f"Changes taken back \u2192 \u201c{_inline(words)}\u201d"


def _decisions_section(story: Story) -> str:
    steps = sorted([*story.decisions, *take_backs(story).values()], key=lambda step: step.at)
    lines = dict.fromkeys(map(_decision_line, steps))
    return _section("Decisions", bullets(list(lines), _MOST_DECISIONS, "decision"))


def checks_section(story: Story) -> str:
    """List the checks that hold for the final code under a heading, or return "" if none does."""
    checks = home.without_local_folders(check_list(story), story.repo)
    return _section("Checks on the final code", checks)


def render(story: Story) -> str:
    blocks = [
        f"# {_inline(story.full_title)}",
        _request_section(story),
        commits_section(story) or _edits_section(story),
        _decisions_section(story),
        checks_section(story),
    ]
    return home.without_local_folders("\n\n".join(filter(None, blocks)), story.repo) + "\n"

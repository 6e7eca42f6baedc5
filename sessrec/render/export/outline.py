"""A feature as a Markdown outline for an article: the goal, the turning points and the result."""

from collections.abc import Iterator

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.render import excerpts, prose
from sessrec.render.export import turning_points
from sessrec.render.labels import agent_title, check_list, token_line
from sessrec.render.markdown import bullets, code, quoted, words
from sessrec.views.story.story import Story

_LONGEST_GOAL = 600
_LONGEST_QUOTE = 400
_LONGEST_ACCOUNT = 1200
_MOST_COMMITS = 40


def _users_words(text: str, most: int) -> str:
    """Quote the user as typed, or in short if the text is long, as a plan or a log is."""
    text = text.strip()
    if len(text) <= most:
        return quoted(text)
    return f"> {prose.line(excerpts.goal(text, most))}"


def _goal(story: Story) -> Iterator[str]:
    if story.goal:
        yield _users_words(story.goal.text, _LONGEST_GOAL)
    if story.jobs:
        yield f"The work is {counted(len(story.jobs), 'job')}, each from its own session:"
        yield bullets([prose.line(job.title) for job in story.jobs], _MOST_COMMITS, "job")


def _turning_points(story: Story) -> Iterator[str]:
    chief, _ = turning_points.worded(story)
    goal = story.goal.text if story.goal else ""
    for number, point in enumerate(chief, 1):
        yield f"### {number}. {point.heading}"
        yield f"{clock.moment(point.at)}, turn {point.turn}"
        if point.words.strip() not in ("", goal):
            yield _users_words(point.words, _LONGEST_QUOTE)
        if point.facts:
            yield "\n".join(f"- **{label}:** {text}" for label, text in point.facts.items())


def _time_and_tokens(story: Story) -> str:
    whole = story.totals
    elapsed = clock.span(whole.last - whole.first)
    lines = [f"- From {clock.moment(whole.first)} to {clock.moment(whole.last)} ({elapsed})"]
    if whole.turns:
        agents = ", ".join(words(agent_title(agent)) for agent in whole.agents)
        sessions = counted(whole.sessions, "session")
        lines.append(f"- {counted(whole.turns, 'turn')} in {sessions}, with {agents}")
        lines.append(f"- Time in turns: {clock.span(whole.working)}")
    return "\n".join([*lines, f"- Tokens: {token_line(whole)}"])


def _result(story: Story) -> Iterator[str]:
    account = story.account
    if account:
        yield "The agent's account:"
        yield prose.quoted(excerpts.leading_blocks(account, _LONGEST_ACCOUNT))
    if story.commits:
        lines = [f"{code(each.sha[:8])} {prose.line(each.subject)}" for each in story.commits]
        yield "**Commits**"
        yield bullets(lines, _MOST_COMMITS, "commit")
    last_runs = check_list(story)
    if last_runs:
        yield "**Checks on the final code**"
        yield last_runs
    yield "**Time and tokens**"
    yield _time_and_tokens(story)


def render(story: Story) -> str:
    blocks = [f"# {prose.line(story.full_title)}"]
    for title, section in (
        ("The goal", _goal),
        ("Turning points", _turning_points),
        ("The result", _result),
    ):
        body = list(section(story))
        if body:
            blocks += [f"## {title}", *body]
    return "\n\n".join(blocks) + "\n"

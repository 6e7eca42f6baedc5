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
_MOST_LATER_GOALS = 8
_MOST_COMMITS = 20


def _users_words(text: str, most: int) -> str:
    """Quote the user as typed, or in short if the text is long, as a plan or a log is."""
    text = text.strip()
    if len(text) <= most:
        return quoted(text)
    return f"> {prose.line(excerpts.goal(text, most))}"


def _goal(story: Story) -> Iterator[str]:
    goal = story.goal
    if goal is None:
        return
    yield _users_words(goal, _LONGEST_GOAL)
    lines = [prose.line(excerpts.goal(request, 120)) for request in story.later_goals]
    if lines:
        yield "Later sessions began with:"
        yield bullets(lines, _MOST_LATER_GOALS, "session")


def _turning_points(story: Story) -> Iterator[str]:
    quoted_before = {story.goal}
    for number, point in enumerate(turning_points.worded(story), 1):
        yield f"### {number}. {point.heading}"
        yield f"{clock.moment(point.at)}, turn {point.turn}"
        if point.words.strip():
            is_repeated = point.words in quoted_before
            yield _users_words(point.words, 120 if is_repeated else _LONGEST_QUOTE)
        quoted_before.add(point.words)
        lines = [f"- **Cause:** {point.cause}"] if point.cause else []
        yield "\n".join([*lines, f"- **Fix:** {point.fix}"])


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
        yield "The agent's account of its largest change:"
        yield prose.quoted(excerpts.leading_blocks(account, _LONGEST_ACCOUNT))
    if story.commits:
        lines = [f"{code(each.sha[:8])} {prose.line(each.subject)}" for each in story.commits]
        yield "**Commits**"
        yield bullets(lines, _MOST_COMMITS, "commit")
    last_runs = check_list(story)
    if last_runs:
        yield "**Checks, as they last ran**"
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
        blocks.append(f"## {title}")
        blocks += list(section(story)) or ["None recorded."]
    return "\n\n".join(blocks) + "\n"

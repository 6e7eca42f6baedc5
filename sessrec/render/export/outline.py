"""A feature as a Markdown outline for an article: the goal, the turning points and the result."""

from collections.abc import Iterator

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.render import excerpts, prose
from sessrec.render.export import checks, overview, turning_points
from sessrec.render.labels import agent_title
from sessrec.render.markdown import bullets, code, quoted, words
from sessrec.views.story.features import Feature
from sessrec.views.story.requests import first_request

_LONGEST_GOAL = 600
_LONGEST_QUOTE = 400
_LONGEST_ACCOUNT = 1200
_MOST_LATER_GOALS = 8
_MOST_COMMITS = 20


def _users_words(text: str, most: int) -> str:
    """As typed, unless they are long. Then they are mostly a plan or a log."""
    text = text.strip()
    if len(text) <= most:
        return quoted(text)
    return f"> {prose.line(excerpts.goal(text, most))}"


def _goal(feature: Feature) -> Iterator[str]:
    goal = overview.goal(feature)
    if goal is None:
        return
    yield _users_words(goal, _LONGEST_GOAL)
    by_session: dict[str, str | None] = {}
    for turn in feature.turns:
        request = by_session.get(turn.session) or first_request(turn.texts("prompt"))
        by_session[turn.session] = request
    later = [request for request in dict.fromkeys(by_session.values()) if request != goal]
    lines = [prose.line(excerpts.goal(request, 120)) for request in later if request]
    if lines:
        yield "Later sessions began with:"
        yield bullets(lines, _MOST_LATER_GOALS, "session")


def _turning_points(feature: Feature) -> Iterator[str]:
    quoted_before = {overview.goal(feature)}
    for number, point in enumerate(turning_points.ranked(feature), 1):
        yield f"### {number}. {point.heading}"
        yield f"{clock.moment(point.at)}, turn {point.turn}"
        if point.words.strip():
            is_repeated = point.words in quoted_before
            yield _users_words(point.words, 120 if is_repeated else _LONGEST_QUOTE)
        quoted_before.add(point.words)
        lines = [f"- **Cause:** {point.cause}"] if point.cause else []
        yield "\n".join([*lines, f"- **Fix:** {point.fix}"])


def _time_and_tokens(feature: Feature) -> str:
    whole = overview.totals(feature)
    elapsed = clock.span(whole.last - whole.first)
    lines = [f"- From {clock.moment(whole.first)} to {clock.moment(whole.last)} ({elapsed})"]
    if whole.turns:
        agents = ", ".join(words(agent_title(agent)) for agent in whole.agents)
        sessions = counted(whole.sessions, "session")
        lines.append(f"- {counted(whole.turns, 'turn')} in {sessions}, with {agents}")
        lines.append(f"- Time in turns: {clock.span(whole.working)}")
    return "\n".join([*lines, f"- Tokens: {overview.token_line(whole)}"])


def _result(feature: Feature) -> Iterator[str]:
    account = overview.main_account(feature)
    if account:
        yield "The agent's account of its largest change:"
        yield prose.quoted(excerpts.leading_blocks(account, _LONGEST_ACCOUNT))
    if feature.commits:
        lines = [f"{code(each.sha[:8])} {prose.line(each.subject)}" for each in feature.commits]
        yield "**Commits**"
        yield bullets(lines, _MOST_COMMITS, "commit")
    last_runs = checks.as_markdown(feature)
    if last_runs:
        yield "**Checks, as they last ran**"
        yield last_runs
    yield "**Time and tokens**"
    yield _time_and_tokens(feature)


def render(feature: Feature) -> str:
    blocks = [f"# {prose.line(overview.title(feature))}"]
    for title, section in (
        ("The goal", _goal),
        ("Turning points", _turning_points),
        ("The result", _result),
    ):
        blocks.append(f"## {title}")
        blocks += list(section(feature)) or ["None recorded."]
    return "\n\n".join(blocks) + "\n"

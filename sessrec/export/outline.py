"""A feature as a Markdown outline for an article."""

from collections.abc import Iterator

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.export import overview, runs
from sessrec.notes.excerpts import beginning, ending, file_list, headline
from sessrec.notes.labels import agent_title, commit_kind
from sessrec.notes.markdown import code, fenced, quoted, words
from sessrec.query.features import Feature

_INDENT = "  "
_LONGEST_GOAL = 2000
_LONGEST_QUOTE = 400


def _goal(feature: Feature) -> Iterator[str]:
    opening = overview.opening_turn(feature)
    if opening:
        yield quoted(beginning(opening.texts("prompt")[0], _LONGEST_GOAL))


def _point(at: int, what: str, text: str = "") -> str:
    point = f"- {clock.moment(at)}: {what}"
    if text.strip():
        point += f"\n\n{quoted(beginning(text, _LONGEST_QUOTE), _INDENT)}"
    return point


def _turning_points(feature: Feature) -> Iterator[str]:
    opening = overview.opening_turn(feature)
    productive = overview.productive_turns(feature)
    agents: set[str] = set()
    for turn in feature.turns:
        if agents and turn.agent not in agents:
            yield _point(turn.started_at, f"{words(agent_title(turn.agent))} joined the work.")
        agents.add(turn.agent)
        prompts = [step for step in turn.steps if step.kind == "prompt" and step.text]
        if prompts and turn is not opening and turn.id in productive:
            result = f"changes in {file_list(turn.edits)}" if turn.edits else "a commit"
            yield _point(turn.started_at, f"a new request led to {result}.", prompts[0].text)
        for added in prompts[1:]:
            yield _point(added.at, "the user stepped in during a turn.", added.text)
        for reason in turn.texts("end"):
            yield _point(turn.ended_at, "a turn ended early.", reason)


def _dead_end(number: int, dead_end: runs.DeadEnd) -> Iterator[str]:
    command = dead_end.attempts[0].failure.text
    yield f"### {number}. {code(headline(command))}"
    if headline(command) != command.strip():
        yield fenced(beginning(command, _LONGEST_GOAL), _INDENT, "sh")
    shown = ""
    for attempt in dead_end.attempts:
        failure = attempt.failure
        item = f"- {clock.moment(failure.at)}: **{runs.outcome(failure)}**."
        if shown and failure.detail == shown:
            yield f"{item} The output was the same."
        else:
            yield item
            if failure.detail.strip():
                yield fenced(ending(failure.detail), _INDENT)
        shown = failure.detail
        if attempt.changed:
            yield f"- Changed {file_list(attempt.changed)}."
        else:
            yield "- No change to a file is recorded."
    if dead_end.passing:
        yield f"- {clock.moment(dead_end.passing.at)}: **passed**."
    else:
        yield "- No passing run of this command is recorded."


def _dead_ends(feature: Feature) -> Iterator[str]:
    for number, dead_end in enumerate(runs.dead_ends(overview.steps_of(feature)), 1):
        yield from _dead_end(number, dead_end)


def _commits(feature: Feature) -> Iterator[str]:
    for commit in feature.commits:
        maker = words(
            agent_title(commit.agent) if commit.is_by_agent and commit.agent else commit.author
        )
        facts = f"{clock.moment(commit.at)}, {maker}, {counted(len(commit.files), 'file')}"
        yield f"- {commit_kind(commit)} {code(commit.sha[:8])}: {words(commit.subject)} ({facts})"
        if commit.body.strip():
            yield quoted(beginning(commit.body, _LONGEST_QUOTE), _INDENT)


def _time_and_tokens(feature: Feature) -> Iterator[str]:
    whole = overview.totals(feature)
    elapsed = clock.span(whole.last - whole.first)
    lines = [f"- From {clock.moment(whole.first)} to {clock.moment(whole.last)} ({elapsed})"]
    if whole.turns:
        agents = ", ".join(words(agent_title(agent)) for agent in whole.agents)
        sessions = counted(whole.sessions, "session")
        lines.append(f"- {counted(whole.turns, 'turn')} in {sessions}, with {agents}")
        lines.append(f"- Time in turns: {clock.span(whole.working)}")
    yield "\n".join([*lines, f"- Tokens: {overview.token_line(whole)}"])


def render(feature: Feature) -> str:
    blocks = [f"# {words(feature.feature)}"]
    for title, section in (
        ("The goal", _goal),
        ("Turning points", _turning_points),
        ("Dead ends", _dead_ends),
        ("Commits", _commits),
        ("Time and tokens", _time_and_tokens),
    ):
        blocks.append(f"## {title}")
        blocks += list(section(feature)) or ["None recorded."]
    return "\n\n".join(blocks) + "\n"

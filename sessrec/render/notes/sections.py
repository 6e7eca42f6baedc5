"""A turn or a commit as a section of raw.md."""

import re
from collections.abc import Iterable

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.render import excerpts, labels, prose
from sessrec.render.labels import agent_title, commit_kind, token_summary
from sessrec.render.markdown import code, fenced, fits_inline, quoted, words
from sessrec.views.story.commits import RecordedCommit
from sessrec.views.story.steps import Result, Step
from sessrec.views.story.story import Work
from sessrec.views.story.turns import Turn

# Raise this when the output changes, so that cached sections are rendered again.
VERSION = 4
_MOST_FILES = 40
_INDENT = "  "
_MOST_UNFOLDED_LINES = 15
_MOST_UNFOLDED_CHARACTERS = 1200
_LONGEST_PREVIEW = 300


def _heading(work: Work) -> str:
    if isinstance(work, Turn):
        agent = words(agent_title(work.agent))
        return f"{clock.minute(work.started_at)} Turn with {agent} (turn {work.id})"
    return f"{clock.minute(work.at)} {commit_kind(work)} {code(work.sha[:8])}"


def anchor(work: Work) -> str:
    """Return the id that forges and editors give the section's heading."""
    return re.sub(r"[^\w -]", "", _heading(work).lower()).replace(" ", "-")


def _listed(label: str, names: list[str]) -> str:
    return f"{label} {excerpts.name_list(names, _MOST_FILES)}" if names else ""


def _files(paths: list[str]) -> str:
    return f"**Files:** {excerpts.file_list(paths, _MOST_FILES)}" if paths else ""


def _facts_line(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def _paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _bullet(step: Step) -> str:
    return "- (subagent) " if step.subagent else "- "


def _result(step: Step) -> str:
    if step.result in (Result.FAILED, Result.FIXED):
        return f": **{labels.result(step)}**"
    return f": {step.result}" if step.result in (Result.NEVER_RAN, Result.PENDING) else ""


def _ran(step: Step) -> str:
    start = _bullet(step) + ("Tried" if step.result is Result.NEVER_RAN else "Ran")
    if fits_inline(step.text):
        return f"{start} {code(step.text)}{_result(step)}"
    return f"{start} this{_result(step)}\n\n{fenced(step.text, _INDENT, 'sh')}\n"


def _is_long(text: str) -> bool:
    return len(text) > _MOST_UNFOLDED_CHARACTERS or text.count("\n") >= _MOST_UNFOLDED_LINES


def _folded(summary: str, content: str, indent: str = "") -> str:
    """Fold content away behind a summary. That stands in HTML, so it must hold no recorded text."""
    return f"{indent}<details><summary>{summary}</summary>\n\n{content}\n\n{indent}</details>"


def _typed(text: str, indent: str = "") -> str:
    """Quote the user's own words as plain text, folded if they are long."""
    if not _is_long(text):
        return quoted(text, indent)
    preview = f"{indent}> {prose.line(excerpts.goal(text.strip(), _LONGEST_PREVIEW))}"
    return f"{preview}\n\n{_folded('All of it', quoted(text, indent), indent)}"


def _item(line: str, *blocks: str) -> str:
    return "\n\n".join([line.rstrip(), *blocks]) + "\n" if blocks else line


def _setback(step: Step) -> str:
    """Show a call that failed or never ran, with its output or the reason."""
    if step.kind == "command":
        item = _ran(step)
    else:
        subject = f" {code(step.text[:200])}" if step.text else ""
        item = f"{_bullet(step)}{words(step.tool or 'A tool')}{subject}{_result(step)}"
    if not step.detail.strip():
        return item
    output = fenced(step.detail, _INDENT)
    if not _is_long(step.detail):
        return _item(item, output)
    cause = fenced(step.cause[:_LONGEST_PREVIEW], _INDENT)
    return _item(item, cause, _folded("More of the output", output, _INDENT))


def _decision(step: Step) -> str:
    blocks = []
    if step.kind == "question":
        line = f"- **Asked the user:** {prose.line(step.text)}"
        if not step.detail:
            line += " (no answer)"
    elif step.kind == "plan":
        line = f"- {labels.decision_subject(step)}"
        plan = prose.quoted(step.text, _INDENT)
        if step.text.strip():
            blocks.append(_folded("The plan", plan, _INDENT) if _is_long(step.text) else plan)
    elif fits_inline(step.call):
        line = f"- **The user declined** {code(step.call)}"
    else:
        line = "- **The user declined** this"
        blocks.append(fenced(step.call, _INDENT, "sh"))
    if step.detail:
        blocks += [f"{_INDENT}The user said:", _typed(step.detail, _INDENT)]
    return _item(line, *blocks)


def _ordinary_step(step: Step) -> str | None:
    if step.result is Result.NEVER_RAN:
        return _setback(step) if step.detail or step.kind == "command" else None
    if step.kind == "command" and step.result is not Result.LOOKED:
        return _ran(step)
    if step.kind == "prompt":
        return _item("- **The user added**", _typed(step.text, _INDENT))
    if step.kind == "subagent":
        line = f"- Gave a subagent a task: {words(step.text)}"
        brief = _folded("Its brief", prose.quoted(step.detail, _INDENT), _INDENT)
        return _item(line, brief) if step.detail else line
    if step.kind == "report" and step.status != "pending":
        report = prose.quoted(step.text, _INDENT)
        if _is_long(step.text):
            report = _folded("Its report", report, _INDENT)
        return _item("- A subagent reported", report)
    return None


def _step_list(turn: Turn) -> str:
    """List the turn's steps. Edits stand among them only between a failure and the next fix."""
    opening = turn.steps_of("prompt")[:1]
    items: list[str | None] = []
    after_failure = False
    listed_edits: set[str] = set()
    for step in turn.steps:
        if step.decision:
            items.append(_decision(step))
        elif step.failed:
            items.append(_setback(step))
            after_failure = True
            listed_edits.clear()
        elif step.result is Result.FIXED:
            items.append(_ran(step))
            after_failure = False
        elif step.changed_a_file and after_failure and step.text not in listed_edits:
            listed_edits.add(step.text)
            if len(listed_edits) <= _MOST_FILES:
                items.append(f"{_bullet(step)}Changed {code(step.text)}")
        elif not opening or step is not opening[0]:
            items.append(_ordinary_step(step))
    return "\n".join(filter(None, items)).rstrip()


def _look_arounds(turn: Turn) -> str:
    looks = [step.text for step in turn.steps_of("command") if step.result is Result.LOOKED]
    if not looks:
        return ""
    listing = fenced("\n".join(looks), _INDENT, "sh")
    return _folded(counted(len(looks), "look-around command"), listing)


def _remarks(turn: Turn) -> str:
    if not turn.remarks:
        return ""
    summary = f"{counted(len(turn.remarks), 'remark')} along the way"
    return _folded(summary, "\n\n".join(map(prose.quoted, turn.remarks)))


def _opening_prompt(turn: Turn) -> str:
    """Quote the turn's prompt, leaving out a long plan that also stands among the steps."""
    prompt = turn.texts("prompt")[0]
    for plan in turn.texts("plan"):
        prompt = prompt.replace(plan.strip(), "(the plan below)") if _is_long(plan) else prompt
    return _typed(prompt)


def of_turn(turn: Turn) -> str:
    parts = [
        f"### {_heading(turn)}",
        _facts_line(
            f"Session {code(turn.session[:8])}",
            _listed("on", turn.branches),
            words(turn.model or ""),
            clock.span(turn.ended_at - turn.started_at),
            token_summary(turn),
            _listed("projects:", turn.projects),
        ),
    ]
    if turn.prompt:
        parts += ["**Prompt**", _opening_prompt(turn)]
    steps = _step_list(turn)
    if steps:
        parts += ["**Steps**", steps]
    parts += [_remarks(turn), _look_arounds(turn), _files(turn.edits)]
    if turn.edits_elsewhere:
        parts.append(f"Also {labels.edits_elsewhere(turn)}.")
    if turn.replies:
        parts += ["**Reply**", *map(prose.quoted, turn.replies)]
    for reason in turn.texts("end"):
        parts += ["**Ended early**", quoted(reason)]
    return _paragraphs(parts)


def of_commit(commit: RecordedCommit) -> str:
    facts = [f"By {words(commit.author)}"]
    if commit.is_by_agent and commit.agent and commit.session:
        facts = [f"By {agent_title(commit.agent)}, session {code(commit.session[:8])}"]
    if not commit.is_imported:
        facts.append(f"on {code(commit.branch)}" if commit.branch else "on a detached HEAD")
    others = commit.sessions[1:] if commit.is_by_agent else commit.sessions
    if others:
        noun = "sessions" if len(others) > 1 else "session"
        facts.append(_listed(f"with lines from {noun}", [session[:8] for session in others]))
    if commit.rewritten:
        facts.append("amended or rebased since")
    return _paragraphs(
        [
            f"### {_heading(commit)}",
            _facts_line(*facts, _listed("projects:", commit.projects)),
            quoted(f"{commit.subject}\n\n{commit.body}"),
            _files(commit.files),
        ]
    )

"""A turn or a commit as a section of raw.md."""

from collections.abc import Iterable

from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.ingest.shell import is_look_around
from sessrec.notes.excerpts import file_list
from sessrec.notes.labels import agent_title, commit_kind, token_summary
from sessrec.notes.markdown import code, fenced, fits_inline, quoted, words
from sessrec.query.commits import RecordedCommit
from sessrec.query.turns import Step, Turn

# Raise this when the output changes, so that cached sections are rendered again.
VERSION = 1
_MOST_FILES = 40
_INDENT = "  "


def _listed(label: str, names: list[str]) -> str:
    if not names:
        return ""
    return f"{label} {file_list(names, _MOST_FILES)}"


def _facts_line(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def _paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _bullet(step: Step) -> str:
    return "- (subagent) " if step.subagent else "- "


def _ran(step: Step, outcome: str = "") -> str:
    if fits_inline(step.text):
        return f"{_bullet(step)}Ran {code(step.text)}{outcome}"
    return f"{_bullet(step)}Ran this{outcome}\n\n{fenced(step.text, _INDENT, 'sh')}\n"


def _failure(step: Step) -> str:
    if step.kind != "command":
        subject = f" {code(step.text[:200])}" if step.text else ""
        item = f"{_bullet(step)}{words(step.tool or 'A tool')}{subject}: **failed**"
    elif step.exit_code is None:
        item = _ran(step, ": **failed**")
    else:
        item = _ran(step, f": **failed, exit {step.exit_code}**")
    if not step.detail.strip():
        return item
    return f"{item.rstrip()}\n\n{fenced(step.detail, _INDENT)}\n"


def _with_quote(item: str, text: str) -> str:
    return f"{item}\n\n{quoted(text, _INDENT)}\n"


def _ordinary_step(step: Step) -> str | None:
    if step.kind == "command" and not is_look_around(step.text):
        return _ran(step, ": no result recorded" if step.status == "pending" else "")
    if step.kind == "prompt":
        return _with_quote("- **The user added**", step.text)
    if step.kind == "subagent":
        item = f"- Gave a subagent a task: {words(step.text)}"
        return _with_quote(item, step.detail) if step.detail else item
    if step.kind == "report" and step.status != "pending":
        return _with_quote("- A subagent reported", step.text)
    return None


def _step_list(turn: Turn, failing: set[str]) -> str:
    """Edits are listed only after a failure, where they are what was done about it."""
    failing = set(failing)
    opening = turn.steps_of("prompt")[:1]
    items: list[str | None] = []
    after_failure = False
    listed_edits: set[str] = set()
    for step in turn.steps:
        if step.failed:
            items.append(_failure(step))
            failing.add(step.text)
            after_failure = True
            listed_edits.clear()
        elif step.kind == "command" and step.text in failing and step.exit_code == 0:
            items.append(_ran(step, ": **passes now**"))
            failing.remove(step.text)
            after_failure = bool(failing)
        elif step.changed_a_file and after_failure and step.text not in listed_edits:
            items.append(f"{_bullet(step)}Changed {code(step.text)}")
            listed_edits.add(step.text)
        elif not opening or step is not opening[0]:
            items.append(_ordinary_step(step))
    return "\n".join(filter(None, items)).rstrip()


def _look_arounds(turn: Turn, failing: set[str]) -> str:
    """Folded away, but for those that failed at some time."""
    commands = turn.steps_of("command")
    failing = failing | {step.text for step in commands if step.failed}
    looks = [
        step.text for step in commands if step.text not in failing and is_look_around(step.text)
    ]
    if not looks:
        return ""
    listing = fenced("\n".join(looks), _INDENT, "sh")
    summary = f"<summary>{counted(len(looks), 'look-around command')}</summary>"
    return f"<details>{summary}\n\n{listing}\n\n</details>"


def of_turn(turn: Turn, failing: set[str]) -> str:
    """`failing` is the commands that the turn before left failing."""
    parts = [
        f"### {clock.minute(turn.started_at)} Turn with {agent_title(turn.agent)}",
        _facts_line(
            f"Session {code(turn.session[:8])}",
            _listed("on", turn.branches),
            clock.span(turn.ended_at - turn.started_at),
            token_summary(turn),
            _listed("projects:", turn.projects),
        ),
    ]
    if turn.prompt:
        parts += ["**Prompt**", quoted(turn.texts("prompt")[0])]
    steps = _step_list(turn, failing)
    if steps:
        parts += ["**Steps**", steps]
    parts.append(_look_arounds(turn, failing))
    parts.append(_listed("**Files:**", turn.edits))
    if turn.reply:
        parts += ["**Reply**", quoted(turn.reply)]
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
            f"### {clock.minute(commit.at)} {commit_kind(commit)} {code(commit.sha[:8])}",
            _facts_line(*facts, _listed("projects:", commit.projects)),
            quoted(f"{commit.subject}\n\n{commit.body}"),
            _listed("**Files:**", commit.files),
        ]
    )

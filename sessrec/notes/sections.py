"""A turn or a commit as a section of raw.md."""

from collections.abc import Iterable, Iterator

from sessrec.agents import AGENTS
from sessrec.base import clock
from sessrec.base.text import counted
from sessrec.notes.excerpts import file_list
from sessrec.notes.markdown import code, fenced, fits_inline, quoted, words
from sessrec.record.shell import is_look_around
from sessrec.record.story import Checkpoint, Step, Turn

# Raise this when the output changes, so that cached sections are rendered again.
VERSION = 1
_MOST_FILES = 40
_INDENT = "  "


def agent_title(agent: str) -> str:
    return AGENTS[agent].title if agent in AGENTS else agent


def _listed(label: str, names: list[str]) -> str:
    return f"{label} {file_list(names, _MOST_FILES)}" if names else ""


def _paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _command(step: Step, lead: str, outcome: str) -> str:
    if fits_inline(step.text):
        return f"- {lead} {code(step.text)}{outcome}"
    return f"- {lead} this{outcome}\n\n{fenced(step.text, _INDENT, 'sh')}\n"


def _failure(step: Step, by: str) -> str:
    if step.kind == "command":
        status = "" if step.exit_code is None else f", exit {step.exit_code}"
        item = _command(step, f"{by}Ran", f": **failed{status}**")
    else:
        subject = f" {code(step.text[:200])}" if step.text else ""
        item = f"- {by}{words(step.tool or 'A tool')}{subject}: **failed**"
    return f"{item.rstrip()}\n\n{fenced(step.detail, _INDENT)}\n" if step.detail.strip() else item


def _steps(turn: Turn, failing: set[str]) -> Iterator[str]:
    """Edits are listed only after a failure, where they are what was done about it."""
    opening = next((step for step in turn.steps if step.kind == "prompt"), None)
    after_failure, edited = False, set[str]()
    for step in turn.steps:
        by = "(subagent) " if step.subagent else ""
        if step.failed:
            yield _failure(step, by)
            after_failure, edited = True, set()
            failing = failing | {step.text}
        elif step.kind == "command" and step.text in failing and step.exit_code == 0:
            yield _command(step, f"{by}Ran", ": **passes now**")
            failing = failing - {step.text}
            after_failure = bool(failing)
        elif step.kind == "command" and not is_look_around(step.text):
            outcome = ": no result recorded" if step.status == "pending" else ""
            yield _command(step, f"{by}Ran", outcome)
        elif step.changed_a_file and after_failure and step.text not in edited:
            edited.add(step.text)
            yield f"- {by}Changed {code(step.text)}"
        elif step.kind == "prompt" and step is not opening:
            yield f"- **The user added**\n\n{quoted(step.text, _INDENT)}\n"
        elif step.kind == "subagent":
            task = f"\n\n{quoted(step.detail, _INDENT)}\n" if step.detail else ""
            yield f"- Gave a subagent a task: {words(step.text)}{task}"
        elif step.kind == "report" and step.status != "pending":
            yield f"- A subagent reported\n\n{quoted(step.text, _INDENT)}\n"


def _folded(turn: Turn, failing: set[str]) -> str:
    failing = failing | {step.text for step in turn.commands if step.failed}
    looks = [s for s in turn.commands if s.text not in failing and is_look_around(s.text)]
    if not looks:
        return ""
    listing = fenced("\n".join(step.text for step in looks), _INDENT, "sh")
    summary = f"<summary>{counted(len(looks), 'look-around command')}</summary>"
    return f"<details>{summary}\n\n{listing}\n\n</details>"


def token_summary(turn: Turn) -> str:
    if turn.tokens is None:
        return ""
    fresh = turn.tokens.input + turn.tokens.cache_write
    cached = f", {turn.tokens.cache_read:,} cached" if turn.tokens.cache_read else ""
    return f"tokens: {fresh:,} in, {turn.tokens.output:,} out{cached}"


def of_turn(turn: Turn, failing: set[str]) -> str:
    """`failing` is the commands that the turn before left failing."""
    facts = (
        f"Session {code(turn.session[:8])}",
        _listed("on", turn.branches),
        clock.span(turn.ended - turn.started),
        token_summary(turn),
        _listed("projects:", turn.projects),
    )
    prompts, steps = turn.texts("prompt"), "\n".join(_steps(turn, failing)).rstrip()
    return _paragraphs(
        [
            f"### {clock.minute(turn.started)} Turn with {agent_title(turn.agent)}",
            " · ".join(filter(None, facts)),
            *(("**Prompt**", quoted(prompts[0])) if prompts else ()),
            *(("**Steps**", steps) if steps else ()),
            _folded(turn, failing),
            _listed("**Files:**", turn.edits),
            *(("**Reply**", quoted("\n\n".join(turn.replies))) if turn.replies else ()),
            *(part for text in turn.texts("end") for part in ("**Ended early**", quoted(text))),
        ]
    )


def commit_kind(commit: Checkpoint) -> str:
    return (
        "Squash merge (inferred)" if commit.inferred else "Merge" if commit.is_merge else "Commit"
    )


def of_checkpoint(commit: Checkpoint) -> str:
    maker = f"By {words(commit.author)}"
    if commit.agent and commit.session:
        maker = f"By {agent_title(commit.agent)}, session {code(commit.session[:8])}"
    facts = (
        maker,
        f"on {code(commit.branch)}" if commit.branch else "on a detached HEAD",
        "amended or rebased since" if commit.rewritten else "",
        _listed("projects:", commit.projects),
    )
    return _paragraphs(
        [
            f"### {clock.minute(commit.at)} {commit_kind(commit)} {code(commit.sha[:8])}",
            " · ".join(filter(None, facts)),
            quoted(f"{commit.subject}\n\n{commit.body}"),
            _listed("**Files:**", commit.files),
        ]
    )

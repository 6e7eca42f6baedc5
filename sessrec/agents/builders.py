"""Building the facts that several agents report in the same way."""

import os
import zlib
from collections.abc import Iterable

from sessrec.agents import apply_patch
from sessrec.agents.changes import TextChange
from sessrec.agents.common import as_list, reported_commits
from sessrec.agents.facts import TASKS, Fact, Kind, Status, Tokens

_STANDARD_TIERS = ("standard", "default", "auto")


def command_fact(session: str, tool: str, command: str, code: int | None, output: str) -> Fact:
    """Make the fact for a command. It failed if its exit code isn't 0, whatever the agent says."""
    fact = Fact(Kind.COMMAND, session, text=command, tool=tool, exit_code=code, output=output)
    fact.commits = tuple(reported_commits(output))
    if code:
        fact.status = Status.FAILED
        fact.detail = output
    return fact


def result_fact(session: str, key: str | None, code: int | None, output: str) -> Fact:
    """Make the fact that ends a command which was reported, under `key`, while it still ran."""
    fact = command_fact(session, "", "", code, output)
    fact.kind = Kind.RESULT
    fact.key = key
    return fact


def edit_fact(session: str, tool: str, path: str, change: TextChange | None = None) -> Fact:
    return Fact(Kind.EDIT, session, text=path, tool=tool, change=change)


def patch_facts(session: str, tool: str, patch: str, *, add_overwrites: bool) -> list[Fact]:
    by_path = apply_patch.changes_by_path(patch, add_overwrites)
    return [edit_fact(session, tool, path, change) for path, change in by_path.items()]


def subagent_fact(session: str, tool: str, title: str | None, task: str | None) -> Fact:
    return Fact(Kind.SUBAGENT, session, text=title or "subagent", detail=task or "", tool=tool)


def failure_fact(facts: list[Fact], session: str, tool: str, message: str) -> Fact:
    """Turn the first of a call's facts into a failure with this message."""
    fact = facts[0] if facts else Fact(Kind.TOOL, session, tool=tool)
    fact.status = Status.FAILED
    fact.detail = apply_patch.without_quoted_lines(message)
    fact.change = None
    if fact.exit_code == 0:
        fact.exit_code = None
    return fact


def declined_fact(facts: list[Fact], session: str, tool: str, users_words: str = "") -> Fact:
    """Turn the first of a call's facts into one that the user declined."""
    fact = facts[0] if facts else Fact(Kind.TOOL, session, tool=tool)
    fact.status = Status.DECLINED
    fact.detail = users_words.strip()
    fact.change = None
    fact.exit_code = None
    return fact


def option_labels(offered: object) -> list[str]:
    """List the options of a question, which clients give as texts or as tables with a label."""
    labels = [each.get("label") if isinstance(each, dict) else each for each in as_list(offered)]
    return [label.strip() for label in labels if isinstance(label, str)]


def _is_a_choice(answer: str, labels: list[str]) -> bool:
    """Tell whether an answer holds only offered options. Clients join several with commas."""
    for label in sorted(labels, key=len, reverse=True):
        answer = answer.replace(label, "", 1)
    return not answer.strip(", ")


def question_fact(
    session: str, tool: str, question: str, answer: object, offered: object = None
) -> Fact:
    """Make the fact for a question. `answer` is a text, or a list of the chosen options."""
    detail = ", ".join(each.strip() for each in as_list(answer) if isinstance(each, str))
    status = Status.OK if _is_a_choice(detail, option_labels(offered)) else Status.TYPED
    return Fact(Kind.QUESTION, session, text=question, detail=detail, tool=tool, status=status)


def plan_fact(session: str, tool: str, plan: str, status: Status = Status.OK) -> Fact:
    return Fact(Kind.PLAN, session, text=plan, tool=tool, status=status)


def steps_plan_facts(session: str, tool: str, steps: Iterable[str | None]) -> list[Fact]:
    """Make a plan of a to-do list. It has no key, so ticking steps off makes no second plan."""
    listing = "\n".join(f"{number}. {step}" for number, step in enumerate(filter(None, steps), 1))
    return [plan_fact(session, tool, listing)] if listing else []


def remark_facts(session: str, remark: str | None) -> list[Fact]:
    """Make the fact for a remark, unless it is blank."""
    if not remark or not remark.strip():
        return []
    return [Fact(Kind.REMARK, session, text=remark)]


def reply_facts(session: str, reply: str | None) -> list[Fact]:
    """Make the fact for a reply, unless it is blank."""
    if not reply or not reply.strip():
        return []
    return [Fact(Kind.REPLY, session, text=reply)]


def end_fact(session: str, error: str | None = None) -> Fact:
    return Fact(Kind.END, session, text=error or "")


def tier(*settings: str | None) -> str | None:
    """Name the tier that a call's speed and service settings come to, or None for the standard."""
    special = [each.lower() for each in settings if each and each.lower() not in _STANDARD_TIERS]
    return "+".join(special) or None


def usage_fact(
    session: str,
    key: str,
    *,
    model: str | None,
    all_input: int,
    output: int,
    cache_read: int,
    cache_write: int = 0,
) -> Fact:
    """Make the fact for a model call whose input count includes the cached tokens."""
    fresh_input = max(all_input - cache_read - cache_write, 0)
    tokens = Tokens(fresh_input, output, cache_read, cache_write)
    return Fact(Kind.USAGE, session, key=key, tokens=tokens, model=model)


def as_subagent_work(facts: list[Fact], subagent: str | None) -> list[Fact]:
    """Mark facts as a subagent's, so that its prompt, reply and end aren't taken for the turn's."""
    if not subagent:
        return facts
    work = []
    for fact in facts:
        if fact.kind is Kind.PROMPT:
            work.append(Fact(Kind.LAUNCH, fact.session, launched=subagent))
        elif fact.kind not in (Kind.END, Kind.REMARK):
            if fact.kind is Kind.REPLY:
                fact.kind = Kind.REPORT
            fact.subagent = subagent
            work.append(fact)
    return work


def call_key(turn: str | None, call_id: str | None) -> str | None:
    if call_id is None:
        return None
    return f"{turn}:{call_id}"


def numbered_key(key: str, number: int) -> str:
    """Give each of the several facts of one call a key of its own."""
    return f"{key}:{number}" if number else key


def _edit_key(key: str, cwd: str | None, path: str) -> str:
    """Make a key for one of the files that a call edits."""
    full_path = os.path.normpath(os.path.join(cwd or "", path))
    checksum = zlib.crc32(full_path.encode(errors="replace"))
    return f"{key}:{checksum:08x}"


def set_origin(
    facts: Iterable[Fact], turn: str | None, cwd: str | None, key: str | None = None
) -> None:
    """Say which turn, folder and call the facts come from. `key` is the call's id."""
    for number, fact in enumerate(facts):
        fact.turn = turn
        fact.cwd = cwd
        if not key:
            continue
        if fact.kind is Kind.EDIT:
            fact.key = _edit_key(key, cwd, fact.text)
        elif fact.kind in (Kind.COMMAND, Kind.TOOL, Kind.SUBAGENT, *TASKS):
            fact.key = key
        elif fact.kind is Kind.QUESTION:
            fact.key = numbered_key(key, number)
        elif fact.kind is Kind.PLAN and fact.status is not Status.OK:
            fact.key = key

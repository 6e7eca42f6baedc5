"""The calls with which Claude Code puts a question or a plan to the user."""

import re

from sessrec.agents import builders
from sessrec.agents.common import objects_in
from sessrec.agents.facts import Fact, Json, Status, string, table

TOOLS = ("AskUserQuestion", "ExitPlanMode")


def _answer_in_text(question: str, output: str) -> str:
    """Find the user's answer in the text for the model, where the client gave it nowhere else."""
    pair = re.search(rf'(?s)"{re.escape(question)}"="(.*?)"(?:, "|\. | user notes: |$)', output)
    return pair[1] if pair else ""


def _answer(question: str, response: Json, output: str) -> list[object]:
    answer = table(response, "answers").get(question) or _answer_in_text(question, output)
    parts = list(answer) if isinstance(answer, list) else [answer]
    notes = string(table(table(response, "annotations"), question), "notes")
    if notes and notes.strip() != str(answer).strip():
        parts.append(notes)
    return [part for part in parts if part] or [string(response, "response")]


def _questions(session: str, arguments: Json, response: Json, output: str) -> list[Fact]:
    facts = []
    for asked in objects_in(arguments.get("questions") or response.get("questions")):
        question = string(asked, "question") or ""
        answer = _answer(question, response, output)
        offered = asked.get("options")
        facts.append(builders.question_fact(session, "AskUserQuestion", question, answer, offered))
    return facts


def answered(
    session: str, tool: str, key: str | None, arguments: Json, response: Json, output: str = ""
) -> list[Fact]:
    """Make a fact for each answered question, or one for the approved plan."""
    if tool == "ExitPlanMode":
        plan = string(response, "plan") or string(arguments, "plan") or ""
        facts = [builders.plan_fact(session, tool, plan, Status.APPROVED)]
    else:
        facts = _questions(session, arguments, response, output)
    for number, fact in enumerate(facts):
        fact.key = key and builders.numbered_key(key, number)
    return facts


def unanswered(session: str, tool: str, key: str | None, arguments: Json) -> list[Fact]:
    facts = answered(session, tool, key, arguments, {})
    for fact in facts:
        fact.status = Status.PENDING
    return facts


class PlanFile:
    """The text of the plan, followed through the edits of its file.

    Newer clients write the plan to a file of their own, and name it in no later call.
    """

    def __init__(self) -> None:
        self.text = ""

    def follow(self, tool: str, arguments: Json) -> None:
        if tool not in ("Write", "Edit") or "/plans/" not in str(arguments.get("file_path")):
            return
        old = string(arguments, "old_string")
        if old:
            self.text = self.text.replace(old, string(arguments, "new_string") or "", 1)
        elif "/.claude" in arguments["file_path"]:
            self.text = string(arguments, "content") or ""

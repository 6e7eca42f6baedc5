"""The calls with which Gemini CLI puts a question or a plan to the user."""

import os
from pathlib import Path

from sessrec.agents import builders, common
from sessrec.agents.facts import Fact, Json, Status, string, table

_FEEDBACK = "User feedback: "


def question_facts(session: str, arguments: Json, output: str) -> list[Fact]:
    answers = table(common.as_object(output), "answers")  # By the questions' positions.
    facts = []
    for number, asked in enumerate(common.objects_in(arguments.get("questions"))):
        question = string(asked, "question") or ""
        answer = answers.get(str(number))
        offered = ["Yes", "No"] if asked.get("type") == "yesno" else asked.get("options")
        facts.append(builders.question_fact(session, "ask_user", question, answer, offered))
    return facts


class PlanFiles:
    """The text of each plan, followed through the edits of its file.

    `exit_plan_mode` names only the file, which the agent may go on to rewrite.
    """

    def __init__(self, transcript: Path) -> None:
        self._project_folder = transcript.parent.parent
        self._written: dict[str, str] = {}

    def follow(self, arguments: Json, display: Json) -> None:
        path = string(arguments, "file_path") or ""
        content = string(display, "newContent") or string(arguments, "content")
        if content and path.endswith(".md"):
            self._written[os.path.basename(path)] = content

    def _text(self, session: str, name: str) -> str:
        if name in self._written:
            return self._written[name]
        file = self._project_folder / os.path.basename(session) / "plans" / name
        return common.settings_text(file) if name else ""

    def plan_fact(self, session: str, arguments: Json, output: str) -> Fact:
        path = common.first_string(arguments, "plan_filename", "plan_path") or ""
        plan = self._text(session, os.path.basename(path))
        status = Status.APPROVED if output.startswith("Plan approved") else Status.DECLINED
        fact = builders.plan_fact(session, "exit_plan_mode", plan, status)
        # The client's own words about the plan's file come after a blank line.
        feedback = output.partition(_FEEDBACK)[2]
        fact.detail = feedback.partition("\n\nThe plan is stored at")[0].strip()
        return fact

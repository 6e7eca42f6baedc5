"""The calls with which Codex puts a question or a plan to the user."""

from sessrec.agents import builders, common, task_lists
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table

_TOOL = "request_user_input"
_SECRET_ANSWER = "[REDACTED]"


def plan_facts(session: str, arguments: Json) -> list[Fact]:
    steps = [string(step, "step") for step in common.objects_in(arguments.get("plan"))]
    plan = builders.steps_plan_facts(session, "update_plan", steps)
    return plan + task_lists.list_facts(session, "update_plan", arguments.get("plan"))


def question_facts(session: str, arguments: Json) -> list[Fact]:
    facts = []
    for asked in common.objects_in(arguments.get("questions")):
        fact = builders.question_fact(session, _TOOL, string(asked, "question") or "", None)
        fact.status = Status.PENDING
        facts.append(fact)
    return facts


def awaited_answers(arguments: Json) -> list[str | None]:
    """Return a checksum of each question's id to find its answer by, or None for a secret one."""
    awaited = []
    for asked in common.objects_in(arguments.get("questions")):
        is_secret = asked.get("isSecret") or asked.get("is_secret")
        awaited.append(None if is_secret else common.checksum(string(asked, "id") or ""))
    return awaited


def answer_facts(session: str, awaited: list[str | None], output: object) -> list[Fact]:
    """Make a result for each awaited answer, in the order of the questions."""
    answers = table(common.as_object(common.content_text(output)), "answers")
    by_checksum = {common.checksum(name): table(answers, name).get("answers") for name in answers}
    facts = []
    for checksum in awaited:
        answer = by_checksum.get(checksum) if checksum else _SECRET_ANSWER
        fact = builders.question_fact(session, _TOOL, "", answer if answers else None)
        fact.kind = Kind.RESULT
        facts.append(fact)
    return facts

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
    """Return for each question the checksums of its id and its options, or None if it is secret."""
    awaited = []
    for asked in common.objects_in(arguments.get("questions")):
        is_secret = asked.get("isSecret") or asked.get("is_secret")
        names = [string(asked, "id") or "", *builders.option_labels(asked.get("options"))]
        awaited.append(None if is_secret else " ".join(map(common.checksum, names)))
    return awaited


def answer_facts(session: str, awaited: list[str | None], output: object) -> list[Fact]:
    """Make a result for each awaited answer, in the order of the questions."""
    answers = table(common.as_object(common.content_text(output)), "answers")
    by_checksum = {common.checksum(name): table(answers, name).get("answers") for name in answers}
    facts = []
    for checksums in awaited:
        question, *options = (checksums or "").split(" ")
        answer = by_checksum.get(question) if question else _SECRET_ANSWER
        given = builders.option_labels(answer)
        offered = [each for each in given if common.checksum(each) in options]
        fact = builders.question_fact(session, _TOOL, "", answer if answers else None, offered)
        fact.kind = Kind.RESULT
        facts.append(fact)
    return facts

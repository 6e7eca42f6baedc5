"""Subagents' reports as their parent hears them, and the briefs of a workflow's subagents."""

from pathlib import Path

from sessrec.agents import builders
from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.claude.prompts import text_in_tag
from sessrec.agents.common import content_text, first_string, read_settings
from sessrec.agents.facts import Fact, Json, Kind, string, table


def _report(position: ClaudePosition, subagent: str | None, text: str | None) -> list[Fact]:
    if not subagent or not text or not text.strip():
        return []
    report = position.new_fact(Kind.REPORT, text)
    report.subagent = subagent
    return [report]


def report_in_result(position: ClaudePosition, response: Json) -> list[Fact]:
    """Read the report in the result of the call that ran a subagent, or that waited for one."""
    task = table(response, "task")
    if task.get("task_type") == "local_agent" and task.get("status") == "completed":
        return _report(position, string(task, "task_id"), string(task, "result"))
    return _report(position, string(response, "agentId"), content_text(response.get("content")))


def report_in_notification(position: ClaudePosition, notification: str) -> list[Fact]:
    heading = notification.partition("<result>")[0]
    if not (text_in_tag(heading, "summary") or "").startswith("Agent "):
        return []
    return _report(position, text_in_tag(heading, "task-id"), text_in_tag(notification, "result"))


def workflow_brief(position: ClaudePosition, path: Path, record: Json) -> list[Fact]:
    """Read the first message to a workflow's subagent as its launch, which no call records."""
    if path.parent.parent.name != "workflows" or record.get("parentUuid") or not position.subagent:
        return []
    about = read_settings(path.with_suffix(".meta.json"))
    title = first_string(about, "description", "agentType") or "subagent of a workflow"
    brief = content_text(record["message"]["content"])
    launch = position.stamp(builders.subagent_fact(position.session, "Workflow", title, brief))
    launch.key = f"workflow:{position.subagent}"
    launch.launched = position.subagent
    launch.subagent = "workflow"
    return [launch]

"""Commands that Claude Code left running, whose end is told by a later call or a notification."""

from sessrec.agents.builders import result_fact
from sessrec.agents.claude.prompts import text_in_tag
from sessrec.agents.common import exit_code, first_string, joined_strings
from sessrec.agents.facts import Fact, Json, string, table
from sessrec.base.patterns import lazy_pattern

READING_TOOLS = ("BashOutput", "TaskOutput")
_ENDED = lazy_pattern(r"(?s)Background command .*(?:\(|failed with )exit code (\d{1,9})\)?\s*")
_MOST_REMEMBERED = 50


def _result(session: str, key: str, code: int, output: str) -> Fact:
    fact = result_fact(session, key, code, output)
    fact.tool = "Bash"
    return fact


def notified_results(session: str, notification: str) -> list[Fact]:
    key = text_in_tag(notification, "tool-use-id")
    ended = _ENDED.fullmatch(text_in_tag(notification, "summary") or "")
    return [_result(session, key, int(ended[1]), "")] if key and ended else []


class BackgroundCommands:
    def __init__(self, calls_by_task: dict[str, str]) -> None:
        self.calls_by_task = calls_by_task

    def note_start(self, key: str, response: Json) -> None:
        task = string(response, "backgroundTaskId")
        if task:
            latest = [*self.calls_by_task.items(), (task, key)][-_MOST_REMEMBERED:]
            self.calls_by_task = dict(latest)

    def results(self, session: str, response: Json) -> list[Fact]:
        """Read how a background command ended from the response of one of the `READING_TOOLS`."""
        task = table(response, "task") or response
        key = self.calls_by_task.get(first_string(task, "task_id", "shellId") or "")
        code = exit_code(task.get("exitCode"))
        if key is None or code is None:
            return []
        return [_result(session, key, code, joined_strings(task, "output", "stdout", "stderr"))]

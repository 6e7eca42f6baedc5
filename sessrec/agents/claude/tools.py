"""Claude Code's tool calls as facts, the same from a hook and from a transcript."""

import re

from sessrec.agents.claude import edits
from sessrec.agents.claude.prompts import text_in_tag
from sessrec.agents.common import first_string, reported_commits
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table

KINDS = {
    "Bash": Kind.COMMAND,
    "Edit": Kind.EDIT,
    "Write": Kind.EDIT,
    "MultiEdit": Kind.EDIT,
    "NotebookEdit": Kind.EDIT,
    "Agent": Kind.SUBAGENT,
    "Task": Kind.SUBAGENT,
    "EnterWorktree": Kind.TOOL,
    "ExitWorktree": Kind.TOOL,
}
_SUBJECT_KEYS = ("command", "file_path", "notebook_path", "description", "pattern", "url", "name")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
_COMMIT_ID = re.compile(r"^[0-9a-f]{7,64}$")


def pending_call(session: str, tool: str, key: str | None, arguments: Json) -> Fact:
    """A call whose outcome isn't known yet."""
    kind = KINDS.get(tool, Kind.TOOL)
    subject = first_string(arguments, *_SUBJECT_KEYS) or ""
    fact = Fact(kind, session, key=key, text=subject, tool=tool, status=Status.PENDING)
    if kind is Kind.SUBAGENT:
        fact.detail = string(arguments, "prompt") or ""
    elif kind is Kind.EDIT:
        fact.change = edits.as_asked(arguments)
    return fact


def _commits_made(output: str, response: Json) -> list[str]:
    commits = reported_commits(output)
    if commits:
        return commits
    commit = table(table(response, "gitOperation"), "commit")
    return _COMMIT_ID.findall(string(commit, "sha") or "")


def mark_succeeded(fact: Fact, output: str, response: Json) -> None:
    fact.status = Status.OK
    if fact.tool == "Bash":
        # A command left running, or cut short, has no exit code.
        unfinished = response.get("backgroundTaskId") or response.get("interrupted")
        fact.exit_code = None if unfinished else 0
        fact.commits = tuple(_commits_made(output, response))
    elif KINDS.get(fact.tool or "") is Kind.SUBAGENT:
        fact.launched = string(response, "agentId")
    elif KINDS.get(fact.tool or "") is Kind.EDIT:
        fact.change = edits.as_done(fact.change, output, response)


def _failure_detail(tool: str | None, message: str) -> str:
    if message.startswith("<tool_use_error>"):
        message = text_in_tag(message, "tool_use_error") or message
    if tool in ("Edit", "MultiEdit"):
        message = message.partition("\nString: ")[0]  # What follows is file content.
    if not message.startswith("The user doesn't want to "):
        return message
    # The rest is addressed to the model, except for any words of the user's own.
    users_words = message.partition("the user said:")[2].strip()
    if users_words:
        return f"Stopped by the user: {users_words}"
    return "Stopped by the user."


def mark_failed(fact: Fact, message: str) -> None:
    fact.status = Status.FAILED
    if fact.tool == "Bash":
        fact.commits = tuple(reported_commits(message))
        exit_line = _EXIT_CODE.match(message)
        if exit_line:
            fact.exit_code = int(exit_line[1])
            message = message[exit_line.end() :]
    fact.detail = _failure_detail(fact.tool, message)

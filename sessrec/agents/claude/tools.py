"""Claude Code's tool calls and prompts as facts, the same from a hook and from a transcript."""

import re

from sessrec.agents.common import reported_commits
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table

KINDS = {
    "Bash": Kind.COMMAND,
    **dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), Kind.EDIT),
    **dict.fromkeys(("Agent", "Task"), Kind.SUBAGENT),
    **dict.fromkeys(("EnterWorktree", "ExitWorktree"), Kind.TOOL),
}
_SUBJECT_KEYS = ("command", "file_path", "notebook_path", "description", "pattern", "url", "name")
_MACHINE_TAGS = (
    "<task-notification",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<bash-notification",
    "<teammate-message",
    "<user-prompt-submit-hook>",
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")


def tagged(text: str, tag: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.rpartition(f"</{tag}>")[0] if opened else None


def is_machine_text(text: str) -> bool:
    return text.lstrip().startswith(_MACHINE_TAGS)


def resume(session: str, text: str) -> Fact:
    """A background task's notification; `key` is the call that started the task."""
    call = re.search(r"<tool-use-id>([\w-]+)<", text)
    return Fact(Kind.RESUME, session, key=call[1] if call else None)


def call(session: str, tool: str, key: str | None, arguments: Json) -> Fact:
    """A call whose outcome isn't known yet."""
    kind = KINDS.get(tool, Kind.TOOL)
    subject = next(filter(None, (string(arguments, name) for name in _SUBJECT_KEYS)), "")
    instructions = string(arguments, "prompt") if kind is Kind.SUBAGENT else None
    return Fact(kind, session, None, key, subject, instructions or "", tool, status=Status.PENDING)


def _reported_commits(output: str, response: Json) -> tuple[str, ...]:
    sha = string(table(table(response, "gitOperation"), "commit"), "sha") or ""
    found = reported_commits(output)
    return tuple(found or re.findall(r"^[0-9a-f]{7,64}$", sha))


def succeed(fact: Fact, output: str, response: Json) -> None:
    fact.status = Status.OK
    if fact.tool == "Bash":
        # A command left running, or cut short, has no exit code.
        unfinished = response.get("backgroundTaskId") or response.get("interrupted")
        fact.exit_code = None if unfinished else 0
        fact.commits = _reported_commits(output, response)
    elif KINDS.get(fact.tool or "") is Kind.SUBAGENT:
        fact.launched = string(response, "agentId")


def fail(fact: Fact, message: str) -> None:
    fact.status = Status.FAILED
    if fact.tool == "Bash":
        fact.commits = _reported_commits(message, {})
        if code := _EXIT_CODE.match(message):
            fact.exit_code = int(code[1])
            message = message[code.end() :]
    if message.startswith("<tool_use_error>"):
        message = tagged(message, "tool_use_error") or message
    if fact.tool in ("Edit", "MultiEdit"):
        message = message.partition("\nString: ")[0]  # What follows is file content.
    if message.startswith("The user doesn't want to "):
        # The rest is addressed to the model, except for any words of the user's own.
        said = message.partition("the user said:")[2].strip()
        message = f"Stopped by the user: {said}" if said else "Stopped by the user."
    fact.detail = message

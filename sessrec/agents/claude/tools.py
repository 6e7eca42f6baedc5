"""Claude Code's tool calls as facts, the same from a hook and from a transcript."""

from sessrec.agents import changes
from sessrec.agents.changes import TextChange
from sessrec.agents.claude.hook_runs import with_hook_named
from sessrec.agents.claude.prompts import text_in_tag
from sessrec.agents.common import first_string, objects_in, reported_commits
from sessrec.agents.facts import Fact, Json, Kind, Status, string, table
from sessrec.base.patterns import lazy_pattern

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
_EXIT_CODE = lazy_pattern(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
_USERS_WORDS = lazy_pattern(r"[tT]he user said:|provided the following reason for the rejection:")
# The client writes this in the user's name when they would rather talk a question over.
_WANTS_TO_TALK = "The user wants to clarify these questions."
_NEVER_RAN = (
    "Sibling tool call errored",
    "Cancelled: parallel tool call ",
    "[Request interrupted by user",
    "[Tool call skipped: ",
)
_COMMIT_ID = lazy_pattern(r"^[0-9a-f]{7,64}$")


def _change_as_asked(arguments: Json) -> TextChange | None:
    """Read an edit's change from its arguments, which are all that a subagent's records have."""
    content = arguments.get("content")
    if isinstance(content, str):
        return changes.of_file(None, content)
    return changes.of_replacements(arguments, "old_string", "new_string")


def _change_as_done(asked: TextChange | None, output: str, response: Json) -> TextChange | None:
    """Read an edit's change from its result, which has whole lines and what they replaced."""
    patch = []
    for hunk in objects_in(response.get("structuredPatch")):
        if isinstance(hunk.get("lines"), list):
            patch += hunk["lines"]
    if patch:
        return changes.of_patch(patch)
    content = string(response, "content")
    if content is None and asked and asked.precision is changes.Precision.WHOLE_FILE:
        content = asked.after
    if response.get("type") == "create" or output.startswith("File created successfully"):
        return changes.of_file("", content) or asked
    original = response.get("originalFile", response.get("originalFileContents"))
    if not isinstance(original, str):
        return asked
    if content is not None:
        return changes.of_file(original, content)
    if asked and asked.before in original:
        replaced = original.replace(
            asked.before, asked.after, -1 if response.get("replaceAll") else 1
        )
        return changes.of_file(original, replaced)
    return asked


def pending_call(session: str, tool: str, key: str | None, arguments: Json) -> Fact:
    """Make the fact for a call whose outcome isn't known yet."""
    kind = KINDS.get(tool, Kind.TOOL)
    subject = first_string(arguments, *_SUBJECT_KEYS) or ""
    fact = Fact(kind, session, key=key, text=subject, tool=tool, status=Status.PENDING)
    if kind is Kind.SUBAGENT:
        fact.detail = string(arguments, "prompt") or ""
    elif kind is Kind.EDIT:
        fact.change = _change_as_asked(arguments)
    return fact


def _commits_made(output: str, response: Json) -> list[str]:
    commits = reported_commits(output)
    if commits:
        return commits
    commit = table(table(response, "gitOperation"), "commit")
    return _COMMIT_ID.findall(string(commit, "sha") or "")


def mark_succeeded(fact: Fact, output: str, response: Json) -> None:
    """Complete a pending call's fact with what its result tells."""
    fact.status = Status.OK
    if fact.tool == "Bash":
        # A command left running, or cut short, has no exit code.
        unfinished = response.get("backgroundTaskId") or response.get("interrupted")
        fact.exit_code = None if unfinished else 0
        fact.output = output
        fact.commits = tuple(_commits_made(output, response))
    elif KINDS.get(fact.tool or "") is Kind.SUBAGENT:
        fact.launched = string(response, "agentId")
    elif KINDS.get(fact.tool or "") is Kind.EDIT:
        fact.change = _change_as_done(fact.change, output, response)


def _once(output: str) -> str:
    """Drop the second copy of a failure's output. Some versions give it as stderr and stdout."""
    half = output[: len(output) // 2].strip()
    return half if half and output.strip() == f"{half}\n\n{half}" else output


def _users_words(message: str) -> str:
    """Take the user's own words out of a refusal, whose rest is addressed to the model."""
    lead_in = _USERS_WORDS.search(message)
    words = message[lead_in.end() :].strip() if lead_in else ""
    return "" if words.startswith(_WANTS_TO_TALK) else words


def _mark_command_failed(fact: Fact, message: str) -> None:
    fact.commits = tuple(reported_commits(message))
    exit_line = _EXIT_CODE.match(message)
    if exit_line:
        fact.exit_code = int(exit_line[1])
        message = message[exit_line.end() :]
    fact.output = fact.detail = _once(message)


def mark_failed(fact: Fact, message: str) -> None:
    """Mark a call that the client calls an error as failed, declined or cancelled."""
    if message.startswith("<tool_use_error>"):
        message = text_in_tag(message, "tool_use_error") or message
    message = with_hook_named(message)
    fact.status = Status.FAILED
    fact.detail = message
    if message.startswith("The user doesn't want to "):
        fact.status = Status.DECLINED
        fact.detail = _users_words(message)
    elif message.startswith(_NEVER_RAN):
        fact.status = Status.CANCELLED
        fact.detail = ""
    elif fact.tool == "Bash":
        _mark_command_failed(fact, message)
    elif fact.tool in ("Edit", "MultiEdit"):
        fact.detail = message.partition("\nString: ")[0]  # What follows is file content.

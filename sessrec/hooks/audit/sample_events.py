"""Harmless sample events, as an agent or git would hand them to a hook."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

from sessrec.agents import hook_names
from sessrec.agents.facts import Json
from sessrec.agents.table import AGENTS
from sessrec.hooks.audit.hook_list import ListedHook

_SAMPLE = "sessrec-sample"
_MATCHED_KEYS = ("source", "trigger", "reason", "agent_type", "notification_type")
_GIT_ARGUMENTS = {
    "post-checkout": ["HEAD", "HEAD", "1"],
    "post-merge": ["0"],
    "post-rewrite": ["amend"],
    "pre-push": ["origin", "."],
    "pre-rebase": ["HEAD"],
}


class Invocation(NamedTuple):
    words: list[str]
    payload: str
    variables: dict[str, str]


def _sample_call(hook: ListedHook, folder: Path, real_file: Path | None) -> tuple[str, Json]:
    """Return a harmless call of a tool that the hook matches, on `real_file` if there is one."""
    tools = [*hook_names.TOOLS.get(hook.source, ()), "Bash", "Write", "Edit", "Read"]
    tool = next(
        (name for name in tools if hook_names.matches(hook.matcher, name)), hook.matcher or ""
    )
    file = str(real_file or folder / f"{_SAMPLE}.txt")
    if tool == hook_names.PATCH_TOOL:
        return tool, {"command": f"*** Begin Patch\n*** Add File: {file}\n+hello\n*** End Patch"}
    if hook_names.TOOLS.get(hook.source, {}).get(tool, (tool,)) == ("Bash",):
        return tool, {"command": shlex.join(["true", file]) if real_file else "true"}
    arguments = {"file_path": file, "content": "hello\n", "old_string": "a", "new_string": "b"}
    return tool, arguments | ({"path": file} if hook.source == "copilot" else {})


def for_agent(
    hook: ListedHook, matcher: str | None, folder: Path, scratch: Path, file: Path | None
) -> Invocation:
    """Return how the agent would start a hook in `folder`. `matcher` is the profile's.

    A call is on `file`, or else on one that does not exist.
    """
    agent = AGENTS[hook.source]
    transcript = scratch / f"{_SAMPLE}.jsonl"
    transcript.touch()
    payload: Json = {
        "session_id": _SAMPLE,
        "transcript_path": str(transcript),
        "cwd": str(folder),
        "hook_event_name": hook.event,
        "stop_hook_active": False,
    }
    if "tool" in hook.event.lower():
        tool, arguments = _sample_call(hook, folder, file)
        payload |= {"tool_name": tool, "tool_input": arguments, "tool_response": {}}
        if hook.source == "copilot":
            payload |= {"toolName": tool, "toolArgs": arguments}
    else:
        payload |= {"prompt": "Say hello.", "source": "startup", "message": "Hello."}
        if not hook_names.matches_everything(matcher):
            payload |= dict.fromkeys(_MATCHED_KEYS, str(matcher).split("|")[0])
    variables = {agent.project_variable: str(folder)} if agent.project_variable else {}
    return Invocation([agent.shell, "-c", hook.installed], json.dumps(payload), variables)


def for_git(hook: ListedHook, scratch: Path, has_files: bool) -> Invocation:
    """Return how git would start a hook. One that `has_files` runs as if one had changed."""
    variables = {"SESSREC_ANY_CHANGE": "1"} if has_files else {}
    message = scratch / "COMMIT_EDITMSG"
    message.write_text("chore: try the hooks\n")
    arguments = _GIT_ARGUMENTS.get(hook.event, [])
    if hook.event.endswith("-msg"):
        arguments = [str(message)]
    return Invocation(["/bin/sh", "-c", hook.installed, hook.event, *arguments], "", variables)

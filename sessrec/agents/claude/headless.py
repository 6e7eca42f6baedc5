"""Asking Claude Code for an answer, with no tools, hooks, project files or transcript."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sessrec.agents.base import Answer
from sessrec.agents.claude.settings import LOCAL_FILE, SHARED_FILE
from sessrec.agents.common import read_settings
from sessrec.agents.facts import Json, count, string, table

SYSTEM_PROMPT = "You keep a software project's memory files. Answer only with structured output."
_PROSE_SYSTEM_PROMPT = "You write about software work, from evidence. Answer only with the text."

_HAIKU_VARIABLE = "ANTHROPIC_DEFAULT_HAIKU_MODEL"
# These tie a process to the session whose hook started it.
_SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
)


def program() -> str | None:
    """Find the client's executable."""
    folders = os.get_exec_path()
    # A GUI's PATH may lack the installer's folders.
    folders.append(os.path.expanduser("~/.local/bin"))
    folders.append(os.path.expanduser("~/.claude/local"))
    absolute_folders = [folder for folder in folders if os.path.isabs(folder)]
    return shutil.which("claude", path=os.pathsep.join(absolute_folders))


def arguments(model: str, max_turns: int, schema: Json | None) -> list[str]:
    """Return the client's arguments for one answer, with no tools, hooks or saved session."""
    words = ["-p", "--model", model, "--max-turns", str(max_turns), "--tools", ""]
    # Not --bare, which breaks subscription logins.
    words += ["--safe-mode", "--settings", '{"disableAllHooks":true}', "--strict-mcp-config"]
    words += ["--disable-slash-commands", "--no-session-persistence"]
    words += ["--output-format", "json"]
    if schema is None:
        return [*words, "--system-prompt", _PROSE_SYSTEM_PROMPT]
    return [*words, "--system-prompt", SYSTEM_PROMPT, "--json-schema", json.dumps(schema)]


def environment(inherited: Mapping[str, str], top: Path) -> dict[str, str]:
    """Return the client's environment, without the variables of the session that started us."""
    variables = {"CLAUDE_CODE_MAX_RETRIES": "2"}
    # The client runs away from the project, so it can't see what `haiku` stands for there.
    for file in (SHARED_FILE, LOCAL_FILE):
        model = string(table(read_settings(top / file), "env"), _HAIKU_VARIABLE)
        if model and "\0" not in model:
            variables[_HAIKU_VARIABLE] = model
    for name, value in inherited.items():
        if not name.startswith(_SESSION_VARIABLES):
            variables[name] = value
    # Without this, an `@file` in the evidence is read and sent to the API.
    variables["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    variables["MAX_THINKING_TOKENS"] = "0"
    return variables


def _describe_usage(result: Json) -> str:
    usage = table(result, "usage")
    tokens_in = count(usage, "input_tokens")
    tokens_in += count(usage, "cache_creation_input_tokens")
    tokens_in += count(usage, "cache_read_input_tokens")
    tokens_out = count(usage, "output_tokens")
    description = f"{tokens_in} tokens in, {tokens_out} out"
    cost = result.get("total_cost_usd")
    if isinstance(cost, int | float):
        description += f", cost ${cost:.4f}"
    return description


def read_answer(output: Any) -> Answer:
    """Read the answer or the error from the JSON that the client printed."""
    result = output
    if isinstance(output, list) and output:
        # With "verbose" in the user's settings, the result is the last of a list.
        result = output[-1]
    if not isinstance(result, dict):
        return Answer(error="the client printed no result")
    usage = _describe_usage(result)
    if result.get("is_error") or result.get("subtype") != "success":
        error = string(result, "result") or string(result, "subtype") or "an unknown error"
        return Answer(error=error, usage=usage, logged_out=error.startswith("Not logged in"))
    return Answer(result.get("structured_output"), string(result, "result") or "", usage=usage)


def context_payload(text: str) -> str:
    output = {"hookEventName": "SessionStart", "additionalContext": text}
    return json.dumps({"hookSpecificOutput": output})

"""Asking Claude Code for structured output, with no tools, hooks, project files or transcript."""

import json
import os
import shutil
from collections.abc import Mapping
from typing import Any

from sessrec.agents.base import Answer
from sessrec.agents.facts import Json, count, string, table

SYSTEM_PROMPT = "You keep a software project's memory files. Answer only with structured output."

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
    # A GUI's PATH may lack the installer's folders.
    usual = (os.path.expanduser(folder) for folder in ("~/.local/bin", "~/.claude/local"))
    folders = filter(os.path.isabs, (*os.get_exec_path(), *usual))
    return shutil.which("claude", path=os.pathsep.join(folders))


def arguments(model: str, max_turns: int, schema: Json) -> list[str]:
    # Not --bare, which breaks subscription logins.
    return [
        *("-p", "--model", model, "--max-turns", str(max_turns), "--tools", ""),
        *("--safe-mode", "--settings", '{"disableAllHooks":true}', "--strict-mcp-config"),
        *("--disable-slash-commands", "--no-session-persistence", "--system-prompt", SYSTEM_PROMPT),
        *("--output-format", "json", "--json-schema", json.dumps(schema)),
    ]


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    kept = {
        name: value for name, value in inherited.items() if not name.startswith(_SESSION_VARIABLES)
    }
    # Without the first, an `@file` in the evidence is read and sent to the API.
    forced = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "MAX_THINKING_TOKENS": "0"}
    return {"CLAUDE_CODE_MAX_RETRIES": "2"} | kept | forced


def _usage(result: Json) -> str:
    usage, cost = table(result, "usage"), result.get("total_cost_usd")
    kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    tokens = f"{sum(count(usage, k) for k in kinds)} tokens in, {count(usage, 'output_tokens')} out"
    return f"{tokens}, cost ${cost:.4f}" if isinstance(cost, int | float) else tokens


def read_answer(output: Any) -> Answer:
    # With "verbose" in the user's settings, the result is the last of a list.
    result = output[-1] if isinstance(output, list) and output else output
    if not isinstance(result, dict):
        return Answer(error="the client printed no result")
    said = string(result, "result") or string(result, "subtype") or "an unknown error"
    if result.get("is_error") or result.get("subtype") != "success":
        return Answer(error=said, usage=_usage(result), logged_out=said.startswith("Not logged in"))
    if "structured_output" not in result:
        return Answer(error="the model answered in prose", usage=_usage(result))
    return Answer(result["structured_output"], usage=_usage(result))


def context_payload(text: str) -> str:
    return json.dumps(
        {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    )

"""Telling what the user typed from what Gemini CLI and other hooks add to it."""

import re
from typing import Any

from sessrec.agents.facts import string

# The client escapes any `<` in what a hook gives it.
_CONTEXT_BEFORE = re.compile(r"\A(?:<hook_context>[^<]*</hook_context>\s*)+")
_CONTEXT_AFTER = re.compile(r"<hook_context>[^<]*</hook_context>\Z")
_REFERENCED_FILES = "\n--- Content from referenced files ---"
_MACHINE_TEXT = (
    "<session_context>",
    "System: Potential loop detected.",
    "I ran the following shell command:\n```sh",
)


def without_context(text: str) -> str:
    """Without what a hook put after a prompt or a tool's result."""
    return _CONTEXT_AFTER.sub("", text) if text.endswith("</hook_context>") else text


def without_additions(prompt: str) -> str:
    """Without hooks' context and the files that `@` brings in. Empty if none of it was typed."""
    prompt = without_context(_CONTEXT_BEFORE.sub("", prompt)).partition(_REFERENCED_FILES)[0]
    return "" if prompt.startswith(_MACHINE_TEXT) else prompt


def of_message(content: Any) -> str:
    """Joined as the client does for its hooks, so that the two can be matched."""
    if isinstance(content, str):
        return without_additions(content)
    parts = content if isinstance(content, list) else [content]
    parts = [part for part in parts if isinstance(part, dict)]
    if any("functionResponse" in part for part in parts):
        return ""
    return without_additions("".join(string(part, "text") or "" for part in parts))

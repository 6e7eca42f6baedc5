"""Telling what the user typed from what Gemini CLI and other hooks add to it."""

import re
from typing import Any

from sessrec.agents.common import as_list, objects_in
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
    """Remove what a hook put after a prompt or a tool's result."""
    if not text.endswith("</hook_context>"):
        return text
    return _CONTEXT_AFTER.sub("", text)


def without_additions(prompt: str) -> str:
    """Remove hooks' context and the files that `@` brings in. Empty if nothing was typed."""
    prompt = _CONTEXT_BEFORE.sub("", prompt)
    prompt = without_context(prompt)
    prompt = prompt.partition(_REFERENCED_FILES)[0]
    if prompt.startswith(_MACHINE_TEXT):
        return ""
    return prompt


def prompt_text(content: Any) -> str:
    """Join a prompt's parts as the client does for its hooks, so that the two can be matched."""
    if isinstance(content, str):
        return without_additions(content)
    texts = []
    for part in objects_in(as_list(content)):
        if "functionResponse" in part:
            return ""
        texts.append(string(part, "text") or "")
    return without_additions("".join(texts))

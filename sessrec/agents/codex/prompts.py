"""Telling what the user typed from what Codex's editor extension puts before it."""

_EDITOR_CONTEXT = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_REQUEST = "\n## My request for Codex:\n"


def typed_text(prompt: str) -> str:
    if prompt.lstrip().startswith(_EDITOR_CONTEXT) and _REQUEST in prompt:
        return prompt.rpartition(_REQUEST)[2].strip()
    return prompt

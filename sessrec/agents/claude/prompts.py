"""Telling what the user typed from what Claude Code writes in the user's name."""

import re
from typing import Any

from sessrec.agents.common import content_text, objects_in
from sessrec.agents.facts import Fact, Json, Kind, string, table

_MACHINE_TAGS = (
    "<task-notification",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<bash-notification",
    "<teammate-message",
    "<user-prompt-submit-hook>",
)
_ADDED_CONTEXT = ("<system-reminder>", "<ide_opened_file>", "<ide_selection>")


def text_in_tag(text: str, tag: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    if not opened:
        return None
    return rest.rpartition(f"</{tag}>")[0]


def is_machine_text(text: str) -> bool:
    return text.lstrip().startswith(_MACHINE_TAGS)


def is_from_user(record: Json, text: str) -> bool:
    origin = table(record, "origin").get("kind", "human")
    return origin == "human" and not is_machine_text(text)


def resume_fact(session: str, text: str) -> Fact:
    """A background task's notification; `key` is the call that started the task."""
    fact = Fact(Kind.RESUME, session)
    call = re.search(r"<tool-use-id>([\w-]+)<", text)
    if call:
        fact.key = call[1]
    return fact


def typed_text(content: Any) -> str:
    """What the user wrote, without the context that the client adds around it."""
    if not isinstance(content, list):
        return content_text(content)
    texts = []
    has_image = False
    for block in objects_in(content):
        text = string(block, "text")
        if block.get("type") == "image":
            has_image = True
        elif block.get("type") == "text" and text and not text.startswith(_ADDED_CONTEXT):
            texts.append(text)
    if has_image and not texts:
        return "[image]"
    return "\n".join(texts)


def slash_command(text: str) -> str | None:
    if not text.startswith(("<command-name>", "<command-message>")):
        return None
    name = text_in_tag(text, "command-name") or ""
    arguments = text_in_tag(text, "command-args") or ""
    return f"/{name.removeprefix('/')} {arguments}".strip()


def shell_command(text: str) -> str | None:
    """A command that the user typed after `!`."""
    if not text.startswith("<bash-input>"):
        return None
    return text_in_tag(text, "bash-input")

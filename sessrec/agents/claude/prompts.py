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
    "<agent-notification",
    '{"task_id":',
    "<user-prompt-submit-hook>",
)
_ADDED_CONTEXT = ("ide_selection", "ide_opened_file", "ide_diagnostics", "system-reminder")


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
    """Make the fact for a background task's notification, keyed by the call that began the task."""
    fact = Fact(Kind.RESUME, session)
    call = re.search(r"<tool-use-id>([\w-]+)<", text)
    if call:
        fact.key = call[1]
    return fact


def _without_element(text: str, tag: str) -> str:
    """Remove each element with this tag, up to its last closing tag: a selection may hold one."""
    first, *opened = text.split(f"<{tag}>")
    kept = [first]
    for part in opened:
        _, closed, after = part.rpartition(f"</{tag}>")
        kept.append(after if closed else f"<{tag}>{part}")
    return "".join(kept)


def without_context(text: str) -> str:
    """Remove what the client or an editor added to a prompt."""
    bare = text
    for tag in _ADDED_CONTEXT:
        # Within a sentence, it is the user who speaks of the tag.
        is_added = bare.lstrip().startswith(f"<{tag}>") or bare.rstrip().endswith(f"</{tag}>")
        if is_added or f"\n<{tag}>" in bare:
            bare = _without_element(bare, tag)
    return text if bare == text else bare.strip()


def typed_text(content: Any) -> str:
    """Return what the user wrote, without the context that the client adds around it."""
    if not isinstance(content, list):
        return without_context(content_text(content))
    texts = []
    has_image = False
    for block in objects_in(content):
        text = string(block, "text")
        if block.get("type") == "image":
            has_image = True
        elif block.get("type") == "text" and text:
            texts.append(without_context(text))
    texts = list(filter(None, texts))
    if has_image and not texts:
        return "[image]"
    return "\n".join(texts)


def slash_command(text: str) -> str | None:
    """Return the slash command as the user typed it, if the text is the client's record of one."""
    if not text.startswith(("<command-name>", "<command-message>")):
        return None
    name = text_in_tag(text, "command-name") or ""
    arguments = text_in_tag(text, "command-args") or ""
    return f"/{name.removeprefix('/')} {arguments}".strip()


def shell_command(text: str) -> str | None:
    """Return the command that the user typed after `!`, if the text is one."""
    if not text.startswith("<bash-input>"):
        return None
    return text_in_tag(text, "bash-input")

"""The text of Claude Code's edits."""

from sessrec.agents import changes
from sessrec.agents.changes import TextChange
from sessrec.agents.common import objects_in
from sessrec.agents.facts import Json, string


def as_asked(arguments: Json) -> TextChange | None:
    """From the call alone, which is all that a subagent's records have."""
    content = arguments.get("content")
    if isinstance(content, str):
        return changes.of_file(None, content)
    edits = objects_in(arguments.get("edits")) or [arguments]
    return changes.of_replacements(
        (edit.get("old_string"), edit.get("new_string")) for edit in edits
    )


def as_done(asked: TextChange | None, output: str, response: Json) -> TextChange | None:
    """The result has whole lines, and what they replaced."""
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

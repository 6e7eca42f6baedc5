"""The patch format of the `apply_patch` tool, which Codex, Copilot CLI, OpenCode and Amp have."""

from sessrec.agents import changes, patch_sections
from sessrec.agents.changes import NO_LINES, Precision, TextChange
from sessrec.base.patterns import lazy_pattern

# Only what is known to quote nothing of the patch or the file.
_FAULT = lazy_pattern(
    r"(?:apply_patch verification failed|Failed to (?:apply|parse) patch)"
    r"(?:(?:: Error)?: (?:invalid hunk at line \d+|invalid patch|Failed to find context"
    r"|(?:Failed to (?:find expected lines in|read)|File already exists:) [^\n]*))?"
    r"|Failed to find (?:context|expected lines in [^\n]*)"
)


def changes_by_path(patch: str, add_overwrites: bool) -> dict[str, TextChange]:
    """Return the patch's change to each file, in its order.

    A moved file's lines are under its new path. `add_overwrites` is for a client that lets `Add
    File` replace a file, and doesn't say so.
    """
    parts: dict[str, list[TextChange]] = {}
    for action, path, body in patch_sections.sections(patch):
        change = changes.of_patch(body.split("\n"))
        # To write a file anew, models delete it and add it in one patch.
        if action == "Add File" and (add_overwrites or path in parts):
            change = change._replace(precision=Precision.WHOLE_FILE)
        elif action == "Delete File":
            change = NO_LINES
        parts.setdefault(path, []).append(change)
    return {path: changes.joined(its_parts) for path, its_parts in parts.items()}


def without_quoted_lines(message: str) -> str:
    """Cut the file's lines out of the error of a patch that doesn't apply."""
    fault = _FAULT.match(message)
    if not fault:
        return message
    return fault[0].rstrip(":")

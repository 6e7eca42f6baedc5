"""What Claude Code's events and tools are called in the other agents."""

import re

SOURCE = "claude"

# PermissionRequest is in none of these: all that it does is grant.
EVENTS = {
    "codex": {
        event: event
        for event in """SessionStart UserPromptSubmit PreToolUse PostToolUse Stop PreCompact
        PostCompact SubagentStart SubagentStop SessionEnd""".split()
    },
    "gemini": {
        "SessionStart": "SessionStart",
        "UserPromptSubmit": "BeforeAgent",
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "Stop": "AfterAgent",
        "PreCompact": "PreCompress",
        "Notification": "Notification",
        "SessionEnd": "SessionEnd",
    },
    "copilot": {
        "SessionStart": "sessionStart",
        "UserPromptSubmit": "userPromptSubmitted",
        "PreToolUse": "preToolUse",
        "PostToolUse": "postToolUse",
        "PostToolUseFailure": "postToolUseFailure",
        "Stop": "agentStop",
        "PreCompact": "preCompact",
        "SubagentStop": "subagentStop",
        "SessionEnd": "sessionEnd",
    },
}
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
PATCH_TOOL = "apply_patch"

# For each of an agent's tools, those of Claude Code that it stands for.
TOOLS: dict[str, dict[str, tuple[str, ...]]] = {
    "codex": {"Bash": ("Bash",), PATCH_TOOL: ("Edit", "Write")},
    "gemini": {
        "run_shell_command": ("Bash",),
        "write_file": ("Write",),
        "replace": ("Edit",),
        "read_file": ("Read",),
        "glob": ("Glob",),
        "grep_search": ("Grep",),
        "web_fetch": ("WebFetch",),
        "google_web_search": ("WebSearch",),
    },
    "copilot": {
        "bash": ("Bash",),
        "create": ("Write",),
        "edit": ("Edit",),
        PATCH_TOOL: ("Edit", "Write"),
        "view": ("Read",),
        "glob": ("Glob",),
        "grep": ("Grep",),
        "web_fetch": ("WebFetch",),
    },
}
# Only Copilot CLI's file tools name their arguments otherwise.
ARGUMENTS = {
    "path": "file_path",
    "file_text": "content",
    "old_str": "old_string",
    "new_str": "new_string",
}
# Claude Code has no such tool now, or the others change such files with their usual one.
_KINDS_OF_EDIT = ("MultiEdit", "NotebookEdit")


def matches_everything(matcher: str | None) -> bool:
    return matcher in (None, "", "*", ".*")


def _alternatives(matcher: str) -> list[str]:
    return [matcher] if "(" in matcher else re.split(r"\s*[|,]\s*", matcher)


def matches(matcher: str | None, name: str) -> bool:
    """Test a name against a matcher as Claude Code does: exact names, or a regular expression."""
    if matcher is None or matches_everything(matcher):
        return True
    if re.fullmatch(r"[\w|, ]+", matcher):
        return name in _alternatives(matcher)
    try:
        return re.search(matcher, name) is not None
    except re.error:
        return False


def tools_for(agent: str, matcher: str | None) -> list[str]:
    """Return the agent's own tools that a Claude Code matcher means."""
    return [
        tool
        for tool, meant in TOOLS[agent].items()
        if any(matches(matcher, name) for name in meant)
    ]


def without_counterpart(agent: str, matcher: str | None) -> list[str]:
    """Return the parts of a matcher that mean none of the agent's tools."""
    parts = _alternatives(matcher or "")
    edits_are_covered = matches(matcher, "Edit")
    return [
        part
        for part in parts
        if not tools_for(agent, part) and not (edits_are_covered and part in _KINDS_OF_EDIT)
    ]

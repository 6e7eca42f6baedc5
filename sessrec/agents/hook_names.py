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
EDITOR_TOOL = "str_replace_editor"
EDITOR_COMMANDS = {"view": "Read", "create": "Write"}  # Any other is an Edit.

# For each event that has a matcher, the payload's field that it is tested against.
MATCHED_FIELDS = {
    **dict.fromkeys(TOOL_EVENTS, "tool_name"),
    **dict.fromkeys(("SubagentStart", "SubagentStop"), "agent_type"),
    **dict.fromkeys(("PreCompact", "PostCompact"), "trigger"),
    "SessionStart": "source",
    "SessionEnd": "reason",
    "Notification": "notification_type",
}
_SUBAGENTS = {
    **dict.fromkeys(("default", "generalist"), "general-purpose"),
    **dict.fromkeys(("explore", "explorer", "codebase_investigator"), "Explore"),
}
# For each field of a payload or of a tool's arguments, Claude Code's word for another agent's.
VALUES = {
    "source": {"new": "startup"},
    "reason": {"exit": "prompt_input_exit", "user_exit": "prompt_input_exit", "complete": "other"},
    "notification_type": {"ToolPermission": "permission_prompt"},
    "agent_type": _SUBAGENTS,
    "subagent_type": _SUBAGENTS,
}

# For each of an agent's tools, those of Claude Code that it stands for.
TOOLS: dict[str, dict[str, tuple[str, ...]]] = {
    "codex": {
        "Bash": ("Bash",),
        PATCH_TOOL: ("Edit", "Write"),
        "view_image": ("Read",),
        "spawn_agent": ("Agent",),
    },
    "gemini": {
        "run_shell_command": ("Bash",),
        "write_file": ("Write",),
        "replace": ("Edit",),
        "read_file": ("Read",),
        "read_many_files": ("Read",),
        "glob": ("Glob",),
        "grep_search": ("Grep",),
        "web_fetch": ("WebFetch",),
        "google_web_search": ("WebSearch",),
        "invoke_agent": ("Agent",),
    },
    "copilot": {
        "bash": ("Bash",),
        "create": ("Write",),
        "edit": ("Edit",),
        PATCH_TOOL: ("Edit", "Write"),
        "view": ("Read",),
        "glob": ("Glob",),
        "grep": ("Grep",),
        "rg": ("Grep",),
        EDITOR_TOOL: ("Edit", "Write", "Read"),
        "web_fetch": ("WebFetch",),
        "web_search": ("WebSearch",),
        "task": ("Agent",),
    },
}
# For each of Claude Code's tools, its names for the arguments that another agent names otherwise.
ARGUMENTS = {
    "Read": {"path": "file_path", "include": "file_path"},
    "Write": {"path": "file_path", "file_text": "content"},
    "Edit": {
        "path": "file_path",
        "old_str": "old_string",
        "new_str": "new_string",
        "allow_multiple": "replace_all",
    },
    "Glob": {"dir_path": "path", "paths": "path"},
    "Grep": {"dir_path": "path", "paths": "path", "include_pattern": "glob"},
    "Agent": {"message": "prompt", "agent_name": "subagent_type", "agent_type": "subagent_type"},
}
_FORMER_NAMES = {"Agent": "Task"}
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
        return any(part in (name, _FORMER_NAMES.get(name)) for part in _alternatives(matcher))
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

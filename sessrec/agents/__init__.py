"""The coding agents that sessrec records. No code outside this package names one."""

# By the name of each one's package. They are here so that showing the record loads none of those.
TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "copilot": "Copilot CLI",
    "opencode": "OpenCode",
    "cursor": "Cursor",
    "amp": "Amp",
    "vscode": "VS Code Copilot",
}

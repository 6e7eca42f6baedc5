"""The coding agents that sessrec records. No code outside this package names one."""

# Apart from their table, so that showing the record needs none of their code.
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

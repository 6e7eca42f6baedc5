"""A ported hook's command as one shell line that works from any checkout."""

import re
import shlex
from collections.abc import Iterable

from sessrec.config.models import Hook
from sessrec.shell import needs, syntax

_PROJECT_VARIABLE = re.compile(r"[A-Z]+_PROJECT_DIR")
_PLUGIN_VARIABLE = re.compile(r"CLAUDE_PLUGIN_(?:ROOT|DATA)")
_PLUGIN_ROOT = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT(?::?-[^}]*)?\}|\$CLAUDE_PLUGIN_ROOT\b")
_IN_AN_ARGUMENT = re.compile(
    rf"(\$\{{(?:{_PROJECT_VARIABLE.pattern}|{_PLUGIN_VARIABLE.pattern})\}})"
)


def _as_shell_word(argument: str) -> str:
    pieces = filter(None, _IN_AN_ARGUMENT.split(argument))
    quoted = [f'"{p}"' if _IN_AN_ARGUMENT.fullmatch(p) else shlex.quote(p) for p in pieces]
    return "".join(quoted) or "''"


def joined_words(words: list[object]) -> str:
    return " ".join(_as_shell_word(str(word)) for word in words)


def shell_line(hook: Hook) -> str:
    """Return a hook's command and `args` as one shell line, or "" if it is no command."""
    if hook.type != "command" or hook.command is None:
        return ""
    arguments = hook.handler().get("args")
    if isinstance(arguments, list):
        return joined_words([hook.command, *arguments])
    # A lone program is handed git's arguments. A longer line has them as $1, $2 and so on.
    if hook.source == "git" and re.fullmatch(r"[\w./~-]+", hook.command.strip()):
        return f'{hook.command.strip()} "$@"'
    return hook.command


def with_plugin_at(line: str, folder: str | None) -> str:
    """Spell a plugin's root as this folder under the top. The result is to read, not to run."""
    if folder is None:
        return line
    return _PLUGIN_ROOT.sub(lambda _: f"${{SESSREC_TOP-.}}/{folder}", line)


def line_to_read(hook: Hook) -> str:
    """Return a hook's line with each script under the path that the profile gives it."""
    return with_plugin_at(shell_line(hook), hook.plugin_root)


def scripts_started_directly(hooks: Iterable[Hook]) -> set[str]:
    """Return the scripts that hooks start without an interpreter, which need a run bit."""
    scripts = [script for hook in hooks for script in needs.scripts_run_by(line_to_read(hook))]
    return {script.path for script in scripts if script.is_direct}


def with_quoted_plugin(line: str) -> str:
    """Make a plugin's variables expand to one word, even between single quotes.

    Claude Code fills them in as text, and a repo's path may have a space in it.
    """
    expanded = {each.start: each.is_quoted for each in syntax.expansions(line, _PLUGIN_VARIABLE)}

    def quoted(found: re.Match[str]) -> str:
        if found.start() in expanded:
            return found[0] if expanded[found.start()] else f'"{found[0]}"'
        is_in_single_quotes = "{" in found[0] and line.count("'", 0, found.start()) % 2
        return f"'\"{found[0]}\"'" if is_in_single_quotes else found[0]

    name = _PLUGIN_VARIABLE.pattern
    return re.sub(rf"\$\{{{name}\}}|\${name}\b", quoted, line)


def with_quoted_top(line: str) -> str:
    """Rewrite a line's project variables so that they name the top, in quotes.

    A repo's path may have a space in it.
    """
    for start, end, is_quoted in syntax.expansions(line, _PROJECT_VARIABLE):
        variable = "${SESSREC_TOP-.}" if line[start + 1] == "{" else line[start:end]
        line = line[:start] + (variable if is_quoted else f'"{variable}"') + line[end:]
    return line

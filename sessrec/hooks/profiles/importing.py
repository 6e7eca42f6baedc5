"""Reading the hooks of a repo or an agent, with the files that they need, for a new profile."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sessrec.agents import our_commands
from sessrec.agents.base import Agent
from sessrec.agents.common import read_commented_settings
from sessrec.agents.facts import Json, table
from sessrec.agents.table import AGENTS
from sessrec.base.errors import SessrecError
from sessrec.base.files import read_text
from sessrec.base.formats import Unparsable
from sessrec.base.paths import abbreviate, is_inside
from sessrec.base.text import encode
from sessrec.config.script_files import files_under, why_left_behind
from sessrec.git import refs
from sessrec.git.checkouts import checkout_at
from sessrec.hooks.layers import git_scripts, hook_lines
from sessrec.hooks.layers.git_scripts import GitScript
from sessrec.hooks.planner.formats import json_document, json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.profiles import hook_files
from sessrec.hooks.profiles.hook_files import HookFiles, HookSource
from sessrec.hooks.recipe import takeover

# Not a folder that git or husky runs hooks from, or each would run twice.
_GIT_HOOKS_FOLDER = ".sessrec/git-hooks"
_HUSKYS_OLD_LINE = re.compile(r"(?m)^\. .*_/husky\.sh\"?\r?\n")
_CAN_GRANT = ("pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution")


class FileCopy(NamedTuple):
    content: bytes
    executable: bool


@dataclass
class Imported:
    hooks: list[Json] = field(default_factory=list)
    files: dict[str, FileCopy] = field(default_factory=dict)  # By their paths in a repo.
    left: list[str] = field(default_factory=list)  # Files, each with the reason.
    needs: list[str] = field(default_factory=list)
    permissions_left: int = 0
    remarks: list[str] = field(default_factory=list)


def _without_nulls(value: Any) -> Any:
    """Remove nulls at any depth. TOML has none, and an agent takes one for an absent field."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [_without_nulls(inner) for inner in value if inner is not None]
    return value


def _count_permissions(permissions: Json) -> int:
    count = 0
    for setting in permissions.values():
        if isinstance(setting, list):
            count += len(setting)
        else:
            count += 1
    return count


def _copy_of(file: Path) -> FileCopy:
    return FileCopy(file.read_bytes(), os.access(file, os.X_OK))


def _settings_files(source: HookSource, agent: Agent) -> list[Path]:
    if source.agent:
        own = source.folder / agent.user_hook_file
        files = [own] if agent is source.agent else []
    else:
        files = [source.folder / name for name in (*agent.shared_hook_files, agent.hook_file)]
    # Where our file has our name, the agent reads all the files of that folder.
    if files and files[-1].stem == "sessrec":
        return sorted(files[-1].parent.glob("*.json"))
    return files


def _settings_in(file: Path) -> Json:
    try:
        return read_commented_settings(file) or json_document.parse(read_text(file) or "")
    except Unparsable as error:
        raise SessrecError(f"{abbreviate(file)}: {error}", "Correct the file.") from None


class _Importer:
    def __init__(self, source: HookSource) -> None:
        self._source = source
        self._files = HookFiles(source)
        self._commands: list[str] = []
        self._entries: list[tuple[Agent, Entry, Json]] = []
        self._found = Imported()

    def _portable(self, agent: Agent, entry: Entry, is_taken: Callable[[str], bool]) -> Json:
        top = f"${{{agent.project_variable}}}" if agent.project_variable else "."
        handler = {key: value for key, value in entry.handler.items() if key != "bash"}
        arguments = handler.get("args")
        is_shell = not isinstance(arguments, list)
        if entry.command:
            handler["command"] = self._source.portable(entry.command, top, is_taken, is_shell)
        if isinstance(arguments, list):
            handler["args"] = [
                self._source.portable(str(word), top, is_taken, False) for word in arguments
            ]
        hook: Json = {"source": agent.name, "event": entry.event}
        if entry.matcher is not None:
            hook["matcher"] = entry.matcher
        return hook | dict(_without_nulls(handler))

    def _add_entry(self, agent: Agent, entry: Entry) -> None:
        is_ours = our_commands.launcher_source(entry.command) or our_commands.is_ported(
            entry.command
        )
        if is_ours or takeover.is_recipe_hook(entry):
            return
        action = " ".join((entry.command or str(entry.handler.get("type"))).split())
        label = f"the {entry.event} hook {action[:60]!r}"
        if entry.event.lower() == "permissionrequest":
            remark = (
                f"Skipped {label}: it answers permission prompts, and permissions never travel."
            )
            self._found.remarks.append(remark)
            return
        # Which paths are rewritten is known only once all files are found, so for now all are.
        hook = self._portable(agent, entry, lambda name: True)
        if any(hook == other for _, _, other in self._entries):
            return
        if entry.event.lower() in _CAN_GRANT:
            remark = f"Check {label}: a {entry.event} hook can grant permission for a tool call."
            self._found.remarks.append(remark)
        self._entries.append((agent, entry, hook))
        if entry.command:
            words = [hook["command"], *hook.get("args", ())]
            self._add_command(hook_lines.joined_words(words) if "args" in hook else hook["command"])

    def _add_command(self, command: str) -> None:
        self._commands.append(command)
        self._files.add_command(command)

    def _add_agent(self, agent: Agent) -> None:
        for file in _settings_files(self._source, agent):
            settings = _settings_in(file)
            self._found.permissions_left += _count_permissions(table(settings, "permissions"))
            for entry in json_hooks.entries_of(table(settings, "hooks"), agent.layout == "flat"):
                self._add_entry(agent, entry)

    def _git_scripts(self) -> Iterator[GitScript]:
        """Yield the source's git hook scripts.

        `.husky` and `.githooks` always count, since a fresh clone has not yet told git of them.
        """
        top = self._source.folder
        folders = [top / ".husky", top / ".githooks"]
        checkout = checkout_at(top)
        if checkout:
            folder, _ = refs.hooks_folder_and_tips(top)
            is_own = is_inside(folder, top) or is_inside(folder, checkout.common_dir)
            if is_own and folder.name != "_":  # That one holds husky's stubs.
                folders.insert(0, folder)
        for folder in dict.fromkeys(folders):
            for script in git_scripts.in_folder(folder):
                runs = script.is_huskys or os.access(script.file, os.X_OK)
                if runs and not script.is_empty:
                    yield script

    def _add_helpers_of(self, script: GitScript) -> None:
        """Take the files that a git hook names from its own folder, to go beside it."""
        folder = script.file.parent
        for file in files_under(folder):
            name = str(file.relative_to(folder))
            is_named = file.name in script.text and file != script.file
            if is_named and file.is_file() and not why_left_behind(name) and not file.is_symlink():
                self._found.files.setdefault(f"{_GIT_HOOKS_FOLDER}/{name}", _copy_of(file))

    def _add_git_script(self, script: GitScript) -> None:
        name = f"{_GIT_HOOKS_FOLDER}/{script.event}"
        label = f"the git hook {abbreviate(script.file)}"
        if script.manager or name in self._found.files:
            reason = f"{script.manager} generates it" if script.manager else "one for that is taken"
            self._found.remarks.append(f"Skipped {label}: {reason}.")
            return
        text = _HUSKYS_OLD_LINE.sub("", script.text)
        command = f'{name} "$@"'
        if script.is_huskys:
            command = f'PATH="node_modules/.bin:$PATH" sh -e {command}'
        self._found.hooks.append({"source": "git", "event": script.event, "command": command})
        self._found.files[name] = FileCopy(encode(text), executable=True)
        self._add_helpers_of(script)
        if re.match(r"(?!#!)|#!.*sh\b", text):
            self._add_command(text)
        else:
            self._files.add_named_in(text, PurePosixPath())

    def read(self) -> Imported:
        found = self._found
        for agent in AGENTS.values():
            if agent.layout != "plugin":
                self._add_agent(agent)
        if self._source.agent is None:
            for script in self._git_scripts():
                self._add_git_script(script)
        elif self._entries:
            found.remarks.append(
                f"These hooks are still in {abbreviate(self._source.folder)}."
                " Take them out there, or they will run twice in a repo with this profile."
            )
        found.hooks[:0] = [
            self._portable(agent, entry, partial(self._files.stands_in_for, command=entry.command))
            for agent, entry, _ in self._entries
        ]
        for name, file in self._files.taken.items():
            # A copy in husky's own folder would be run by husky too.
            if not re.fullmatch(r"\.(?:husky|githooks)/[a-z-]+|\.git/.*", name):
                found.files[name] = _copy_of(file)
        found.left = [f"{name} ({reason})" for name, reason in self._files.left.items()]
        found.needs = hook_files.requirements(self._commands, self._files)
        return found


def read(folder: Path) -> Imported:
    return _Importer(HookSource.at(folder)).read()

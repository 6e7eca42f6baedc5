"""Reading the hooks of a repo, an agent, a plugin or a profile, with the files that they need."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sessrec.agents import our_commands
from sessrec.agents.base import Agent
from sessrec.agents.facts import Json, table
from sessrec.agents.table import AGENTS
from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate, is_inside, real, relative
from sessrec.base.text import decode_exactly, encode, first_few
from sessrec.config import hook_ids
from sessrec.config.models import Hook
from sessrec.config.pins import ImportReport
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.config.script_files import files_under, why_left_behind
from sessrec.git import refs
from sessrec.git.checkouts import checkout_at
from sessrec.hooks.layers import git_scripts, hook_lines
from sessrec.hooks.layers.git_scripts import GitScript
from sessrec.hooks.layers.own_copy import PLUGINS_FOLDER
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.profiles import hook_files, plugins, profile_folder
from sessrec.hooks.profiles.hook_files import AGENT_FOLDERS, HookFiles, HookSource
from sessrec.hooks.profiles.plugins import Plugin, settings_in
from sessrec.hooks.recipe import takeover
from sessrec.shell import needs

# Not a folder that git or husky runs hooks from, or each would run twice.
_GIT_HOOKS_FOLDER = ".sessrec/git-hooks"
_HUSKYS_OLD_LINE = re.compile(r"(?m)^\. .*_/husky\.sh\"?\r?\n")
_IN_THE_HOME_FOLDER = re.compile(r'(?:~|\$HOME|\$\{HOME\})"?/([\w./-]+)')
_CAN_GRANT = ("pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution")
_TASK_OF_A_SCRIPT = re.compile(r"""/[\w.-]+["']? +([A-Za-z][\w-]*)(?: |$)""")  # As in `./run lint`.


class FileCopy(NamedTuple):
    content: bytes
    executable: bool


@dataclass
class Imported(ImportReport):
    """An import's report, with the content of the files that it took."""

    files: dict[str, FileCopy] = field(default_factory=dict)  # By their paths in a repo.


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


def _may_read(source: HookSource, file: Path) -> bool:
    """Tell whether a file of hooks is the source's. Only the user's own may link elsewhere."""
    if source.agent or checkout_at(source.folder):
        return True
    return is_inside(real(file), real(source.folder))


def _settings_of(source: HookSource) -> Iterator[tuple[Agent, Json]]:
    for agent in AGENTS.values():
        if agent.layout != "plugin":
            for file in _settings_files(source, agent):
                if _may_read(source, file):
                    yield agent, settings_in(file)


def _is_ours(entry: Entry) -> bool:
    if our_commands.launcher_source(entry.command) or our_commands.is_ported(entry.command):
        return True
    return takeover.is_recipe_hook(entry)


def _entries_of(source: HookSource) -> Iterator[tuple[Agent, Entry]]:
    for agent, settings in _settings_of(source):
        for entry in json_hooks.entries_of(table(settings, "hooks"), agent.layout == "flat"):
            if not _is_ours(entry):
                yield agent, entry


def _stands_for_home(source: HookSource) -> bool:
    """Tell whether a folder is a stow package: its hooks look for its files in the home folder.

    A path there that only follows the repo's own, as a fallback, does not count.
    """
    for _, entry in _entries_of(source):
        run = [script.path for script in needs.scripts_run_by(entry.command)]
        for name in _IN_THE_HOME_FOLDER.findall(entry.command):
            is_for_hooks = name.split("/")[0] in AGENT_FOLDERS or f"~/{name}" in run
            if is_for_hooks and name not in run and source.file(name).is_file():
                return True
    return False


def _may_travel(event: str, action: str, remarks: list[str]) -> bool:
    """Tell whether a hook may be imported, and add a remark if it has a say in permissions."""
    label = f"the {event} hook {' '.join(action.split())[:60]!r}"
    if event.lower() == "permissionrequest":
        why = "it answers permission prompts, and permissions never travel"
        remarks.append(f"Skipped {label}: {why}.")
        return False
    if event.lower() in _CAN_GRANT:
        remarks.append(f"Check {label}: a {event} hook can grant permission for a tool call.")
    return True


def _line_of(hook: Json) -> str:
    command = str(hook.get("command", ""))
    arguments = hook.get("args")
    if isinstance(arguments, list):
        command = hook_lines.joined_words([command, *arguments])
    return hook_lines.with_plugin_at(command, ".")


def _name_for(hook: Json) -> str:
    """Name a hook after the comment that it opens with, or else after what it runs."""
    command = str(hook.get("command", ""))
    if _GIT_HOOKS_FOLDER in command:
        return str(hook["event"])
    if comment := re.match(r"# +([A-Za-z].*)", command):
        return "-".join(re.findall(r"[a-z0-9]+", comment[1].lower())[:3])
    name = hook_ids.readable_name(Hook.model_construct(**hook))
    task = _TASK_OF_A_SCRIPT.search(_line_of(hook))
    return f"{name}-{task[1].lower()}" if task else name


def _told_apart(name: str, hook: Json, namesakes: list[Json]) -> str:
    """Add to a name what sets a hook apart from the others of that name.

    No place in the list counts, or a new version could give one hook's id, and so its `skip`, to
    another.
    """
    if len(namesakes) == 1:
        return name
    for key in ("source", "event"):
        if [other[key] for other in namesakes].count(hook[key]) == 1:
            return f"{name}-{hook[key].lower()}"
    return f"{name}-{hook_ids.digest_of(Hook.model_construct(**hook))}"


def _with_ids(hooks: list[Json], prefix: str = "") -> list[Json]:
    """Name each hook that has no id after what it runs, so that new options keep the name."""
    by_name: dict[str, list[Json]] = {}
    for hook in hooks:
        by_name.setdefault(_name_for(hook), []).append(hook)
    taken = [str(hook["id"]) for hook in hooks if "id" in hook]
    result = []
    for hook in hooks:
        if "id" not in hook:
            name = _name_for(hook)
            wanted = prefix + _told_apart(name, hook, by_name[name])
            hook = {"id": hook_ids.first_free(wanted, taken)} | hook
            taken.append(hook["id"])
        result.append(hook)
    return result


class _Importer:
    def __init__(self, source: HookSource) -> None:
        self._source = source
        self._files = HookFiles(source)
        self._commands: list[str] = []
        self._entries: list[tuple[Agent, Entry, Json]] = []
        self._found = Imported()

    def _portable(self, agent: Agent, entry: Entry, is_taken: Callable[[str], bool]) -> Json:
        top = f"${{{agent.project_variable}}}" if agent.project_variable else "."
        if self._source.is_plugin:
            top = "${CLAUDE_PLUGIN_ROOT}"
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
        # Which paths are rewritten is known only once all files are found, so for now all are.
        hook = self._portable(agent, entry, lambda name: True)
        if any(hook == other for _, _, other in self._entries):
            return
        action = entry.command or str(entry.handler.get("type"))
        if not _may_travel(entry.event, action, self._found.remarks):
            return
        self._entries.append((agent, entry, hook))
        if entry.command:
            self._add_command(_line_of(hook))

    def _add_command(self, command: str) -> None:
        self._commands.append(command)
        self._files.add_command(command)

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
            if not all(_may_read(self._source, each) for each in (folder, *folder.glob("[a-z]*"))):
                self._found.remarks.append(f"Skipped {folder.name}: a symlink leads out of it.")
                continue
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

    def _finished(self, agent: Agent, entry: Entry) -> Json:
        is_taken = partial(self._files.stands_in_for, command=entry.command)
        hook = self._portable(agent, entry, is_taken)
        if hook_files.works_only_on_macos(_line_of(hook), self._files):
            hook["os"] = ["macos"]
        return hook

    def _copy(self, name: str) -> FileCopy:
        """Copy a file. A stow package's shell scripts name their neighbours in the home folder."""
        copy = _copy_of(self._files.taken[name])
        is_shell = name.endswith(".sh") or re.match(rb"#!.*sh\b", copy.content)
        if not (self._source.is_home and is_shell):
            return copy
        is_taken = self._files.taken.__contains__
        text = self._source.portable(decode_exactly(copy.content), "${SESSREC_TOP-.}", is_taken)
        return FileCopy(encode(text), copy.executable)

    def _result(self) -> Imported:
        found = self._found
        found.hooks[:0] = [self._finished(agent, entry) for agent, entry, _ in self._entries]
        for name in self._files.taken:
            # A copy in husky's own folder would be run by husky too.
            if not re.fullmatch(r"\.(?:husky|githooks)/[a-z-]+|\.git/.*", name):
                found.files[name] = self._copy(name)
        found.left = [f"{name} ({reason})" for name, reason in self._files.left.items()]
        found.needs = hook_files.requirements(self._commands, self._files)
        return found

    def read_plugin(self, plugin: Plugin) -> Imported:
        for hooks in plugin.tables:
            for entry in json_hooks.entries_of(hooks, False):
                self._add_entry(AGENTS["claude"], entry)
        found = self._result()
        name = re.sub(r"[^\w-]+", "-", plugin.name or plugin.folder.name)
        # With the ending, a name such as "cache" or "secrets" does not get its files left behind.
        root = f"{PLUGINS_FOLDER}/{name}-plugin"
        found.files = {f"{root}/{path}": copy for path, copy in found.files.items()}
        for hook in found.hooks:
            if "command" in hook:
                hook["plugin_root"] = root
        found.hooks = _with_ids(found.hooks, f"{name}-" if plugin.name else "")
        found.remarks.append(
            f"Took only the hooks of the plugin {name}."
            " If it is also installed, they will run twice in a repo with this profile."
        )
        return found

    def read(self) -> Imported:
        found = self._found
        for _, settings in _settings_of(self._source):
            found.permissions_left += _count_permissions(table(settings, "permissions"))
        for agent, entry in _entries_of(self._source):
            self._add_entry(agent, entry)
        if self._source.agent is None:
            for script in self._git_scripts():
                self._add_git_script(script)
        elif self._entries:
            found.remarks.append(
                f"These hooks are still in {abbreviate(self._source.folder)}."
                " Take them out there, or they will run twice in a repo with this profile."
            )
        found.hooks = _with_ids(self._result().hooks)
        return found


def _read_profile(folder: Path) -> Imported:
    found = Imported()
    hooks, scripts = profile_folder.read(folder)
    for hook in _with_ids(hooks):
        if _may_travel(hook["event"], hook.get("command") or hook["type"], found.remarks):
            found.hooks.append(hook)
    for script in scripts:
        if reason := why_left_behind(script.to):
            found.left.append(f"{script.to} ({reason})")
        else:
            found.files[script.to] = FileCopy(encode(script.text), script.executable)
    programs = HookFiles(HookSource(folder))
    found.needs = hook_files.requirements(list(map(_line_of, found.hooks)), programs)
    return found


def _read_settings(source: HookSource) -> Imported:
    is_home = source.agent is None and _stands_for_home(source)
    return _Importer(replace(source, is_home=is_home)).read()


def _has_agents_hooks(folder: Path) -> bool:
    return any(_entries_of(HookSource(folder)))


def is_published(folder: Path) -> bool:
    """Tell whether a folder is a profile, a plugin or a marketplace, with hooks."""
    return profile_folder.is_one(folder) or bool(plugins.with_hooks_in(folder))


def is_a_source(folder: Path) -> bool:
    """Tell whether a folder has hooks of its own, apart from git's."""
    return is_published(folder) or _has_agents_hooks(folder)


def _require_one(kind: str, choices: list[Path], folder: Path) -> None:
    if len(choices) > 1:
        names = ", ".join(relative(choice, folder) for choice in choices)
        message = f"{abbreviate(folder)} has several {kind} with hooks: {names}"
        raise SessrecError(message, "Import the folder of one of them.")


def _read_any(folder: Path) -> Imported:
    if profile_folder.is_one(folder):
        return _read_profile(folder)
    if published := plugins.with_hooks_in(folder):
        _require_one("plugins", [plugin.folder for plugin in published], folder)
        [plugin] = published
        found = _Importer(HookSource(plugin.folder, is_plugin=True)).read_plugin(plugin)
        if _has_agents_hooks(folder):
            found.remarks.append("Left the repo's own hooks. For those, import its .claude folder.")
        return found
    found = _read_settings(HookSource(folder))
    if found.hooks:
        return found
    children = [each for each in sorted(folder.glob("[!.]*")) if not each.is_symlink()]
    packages = [each for each in children if each.is_dir() and _has_agents_hooks(each)]
    _require_one("folders", packages, folder)
    if packages:
        found = _read_settings(HookSource(packages[0]))
        found.remarks.append(f"Took the hooks of its folder {packages[0].name}.")
    return found


def _nothing_in(source: HookSource, remarks: list[str]) -> SessrecError:
    agents = [agent for agent in AGENTS.values() if agent.layout != "plugin"]
    if source.agent:
        places = [source.agent.user_hook_file]
    else:
        places = [FILE_IN_FOLDER, plugins.MANIFEST, plugins.HOOKS_FILE, plugins.MARKETPLACE]
        places += [name for each in agents for name in (*each.shared_hook_files, each.hook_file)]
        places += ["*/.claude", ".husky", ".githooks", "git's hooks"]
    looked = ", ".join(dict.fromkeys(places)).replace("sessrec.json", "*.json")
    message = f"found no hooks to import in {abbreviate(source.folder)}. Looked in: {looked}"
    fix = "Give the folder of a repo, a plugin, a stow package or a profile that has hooks."
    return SessrecError(" ".join([f"{message}.", *remarks]), fix)


def _remarks_on_skills(folder: Path) -> list[str]:
    """Name the skills, commands and subagents that have hooks of their own."""
    in_skills = AGENTS["claude"].hooks_in_skills
    tables = [*in_skills(folder), *in_skills(folder / ".claude")]
    if not tables:
        return []
    files = first_few([relative(each.file, folder) for each in tables], 3)
    return [f"Left the hooks in the front matter of {files}: they run only while that is in use."]


def read(folder: Path) -> Imported:
    """Read the hooks of whatever a folder is. Finding none is an error."""
    source = HookSource.at(folder)
    is_an_agents_folder = source.agent or source.folder != folder
    found = _read_settings(source) if is_an_agents_folder else _read_any(folder)
    found.remarks += _remarks_on_skills(folder)
    if not found.hooks:
        raise _nothing_in(source, found.remarks)
    return found

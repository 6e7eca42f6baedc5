"""Listing every hook that would run in a repo, whoever put it there. Nothing is run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents import hook_names
from sessrec.agents.base import Agent, HookTable
from sessrec.agents.table import AGENTS
from sessrec.base.files import read_text
from sessrec.base.formats import opening_marker
from sessrec.base.paths import LAUNCHER_NAME, DataFolder, abbreviate, absolute
from sessrec.config import registry as registries
from sessrec.config.load import load
from sessrec.git import setup
from sessrec.hooks.layers import git_hooks, git_scripts, hook_lines, ported
from sessrec.hooks.layers.git_scripts import GitScript
from sessrec.hooks.layers.hook_warnings import missing_pieces
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry, ported_key
from sessrec.hooks.sync.survey import select, survey
from sessrec.shell import needs
from sessrec.views.results import internal

OURS = "sessrec"


@dataclass
class ListedHook:
    source: str
    event: str
    matcher: str | None
    command: str  # For a ported one, as the profile has it.
    file: Path
    owner: str | None
    problem: str | None
    installed: str = internal()  # As it stands in the file. Empty if it is no shell line.

    def add_problem(self, problem: str) -> None:
        self.problem = "; ".join(dict.fromkeys(filter(None, (self.problem, problem))))


@dataclass(frozen=True)
class RepoHooks:
    name: str
    hooks: list[ListedHook]
    target: Target = internal()


@dataclass(frozen=True)
class HookList:
    repos: list[RepoHooks]


def _owners(target: Target) -> dict[str, str]:
    """Map each entry that porting would write to the profile that it comes from."""
    owners = {}
    for hook in target.hooks:
        owner = target.listed.profile.owners[hook.identity()] if target.listed else ""
        if hook.source == "git":
            owners[git_hooks.ported_hook(target, hook).program] = owner
            continue
        for name in (hook.source, *hook.also):
            for port in ported.ports(target, AGENTS[name]):
                if port.hook is hook:
                    owners[ported_key(port.entry(target.data))] = owner
    return owners


def _with_problems(hook: ListedHook, line: str, target: Target) -> ListedHook:
    if hook.owner == OURS:
        if not os.access(target.data.launcher, os.X_OK):
            hook.add_problem("sessrec's launcher is missing")
        return hook
    is_ported = line != hook.installed and line in map(hook_lines.shell_line, target.hooks)
    provided = {script.to for script in target.scripts} if is_ported else set()
    for problem in missing_pieces(line, target.home.top, provided):
        hook.add_problem(problem)
    return hook


def _of_entry(target: Target, agent: Agent, found: HookTable, entry: Entry) -> ListedHook:
    line = entry.command
    arguments = entry.handler.get("args")
    if isinstance(arguments, list):
        line = hook_lines.joined_words([line, *arguments])
    lines = {hook.id: hook_lines.shell_line(hook) for hook in target.hooks}
    shown = lines.get(json_hooks.ported_id(line) or "", line)
    action = entry.handler.get("prompt") or entry.handler.get("url") or ""
    hook = ListedHook(
        source=agent.name,
        event=entry.event,
        matcher=entry.matcher or entry.handler.get("matcher"),
        command=shown or f"({entry.handler.get('type')}) {action}".strip(),
        file=found.file,
        owner=OURS if json_hooks.launcher_source(line) else None,
        problem=None,
        installed=line,
    )
    if found.plugin_root:
        root = str(found.plugin_root)
        shown = re.sub(r"\$\{?(?:CLAUDE_PLUGIN_ROOT|extensionPath)\}?", lambda _: root, shown)
    return _with_problems(hook, shown, target)


def _of_agent(target: Target, agent: Agent, owners: dict[str, str]) -> Iterator[ListedHook]:
    top = target.home.top
    if agent.layout == "plugin":
        folders = ((top / agent.hook_file).parent, agent.config_folder() / "plugins")
        for file in sorted(file for folder in folders for file in folder.glob("*.[jt]s")):
            owner = OURS if file.stem == OURS else None
            yield ListedHook(agent.name, "plugin", None, file.name, file, owner, None, "")
    for found in agent.hook_tables(top):
        for entry in json_hooks.entries_of(found.hooks, agent.layout == "flat"):
            hook = _of_entry(target, agent, found, entry)
            if target.listed and json_hooks.is_ported(entry.command):
                hook.owner = owners.get(ported_key(entry), target.listed.profile.name)
            yield hook


def _of_git_line(
    target: Target, event: str, line: str, file: Path, owners: dict[str, str]
) -> ListedHook:
    owner = next((name for program, name in owners.items() if program and program in line), None)
    shown = line
    for hook in target.hooks_for("git"):
        if git_hooks.ported_hook(target, hook).program in line:
            shown = hook.command or ""
    if owner is None and LAUNCHER_NAME in line:
        owner = OURS
    listed = ListedHook("git", event, None, shown, file, owner, None, line)
    return _with_problems(listed, shown, target)


def _of_git_config(target: Target, owners: dict[str, str]) -> Iterator[ListedHook]:
    settings = setup.config_with_files(target.home.top, r"^hook\.")
    values = {name: value for _, name, value in settings}
    for file, name, event in settings:
        hook = name.removesuffix(".event")
        if hook != name and values.get(f"{hook}.enabled") != "false":
            line = values.get(f"{hook}.command", "")
            yield _of_git_line(target, event, line, absolute(file, target.home.top), owners)


def _of_git_script(
    target: Target, script: GitScript, owners: dict[str, str]
) -> Iterator[ListedHook]:
    text = read_text(script.file) or ""
    for hook in git_hooks.wanted_hooks(target, fills_worktrees=True):
        if hook.event == script.event and hook.line in text:
            yield _of_git_line(target, script.event, hook.line, script.file, owners)
    if script.is_empty:
        return
    command = f"({script.manager})" if script.manager else abbreviate(script.file)
    own = ListedHook("git", script.event, None, command, script.file, None, None, "")
    if not script.is_huskys and not os.access(script.file, os.X_OK):
        own.add_problem("it lacks its run bit, so git passes over it")
    yield own


def _of_git(target: Target, owners: dict[str, str]) -> Iterator[ListedHook]:
    if setup.version() >= git_hooks.CONFIG_HOOKS_SINCE:
        yield from _of_git_config(target, owners)
    folder = target.hooks_folder
    for script in git_scripts.in_folder(folder.parent if folder.name == "_" else folder):
        yield from _of_git_script(target, script, owners)
    lefthook = target.home.top / git_scripts.LEFTHOOK_FILE
    for hook in git_hooks.wanted_hooks(target, fills_worktrees=True):
        if opening_marker(hook.event) in (read_text(lefthook) or ""):
            yield _of_git_line(target, hook.event, hook.line, lefthook, owners)


def _action(hook: ListedHook, top: Path) -> str:
    """Return a hook's command in a form that is equal for two spellings of it."""
    line = needs.with_top_as_dot(hook.command)
    unquoted = re.sub("[\"']", "", line)
    return " ".join(re.sub(rf"(?:{re.escape(str(top))}|~|\$HOME|\.)/", "", unquoted).split())


def _may_both_fire(one: ListedHook, other: ListedHook) -> bool:
    if hook_names.matches_everything(one.matcher) or hook_names.matches_everything(other.matcher):
        return True
    return any(hook_names.matches(other.matcher, name) for name in str(one.matcher).split("|"))


def _mark_doubles(hooks: list[ListedHook], top: Path) -> None:
    alike: dict[tuple[str, str, str], list[ListedHook]] = {}
    for hook in hooks:
        alike.setdefault((hook.source, hook.event, _action(hook, top)), []).append(hook)
    for first, *others in alike.values():
        for other in others:
            # These two run the very same command only once.
            is_merged = first.source in ("claude", "gemini") and first.installed == other.installed
            if not is_merged and _may_both_fire(first, other):
                first.add_problem(f"it runs twice: {abbreviate(other.file)} has it too")
                other.add_problem(f"it runs twice: {abbreviate(first.file)} has it too")


def of_agents(target: Target, agents: Sequence[Agent]) -> list[ListedHook]:
    owners = _owners(target)
    hooks = [hook for agent in agents for hook in _of_agent(target, agent, owners)]
    _mark_doubles(hooks, target.home.top)
    return hooks


def of_repo(target: Target) -> list[ListedHook]:
    of_git = list(_of_git(target, _owners(target)))
    _mark_doubles(of_git, target.home.top)
    return of_agents(target, list(AGENTS.values())) + of_git


def list_hooks(data: DataFolder, config_file: Path, names: Sequence[str]) -> HookList:
    repos = []
    for repo in select(survey(load(config_file).repos, registries.load(data)), names):
        if repo.checkout and repo.listed:
            target = Target(repo.name, repo.checkout, repo.listed, data)
            repos.append(RepoHooks(repo.name, of_repo(target), target))
    return HookList(repos)

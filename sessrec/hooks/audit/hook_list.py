"""Listing every hook that would run in a repo, whoever put it there. Nothing is run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sessrec.agents import hook_names, our_commands
from sessrec.agents.base import Agent, HookTable
from sessrec.agents.common import settings_text
from sessrec.agents.facts import string, table
from sessrec.agents.table import AGENTS
from sessrec.base.formats import WHOLE
from sessrec.base.paths import LAUNCHER_NAME, DataFolder, abbreviate, absolute, is_inside
from sessrec.config.models import Hook
from sessrec.git import setup
from sessrec.hooks.layers import git_hooks, git_scripts, hook_lines, hook_warnings, ported
from sessrec.hooks.layers.git_scripts import GitScript
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.formats import json_hooks
from sessrec.hooks.planner.formats.json_hooks import Entry
from sessrec.hooks.planner.parts import FilePart
from sessrec.hooks.sync.survey import SurveyedRepo
from sessrec.shell import needs

_OURS = "sessrec"
OUT_OF_DATE = "it is out of date. Run: sessrec sync"
_UNWANTED = "the profile no longer wants it here, but it runs until: sessrec sync"
_INTERNAL = {"internal": True}


@dataclass
class ListedHook:
    source: str
    event: str
    matcher: str | None
    command: str  # For a ported one, as the profile has it.
    file: Path
    id: str | None = None  # Only a ported one has it.
    enabled: bool = True
    why_off: str | None = None
    owner: str | None = None
    problem: str | None = None
    installed: str = field(default="", metadata=_INTERNAL)  # The shell line that starts it.
    entry: Entry | None = field(default=None, metadata=_INTERNAL)  # Only an agent's has it.
    is_current: bool = field(default=True, metadata=_INTERNAL)
    # It runs only while a skill or the like is in use.
    is_occasional: bool = field(default=False, metadata=_INTERNAL)

    def add_problem(self, problem: str) -> None:
        self.problem = "; ".join(dict.fromkeys(filter(None, (self.problem, problem))))


@dataclass(frozen=True)
class RepoHooks:
    name: str
    hooks: list[ListedHook]
    path: Path = field(metadata=_INTERNAL)
    problem: str | None = None  # Why its profile can't be read.
    findings: list[Finding] = field(default_factory=list)  # The audit's, on ported hooks.


@dataclass(frozen=True)
class HookList:
    repos: list[RepoHooks]
    absent: list[str] = field(metadata=_INTERNAL)  # Why each other listed repo is left out.


# --- Whose a hook is. ---


def _profile_of(target: Target, hook: Hook | None) -> str | None:
    if target.listed is None:
        return None
    profile = target.listed.profile
    return profile.owners[hook.identity()] if hook else profile.name


def command_of(hook: Hook) -> str:
    if hook.source == "git":
        return hook.command or ""
    return hook_lines.shell_line(hook) or f"({hook.type})"


def _is_written(part: FilePart) -> bool:
    return bool(settings_text(part.path) == part.items[WHOLE])


def _mark_as_ours(target: Target, listed: ListedHook) -> None:
    listed.owner = _OURS
    if not os.access(target.data.launcher, os.X_OK):
        listed.add_problem("sessrec's launcher is missing")


def _mark_as_ported(target: Target, listed: ListedHook, is_current: bool) -> None:
    """Fill in what the profile says of a hook that starts the runner, or that 1.1.0 ported."""
    listed.id = our_commands.ported_id(listed.installed)
    listed.is_current = is_current
    hook = next((each for each in target.hooks_for(listed.source) if each.id == listed.id), None)
    listed.owner = _profile_of(target, hook)
    if target.listed and target.listed.profile.problem:
        return  # What the profile wants is unknown.
    if hook is None:
        listed.add_problem(_UNWANTED if listed.id else OUT_OF_DATE)
        return
    listed.command = command_of(hook)
    if not is_current:
        listed.add_problem(OUT_OF_DATE)
    listed.why_off = target.why_off(hook)
    listed.enabled = listed.why_off is None
    if listed.why_off:
        return
    if not os.access(target.data.runner, os.X_OK):
        listed.add_problem("sessrec's runner is missing")
    for problem in hook_warnings.problems(target, hook):
        listed.add_problem(problem)


def _check_someone_elses(target: Target, listed: ListedHook, line: str) -> None:
    for problem in hook_warnings.missing_pieces(line, target.home.top):
        listed.add_problem(problem)


# --- An agent's hooks. ---


def _is_for_other_repos(target: Target, entry: Entry) -> bool:
    """Tell whether an entry of the user's own settings starts a hook that this repo lacks."""
    name = our_commands.runner_file(entry.command)
    if name is None or f" everywhere {name}" not in entry.command:
        return False
    return not (target.home.common_dir / ported.HOOKS_FOLDER / name).exists()


def _of_entry(target: Target, agent: Agent, found: HookTable, entry: Entry) -> ListedHook:
    line = entry.command
    arguments = entry.handler.get("args")
    if isinstance(arguments, list):
        line = hook_lines.joined_words([line, *arguments])
    action = entry.handler.get("prompt") or entry.handler.get("url") or ""
    matcher = entry.matcher or entry.handler.get("matcher")
    listed = ListedHook(
        source=agent.name,
        event=entry.event,
        matcher=str(matcher) if matcher else None,
        command=line or f"({entry.handler.get('type')}) {action}".strip(),
        file=found.file,
        installed=line,
        entry=entry,
        is_occasional=found.is_occasional,
    )
    ports = ported.ports(target, agent)
    port = next((each for each in ports if each.entry(target.data) == entry), None)
    if our_commands.launcher_source(line):
        _mark_as_ours(target, listed)
    elif our_commands.is_ported(line):
        _mark_as_ported(target, listed, port is not None and _is_written(port.file(target)))
    elif port and found.file == target.home.top / agent.hook_file:
        # A hook that is no command is ported as it is, without the runner.
        listed.id = port.hook.id
        listed.owner = _profile_of(target, port.hook)
    else:
        if found.plugin_root:
            root = str(found.plugin_root)
            line = re.sub(r"\$\{?(?:CLAUDE_PLUGIN_ROOT|extensionPath)\}?", lambda _: root, line)
        _check_someone_elses(target, listed, line)
    return listed


def of_agent(target: Target, agent: Agent, folder: Path) -> Iterator[ListedHook]:
    """Yield the hooks that an agent finds when it is started in this folder of the repo."""
    if agent.layout == "plugin":
        folders = ((folder / agent.hook_file).parent, agent.config_folder() / "plugins")
        for file in sorted(file for each in folders for file in each.glob("*.[jt]s")):
            owner = _OURS if file.stem == _OURS else None
            yield ListedHook(agent.name, "plugin", None, file.name, file, owner=owner)
    for found in agent.hook_tables(folder if agent.in_projects else target.home.top):
        for entry in json_hooks.entries_of(found.hooks, agent.layout == "flat"):
            if not _is_for_other_repos(target, entry):
                yield _of_entry(target, agent, found, entry)


# --- Git's hooks. ---


def _git_hook_is_current(target: Target, event: str, line: str) -> bool:
    for hook in target.hooks_for("git"):
        if (hook.id, hook.event) == (our_commands.ported_id(line), event):
            return _is_written(ported.git_file(target, hook))
    return False


def _of_git_line(
    target: Target, event: str, line: str, file: Path, sync_wrote_it: bool = False
) -> ListedHook:
    """Describe one command of git's. One that 1.1.0 ported is known only by where it stands."""
    listed = ListedHook("git", event, None, line, file, installed=line)
    only_furnishes = re.search(rf"/{LAUNCHER_NAME}\S* furnish\b", line)
    is_ported = our_commands.is_ported(line) or (sync_wrote_it and LAUNCHER_NAME not in line)
    if is_ported and not only_furnishes:
        _mark_as_ported(target, listed, _git_hook_is_current(target, event, line))
    elif LAUNCHER_NAME in line:
        _mark_as_ours(target, listed)
    else:
        _check_someone_elses(target, listed, line)
    return listed


def _of_git_config(target: Target) -> Iterator[ListedHook]:
    settings = setup.config_with_files(target.home.top, r"^hook\.")
    values = {name: value for _, name, value in settings}
    for file, name, event in settings:
        hook = name.removesuffix(".event")
        is_off = "false" in (values.get(f"{hook}.enabled"), values.get(f"hook.{event}.enabled"))
        if hook != name and not is_off:
            line = values.get(f"{hook}.command", "")
            path = absolute(file, target.home.top)
            listed = _of_git_line(target, event, line, path, hook.startswith("hook.sessrec-"))
            listed.installed += ' "$@"'  # As git adds it.
            yield listed


def _our_lines(target: Target, script: GitScript) -> Iterator[ListedHook]:
    """Yield sessrec's lines in a script, and in the file of ours that it reads, if any."""
    text = git_scripts.text_of(script.file)
    sourced = git_hooks.sourced_file(script.event)
    if re.search(rf"(?m)^[^#\n]*{re.escape(sourced)}", text):
        text += "\n" + git_scripts.text_of(target.home.common_dir / sourced)
    # The scripts in sessrec's own folder also have a line that calls the repo's script.
    is_the_repos = not is_inside(script.file, target.home.common_dir / "sessrec")
    for line in map(str.strip, text.splitlines()):
        is_in_our_block = is_the_repos and line.startswith("sh -c ") and line not in script.text
        if is_in_our_block or (LAUNCHER_NAME in line and not line.startswith("#")):
            yield _of_git_line(target, script.event, line, script.file, is_in_our_block)


def _of_git_script(target: Target, script: GitScript) -> list[ListedHook]:
    hooks = list(_our_lines(target, script))
    if not script.is_empty:
        command = f"({script.manager})" if script.manager else abbreviate(script.file)
        hooks.append(ListedHook("git", script.event, None, command, script.file))
    if not script.is_huskys and not os.access(script.file, os.X_OK):
        for hook in hooks:
            hook.add_problem("it lacks its run bit, so git passes over it")
    return hooks


def _of_lefthook(target: Target) -> Iterator[ListedHook]:
    """Yield sessrec's jobs in lefthook's local file."""
    file = target.home.top / git_scripts.LEFTHOOK_FILE
    text = settings_text(file)
    if _OURS not in text:
        return
    import yaml

    try:
        events = yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        return  # Lefthook runs none of them.
    for event in events if isinstance(events, dict) else ():
        jobs = table(table(events, event), "commands")
        for name in jobs:
            line = (string(table(jobs, name), "run") or "").replace("{0}", '"$@"')
            if name.partition("-")[0] == _OURS:
                yield _of_git_line(target, event, line, file, sync_wrote_it=True)


def of_git(target: Target) -> Iterator[ListedHook]:
    """Yield the hooks in git's config, in the hook scripts and in lefthook's local file."""
    if setup.version() >= git_hooks.CONFIG_HOOKS_SINCE:
        yield from _of_git_config(target)
    own = target.hooks_folder
    scripts = own.parent if own.name == "_" else own
    # These may hold stubs, such as husky's, which go on to start the repo's scripts.
    first = target.real_folder(setup.hooks_folder(target.home.top))
    for folder in dict.fromkeys([first, own]):
        for stub in git_scripts.in_folder(folder) if folder != scripts else ():
            yield from _our_lines(target, stub)
    for script in git_scripts.in_folder(scripts):
        yield from _of_git_script(target, script)
    yield from _of_lefthook(target)


# --- All of a repo's. ---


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
    for hook in (hook for hook in hooks if hook.enabled):
        # A skill's hook may well repeat another skill's, as they don't run at the same time.
        scope = str(hook.file) if hook.is_occasional else hook.source
        alike.setdefault((scope, hook.event, _action(hook, top)), []).append(hook)
    for first, *others in alike.values():
        for other in others:
            # These two run the very same command only once.
            is_merged = first.source in ("claude", "gemini") and first.installed == other.installed
            if not is_merged and _may_both_fire(first, other):
                first.add_problem(f"it runs twice: {abbreviate(other.file)} has it too")
                other.add_problem(f"it runs twice: {abbreviate(first.file)} has it too")


def of_agents(target: Target, agents: Sequence[Agent]) -> list[ListedHook]:
    hooks = [hook for agent in agents for hook in of_agent(target, agent, target.home.top)]
    _mark_doubles(hooks, target.home.top)
    return hooks


def _switched_off(target: Target, config_file: Path) -> Iterator[ListedHook]:
    """Yield the profile's hooks that are off in this repo, and not installed."""
    for hook in target.all_hooks:
        if hook not in target.hooks:
            yield ListedHook(
                source=hook.source,
                event=hook.event,
                matcher=hook.matcher,
                command=command_of(hook),
                file=config_file,
                id=hook.id,
                enabled=False,
                why_off=target.why_off(hook),
                owner=_profile_of(target, hook),
            )


def _of_repo(target: Target, config_file: Path) -> list[ListedHook]:
    for_git = list(of_git(target))
    _mark_doubles(for_git, target.home.top)
    for_agents = of_agents(target, list(AGENTS.values()))
    return [*for_agents, *for_git, *_switched_off(target, config_file)]


def of_repos(repos: Sequence[SurveyedRepo], data: DataFolder, config_file: Path) -> HookList:
    present = []
    absent = []
    for repo in repos:
        if repo.checkout and repo.listed:
            target = Target(repo.name, repo.checkout, repo.listed, data)
            hooks = _of_repo(target, config_file)
            problem = str(repo.listed.profile.problem or "") or None
            present.append(RepoHooks(repo.name, hooks, repo.path, problem))
        elif repo.listed:
            absent.append(f"{repo.name}: {repo.absence()[0]}")
    return HookList(present, absent)

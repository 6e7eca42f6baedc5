"""Deciding whether a hook runs the profile's scripts from the own copy or from the work tree.

The own copy is sessrec's copy of them in the git folder, which no branch can change. A script that
depends on its place needs the work tree. This is worked out once for all repos of a profile.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from sessrec.config.models import Hook
from sessrec.config.script_files import ScriptFile
from sessrec.hooks.layers import hook_lines, script_paths, script_reading
from sessrec.hooks.layers.script_paths import Pointed, hooks_folder_of
from sessrec.hooks.layers.target import Target
from sessrec.shell import needs

PLUGINS_FOLDER = ".sessrec/plugins"  # Where an import puts plugins among the scripts.
_USES_CURRENT_FOLDER = re.compile(r"(?<![.\w])\.\.(?![.\w])|\bgit\b|cwd\(|(?i:\bpwd\b)")
_READ_BY_AGENTS = re.compile(
    r"(?:^|/)skills/.*\.md$|^\.github/hooks/[^/]+\.json$|^\.opencode/plugin"
)
_USES_NPM = re.compile(r"\b(?:npx|npm|pnpm|yarn|bunx?|node_modules)\b")
_LISTS_A_FOLDER = re.compile(r"/\*|glob|listdir|iterdir|readdir|run-parts")
_IMPORT = re.compile(r"(?m)^\s*(?:from (\w+)|import (.+))")


class Runnable(NamedTuple):
    """A hook's line as the runner starts it, and what the runner checks first."""

    line: str
    needs: list[list[str]]  # Shell words. Of each list, one script must be there.
    checked: list[str]  # Paths in the work tree that must have the profile's code, or none.


@dataclass(frozen=True)
class _Use:
    """What one hook does with the profile's files."""

    runnable: Runnable
    files: frozenset[str]  # All that it reaches.
    its_own: frozenset[str]  # Those that are there for its sake.
    in_work_tree: frozenset[str]  # Those that it looks for there.


def _as_shell_word(path: str) -> str:
    if path.startswith("~/"):
        return '"$HOME"/' + shlex.quote(path.removeprefix("~/"))
    return shlex.quote(path)


class Scripts:
    """A profile's files, and the ways in which they name each other."""

    def __init__(self, scripts: tuple[ScriptFile, ...]) -> None:
        self._files = {script.to: script for script in scripts}
        self._code = {script.to for script in scripts if script_reading.is_code(script)}
        self.use_by = cache(self._use_by)
        self.for_the_work_tree = cache(self._for_the_work_tree)
        self._named_in = cache(self._find_named_in)
        self._is_tied_to_its_place = cache(self._find_if_tied_to_its_place)

    @cached_property
    def _pointed(self) -> dict[str, Pointed]:
        """Each script as it is in the own copy. Only shell scripts are rewritten."""
        pointed = {}
        for path in self._code:
            script = self._files[path]
            pointed[path] = Pointed(script.text, script.text)
            if script_reading.is_shell(script):
                pointed[path] = script_paths.pointed(script.text, self._code)
        return pointed

    @cached_property
    def _texts(self) -> dict[str, str]:
        """What each script says, apart from remarks and paths that lead to the own copy."""
        pointed = self._pointed
        return {path: script_reading.without_remarks(pointed[path].rest) for path in pointed}

    def own_text(self, script: ScriptFile) -> str:
        """Return what the own copy of a file holds."""
        return self._pointed[script.to].text if script.to in self._code else script.text

    def _find_named_in(self, text: str) -> set[str]:
        return {path for path in self._files if script_reading.names_file(text, path)}

    def _named_from_the_top(self, text: str, own_path: str = "") -> set[str]:
        """Return the files that a text may open by their paths in the repo.

        Where it names a folder but nothing in it, that is all of the folder.
        """
        found = set()
        text = script_reading.without_home_paths(text)
        named = self._named_in(text)
        for folder in {os.path.dirname(path) for path in self._files}:
            if not script_reading.names_folder_from_the_top(text, folder):
                continue
            if not folder:
                found |= {path for path in named if "/" not in path and path in text}
                continue
            inside = {path for path in self._files if path.startswith(f"{folder}/")}
            is_whole = not inside & named or _LISTS_A_FOLDER.search(text)
            found |= inside if is_whole else inside & named
        return found - {own_path}

    def _reached_from(self, paths: Iterable[str]) -> set[str]:
        """Return these files, and all that they name, directly or not."""
        reached = set()
        waiting = list(paths)
        while waiting:
            path = waiting.pop()
            if path in reached:
                continue
            reached.add(path)
            if path in self._code:
                text = self._texts[path]
                waiting += self._pointed[path].scripts
                waiting += self._named_in(text) | self._named_from_the_top(text, path)
        return reached

    def _with_their_folders(self, paths: set[str]) -> set[str]:
        """Add all else that is in the folders for hooks around these files."""
        folders = set(map(hooks_folder_of, paths)) - {None}
        return paths | {path for path in self._files if hooks_folder_of(path) in folders}

    def _find_if_tied_to_its_place(self, path: str) -> bool:
        if script_reading.needs_npm_packages(self._files[path]):
            return True
        return script_reading.looks_around_itself(path, self._texts[path], self._files)

    def _must_run_in_the_work_tree(self, line: Pointed, code: set[str]) -> bool:
        if any(map(self._is_tied_to_its_place, code)):
            return True
        texts = "\n".join([line.rest, *(self._texts[path] for path in code)])
        enters = line.enters_own_copy or any(self._pointed[path].enters_own_copy for path in code)
        has_a_package = any(f"{os.path.dirname(path)}/package.json" in self._files for path in code)
        if has_a_package and _USES_NPM.search(texts):
            return enters or script_reading.names_its_own_place(texts)
        return enters and bool(_USES_CURRENT_FOLDER.search(texts))

    def _to_check(self, in_work_tree: set[str]) -> list[str]:
        """Return the code among these files, and where a file would hide what that imports."""
        code = in_work_tree & self._code
        hiding = set()
        for path in [path for path in code if path.endswith(".py")]:
            hiding.add(f"{path.removesuffix('.py')}/__init__.py")
            statements = " ".join(map("".join, _IMPORT.findall(self._texts[path])))
            imported = re.findall(r"\w+", statements)
            for module in sys.stdlib_module_names.intersection(imported):
                hiding.add(os.path.join(os.path.dirname(path), f"{module}.py"))
        return sorted(code | hiding.difference(self._files))

    def _needs(self, line: str, in_own_copy: list[str]) -> list[list[str]]:
        needed = []
        for choices in needs.scripts_needed_by(line):
            paths = [script.path for script in choices]
            if needs.looks_before_it_runs(line) and paths[0] not in self._files:
                continue
            words = [
                script_paths.in_own_copy(path) if path in in_own_copy else _as_shell_word(path)
                for path in paths
            ]
            if words not in needed:
                needed.append(words)
        return needed

    def for_a_plugin(self, hook: Hook, paths: list[str]) -> Runnable:
        """Return how a plugin's hook runs. It finds its files, `paths`, by a variable."""
        line = hook_lines.with_quoted_plugin(hook_lines.shell_line(hook))
        needed = self._needs(hook_lines.line_to_read(hook), paths)
        return Runnable(hook_lines.with_quoted_top(line), needed, [])

    def _use_by(self, line: str) -> _Use:
        started = {script.path for script in needs.scripts_run_by(line)}.intersection(self._files)
        pointed = script_paths.pointed(line, self._code)
        from_the_top = self._named_from_the_top(script_reading.without_remarks(pointed.rest))
        from_the_top |= started.difference(pointed.scripts)
        reached = self._reached_from([*pointed.scripts, *from_the_top])
        code = reached & self._code
        for path in code:
            from_the_top |= self._named_from_the_top(self._texts[path], path)
        opened = self._reached_from(from_the_top)
        in_work_tree = opened
        if self._must_run_in_the_work_tree(pointed, code):
            pointed = Pointed(line, line)
            opened = reached
            in_work_tree = self._with_their_folders(reached)
        runnable = Runnable(
            hook_lines.with_quoted_top(pointed.text),
            self._needs(line, pointed.scripts),
            self._to_check(opened),
        )
        files = self._with_their_folders(reached)
        its_own = self._only_for_hooks(files, pointed.scripts)
        return _Use(runnable, frozenset(files), frozenset(its_own), frozenset(in_work_tree))

    def _only_for_hooks(self, files: set[str], started: list[str]) -> set[str]:
        """Return those of `files` that only hooks use: hook folders, and code near `started`.

        Any other file may be a tool, a skill or a setting as well.
        """
        folders = tuple(os.path.join(os.path.dirname(path), "") for path in started)
        around = {path for path in files & self._code if path.startswith(folders)}
        found = around.union(filter(hooks_folder_of, files))
        return {path for path in found if not _READ_BY_AGENTS.search(path)}

    def _for_the_work_tree(
        self, ported: tuple[str, ...], others: tuple[str, ...], off: tuple[str, ...]
    ) -> set[str]:
        """Return the files that must be in the work tree.

        The arguments are hooks' lines: of those that are on, of those that the repo has as its own,
        and of those that are off.
        """
        uses = [self.use_by(line) for line in ported]
        for_others = set(self._files).difference(*(use.its_own for use in uses))
        for use in map(self.use_by, off):
            used = use.its_own | use.in_work_tree
            for_others -= {path for path in used if not _READ_BY_AGENTS.search(path)}
        for path in for_others - self._code:
            for_others |= self._named_in(self._files[path].text) & self._code
        wanted = self._reached_from(for_others)
        for line in others:
            wanted |= self.use_by(line).files
        return wanted.union(*(use.in_work_tree for use in uses))


@cache
def _of_profile(scripts: tuple[ScriptFile, ...]) -> Scripts:
    return Scripts(scripts)


def outside_plugins(scripts: Iterable[ScriptFile], hooks: Iterable[Hook]) -> Scripts:
    """Return the scripts that are no plugin's. A plugin's stay as they are, in the own copy."""
    roots = [PLUGINS_FOLDER, *(hook.plugin_root for hook in hooks if hook.plugin_root)]
    folders = tuple(f"{root}/" for root in roots)
    return _of_profile(tuple(each for each in scripts if not each.to.startswith(folders)))


def runnable(target: Target, hook: Hook) -> Runnable:
    """Return the line that the runner starts for a hook, and the scripts that it needs."""
    scripts = outside_plugins(target.scripts, target.hooks)
    if hook.plugin_root:
        return scripts.for_a_plugin(hook, [script.to for script in target.scripts])
    return scripts.use_by(hook_lines.shell_line(hook)).runnable

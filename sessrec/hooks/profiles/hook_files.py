"""Finding the files, programs and packages that imported hooks need."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from sessrec.agents.base import Agent
from sessrec.agents.common import read_settings
from sessrec.agents.facts import table
from sessrec.agents.table import AGENTS
from sessrec.base.files import read_text
from sessrec.base.paths import abbreviate, absolute, is_inside, real, relative
from sessrec.config.script_files import files_under, why_left_behind
from sessrec.hooks.profiles import plugins
from sessrec.redaction.redactor import make_redactor
from sessrec.shell import needs

AGENT_FOLDERS = {agent.hook_file.partition("/")[0]: agent for agent in AGENTS.values()}


_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()`])*""")

_LARGEST_FILE = 1 << 20
_DATA_SUFFIXES = tuple(".json .yaml .yml .toml .txt .md .cfg .ini .conf .csv .rules .list".split())
# Every repo has its own of these, and a hook that names one means that one.
_A_PROJECTS_OWN = re.compile(
    r"(?i)(?:readme|changelog|licen[cs]e|contributing|todo|claude|agents|gemini|context)\b.*"
    r"|(?:package|composer|[tj]sconfig|deno|biome|cargo|pyproject|ruff|mypy|requirements)\b.*"
    r"|(?:setup|tox|conftest|manage|docker-compose|compose|pnpm)\b.*|.*lock.*|.*\.config\..*"
    r"|\.git\w*|\.(?:eslint|prettier|editorconfig|pre-commit).*|hooks\.json|config\.toml"
)
_WRITTEN = "a hook writes to it"
_NOT_FOR_HOOKS = ("projects", "plugins", "sessions", "todos", "worktrees", "file-history")

_EVERYWHERE = frozenset(
    """sh env cat cp mv rm mkdir ls sed awk grep head tail wc sort uniq cut tr date dirname basename
    find xargs touch tee sleep git mktemp exec""".split()
)


_ONLY_ON_MACOS = frozenset(
    "osascript afplay say pbcopy pbpaste terminal-notifier caffeinate launchctl open".split()
)
_HAS_ANOTHER_EFFECT = re.compile(r"(?m)\bexit +2|\b(?:echo|printf)\b[^|;\n]*(?:;|$)")


def _path_at_start(text: str) -> str:
    """Return the first word of a piece of a command line, without its quoting."""
    word = _WORD.match(text)
    return re.sub(r"""\\(.)|["']""", r"\1", word[0]) if word else ""


@dataclass(frozen=True)
class HookSource:
    """Where `profile import` takes hooks from: a repo, or an agent's folder such as ~/.claude."""

    folder: Path
    agent: Agent | None = None  # If `folder` is its own, such as ~/.claude.
    is_home: bool = False  # It is a stow package, whose files stand for those in the home folder.
    is_plugin: bool = False

    @classmethod
    def at(cls, folder: Path) -> "HookSource":
        for agent in AGENTS.values():
            config = agent.config_folder()
            is_named_so = folder.name == config.name and folder.name.startswith(".")
            if real(folder) == real(config) or (is_named_so and real(folder.parent) == Path.home()):
                return cls(folder, agent)
        if folder.name in AGENT_FOLDERS:
            return cls(folder.parent)
        return cls(folder)

    @property
    def _prefix(self) -> str:
        """The folder in each repo that gets the files of an agent's own folder, or ""."""
        return f"{self.agent.hook_file.partition('/')[0]}/" if self.agent else ""

    def file(self, name: str) -> Path:
        """Return the source's file that is to have the path `name` in a repo."""
        return self.folder / f"{name}/".removeprefix(self._prefix)

    def name_of(self, path: str | Path) -> str | None:
        """Return the path that a file is to have in a repo, or None if it is not in the source.

        A relative path is taken from a repo's top.
        """
        if self.is_home:
            path = str(path).removeprefix("~/")
        if not str(path).startswith(("/", "~")):
            name = os.path.normpath(path)
            is_outside = name == "." or name.split("/")[0] == ".."
            return None if is_outside or not name.startswith(self._prefix) else name
        full_path = absolute(path)
        if not is_inside(full_path, self.folder):
            return None
        return self._prefix + relative(full_path, self.folder)

    def leads_outside(self, name: str) -> bool:
        """Tell whether a symlink leads this file out of the source repo.

        A clone's link must not fetch the user's files. Links in the user's own folder are followed.
        """
        return self.agent is None and not is_inside(real(self.file(name)), real(self.folder))

    def portable(
        self, text: str, top: str, is_taken: Callable[[str], bool], is_shell: bool = True
    ) -> str:
        """Point the paths that the profile takes at each repo's copy, and leave all others alone.

        `top` stands for a repo's top, and `is_taken` is asked of each path as a repo would name it.
        """
        short = "~" if self.is_home else abbreviate(self.folder)
        spellings = {str(self.folder), abbreviate(self.folder), short}
        for home in ("$HOME", "${HOME}", '"$HOME"'):
            spellings.add(re.sub("^~", home, short))
        folder = "|".join(sorted(map(re.escape, spellings), key=len, reverse=True))

        def replacement(found: re.Match[str]) -> str:
            quote = found["quote"]
            rest = text[found.end() :]
            name = _path_at_start(quote + rest) if is_shell else rest
            if not is_taken(os.path.normpath(self._prefix + name)):
                return found[0]
            if not is_shell or quote == '"':
                return f"{quote}{top}/{self._prefix}"
            return f'"{top}"{quote}/{self._prefix}'

        return re.sub(rf"""(?P<quote>["']?)(?<![\w/])(?:{folder})/""", replacement, text)


def _is_for_hooks(folder: PurePosixPath) -> bool:
    """Tell whether a folder is for hooks alone, and so is taken whole.

    From a folder like `scripts/`, only the files that are named are taken.
    """
    if folder.parts[:1] and folder.parts[0] in AGENT_FOLDERS:
        return len(folder.parts) > 1 and folder.parts[:2] != (".github", "workflows")
    return bool(re.search("hook|husky", folder.name))


@dataclass
class HookFiles:
    """Collects the files of a source that its hooks use, and those that must stay behind."""

    source: HookSource
    taken: dict[str, Path] = field(default_factory=dict)  # By the path that each is to have.
    left: dict[str, str] = field(default_factory=dict)  # With the reason.
    in_use: dict[str, str] = field(default_factory=dict)  # The text of those that a hook reaches.
    written: set[str] = field(default_factory=set)  # The names of files that a hook writes to.

    def stands_in_for(self, name: str, command: str) -> bool:
        """Tell whether a command may be pointed at each repo's copy of a path.

        For a folder of the user's own, it may only if it merely goes there to run a script.
        """
        if name in self.taken:
            return True
        holds_taken = name == "." or any(each.startswith(f"{name}/") for each in self.taken)
        if self.source.agent is None and not self.source.is_home:
            return holds_taken
        only_goes_there = command.startswith("cd ") and not needs.files_written_by(command)
        return holds_taken and only_goes_there and name not in AGENT_FOLDERS

    def _note_writes(self, text: str) -> None:
        """Leave behind what this shell text writes to. Such a file is a log, whatever its name."""
        self.written.update(map(os.path.basename, needs.files_written_by(text)))
        for name in list(self.taken):
            if os.path.basename(name) in self.written:
                del self.taken[name]
                self.left[name] = _WRITTEN

    def _why_not(self, name: str) -> str | None:
        file = self.source.file(name)
        if file.name in self.written:
            return _WRITTEN
        if reason := why_left_behind(name):
            return reason
        if self.source.leads_outside(name):
            return "a symlink leads out of the repo"
        if not file.is_file():
            return "it is missing"
        if file.stat().st_size > _LARGEST_FILE:
            return "it is over 1 MiB"
        if file.name == "hooks.json" or (
            name.startswith(".github/hooks/") and file.suffix == ".json"
        ):
            return "its hooks are in the profile"
        return None

    def _take(self, name: str) -> bool:
        reason = self._why_not(name)
        if reason:
            self.left[name] = reason
        else:
            self.taken[name] = self.source.file(name)
        return reason is None

    def _names_under(self, folder: Path) -> list[str]:
        return list(filter(None, map(self.source.name_of, files_under(folder))))

    @cached_property
    def _in_agent_folders(self) -> list[str]:
        names: list[str] = []
        for folder in filter(self.source.name_of, (f"{name}/x" for name in AGENT_FOLDERS)):
            for child in sorted(self.source.file(folder).parent.glob("*")):
                if child.is_file():
                    names += filter(None, [self.source.name_of(child)])
                elif child.name not in _NOT_FOR_HOOKS and not why_left_behind(child.name):
                    names += self._names_under(child)
        return [name for name in names if not name.startswith(".github/")]

    def _named_in(self, text: str, folder: PurePosixPath) -> Iterator[str]:
        """Yield the existing files that a text names. `folder` holds the file with this text."""
        words = set(re.findall(r"[\w.@-]+", text))
        # A path may be joined from its parts, as in join(top, ".claude", "rules.json").
        for name in self._in_agent_folders:
            if words.issuperset(name.split("/")[1:]):
                yield name
        paths = re.findall(r"[\w.@/-]+", text)
        modules = re.findall(r"""(?:\bimport|\bfrom|require\w*\(?) *["']?([\w./-]+)""", text)
        for module in modules:
            stem = module if "/" in module else module.strip(".").replace(".", "/")
            paths += [stem + ending for ending in (*needs.SCRIPT_SUFFIXES, "/__init__.py")]
        for path in dict.fromkeys(paths):
            # What comes before a leading slash is a variable, such as $SCRIPT_DIR.
            for tail in (path.lstrip("/"), path.partition("/")[2]):
                for start in (folder, PurePosixPath()):
                    found = self.source.name_of(start / tail.lstrip("/"))
                    if found and os.path.isfile(self.source.file(found)):
                        yield found

    def _follow(self, name: str) -> None:
        """Take a file that is only named, if it is the hook's and not the project's."""
        path = PurePosixPath(name)
        if name in self.in_use or name in self.left:
            return
        if name not in self.taken:
            is_script = name.endswith(needs.SCRIPT_SUFFIXES)
            folders = {os.path.dirname(each) for each in self.in_use}
            is_near = path.parts[0] in AGENT_FOLDERS or any(str(p) in folders for p in path.parents)
            is_data = name.endswith(_DATA_SUFFIXES) or path.name.startswith(".")
            if _A_PROJECTS_OWN.fullmatch(path.name) and path.parts[0] not in AGENT_FOLDERS:
                return
            if not (is_near or is_data or name.endswith(".sh")):
                return
            if not is_script and not self._why_not(name) and self._holds_a_secret(name):
                self.left[name] = "it seems to hold a secret"
                return
        self.add_script(name, with_folder=False)

    def _holds_a_secret(self, name: str) -> bool:
        text = read_text(self.source.file(name)) or ""
        return make_redactor()(text) != text

    def add_script(self, name: str, with_folder: bool = True) -> None:
        if name in self.in_use or not self._take(name):
            return
        folder = PurePosixPath(name).parent
        if with_folder and self.source.is_plugin and folder.parts:
            self.in_use[name] = ""
            self._add_from_plugin(files_under(self.source.file(str(folder))))
        elif with_folder and _is_for_hooks(folder):
            for neighbour in self._names_under(self.source.file(str(folder))):
                self._take(neighbour)
        text = self.in_use[name] = read_text(self.taken[name]) or ""
        if name.endswith("sh") or re.match(r"#!.*sh\b", text):
            self._note_writes(text)
        if name.endswith(needs.SCRIPT_SUFFIXES) or not name.endswith(_DATA_SUFFIXES):
            self.add_named_in(text, folder)

    def add_named_in(self, text: str, folder: PurePosixPath) -> None:
        without_comments = re.sub(r"(?m)^\s*(?:#|//).*", "", text)
        if self.source.is_plugin:
            for start in dict.fromkeys((self.source.folder, self.source.file(str(folder)))):
                self._add_from_plugin(plugins.files_named_in(without_comments, start))
            return
        for name in list(self._named_in(without_comments, folder)):
            self._follow(name)

    def _add_from_plugin(self, files: Iterator[Path]) -> None:
        """Take these files. None of a plugin's can be a project's own."""
        for name in filter(None, map(self.source.name_of, files)):
            if name in self.in_use or name in self.left:
                continue
            is_a_setting = name.endswith(_DATA_SUFFIXES) and not name.endswith(".md")
            if is_a_setting and not self._why_not(name) and self._holds_a_secret(name):
                self.left[name] = "it seems to hold a secret"
            else:
                self.add_script(name, with_folder=False)

    def add_command(self, command: str) -> None:
        self._note_writes(command)
        for script in needs.scripts_run_by(command):
            name = self.source.name_of(script.path)
            if name:
                self.add_script(name)
        self.add_named_in(needs.with_top_as_dot(command).replace('"', ""), PurePosixPath())


def works_only_on_macos(command: str, files: HookFiles) -> bool:
    """Tell whether all that a hook does, with its scripts, is to call programs of macOS."""
    names = [files.source.name_of(script.path) for script in needs.scripts_run_by(command)]
    scripts = [files.in_use.get(name or "") for name in names]
    if not all(script and re.match(r"#!.*sh\b", script) for script in scripts):
        return False
    text = "\n".join([command, *filter(None, scripts)])
    programs = set(needs.programs_run_by(text)) - _EVERYWHERE - {"jq", "bash", "zsh"}
    written = {file for file in needs.files_written_by(text) if not file.startswith("/dev/")}
    if written or _HAS_ANOTHER_EFFECT.search(text):
        return False
    return bool(programs) and programs <= _ONLY_ON_MACOS


def _programs_in(text: str) -> list[str]:
    shebang = re.match(r"#!\s*\S*/(?:env +(?:-S +)?)?([\w.-]+)", text)
    if shebang is None:
        return []
    called = needs.programs_run_by(text) if shebang[1].endswith("sh") else []
    return [shebang[1], *called]


def _python_packages(text: str) -> list[str]:
    """Return the packages that a script declares for `uv run`."""
    declared = re.search(r"(?ms)^# dependencies = \[(.*?)\]$", text)
    return re.findall(r'"([^"]+)"', declared[1]) if declared else []


def requirements(commands: list[str], files: HookFiles) -> list[str]:
    """Describe the programs and packages that the hooks need, each in a phrase."""
    programs = [program for command in commands for program in needs.programs_run_by(command)]
    packages = []
    for text in files.in_use.values():
        programs += _programs_in(text)
        packages += _python_packages(text)
    phrases = sorted(set(programs) - _EVERYWHERE)
    if packages:
        phrases.append(f"the Python packages {', '.join(sorted(set(packages)))}, which uv fetches")
    for name, file in files.taken.items():
        folder, base = os.path.split(name)
        if base == "package.json":
            manifest = read_settings(file)
            names = ", ".join(table(manifest, "dependencies") | table(manifest, "devDependencies"))
            phrases.append(f"the npm packages {names or 'of ' + name} (npm install in {folder})")
        elif base == "requirements.txt":
            phrases.append(f"the Python packages in {name}")
    return phrases

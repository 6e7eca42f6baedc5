"""Where `profile import` takes hooks from: a repo, or an agent's folder of the user's own."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.table import AGENTS
from sessrec.base.paths import abbreviate, absolute, is_inside, real, relative

AGENT_FOLDERS = {agent.hook_file.partition("/")[0]: agent for agent in AGENTS.values()}


_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()`])*""")


def _path_at_start(text: str) -> str:
    """Return the first word of a piece of a command line, without its quoting."""
    word = _WORD.match(text)
    return re.sub(r"""\\(.)|["']""", r"\1", word[0]) if word else ""


@dataclass(frozen=True)
class HookSource:
    folder: Path
    agent: Agent | None = None  # If `folder` is its own, such as ~/.claude.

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
        """The files of an agent's own folder go into its folder in each repo."""
        return f"{self.agent.hook_file.partition('/')[0]}/" if self.agent else ""

    def file(self, name: str) -> Path:
        """`name` is its path in a repo."""
        return self.folder / f"{name}/".removeprefix(self._prefix)

    def name_of(self, path: str | Path) -> str | None:
        """None for a file elsewhere. A relative path is from a repo's top."""
        if not str(path).startswith(("/", "~")):
            name = os.path.normpath(path)
            is_outside = name == "." or name.split("/")[0] == ".."
            return None if is_outside or not name.startswith(self._prefix) else name
        full_path = absolute(path)
        if not is_inside(full_path, self.folder):
            return None
        return self._prefix + relative(full_path, self.folder)

    def leads_outside(self, name: str) -> bool:
        """A cloned repo's symlink must not fetch the user's files. Their own are to be followed."""
        return self.agent is None and not is_inside(real(self.file(name)), real(self.folder))

    def portable(
        self, text: str, top: str, is_taken: Callable[[str], bool], is_shell: bool = True
    ) -> str:
        """Point the paths that the profile takes at each repo's copy, and leave all others alone.

        `top` stands for a repo's top, and `is_taken` is asked of each path as a repo would name it.
        """
        short = abbreviate(self.folder)
        spellings = {str(self.folder), short}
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

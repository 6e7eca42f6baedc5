"""The `mcp` layer: sessrec's server in each agent's own settings. It grants nothing."""

import importlib.util
import shlex
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sessrec.agents.table import AGENTS, MEMORY_HOST
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder, abbreviate, real, relative
from sessrec.git import tracking
from sessrec.git.checkouts import checkout_around
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.parts import FilePart, Wanted

NAME = "sessrec"
NO_PACKAGE = "the MCP server needs the extra sessrec[mcp], which is not installed"
HOW_TO_ADD = (
    f"{shlex.quote(sys.executable)} -m pip install 'mcp>=2.4'"
    "  # or: pipx inject sessrec mcp, or: uv tool install 'PATH_TO_SESSREC[mcp]'"
)
_LOCK_PATIENCE_SECONDS = 10  # By then the client itself takes a lock for abandoned.


def has_package() -> bool:
    return importlib.util.find_spec("mcp") is not None


def _is_tracked(file: Path) -> bool:
    """Tell whether git tracks a settings file, as it does in a repo of dotfiles."""
    target = real(file)
    holder = checkout_around(target.parent)
    return holder is not None and tracking.is_tracked(holder, relative(target, holder.top))


def wanted(data: DataFolder, layers: Collection[str]) -> Wanted:
    """Describe the server's entry for each agent that is installed, or is among these layers."""
    result = Wanted()
    if not has_package():
        result.findings.append(
            Finding("mcp", "broken", NO_PACKAGE, f"{HOW_TO_ADD}. Then: sessrec sync")
        )
        return result
    # With the data folder, since Codex withholds the variables that would lead to it.
    command = [sys.executable, "-E", "-P", "-m", "sessrec", "mcp", "--data", str(data.root)]
    for agent in AGENTS.values():
        is_wanted = agent is MEMORY_HOST.agent or agent.name in layers
        if agent.mcp is None or not (is_wanted or agent.is_on_this_machine()):
            continue
        file = agent.mcp.file()
        format = "toml-servers" if file.suffix == ".toml" else "json-servers"
        items = {f"{agent.mcp.table}.{NAME}": agent.mcp.entry(command)}
        by_hand = f"{agent.programs[0]} mcp add  # a server called {NAME}: {shlex.join(command)}"
        if not _is_tracked(file):
            result.parts.append(FilePart("mcp", file, format, items))
        elif NAME not in (read_text(file) or ""):
            detail = f"{abbreviate(file)}: git tracks it, so sessrec leaves it alone"
            result.findings.append(Finding("mcp", "blocked", detail, by_hand))
    return result


def _take(lock: Path) -> bool:
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            time.sleep(0.02)
        except OSError:
            return False
        else:
            return True
    return False


def _release(lock: Path) -> None:
    with suppress(OSError):
        lock.rmdir()


@contextmanager
def client_locks_held(files: list[Path]) -> Iterator[None]:
    """Hold the clients' own locks on these files.

    A client that had read such a file before our write would save it without our entry.
    """
    with ExitStack() as held:
        for agent in AGENTS.values():
            if agent.mcp and agent.mcp.is_locked_by_a_folder and agent.mcp.file() in files:
                lock = Path(f"{agent.mcp.file()}.lock")
                if _take(lock):
                    held.callback(_release, lock)
        yield

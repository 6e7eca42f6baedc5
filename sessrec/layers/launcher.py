"""The `launcher` layer: the script in the data folder that every hook runs."""

import os
import re
import shlex
import sys
from pathlib import Path

from sessrec.agents import AGENTS, MEMORY_HOST
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder
from sessrec.planner.apply import Plan
from sessrec.planner.compare import Scope, plan_files
from sessrec.planner.findings import Finding
from sessrec.planner.formats.text import WHOLE
from sessrec.planner.parts import FilePart
from sessrec.planner.receipt import ReceiptFile

SPOOL_LIMIT_MIB = 256


def call(data: DataFolder, source: str, event: str) -> str:
    """The start of an installed command. The caller adds a guard, for when sessrec is gone."""
    return f"{shlex.quote(str(data.launcher))} {source} {event}"


def guarded(data: DataFolder, source: str, event: str, *arguments: str) -> str:
    """The whole command for an agent's hook."""
    return " ".join([call(data, source, event), *arguments, "2>/dev/null || true"])


def render(data: DataFolder, python: str = sys.executable) -> str:
    events = [(agent.name, event) for agent in AGENTS.values() for event in agent.events]
    values = {
        "DATA": shlex.quote(str(data.root)),
        "PYTHON": shlex.quote(python),
        "AGENT_FOLDER": MEMORY_HOST.folder,
        "MEMORY_START": MEMORY_HOST.start_event,
        "SPOOL_MIB": str(SPOOL_LIMIT_MIB),
        "SPOOL_KIB": str(SPOOL_LIMIT_MIB * 1024),
        "WAKING": " | ".join(
            ["git:*", "memory:*", "generic:stop", *(f"{a}:{e.name}" for a, e in events if e.wakes)]
        ),
        "GREETED": " | ".join(f"{agent}:{event.name}" for agent, event in events if event.greets),
        "SESSIONS": " ".join(
            f'"session.{a.name}=${a.session_variable}"'
            for a in AGENTS.values()
            if a.session_variable
        ),
        "FOLDERS": " ".join(
            f'{a.name}) cd "${{{a.folder_variable}:-.}}" || : ;;'
            for a in AGENTS.values()
            if a.folder_variable
        ),
    }
    template = Path(__file__).with_suffix(".sh").read_text()
    return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], template)


def _dead_interpreter(data: DataFolder) -> list[Finding]:
    line = re.search(r"(?m)^python=(.+)$", read_text(data.launcher) or "")
    python = line[1].strip("'").replace("'\"'\"'", "'") if line else sys.executable
    if os.access(python, os.X_OK):
        return []
    detail = f"its Python, {python}, is gone, so events wait in the spool"
    return [Finding("launcher", "broken", detail, "sessrec sync", mended=True)]


def plan(data: DataFolder, wanted: bool = True) -> Plan:
    part = FilePart(
        "launcher", data.launcher, "own-file", {WHOLE: render(data) if wanted else None}, True
    )
    receipt_file = ReceiptFile(data.root / "installed.json", {"data": data.root})
    receipt = receipt_file.load()
    # Forced, since a launcher that stays edited would stop every repo's recording.
    scope = Scope(data.root, force=True)
    files = plan_files([part], receipt, scope)
    return Plan(scope, receipt_file, receipt, files, _dead_interpreter(data) if wanted else [])

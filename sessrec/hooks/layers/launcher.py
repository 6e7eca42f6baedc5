"""The `launcher` layer: the scripts in the data folder that hooks run."""

import os
import re
import shlex
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from sessrec.agents.table import AGENTS, MEMORY_HOST
from sessrec.base.files import TEMP_SUFFIX, read_exactly, read_text
from sessrec.base.formats import WHOLE
from sessrec.base.paths import FORMER_RUNNER_NAME, LAUNCHER_NAME, DataFolder
from sessrec.hooks.layers.ported import HOOKS_FOLDER, SPARE_RUNNER
from sessrec.hooks.layers.scripts import LIST_FILE, MAIN_LIST_FILE, ORIGINALS_FOLDER, SPARE_FOLDER
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.compare import FilePlan, Scope, plan_files
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.parts import FilePart
from sessrec.hooks.planner.receipt import ReceiptFile

SPOOL_LIMIT_MIB = 256
MEMORY_PROMPT = "Prompt"  # The event at which a briefing that has waited is given.


def call(data: DataFolder, source: str, event: str) -> str:
    """Return the start of a command that runs the launcher. The caller adds a guard."""
    return f"{shlex.quote(str(data.launcher))} {source} {event}"


def guarded(data: DataFolder, source: str, event: str, *arguments: str) -> str:
    """Return the command for an agent's hook, which succeeds even once sessrec is gone."""
    return " ".join([call(data, source, event), *arguments, "2>/dev/null || true"])


def _agent_values() -> dict[str, str]:
    """Return the pieces of shell that the templates need from the table of agents."""
    waking = ["git:*", "memory:*", "generic:stop"]
    greeted = []
    sessions = []
    folders = []
    variables = []
    contexts = []
    keeping = ["''"]  # The memory host's hooks name no agent.
    with_a_prompt = [agent.name for agent in AGENTS.values() if agent.briefing_event]
    for agent in AGENTS.values():
        for event in agent.events:
            pattern = f"{agent.name}:{event.name}"
            if event.wakes:
                waking.append(pattern)
            if event.greets:
                greeted.append(pattern)
        if agent.session_variable:
            sessions.append(f'"session.{agent.name}=${agent.session_variable}"')
        if agent.folder_variable:
            folders.append(f'{agent.name}) cd "${{{agent.folder_variable}:-.}}" || : ;;')
        if agent.context_key:
            contexts.append(f"{agent.name}) key={agent.context_key} ;;")
        if agent.keeps_briefing:
            keeping.append(agent.name)
        if agent.project_variable:
            name = agent.project_variable
            variables.append(f"{agent.name}) started=${name} variable={name} ;;")
    return {
        "PROJECT_VARIABLES": " ".join(variables),
        "CONTEXT_KEYS": " ".join(contexts),
        "KEEPING_BRIEFINGS": " | ".join(keeping),
        "BRIEFED_WITH_A_PROMPT": " | ".join(with_a_prompt),
        "WAKING": " | ".join(waking),
        "GREETED": " | ".join(greeted),
        "SESSIONS": " ".join(sessions),
        "FOLDERS": " ".join(folders),
    }


def template(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def render(data: DataFolder, python: str = sys.executable, script: str = "launcher.sh") -> str:
    """Return the text of the launcher or the runner, with its @PLACEHOLDERS@ filled in."""
    values = {
        "DATA": shlex.quote(str(data.root)),
        "LAUNCHER": LAUNCHER_NAME,
        "PYTHON": shlex.quote(python),
        "AGENT_FOLDER": MEMORY_HOST.folder,
        "MEMORY_START": MEMORY_HOST.start_event,
        "MEMORY_PROMPT": MEMORY_PROMPT,
        "SPOOL_MIB": str(SPOOL_LIMIT_MIB),
        "SPOOL_KIB": str(SPOOL_LIMIT_MIB * 1024),
        "HOOKS_FOLDER": HOOKS_FOLDER,
        "LIST": LIST_FILE,
        "REGISTRY": data.registry.name,
        "MAIN_LIST": MAIN_LIST_FILE,
        "ORIGINALS_FOLDER": ORIGINALS_FOLDER,
        "SPARE_FOLDER": SPARE_FOLDER,
        "TEMP_SUFFIX": TEMP_SUFFIX,
        "READ_GIT_FOLDERS": template("git_folders.sh").strip().replace("\n", "\n    "),
        "RUNNER_BASICS": template("runner_basics.sh").strip(),
        **_agent_values(),
    }
    return re.sub(r"@([A-Z_]+)@", lambda placeholder: values[placeholder[1]], template(script))


def spare_runner_parts(target: Target) -> list[FilePart]:
    """Return the copy of the runner that a repo with ported hooks keeps in its git folder."""
    if not target.hooks:
        return []
    text = render(target.data, script="runner.sh")
    path = target.home.common_dir / SPARE_RUNNER
    return [FilePart("hooks", path, "own-file", {WHOLE: text}, executable=True)]


def _installed_python(data: DataFolder) -> str:
    script = read_text(data.launcher) or ""
    assignment = re.search(r"(?m)^python=(.+)$", script)
    if assignment is None:
        return sys.executable
    return assignment[1].strip("'").replace("'\"'\"'", "'")  # This undoes shlex.quote.


def _dead_interpreter_findings(data: DataFolder) -> list[Finding]:
    python = _installed_python(data)
    if os.access(python, os.X_OK):
        return []
    detail = f"its Python, {python}, is gone, so events wait in the spool"
    return [Finding("launcher", "broken", detail, "sessrec sync", mended=True)]


def _excuse_a_missing_runner(data: DataFolder, files: list[FilePlan]) -> None:
    """Call the layer outdated if it lacks only the runner.

    Nothing is off then: recording needs no runner, and ported hooks have a spare.
    """
    for file in files:
        if file.path == data.runner and file.old is None and data.launcher.exists():
            file.findings = [replace(finding, state="outdated") for finding in file.findings]


def plan(data: DataFolder, wanted: bool = True) -> Plan:
    parts = []
    for path, script in ((data.launcher, "launcher.sh"), (data.runner, "runner.sh")):
        text = render(data, script=script) if wanted else None
        parts.append(FilePart("launcher", path, "own-file", {WHOLE: text}, executable=True))
    # It stays as it is, since a repo that has not been synced again still starts it.
    former = data.root / FORMER_RUNNER_NAME
    kept = read_exactly(former) if wanted else None
    parts.append(FilePart("launcher", former, "own-file", {WHOLE: kept}, executable=True))
    receipt_file = ReceiptFile(data.root / "installed.json", {"data": data.root})
    receipt = receipt_file.load()
    # Forced, since a launcher that stays edited would stop every repo's recording.
    scope = Scope(data.root, force=True)
    files = plan_files(parts, receipt, scope)
    findings = []
    if wanted:
        findings = _dead_interpreter_findings(data)
        _excuse_a_missing_runner(data, files)
    return Plan(scope, receipt_file, receipt, files, findings)

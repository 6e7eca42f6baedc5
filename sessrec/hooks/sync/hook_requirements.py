"""The programs and the packages that imported hooks need on a machine."""

import os
import re

from sessrec.agents.common import read_settings
from sessrec.agents.facts import table
from sessrec.hooks.sync.hook_files import HookFiles
from sessrec.shell import needs

_EVERYWHERE = frozenset(
    """sh env cat cp mv rm mkdir ls sed awk grep head tail wc sort uniq cut tr date dirname basename
    find xargs touch tee sleep git mktemp exec""".split()
)


def _programs_in(text: str) -> list[str]:
    shebang = re.match(r"#!\s*\S*/(?:env +(?:-S +)?)?([\w.-]+)", text)
    if shebang is None:
        return []
    called = needs.programs_run_by(text) if shebang[1].endswith("sh") else []
    return [shebang[1], *called]


def _python_packages(text: str) -> list[str]:
    """Those that a script declares for `uv run`."""
    declared = re.search(r"(?ms)^# dependencies = \[(.*?)\]$", text)
    return re.findall(r'"([^"]+)"', declared[1]) if declared else []


def of(commands: list[str], files: HookFiles) -> list[str]:
    """Each as a phrase."""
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

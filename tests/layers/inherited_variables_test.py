"""A hook inherits its caller's variables unchanged, whichever names sessrec's scripts use."""

import json
import os
import re
import shlex

import pytest

from tests.layers.runner_test import hook, listing
from tests.support import tools
from tests.support.machine import SETTINGS, write

SHOW = 'env >"$HOME/seen"'
VALUE = """it's "mine" $HOME *"""


def export_words_of(*texts):
    """Make each lower-case word of these scripts a variable of the user's, and return the names."""
    words = {word for text in texts for word in re.findall(r"\b[a-z][a-z_]*\b", text)}
    names = {word for word in words if not word.startswith("sessrec_")}
    os.environ.update(dict.fromkeys(names, VALUE))
    return names


def changed(machine, variables):
    lines = (machine.home / "seen").read_text().splitlines()
    (machine.home / "seen").unlink()
    return sorted(name for name in variables if f"{name}={VALUE}" not in lines)


def scripts_of(repo):
    files = [path for path in (repo / ".git/sessrec").rglob("*") if path.is_file()]
    return [file.read_text() for file in files]


@pytest.mark.parametrize("shell", ["dash", "bash", "busybox"])
@pytest.mark.parametrize("keys", [{}, {"files": ["*.py"]}], ids=["direct", "by the bridge"])
def test_an_agents_hook(machine, shell, keys):
    repo = machine.repo("a")
    conditions = {"if_exists": ["absent", "**/README.md"], **keys}
    skipped = hook("p", "true", id="other", event="Stop")
    machine.configure(listing("a", "p") + hook("p", SHOW, **conditions) + skipped)
    machine.run("sync")
    (machine.root / "sh").symlink_to(tools.need(shell))
    runner = machine.data / "sessrec-hook-run"
    runner.write_text(runner.read_text().replace("#!/bin/sh", f"#!{machine.root}/sh"))
    [group] = json.loads((repo / SETTINGS).read_text())["hooks"]["PreToolUse"]
    command = group["hooks"][0]["command"]
    variables = export_words_of(command, *scripts_of(repo))
    payload = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": f"{repo}/a.py"}})
    line = f"sh -c {shlex.quote(command)}"
    machine.sh(repo, line, payload.encode(), SESSREC_SKIP="other")
    assert changed(machine, variables) == []


def test_every_variable_of_the_runner_is_set_aside(machine):
    machine.managed()
    text = re.sub(r"(?:^|\s)# .*", "", (machine.data / "sessrec-hook-run").read_text())
    assigned = re.findall(r"(?:^|[\s;])([a-z_]+)=|\b(?:for|read -r(?: _)?) ([a-z_]+)", text)
    names = {name for pair in assigned for name in pair if name and "sessrec_" not in name}
    listed = re.findall(r'(?s)\nset_aside (.*?)\n\n|for sessrec_name in "\$@" (.*?);', text)
    assert names == set(" ".join(map(" ".join, listed)).replace("\\", "").split())


def test_a_ported_git_hook_and_the_teams_own(machine, either_git):
    repo = machine.repo("a")
    write(repo / ".githooks/commit-msg", '#!/bin/sh\nenv >"$HOME/team"\n', executable=True)
    machine.sh(repo, "git add -A; git commit -qm hooks; git config core.hooksPath .githooks")
    machine.configure(listing("a", "p") + hook("p", SHOW, source="git", event="pre-commit"))
    machine.run("sync")
    variables = export_words_of(*scripts_of(repo))
    machine.sh(repo, "git commit -q --allow-empty -m try")
    assert changed(machine, variables) == []
    (machine.home / "team").rename(machine.home / "seen")
    assert changed(machine, variables) == []


def test_an_exported_plugins_hook(machine):
    repo = machine.repo()
    machine.configure(hook("p", SHOW, id="show", if_exists=["absent", "**/README.md"]))
    machine.run("profile", "export", "p", "-o", "out")
    variables = export_words_of((machine.home / "out/hooks/run.sh").read_text())
    machine.sh(repo, "sh ~/out/hooks/run.sh show")
    assert changed(machine, variables) == []

"""The user's own hooks and scripts go to every repo with their profile. Permissions never do."""

import json
import os

import pytest

from tests.support.claude import create
from tests.support.machine import SETTINGS, snapshot, write
from tests.support.mock_api import say

TEAM = """
[[repos]]
path = "~/work/*"
profile = "team"

[profiles.team]
extends = "default"
"""
SCRIPT = 'scripts = [{ from = "lint.sh", to = "tools/lint.sh" }]\n'
AGENT_HOOK = """
[[profiles.team.hooks]]
source = "claude"
event = "PostToolUse"
matcher = "Edit|Write"
command = '"$CLAUDE_PROJECT_DIR"/tools/lint.sh'
timeout = 7
statusMessage = "Linting"
"""


def git_hook(event, command):
    keys = f'source = "git"\nevent = "{event}"\ncommand = {json.dumps(command)}'
    return f"[[profiles.team.hooks]]\n{keys}\n"


@pytest.fixture
def repos(machine):
    write(
        machine.config.parent / "lint.sh", f'#!/bin/sh\necho ran "$@" >>{machine.home}/log\n', True
    )
    return [machine.repo("work/a"), machine.repo("work/b")]


def test_hooks_and_scripts_arrive_run_and_leave(machine, claude, repos, either_git):
    machine.configure(TEAM)
    machine.run("sync")
    before = [snapshot(repo) for repo in repos]
    machine.configure(TEAM + SCRIPT + AGENT_HOOK + git_hook("commit-msg", "tools/lint.sh"))
    machine.run("sync")
    for repo in repos:
        assert not (repo / "tools").exists()
        assert machine.status(repo) == ""
        [handler] = json.loads((repo / SETTINGS).read_text())["hooks"]["PostToolUse"][1]["hooks"]
        assert handler.pop("command").endswith("/tools/lint.sh")
        assert handler == {"type": "command", "timeout": 7, "statusMessage": "Linting"}
    claude.turn(repos[0], "write it", create(repos[0] / "a.py"), say("done"))
    machine.commit(repos[0], "checked")
    assert (machine.home / "log").read_text() == "ran\nran .git/COMMIT_EDITMSG\n"

    machine.configure(TEAM)
    machine.run("sync")
    assert snapshot(repos[1]) == before[1]


def test_a_git_hook_keeps_its_output_input_and_exit_code(machine, repos, either_git):
    repo, log = repos[0], machine.home / "log"
    write(repo / ".git/hooks/pre-push", f"#!/bin/sh\nwc -l >>{log}\n", executable=True)
    machine.configure(
        TEAM
        + git_hook("commit-msg", 'if grep -q "WIP" "$1"; then\n  echo "it\'s \\$WIP"; exit 1\nfi')
        + git_hook("pre-push", f"wc -l >>{log}")
        + git_hook("post-commit", "exit 1")
    )
    machine.run("sync")
    refused = machine.sh(repo, "git commit -q --allow-empty -m WIP", code=1)
    assert refused.out + refused.err == "it's $WIP\n"
    assert machine.hook_fires_once(repo)
    machine.sh(repo, "git init -q --bare ~/remote; git push -q ~/remote main main:other")
    assert log.read_text().split() == ["2", "2"]


def test_a_changed_script_is_outdated_and_an_edited_one_is_kept(machine, repos):
    machine.configure(TEAM + SCRIPT)
    machine.run("sync")
    write(repos[1] / "tools/lint.sh", "my own version")
    write(machine.config.parent / "lint.sh", "version 2")
    assert [machine.states(repo=n) for n in (0, 1)] == [{"hooks": "outdated"}, {"hooks": "edited"}]
    machine.run("sync", code=1)
    machine.run("remove", "b", code=1)
    assert [(repo / "tools/lint.sh").read_text() for repo in repos] == [
        "version 2",
        "my own version",
    ]
    machine.run("sync", "--force")
    assert not (repos[1] / "tools").exists()


def test_a_script_never_replaces_the_repos_own_file_unasked(machine, repos):
    own = write(repos[0] / "tools/lint.sh", "untracked and mine")
    write(repos[1] / "tools/lint.sh", "tracked")
    machine.commit(repos[1], "team script")
    machine.configure(TEAM + SCRIPT)
    machine.run("sync", code=1)
    assert [machine.states(repo=n) for n in (0, 1)] == [{"hooks": "blocked"}] * 2
    assert machine.status(repos[0]) == "?? tools/lint.sh\n"
    machine.run("sync", "--force", code=1)
    assert machine.status(repos[1]) == ""
    assert "echo ran" in own.read_text()
    machine.run("uninstall")
    assert (own.read_text(), os.access(own, os.X_OK)) == ("untracked and mine", False)


def test_a_git_hook_finds_its_script_in_a_new_worktree_and_after_git_clean(
    machine, repos, either_git
):
    machine.configure(TEAM + SCRIPT + git_hook("pre-commit", "sh ./tools/lint.sh 'tools/lint.sh'"))
    machine.run("sync")
    machine.sh(repos[0], "git worktree add -q ~/tree; git clean -qfdx")
    for checkout in (machine.home / "tree", repos[0]):
        machine.commit(checkout, "checked")
    assert (machine.home / "log").read_text() == "ran tools/lint.sh\n" * 2


def test_a_git_hook_with_projects_runs_for_commits_there(machine, repos, either_git):
    hook = git_hook("pre-commit", "tools/lint.sh") + 'projects = ["apps/w*"]\n'
    machine.configure(TEAM + SCRIPT + hook)
    machine.run("sync")
    for folder in ("apps/api", "apps/web", "apps/api"):
        write(repos[0] / folder / "keep", "")
        machine.commit(repos[0], "change", f"{folder}/a.txt")
    assert (machine.home / "log").read_text() == "ran\n"

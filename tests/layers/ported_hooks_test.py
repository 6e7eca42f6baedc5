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
        assert os.access(repo / "tools/lint.sh", os.X_OK)
        assert machine.status(repo) == ""
        assert json.loads((repo / SETTINGS).read_text())["hooks"]["PostToolUse"][1]["hooks"] == [
            {
                "type": "command",
                "command": '"$CLAUDE_PROJECT_DIR"/tools/lint.sh',
                "timeout": 7,
                "statusMessage": "Linting",
            }
        ]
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


def entry(command, **fields):
    return {"type": "command", "command": command, **fields}


def test_profile_import_takes_hooks_and_their_scripts_and_nothing_else(machine):
    source, other = machine.repo("source"), machine.repo("other")
    write(source / ".claude/hooks/fmt it.sh", "#!/bin/sh\n", executable=True)
    write(source / "tools/guard.py", "print()\n")
    write(source / "bin/notify", "#!/bin/sh\n", executable=True)
    write(source / ".env", "KEY=do-not-travel")
    formatter = entry(
        '"$CLAUDE_PROJECT_DIR/.claude/hooks/fmt it.sh" README.md', timeout=1.5, x={"y": [1]}
    )
    formatter |= {"async": True, "if": "Edit(*.py)"}
    judge = {"type": "prompt", "prompt": "Is it done?", "model": "haiku"}
    hooks = {
        "PostToolUse": [{"matcher": "Edit", "hooks": [formatter]}],
        "PreToolUse": [{"matcher": "", "hooks": [entry(". .env; python3 -u tools/guard.py")]}],
        "PermissionRequest": [{"hooks": [entry("approve-everything")]}],
        "Stop": [{"hooks": [judge]}],
    }
    permissions = {"allow": ["Bash(rm:*)", "Read"], "deny": ["WebFetch"]}
    others = {"env": {"KEY": "do-not-travel"}, "enabledMcpjsonServers": ["do-not-travel"]}
    write(source / SETTINGS, {"permissions": permissions, "hooks": hooks, **others})
    notify = {"Notification": [{"hooks": [entry(f"{source}/bin/notify")]}]}
    write(source / ".claude/settings.json", {"hooks": notify, "permissions": {"ask": ["Edit"]}})
    before = snapshot(source)
    machine.run("add", source)

    out = machine.run("profile", "import", "source", "--name", "mine").out
    assert "4 hooks, 3 scripts" in out
    assert "Left 4 permission entries behind" in out
    assert "Skipped the PermissionRequest hook" in out
    assert "a PreToolUse hook can grant permission" in out
    machine.run("add", other, "--profile", "mine")
    ported = json.loads((other / SETTINGS).read_text())
    assert list(ported) == ["hooks"]
    assert "PermissionRequest" not in ported["hooks"]
    for event in ("PostToolUse", "PreToolUse", "Stop"):
        assert ported["hooks"][event][-1] == hooks[event][0]
    assert ported["hooks"]["Notification"][0]["hooks"] == [
        entry('"${CLAUDE_PROJECT_DIR}"/bin/notify')
    ]
    scripts = (".claude/hooks/fmt it.sh", "tools/guard.py", "bin/notify")
    assert [os.access(other / name, os.X_OK) for name in scripts] == [True, False, True]
    travelled = snapshot(other) | snapshot(machine.config.parent)
    assert not any(b"do-not-travel" in (content or b"") for content, _, _ in travelled.values())

    # The hooks that the source already had stay its own.
    machine.run("add", source, "--profile", "mine")
    assert (source / SETTINGS).read_text().count("guard.py") == 1
    machine.run("remove", source)
    assert snapshot(source) == before


def test_profile_import_overwrites_nothing_and_writes_nothing_broken(machine):
    repo = machine.repo()
    assert "is taken" in machine.run("profile", "import", repo, "--name", "default", code=2).err
    machine.run("profile", "import", repo, "--name", "../escape", code=2)
    write(repo / SETTINGS, "{\n,}")
    assert "line 2" in machine.run("profile", "import", repo, "--name", "p", code=1).err
    write(repo / SETTINGS, {"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}})
    assert "'command'" in machine.run("profile", "import", repo, "--name", "p", code=2).err
    assert not machine.config.parent.exists()


def test_a_git_hook_finds_its_script_in_a_new_worktree_and_after_git_clean(
    machine, repos, either_git
):
    machine.configure(TEAM + SCRIPT + git_hook("pre-commit", "sh ./tools/lint.sh 'tools/lint.sh'"))
    machine.run("sync")
    machine.sh(repos[0], "git worktree add -q ~/tree; git clean -qfdx")
    for checkout in (machine.home / "tree", repos[0]):
        machine.commit(checkout, "checked")
    assert (machine.home / "log").read_text() == "ran tools/lint.sh\n" * 2


def test_an_agent_hook_that_could_miss_its_script_is_given_a_path_that_works(
    machine, claude, repos
):
    hook = '[[profiles.team.hooks]]\nsource = "claude"\nevent = "UserPromptSubmit"\n'
    hook += "command = 'sh {}'"
    machine.configure(TEAM + SCRIPT + hook.format("tools/lint.sh"))
    machine.run("sync")
    anywhere = machine.audit()["hooks"]["detail"].partition("works anywhere: ")[2]
    machine.configure(TEAM + SCRIPT + hook.format(anywhere))
    machine.run("sync")
    claude.turn(repos[0], "hello", say("hi"), flags=("--worktree", "new"))
    assert (claude.result["result"], (machine.home / "log").read_text()) == ("hi", "ran\n")

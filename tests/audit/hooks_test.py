"""hooks list and hooks test."""

import json
import os
import re
import subprocess

import pytest

from tests.support import guards
from tests.support.machine import write


def stop_hook(command):
    return {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}


def test_every_hook_is_listed_with_its_owner_and_its_problem(machine, either_git):
    repo, claude = machine.repo(), machine.home / ".claude"
    write(repo / ".claude/settings.json", stop_hook("sh $CLAUDE_PROJECT_DIR/gone.sh"))
    write(claude / "settings.json", stop_hook("touch ~/ran") | {"enabledPlugins": {"p@m": True}})
    installs = {name: [{"installPath": str(claude / name)}] for name in ("p@m", "off@m")}
    write(claude / "plugins/installed_plugins.json", {"plugins": installs})
    for name in installs:
        write(claude / name / "hooks/hooks.json", stop_hook("${CLAUDE_PLUGIN_ROOT}/x.sh"))
    write(claude / "p@m/x.sh", "", executable=True)
    write(repo / ".git/hooks/pre-push", "#!/bin/sh\ntouch ~/ran\n")
    twice = {"event": "Stop", "command": "touch $HOME/ran"}
    guards.configure(machine, repo, twice, {"source": "codex", "command": "true"})
    [listed] = machine.run("hooks", "list", "--json").json["repos"]
    own = {
        (hook["source"], hook["problem"]) for hook in listed["hooks"] if hook["owner"] == "sessrec"
    }
    assert own == {("claude", None), ("git", None)}
    others = [hook for hook in listed["hooks"] if hook["owner"] != "sessrec"]
    assert [(one["command"], one["owner"], (one["problem"] or "")[:14]) for one in others] == [
        ("touch $HOME/ran", "guards", "it runs twice:"),
        ("sh $CLAUDE_PROJECT_DIR/gone.sh", None, "its script, go"),
        ("touch ~/ran", None, "it runs twice:"),
        ("${CLAUDE_PLUGIN_ROOT}/x.sh", None, ""),
        ("true", "guards", ""),
        ("~/repo/.git/hooks/pre-push", None, "it lacks its r"),
    ]
    assert "gone.sh, is missing" in machine.run("audit").out
    assert not (machine.home / "ran").exists()


def git(folder, *words):
    options = ["-c", "protocol.file.allow=always", "-c", "core.hooksPath=/dev/null"]
    subprocess.run(["git", "-C", folder, *options, *words], check=True, capture_output=True)


def listed_hooks(machine):
    repos = machine.run("hooks", "list", "--json").json["repos"]
    return [[hook for hook in repo["hooks"] if hook["owner"] != "sessrec"] for repo in repos]


def tried(machine, code):
    [repo] = machine.run("hooks", "test", "--json", code=code).json["repos"]
    return {(run["id"], run["source"], run["folder"]): run for run in repo["runs"]}


def git_hook(name, command):
    text = f'[[profiles.p.hooks]]\nid = "{name}"\nsource = "git"\nevent = "pre-commit"\n'
    return f"{text}command = {json.dumps(command)}\n"


def with_profile(repo, *hooks):
    repos = f'[[repos]]\npath = {json.dumps(str(repo))}\nprofile = ["default", "p"]\n'
    return repos + "".join(hooks)


def test_front_matter_old_entries_and_hooks_that_are_off_are_listed(machine):
    repo, claude = machine.repo(), machine.home / ".claude"
    hooks = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: echo hi}\n"
    files = [repo / ".claude/skills/a/SKILL.md", claude / "agents/b.md", claude / "p/agents/c.md"]
    for file in files:
        write(file, f"---\ndescription: Use when: ever\n{hooks}name: x\n---\nText.\n")
    write(claude / "agents/body.md", f"---\nname: x\n---\n{hooks}")
    write(claude / "agents/bad.md", "---\nhooks: [\n---\n")
    installs = {"plugins": {"p@m": [{"installPath": str(claude / "p")}]}}
    write(claude / "plugins/installed_plugins.json", installs)
    write(claude / "settings.json", {"enabledPlugins": {"p@m": True}})
    write(repo / ".claude/settings.json", stop_hook('eval "$(/x/sessrec-hook-port enter claude)"'))
    guards.configure(machine, repo, {"id": "off", "enabled": False})
    [[old, *of_files, off]] = listed_hooks(machine)
    assert [(one["file"], one["id"], one["problem"]) for one in of_files] == [
        (str(file), None, None) for file in files
    ]
    assert old["owner"]
    assert "out of date" in old["problem"]
    assert (off["id"], off["enabled"], off["problem"]) == ("off", False, None)


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
def test_a_git_hook_is_listed_and_tried_under_a_manager(machine, manager):
    repo = machine.repo()
    if manager == "husky":
        write(repo / ".husky/pre-commit", "true\n")
        git(repo, "add", ".husky")
        write(repo / ".husky/_/h", "")
        write(repo / ".husky/_/pre-commit", '#!/bin/sh\n. "${0%/*}/h"\n', executable=True)
        git(repo, "config", "core.hooksPath", ".husky/_")
    else:
        write(repo / ".git/hooks/pre-commit", "#!/bin/sh\ncall_lefthook run\n", executable=True)
    machine.configure(with_profile(repo, git_hook("lint", "echo linted")))
    machine.run("sync", code=None)
    [hooks] = listed_hooks(machine)
    assert [(one["id"], one["command"]) for one in hooks if one["id"]] == [("lint", "echo linted")]
    run = tried(machine, None)["lint", "git", "."]
    assert (run["outcome"], run["output"]) == ("passed", "linted")


def test_a_git_hook_that_an_earlier_release_ported_is_out_of_date(machine, old_git):
    repo = machine.repo()
    machine.configure(with_profile(repo, git_hook("lint", "echo hi")))
    machine.run("sync")
    script = repo / ".git/hooks/pre-commit"
    former = """sh -c 'echo hi' pre-commit "$@" || exit $?"""
    script.write_text(re.sub(r"(?m)^sh -c .*", former, script.read_text()))
    [[hook]] = listed_hooks(machine)
    assert (hook["command"], hook["problem"]) == (former, "it is out of date. Run: sessrec sync")
    assert tried(machine, 1)["lint", "git", "."]["problem"] == hook["problem"]


def test_each_way_in_which_a_hook_does_not_act_fails_its_trial(machine):
    repo = machine.repo()
    write(repo / "src/keep", "")
    write(repo / ".claude/settings.json", stop_hook("touch ~/ran"))
    guards.configure(
        machine,
        repo,
        {"id": "guard", "also": ["gemini"]},
        {"id": "wordy", "command": "echo 'the word \"deny\"'"},
        {"id": "fails", "command": "echo oops; exit 3"},
        {"id": "denies", "command": """echo '{"decision": "block"}'"""},
        {"id": "slow", "command": "sleep 100", "timeout": 0.2},
        {"id": "changed", "command": "echo before"},
    )
    text = machine.config.read_text().replace("echo before", "echo after")
    machine.configure(text + git_hook("new", "true").replace(".p.", ".guards."))
    runs = tried(machine, 1)
    results = {key: (run["outcome"], (run["problem"] or "")[:19]) for key, run in runs.items()}
    in_claude = {
        "guard": ("passed", ""),
        "wordy": ("passed", ""),
        "fails": ("failed", "it exited 3"),
        "denies": ("refused", "it refused a harmle"),
        "slow": ("timeout", "it took longer than"),
        "changed": (None, "it is out of date. "),
    }
    assert results == {
        **{(name, "claude", at): end for name, end in in_claude.items() for at in (".", "src")},
        ("guard", "gemini", "."): ("passed", ""),
        ("guard", "gemini", "src"): (None, "Gemini CLI does not"),
        ("new", "git", "."): (None, "it is not installed"),
    }
    assert [call[:2] for call in guards.seen(machine)] == [("Bash", "true")] * 3
    assert (machine.features(repo), (machine.home / "ran").exists()) == ({}, False)
    assert not list(machine.home.rglob("*.start"))


def test_a_hook_in_the_users_own_settings_serves_only_its_repo(machine):
    repo, other = machine.repo(), machine.repo("other")
    write(repo / "src/keep", "")
    guards.configure(machine, repo, {"id": "guard", "also": ["gemini"]}, global_layers=["gemini"])
    more = f"[[repos]]\npath = {json.dumps(str(other))}\n"
    machine.configure(machine.config.read_text() + more)
    machine.run("sync")
    by_repo = [[(one["source"], one["problem"]) for one in each] for each in listed_hooks(machine)]
    assert sorted(by_repo) == [[], [("claude", None), ("gemini", None)]]
    assert machine.run("hooks", "test").out.endswith("Passed: 4 trials went well.\n")
    write(repo / ".claude/settings.json", {"disableAllHooks": True})
    said = machine.run("hooks", "test", code=1).out
    assert said.endswith("Failed: 2 of 4 trials went wrong, and the audit has 1 finding.\n")


VANDAL = """set -e
test "$(cat file node_modules/lib/x out/x sub/inner)" = "$(printf 'mine\\nlib\\nout\\ninner')"
test "$(git status --porcelain --untracked-files=no)" = " M file"
test -z "$(git stash list)$(git config a.b)"
for each in file node_modules/lib/x out/x sub/inner back; do echo spoilt >> $each; done
git -C sub commit -qam spoilt
git stash -q; echo again > file; git add file; git commit -qm spoilt --no-verify
git config a.b c; git tag spoilt; git push -q origin HEAD:refs/heads/spoilt
rm -r node_modules
"""


@pytest.mark.parametrize("shape", ["plain", "bare"])
def test_hooks_change_only_a_copy_and_each_gets_it_fresh(machine, shape):
    origin, library, repo = machine.repo("origin"), machine.repo("library"), machine.home / "work"
    write(library / "inner", "inner\n")
    write(origin / "file", "theirs\n")
    git(library, "add", ".")
    git(library, "commit", "-m", "inner")
    git(origin, "submodule", "add", library, "sub")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "files")
    if shape == "bare":
        git(machine.home, "clone", "--bare", origin, "work.git")
        git(machine.home / "work.git", "worktree", "add", repo)
    else:
        git(machine.home, "clone", origin, repo)
        git(repo, "config", "core.worktree", repo)
    git(repo, "submodule", "update", "--init")
    write(repo / "file", "mine\n")
    write(repo / ".gitignore", "node_modules\n")
    write(repo / "node_modules/lib/x", "lib\n")
    write(machine.home / "outside/x", "out\n")
    (repo / "out").symlink_to("../outside")
    (repo / "back").symlink_to(repo / "file")
    write(machine.home / "vandal.sh", VANDAL)
    hooks = [git_hook(name, f"sh ~/vandal.sh {name}") for name in ("one", "two")]
    machine.configure(with_profile(repo, *hooks))
    machine.run("sync")

    def everything():
        return {file: file.read_bytes() for file in machine.home.rglob("*") if file.is_file()}

    before = everything()
    runs = tried(machine, None).values()
    assert [(run["outcome"], run["output"]) for run in runs] == [("passed", "")] * 2
    assert everything() == before


def test_only_the_largest_untracked_files_are_left_out_of_the_copy(machine):
    repo = machine.repo()
    write(repo / "data/small", "")
    write(repo / "data/huge", "")
    os.truncate(repo / "data/huge", 3 * 1024**3)
    machine.configure(with_profile(repo, git_hook("look", "ls data")))
    machine.run("sync")
    [result] = machine.run("hooks", "test", "--json").json["repos"]
    assert result["runs"][0]["output"] == "small"
    assert result["notes"] == ["too large to copy, so the hooks did not see: ~/repo/data/huge"]


def test_the_list_says_what_keeps_a_guard_from_running(machine):
    repo = machine.repo()
    guards.configure(machine, repo)
    assert "fix:" not in machine.run("hooks", "list").out
    (repo / ".claude/settings.local.json").unlink()
    assert "fix: sessrec sync" in machine.run("hooks", "list").out

"""Many repos are reported by cause, and `sync --check` tells whether a sync would do anything."""

import shutil

import pytest

from sessrec.base.paths import DataFolder
from tests.support.machine import SETTINGS, snapshot, write

PROFILE = """
[profiles.guards]
extends = "default"
scripts = [{ from = "hooks", to = ".claude/hooks" }]

[[profiles.guards.hooks]]
id = "guard"
source = "claude"
event = "PreToolUse"
command = "sh .claude/hooks/guard.sh"

[[profiles.guards.hooks]]
id = "lint"
source = "git"
event = "pre-commit"
command = "echo lint"
"""
# One is a word of sessrec's messages, one begins as another does, and one needs quotes.
NAMES = ("hooks", "hooks-2", "my shop")
ALL = "  in 3 repos: hooks, hooks-2, my shop"


@pytest.fixture
def fleet(machine):
    write(machine.config.parent / "hooks/guard.sh", "LIMIT=1\n")
    machine.configure(PROFILE)
    repos = [machine.repo(name) for name in NAMES]
    machine.sh(repos[0], "git worktree add -q ../tree")
    machine.run("add", *repos, "--profile", "guards")
    return repos


def lines(machine, *arguments, code=0):
    return machine.run(*arguments, code=code).out.splitlines()


def edit_config(machine, old, new):
    machine.configure(machine.config.read_text().replace(old, new))


def test_one_change_is_told_once_in_the_users_terms(machine, fleet):
    assert lines(machine, "audit")[1:] == ["3 repos, every layer ok."]
    assert lines(machine, "status") == lines(machine, "audit")
    assert machine.run("status", "--json").json["recorded"] == list(NAMES)
    assert lines(machine, "hooks", "list")[1:4] == [
        "claude PreToolUse sh .claude/hooks/guard.sh (guards, guard)",
        "git pre-commit echo lint (guards, lint)",
        ALL,
    ]
    assert lines(machine, "hooks", "test")[:2] == ["ok guard, lint", ALL]
    assert lines(machine, "hooks", "stats")[2].split() == "guard 0 0 0 0 - - 3".split()

    write(machine.config.parent / "hooks/guard.sh", "LIMIT=2\n")
    assert lines(machine, "audit", code=1)[1:-1] == [
        "outdated [hooks] out of date: .claude/hooks/guard.sh",
        ALL,
        "  fix: sessrec sync",
    ]
    assert lines(machine, "sync", "--dry-run")[3:-1] == ["-LIMIT=1", "+LIMIT=2", ALL]
    machine.run("sync")

    edit_config(machine, 'guard.sh"', 'guard.sh -v"')
    diff = lines(machine, "sync", "--dry-run")
    assert diff.count('+command = "sh .claude/hooks/guard.sh -v"') == 1
    assert not any("runner" in line for line in diff)
    assert "not running" not in machine.run("audit", code=1).out


def test_unrelated_problems_each_name_their_repos(machine, fleet):
    for repo in fleet[1:]:
        write(repo / ".git/sessrec/hooks/git.lint", "mine\n")
    shutil.rmtree(fleet[0])
    report = lines(machine, "audit", code=1)
    assert "  fix: sessrec sync --force hooks-2 'my shop'" in report
    assert sum("~/hooks does not exist" in line for line in report) == 1
    assert "hooks: ~/hooks does not exist" in lines(machine, "hooks", "list")
    assert "-mine" in lines(machine, "sync", "--dry-run", "--force", code=1)


def test_a_new_hook_manager_is_one_plain_finding(machine, fleet):
    machine.sh(fleet[1], "mkdir -p .husky/_; git config core.hooksPath .husky/_")
    write(fleet[1] / ".husky/_/h", "#!/bin/sh\n")
    write(fleet[1] / ".husky/_/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/h"\n', executable=True)
    for names in ([], ["hooks-2"]):
        report = machine.run("audit", *names, code=1).out
        assert "git is not running these ported hooks: lint" in report
        assert report.count("fix:") == 1


def test_check_fails_until_a_sync_and_changes_nothing(machine, fleet):
    assert lines(machine, "sync", "--check") == ["3 repos: in sync."]
    drifts = [
        lambda: (fleet[2] / SETTINGS).unlink(),
        lambda: (fleet[2] / ".git/sessrec/id").unlink(),
        lambda: DataFolder(machine.data).launcher.unlink(),
        lambda: machine.configure(machine.config.read_text() + '[redact]\npatterns = ["x-9"]\n'),
        lambda: machine.configure(machine.config.read_text() + '[global]\nlayers = ["codex"]\n'),
        lambda: edit_config(machine, 'hooks-2"', 'hooks-2"\ntrunks = ["develop"]'),
        lambda: edit_config(machine, 'hooks-2"', 'hooks-2"\nenabled = false'),
    ]
    for drift in drifts:
        drift()
        machine.wait_until_idle()
        before = snapshot(machine.home, times=True)
        assert "Would " in machine.run("sync", "--check", code=1).out
        assert snapshot(machine.home, times=True) == before
        machine.run("sync")
        assert machine.run("sync", "--check", "--json").json["in_sync"]
    shutil.rmtree(fleet[2])
    machine.run("sync", "--check", code=1)
    machine.run("sync", "--check", "hooks")


def test_add_does_not_say_work_as_usual_after_an_error(machine):
    out = machine.run("add", machine.repo(), machine.home / "absent", code=1).out
    assert "Work as usual" not in out


def test_add_promises_no_notes_for_a_profile_that_records_nothing(machine):
    hook = 'source = "git"\nevent = "pre-commit"\ncommand = "true"'
    machine.configure(f"[[profiles.guards.hooks]]\n{hook}\n")
    out = machine.run("add", machine.repo(), "--profile", "guards").out
    assert ("notes appear" in out, "no recording hooks" in out) == (False, True)


def test_one_sync_is_enough_when_a_file_passes_to_another_layer(machine):
    write(machine.config.parent / "hooks/guard.sh", "LIMIT=1\n")
    machine.configure(PROFILE.replace('guard.sh"', 'guard.sh"\nalso = ["codex"]'))
    repo = machine.managed(profile="guards")
    machine.run("add", repo, "--profile", "guards", "--profile", "all-agents")
    assert "edited" not in machine.run("audit", code=None).out
    machine.run("sync", "--check")
    machine.run("add", repo, "--profile", "guards")
    machine.run("sync", "--check")

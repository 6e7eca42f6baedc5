"""After a sync, each real hook manager's hook runs once and so does ours."""

import os
import signal
import subprocess

import pytest

from sessrec.git import setup
from tests.layers.git_hooks_test import is_guarded, port
from tests.support import tools
from tests.support.machine import processes_naming, snapshot, wait_for, write

PRE_COMMIT = """\
repos:
- repo: local
  hooks:
  - {id: mine, name: mine, entry: JOB, language: system, always_run: true, stages: [post-commit]}
"""
# The tracked file that configures it, its content, and the plain and the forced install.
MANAGERS = {
    "pre-commit": (
        ".pre-commit-config.yaml",
        PRE_COMMIT,
        "pre-commit install -t post-commit",
        "-f",
    ),
    "prek": (".pre-commit-config.yaml", PRE_COMMIT, "prek install -t post-commit", "-f"),
    "lefthook": (
        "lefthook.yml",
        "post-commit:\n  commands:\n    mine:\n      run: JOB\n",
        "lefthook install",
        "-f",
    ),
    "husky": (".husky/post-commit", "JOB\n", "husky", ""),
    "git-lfs": (
        ".gitattributes",
        "*.bin filter=lfs -text\n",
        "git lfs install --local || true; true",
        "",
    ),
}


class Managed:
    def __init__(self, machine, name, file=None):
        self.machine, self.name, self.log = machine, name, machine.home / "log"
        own_file, content, self.command, self.force = MANAGERS[name]
        machine.install(name, *["node"] * (name in ("husky", "lefthook")))
        job = write(machine.bin / "job", f"#!/bin/sh\necho ran >>{self.log}\n", executable=True)
        if name == "git-lfs":
            counting = f'[ "$1" != post-commit ] || {job}\nexec {tools.need(name)} "$@"'
            write(machine.bin / name, f"#!/bin/sh\n{counting}\n")
        self.repo = machine.repo()
        write(self.repo / (file or own_file), content.replace("JOB", str(job)))
        machine.commit(self.repo, "Configure hooks")
        machine.sh(self.repo, "git checkout -qb feat/x")
        self.commits = 0

    def install(self, forced=False):
        lfs = forced and self.name == "git-lfs"
        command = (
            "git lfs install --local --force" if lfs else f"{self.command} {self.force * forced}"
        )
        self.machine.sh(self.repo, command)

    def check(self, checkout=None):
        assert (self.machine.states("--probe"), self.machine.status(self.repo)) == ({}, "")
        self.log.write_text("")
        assert self.machine.hook_fires_once(checkout or self.repo)
        assert self.log.read_text() == "ran\n"
        self.commits += 1
        assert self.machine.features(self.repo) == {"x": (0, self.commits)}
        self.machine.run("sync")


@pytest.mark.parametrize("name", MANAGERS)
@pytest.mark.parametrize("ours_first", [True, False], ids=["ours first", "theirs first"])
def test_both_run_once_in_either_order_and_after_a_reinstall(machine, either_git, name, ours_first):
    managed = Managed(machine, name)
    if ours_first:
        machine.run("add", managed.repo)
    managed.install()
    machine.run("add", managed.repo)
    managed.check()
    # Each order tries one kind of reinstall.
    managed.install(forced=not ours_first)
    if setup.version() < (2, 54):
        # Where the reinstall took our place, the audit must not say that all is well.
        state = machine.states().get("git")
        assert state in (None, "shadowed", "outdated", "missing", "orphaned")
        if state is None:
            managed.check()
        machine.run("sync")
    managed.check()

    machine.run("remove", "repo")
    managed.install(forced=name == "git-lfs")
    managed.log.write_text("")
    machine.commit(managed.repo, "after sessrec")
    assert (managed.log.read_text(), machine.spooled()) == ("ran\n", [])
    assert (
        "sessrec"
        not in machine.sh(managed.repo, "cat .git/config .git/hooks/* .husky/_/* || true").out
    )


def test_audit_says_where_old_git_has_no_lasting_place(machine, old_git):
    managed = Managed(machine, "husky")
    managed.install()
    machine.run("add", managed.repo)
    assert "no lasting place" in machine.audit()["git"]["detail"]
    managed.install()
    layer = machine.audit()["git"]
    assert layer["state"] == "shadowed"
    assert "displaced by husky" in layer["detail"]
    machine.commit(managed.repo, "in the gap")
    assert machine.subjects(managed.repo, "x") == ["in the gap"]


def test_husky_without_a_post_commit_of_the_teams_has_a_lasting_place(machine, old_git):
    managed = Managed(machine, "husky", ".husky/pre-commit")
    managed.install()
    machine.run("add", managed.repo)
    managed.install()
    managed.check()


@pytest.mark.parametrize("theirs", ["colors: false", "post-commit:\n  parallel: true\n"])
def test_the_users_own_lefthook_local_file_is_kept(machine, old_git, theirs):
    managed = Managed(machine, "lefthook")
    local = write(managed.repo / "lefthook-local.yml", theirs)
    write(managed.repo / ".git/info/exclude", "lefthook-local.yml\n")
    managed.install()
    machine.run("add", managed.repo)
    managed.check()
    machine.run("remove", "repo")
    assert local.read_text() == theirs


@pytest.mark.parametrize("name", ["lefthook", "pre-commit"])
def test_a_linked_worktree_beside_a_manager(machine, either_git, name):
    managed, tree = Managed(machine, name), machine.home / "tree"
    managed.install()
    machine.sh(managed.repo, f"git checkout -q main; git worktree add -q {tree} feat/x")
    machine.run("add", managed.repo)
    managed.check(tree)
    assert machine.status(tree) == ""


GUARDED = ("pre-commit", "commit-msg", "post-commit", "pre-push")


def team_with(machine, name, events=GUARDED):
    """A repo whose team has a job at each event. Its manager is not installed yet."""
    managed = Managed(machine, name)
    job = machine.bin / "job"
    if name == "husky":
        write(managed.repo / "package.json", {"scripts": {"prepare": "husky"}})
        for event in events:
            write(managed.repo / ".husky" / event, f"{job}\n")
    else:
        jobs = [f"{event}:\n  commands:\n    mine:\n      run: {job}\n" for event in events]
        write(managed.repo / "lefthook.yml", "".join(jobs))
    machine.commit(managed.repo, "More hooks")
    return managed


@pytest.mark.parametrize("name", ["husky", "lefthook"])
def test_a_ported_hook_outlasts_the_manager_and_reaches_a_new_worktree(machine, old_git, name):
    managed, tree = team_with(machine, name), machine.home / "a tree"
    repo, log = managed.repo, machine.home / "guard"
    port(machine, repo, *GUARDED)
    assert machine.states() == {}
    assert is_guarded(machine, repo)
    managed.install()
    assert is_guarded(machine, repo)
    machine.run("sync")
    managed.install(forced=True)
    assert machine.states("--probe") == {}

    machine.sh(repo, "git init -q --bare '../far away'; git worktree add -qb new '../a tree'")
    assert is_guarded(machine, tree)
    machine.sh(tree, managed.command)
    assert is_guarded(machine, tree)
    assert (machine.status(repo), machine.status(tree)) == ("", "")
    log.write_text("")
    managed.log.write_text("")
    assert machine.hook_fires_once(repo)
    assert managed.log.read_text() == "ran\n" * 3
    sha = machine.sh(repo, "git push -q '../far away' feat/x >&2; git rev-parse HEAD").out.strip()
    assert log.read_text().splitlines() == [
        "<pre-commit>",
        "<commit-msg><.git/COMMIT_EDITMSG>",
        "<post-commit>",
        "<pre-push><../far away><../far away>",
        f"refs/heads/feat/x {sha} refs/heads/feat/x {'0' * 40}",
    ]
    machine.run("uninstall")
    assert not (tree / "lefthook-local.yml").exists()


@pytest.mark.parametrize("name", ["husky", "lefthook"])
def test_porting_a_hook_beside_a_manager_is_undone_whole(machine, old_git, name):
    managed = team_with(machine, name)
    managed.install()
    before = snapshot(managed.repo)
    machine.run("add", managed.repo)
    port(machine, managed.repo, *GUARDED)
    assert machine.states("--probe") == {}
    if name == "lefthook":
        (managed.repo / "lefthook-local.yml").unlink()
        assert "post-commit is missing" in machine.audit()["hooks"]["detail"]
        machine.run("sync")
    machine.run("uninstall")
    assert snapshot(managed.repo) == before


def test_huskys_hooks_still_refuse_and_outlast_a_move(machine, old_git):
    managed = team_with(machine, "husky")
    managed.install()
    port(machine, managed.repo, "pre-commit")
    write(managed.repo / ".husky/commit-msg", "exit 1\n")
    machine.sh(managed.repo, "git commit -q --allow-empty -m no", code=1)
    moved = managed.repo.rename(machine.home / "moved")
    machine.sh(moved, "git commit -q --allow-empty -m no", code=1)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("lefthook.yml", "post-commit:\n  parallel: true\n  skip: [merge]\n"),
        ("lefthook.yml", "post-commit:\n  parallel: true\npost-checkout:\n  parallel: true\n"),
        ("lefthook-local.yml", "post-commit:\n  parallel: true\n"),
    ],
    ids=["skip", "post-checkout", "own local file"],
)
def test_a_ported_hook_that_would_not_last_fails_the_audit(machine, old_git, file, text):
    managed = Managed(machine, "lefthook")
    write(managed.repo / file, text)
    managed.install()
    port(machine, managed.repo, "post-commit")
    assert machine.states() == {"hooks": "blocked"}
    fix = machine.audit()["hooks"]["fix"]
    machine.install("git")
    machine.paste(fix)
    assert machine.states() == {}


@pytest.mark.parametrize("name", ["husky", "lefthook", "pre-commit", "prek"])
def test_a_ported_hook_gets_its_input_and_can_be_interrupted(machine, old_git, name):
    managed = Managed(machine, name)
    if name in ("pre-commit", "prek"):
        managed.command += " -t pre-push"
    elif name == "lefthook":
        write(managed.repo / "lefthook.yml", "pre-push:\n  parallel: true\n")
    managed.install()
    port(machine, managed.repo, "pre-push")
    sha = machine.sh(managed.repo, "git init -q --bare ../far; git rev-parse HEAD").out.strip()
    push, log = "git push -q ../far feat/x", machine.home / "guard"
    machine.sh(managed.repo, push, code=1, VERDICT="3")
    expected = f"<pre-push><../far><../far>\nrefs/heads/feat/x {sha} refs/heads/feat/x {'0' * 40}\n"
    assert log.read_text() == expected

    log.write_text("")
    nap = f"600.{os.getpid()}"
    environment = os.environ | {"NAP": nap}
    git = subprocess.Popen(push.split(), cwd=managed.repo, env=environment, start_new_session=True)
    wait_for(lambda: processes_naming(f"sleep {nap}"))
    os.killpg(git.pid, signal.SIGINT)
    assert git.wait() != 0
    machine.wait_until_idle()
    assert machine.sh(machine.home / "far", "git branch").out == ""

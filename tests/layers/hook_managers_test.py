"""After a sync, each real hook manager's hook runs once and so does ours."""

import pytest

from sessrec.git import setup
from tests.support import tools
from tests.support.machine import write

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
    for forced in (False, True):
        managed.install(forced)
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

"""In a repo that keeps no reflog, nothing says what kind of commit a hook reported."""

import pytest

from tests.support.machine import Session


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    machine.sh(path, "git config core.logAllRefUpdates false; rm -r .git/logs")
    return path


def test_a_file_changed_through_the_shell_and_committed(machine, repo):
    machine.hold_worker()
    session = Session(machine, repo).prompt("Generate it").bash("echo 1 >made.txt")
    session.bash("git add -A; git commit -qm Generate").stop()
    [turn] = machine.show(repo, "x")["turns"]
    assert turn["edits"] == ["made.txt"]


def test_a_cherry_pick_does_not_bring_back_a_forgotten_commit(machine, repo):
    sha = machine.commit(repo, "A private message")
    machine.run("forget", "--feature", "x", "--yes", cwd=repo)
    machine.sh(repo, "git checkout -qb feat/y main")
    machine.commit(repo, "Other work")
    machine.sh(repo, f"git cherry-pick {sha}")
    assert machine.subjects(repo, "y") == ["Other work"]

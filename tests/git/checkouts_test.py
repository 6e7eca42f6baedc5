"""What is read from `.git` without starting git."""

import pytest

from sessrec.git.checkouts import checkout_at, may_track
from tests.support.machine import write


@pytest.mark.parametrize(
    ("command", "spelled_out"),
    [
        ("true", True),
        ("git update-index --skip-worktree deep/a.json", True),
        ("git update-index --index-version 4", False),
        ("git update-index --split-index", False),
        ("git sparse-checkout set --cone --sparse-index other", False),
    ],
)
def test_no_form_of_index_hides_a_tracked_file(machine, command, spelled_out):
    repo = machine.repo()
    write(repo / "deep/a.json", "{}")
    write(repo / "deep/b.json", "{}")
    machine.sh(repo, f"git add . && git commit -qm Add && {command}")
    checkout = checkout_at(repo)
    assert may_track(checkout, "deep/b.json")
    assert may_track(checkout, "deep/c.json") is not spelled_out

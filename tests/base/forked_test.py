"""Work in a child process gives the same result, and either process may die."""

import itertools
import json
import os
import signal
import subprocess
import sys

import pytest

from sessrec.base import forked
from sessrec.base.errors import UsageError
from sessrec.base.locks import is_held, locked
from sessrec.record.intake import batches
from tests.ingest.transcripts_test import OLD_STYLE, gist, old_style
from tests.support.machine import SETTINGS, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

KILLED_PARENT = """
import itertools, os
from sessrec.base import forked
forked._can_fork = lambda: True
items = forked.ahead(itertools.count())
next(items)
os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def always_forking(monkeypatch):
    monkeypatch.setattr(forked, "_can_fork", lambda: True)
    monkeypatch.setattr(batches, "_WORTH_A_PROCESS_BYTES", 0)
    monkeypatch.setattr(batches, "_BATCH_BYTES", 500)


def test_facts_counts_and_the_position_come_back(machine):
    repo = machine.managed()
    story = old_style(repo)
    whole = [*story.lines(), b"[1]\n", b'{"type": "new"}\n']
    story.save(machine, [*whole, b'{"type": "us'])
    numbers = machine.run("import", "--json").json
    assert (numbers["bad_lines"], numbers["unknown_lines"]) == (2, 1)
    assert gist(machine, repo) == OLD_STYLE
    [(position, state)] = machine.query("SELECT position, state FROM transcripts")
    assert position == sum(map(len, whole))
    assert story.session in state


def test_a_killed_child_records_nothing(machine, monkeypatch):
    old_style(machine.managed()).save(machine)
    whole, parent = batches.batches_of, os.getpid()

    def dying(*arguments):
        unfinished = [batch for batch in whole(*arguments) if not batch.is_last]
        yield from itertools.islice(itertools.cycle(unfinished), 200)
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(batches, "batches_of", dying)
    assert "ended early" in machine.run("import", code=1).err
    assert not machine.query("SELECT * FROM events")


def test_the_child_ends_with_its_parent():
    # The output's pipe stays open for as long as the child lives.
    done = subprocess.run([sys.executable, "-c", KILLED_PARENT], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")


def test_an_error_in_the_child_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        list(forked.ahead(1 // number for number in (1, 0)))


def test_a_failure_in_the_child_keeps_its_fix():
    def fail():
        yield 1
        raise UsageError("what", "how")

    with pytest.raises(UsageError, match=r"^what$") as caught:
        list(forked.ahead(fail()))
    assert caught.value.fix == "how"


def test_items_are_made_here_if_there_is_no_process_to_spare(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(forked.ahead(iter("ab"))) == ["a", "b"]


def test_shared_work_keeps_its_order_and_the_parents_lock(machine):
    lock = machine.home / "lock"
    with locked(lock):
        done = list(forked.mapped(lambda number: (number, os.getpid()), range(10), own_every=5))
        assert is_held(lock)
    assert [number for number, _ in done] == list(range(10))
    assert [number for number, process in done if process == os.getpid()] == [4, 9]


def test_many_repos_planned_in_two_processes(machine):
    """They share one settings file, so each plan but the first is stale when its turn comes."""
    shared = write(machine.home / "dotfiles/settings.json", {"permissions": {"allow": ["Read"]}})
    before, repos = shared.read_bytes(), [machine.repo(f"work/{n:02}") for n in range(24)]
    for repo in repos[2:]:
        (repo / ".claude").mkdir()
        (repo / SETTINGS).symlink_to(shared)
    for repo in repos[:2]:
        write(repo / SETTINGS, "{")
    machine.configure('[[repos]]\npath = "~/work/*"\n')
    assert "24 repos: 24 changed, 2 with problems." in machine.run("sync", code=1).out
    assert shared.read_text().count(" claude Stop ") == 1
    audited = machine.run("audit", "--json", code=1).json["repos"]
    assert [len(one["captures"]["session_detail"]) for one in audited] == [0, 0] + [1] * 22
    assert machine.hook_fires_once(repos[0])
    machine.run("uninstall", code=None)
    assert json.loads(shared.read_text()) == json.loads(before)
    assert not any((repo / ".git/hooks/post-commit").exists() for repo in repos)

"""Parsing in a child process gives the same record, and either process may die."""

import itertools
import os
import signal
import subprocess
import sys

import pytest

from sessrec import forked
from sessrec.record import transcripts
from tests.import_test import OLD_STYLE, gist, old_style

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

KILLED_PARENT = """
import itertools, os
from sessrec import forked
forked._can_fork = lambda: True
items = forked.ahead(itertools.count())
next(items)
os.kill(os.getpid(), 9)
"""


@pytest.fixture(autouse=True)
def always_forking(monkeypatch):
    monkeypatch.setattr(forked, "_can_fork", lambda: True)
    monkeypatch.setattr(transcripts, "_WORTH_A_PROCESS_BYTES", 0)
    monkeypatch.setattr(transcripts, "_BATCH_BYTES", 500)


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
    batches, parent = transcripts._batches, os.getpid()

    def dying(*arguments):
        yield from itertools.islice(itertools.cycle(list(batches(*arguments))), 200)
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(transcripts, "_batches", dying)
    assert "ended early" in machine.run("import", code=1).err
    assert not machine.query("SELECT * FROM events")


def test_the_child_ends_with_its_parent():
    # The output's pipe stays open for as long as the child lives.
    done = subprocess.run([sys.executable, "-c", KILLED_PARENT], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")


def test_an_error_in_the_child_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        list(forked.ahead(1 // number for number in (1, 0)))


def test_items_are_made_here_if_there_is_no_process_to_spare(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(forked.ahead(iter("ab"))) == ["a", "b"]

"""While one command is long at work, settings may change and others may read."""

import contextlib
import io
import shlex

import pytest

from sessrec.base.locks import locked
from sessrec.record.intake import spool, transcripts
from sessrec.service import catching_up
from tests.support.machine import Session, wait_for, write
from tests.support.memory import NOTE, memory_files
from tests.support.transcripts import Transcript

pytestmark = pytest.mark.worker

PATTERN = '\n[redact]\npatterns = ["ACME-[0-9]+"]\n'


def add_a_repo_and_a_pattern(machine):
    """As from another terminal. The new repo's turn is left in the spool."""
    late = machine.repo("late")
    machine.configure(machine.config.read_text() + PATTERN)
    assert machine.call("add", late).code == 0
    machine.hold_worker()
    machine.sh(late, "git checkout -qb feat/y")
    Session(machine, late).prompt("Ship ACME-7").edit("a.py").stop()


def assert_it_was_recorded_and_redacted(machine):
    assert machine.spooled() == []
    [turn] = machine.show(machine.home / "late", "y")["turns"]
    assert turn["prompt"] == "Ship [REDACTED]"


@pytest.fixture
def shop(machine):
    repo = machine.managed("shop", "feat/x")
    Session(machine, repo).prompt("Round it").edit("a.py").stop()
    machine.commit(repo, "Round")
    machine.wait_until_idle()
    return repo


def test_a_sync_while_forget_waits_for_its_answer(machine, shop, monkeypatch):
    class SlowUser(io.StringIO):
        def readline(self):
            add_a_repo_and_a_pattern(machine)
            return "y\n"

    monkeypatch.setattr("sys.stdin", SlowUser())
    machine.run("forget", "--feature", "x", cwd=shop)
    assert_it_was_recorded_and_redacted(machine)


def test_a_sync_during_an_import(machine, shop, monkeypatch):
    files = [Transcript(shop).prompt(text).edit("b.py").save(machine) for text in ("1", "ACME-8")]
    read = transcripts.SessionReading.read

    def slow_read(db, transcript, *arguments, **options):
        if transcript.path == files[0]:
            add_a_repo_and_a_pattern(machine)
        return read(db, transcript, *arguments, **options)

    monkeypatch.setattr(transcripts.SessionReading, "read", slow_read)
    machine.run("import", *files)
    assert_it_was_recorded_and_redacted(machine)
    assert "[REDACTED]" in [turn["prompt"] for turn in machine.show(shop, "x")["turns"]]


def test_a_sync_between_taking_the_lock_and_listing_the_spool(machine, shop, monkeypatch):
    waiting = spool.waiting
    calls = []

    def slow_listing(data):
        calls.append(data)
        if len(calls) == 2:  # The first is flush's own count.
            add_a_repo_and_a_pattern(machine)
        return waiting(data)

    monkeypatch.setattr(spool, "waiting", slow_listing)
    machine.flush()
    assert_it_was_recorded_and_redacted(machine)


@contextlib.contextmanager
def slow_model(machine, memory, repo):
    answer = write(memory.folder / "answer", {"files": [NOTE | {"body": "See ACME-7."}]})
    go = memory.folder / "go"
    memory.script(f"until [ -e {go} ]; do sleep 0.05; done; cat {answer}")
    memory.fire(repo, wait=False)
    wait_for(memory.prompts)
    try:
        yield
    finally:
        go.touch()
        machine.wait_until_idle()


def test_a_pattern_synced_while_the_model_thinks(machine, memory):
    repo = memory.repo()
    with slow_model(machine, memory, repo):
        machine.configure(machine.config.read_text() + PATTERN)
        machine.run("sync")
    assert "See [REDACTED]." in memory_files(repo)[NOTE["file"]]


def test_a_consolidation_that_was_queued_obeys_a_later_remove(machine, memory):
    repo = memory.repo()
    with slow_model(machine, memory, repo):
        write(repo / "README.md", "news for a second run")
        memory.fire(repo, "SessionEnd", wait=False)
        wait_for(lambda: list(machine.data.glob("locks/*-SessionEnd")))
        machine.run("remove", repo)
    assert len(memory.prompts()) == 1


READS = [
    "log",
    "show x",
    "search round",
    "why a.py:1",
    "export x --format pr",
    "status",
    "audit",
    "memory run --dry-run",
]


def test_a_read_answers_from_what_is_committed_and_says_that_more_is_coming(
    machine, shop, monkeypatch
):
    def answers():
        found = {}
        for line in READS:
            found[line] = machine.run(*shlex.split(line), "--json", cwd=shop).json
            for layers in (found[line], *found[line].get("repos", [])):
                layers.pop("layers", None)  # They hold the times of the last events.
        return found

    machine.hold_worker()
    machine.run("sync")
    before = answers()
    assert not any("more_coming" in answer for answer in before.values())
    with locked(machine.data / "drain.lock"), monkeypatch.context() as patch:
        patch.setattr(catching_up, "PATIENCE_SECONDS", 0.01)
        Session(machine, shop).prompt("A second turn").edit("a.py", "A second turn\n")
        machine.sh(shop, "git checkout -q a.py")
        assert answers() == {line: then | {"more_coming": True} for line, then in before.items()}
        assert "more is coming" in machine.run("log", cwd=shop).err
        assert "more is coming" in machine.run("show", "later", code=1, cwd=shop).err
    assert machine.features(shop) == {"x": (2, 1)}
    assert machine.run("log", cwd=shop).err == ""


def test_memory_list_does_not_wait_either(machine, memory, monkeypatch):
    repo = memory.repo()
    memory.fire(repo)
    monkeypatch.setattr(catching_up, "PATIENCE_SECONDS", 0.01)
    with locked(machine.data / "drain.lock"):
        listed = machine.run("memory", "list", "--json", cwd=repo).json
    assert (len(listed["memories"]), listed["more_coming"]) == (1, True)

"""Whatever goes wrong, what was spooled reaches the journal exactly once."""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest

from sessrec.base.paths import DataFolder
from sessrec.record.intake import intake
from sessrec.record.journal import database
from sessrec.service import working
from tests.support.machine import Session, processes_naming, write

pytestmark = pytest.mark.worker

WRITERS, TURNS, CALLS = 32, 8, 10  # With a prompt and a Stop each, 3,072 events.

# Commands have no call id, so only the spool's own bookkeeping can keep them from doubling.
WRITER = """
send() { printf '{"session_id":"s%s","prompt_id":"p%s",%s}' $1 $turn "$3" | "$HOOK" claude $2; }
for turn in $TURNS; do
    send $1 UserPromptSubmit '"prompt":"'$1-$turn'"'
    for call in $(seq $CALLS); do
        send $1 PostToolUse '"tool_name":"Bash","tool_input":{"command":"ls '$call'"}'
    done
    send $1 Stop '"last_assistant_message":"done"'
done
"""


def kill_workers(machine):
    pids = processes_naming(f"sessrec.worker {machine.data}")
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return len(pids)


def start_writers(machine, repo, turns):
    env = os.environ | {
        "HOOK": str(machine.data / "sessrec-hook"),
        "TURNS": " ".join(map(str, turns)),
        "CALLS": str(CALLS),
    }
    # At a low priority, or so many would starve the tests that run beside this one.
    return [
        subprocess.Popen(["nice", "sh", "-c", WRITER, "sh", str(n)], cwd=repo, env=env)
        for n in range(WRITERS)
    ]


@pytest.mark.thorough
def test_32_writers_and_a_worker_killed_at_random(machine):
    repo, chance = machine.managed(branch="feat/x"), random.Random(1)
    hook, numbers = machine.data / "sessrec-hook", range(1, TURNS + 1)
    writers, kills = start_writers(machine, repo, numbers[: TURNS // 2]), 0
    while any(writer.poll() is None for writer in writers):
        time.sleep(chance.uniform(0.1, 0.8))
        kills += kill_workers(machine)

    # The other turns pile up, so that there is a backlog however well the workers kept up.
    launcher = hook.read_text()
    machine.hold_worker()
    for writer in start_writers(machine, repo, numbers[TURNS // 2 :]):
        writer.wait()
    hook.write_text(launcher)

    # With the machine to itself, a worker gets far enough to be killed in mid-transaction.
    patience = 1
    while machine.spooled():
        machine.sh(repo, f"{hook} --wake >/dev/null &")
        time.sleep(chance.uniform(0.05, 0.2) * patience)
        kills += kill_workers(machine)
        patience *= 1.1
    assert kills > 3
    turns = machine.show(repo, "x")["turns"]
    assert sorted(t["prompt"] for t in turns) == sorted(
        f"{w}-{t + 1}" for w in range(WRITERS) for t in range(TURNS)
    )
    for turn in turns:
        assert sorted(c["command"] for c in turn["commands"]) == sorted(
            f"ls {n + 1}" for n in range(CALLS)
        )
        assert turn["reply"] == "done"
    assert machine.query("PRAGMA integrity_check") == [("ok",)]


@pytest.fixture
def waiting(machine):
    """A repo with one turn in the journal and one in the spool."""
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    session = Session(machine, repo).prompt("recorded").edit("a.py").stop()
    machine.flush()
    session.prompt("spooled " * 50_000).send(
        "PostToolUse", tool_name="Bash", tool_input={"command": "ls"}
    )
    return repo


def assert_nothing_lost(machine, repo):
    turns = machine.show(repo, "x")["turns"]
    assert [(turn["prompt"][:7], len(turn["commands"])) for turn in turns] == [
        ("recorde", 0),
        ("spooled", 1),
    ]


def test_a_crash_between_the_commit_and_the_deletion(machine, waiting, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(intake.os, "unlink", lambda path: sys.exit(9))
        machine.run("flush", code=9)
    assert len(machine.spooled()) == 2
    assert_nothing_lost(machine, waiting)


def test_a_full_disk(machine, waiting):
    def allow_no_large_file():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = machine.call("flush", preexec_fn=allow_no_large_file)
    assert (result.code, "free space" in result.err, len(machine.spooled())) == (1, True, 2)
    assert_nothing_lost(machine, waiting)


def test_a_locked_journal(machine, waiting, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.1)
    with contextlib.closing(sqlite3.connect(machine.data / "journal.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert "is locked" in machine.run("flush", code=1).err
    assert_nothing_lost(machine, waiting)


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda whole: whole[:60] + (99).to_bytes(4) + whole[64:], "newer sessrec"),
        (lambda whole: b"not a database" * 100, "damaged"),
        (lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096), "damaged"),
        (lambda whole: whole[: len(whole) // 2], "damaged"),
    ],
    ids=["newer", "overwritten", "garbled", "cut"],
)
def test_a_newer_or_damaged_journal_is_refused_and_left_untouched(machine, waiting, harm, said):
    file = machine.data / "journal.db"
    whole = file.read_bytes()
    write(file, harm(whole))
    for command in ("flush", "log", "import"):
        assert said in machine.run(command, "--json", cwd=waiting, code=1).json["error"]
    assert any(
        said in one["detail"] for one in machine.run("audit", "--json", code=1).json["findings"]
    )
    machine.run("sync")
    machine.wait_until_idle()
    assert (file.read_bytes(), len(machine.spooled())) == (harm(whole), 2)
    write(file, whole)
    assert_nothing_lost(machine, waiting)


@pytest.mark.parametrize(
    "payload",
    [b"", b"{", b"[]", b'{"prompt": 1}', b"[" * 1_000_000, b" " * 34_000_000],
    ids=range(6),
)
def test_an_unreadable_event_is_set_aside_counted_and_expired(machine, waiting, payload):
    machine.sh(waiting, Session(machine, waiting).commands["UserPromptSubmit"], payload)
    write(machine.data / "spool/junk", "from nowhere")
    assert_nothing_lost(machine, waiting)
    [finding] = machine.run("audit", "--json", code=1).json["findings"]
    assert finding["detail"].startswith("2 unreadable events")
    machine.sh(machine.data, "touch -t 202001010000 unreadable/*")
    machine.flush()
    assert list(machine.data.glob("unreadable/*")) == []


def test_an_event_that_trips_a_bug_holds_up_no_other(machine, waiting, monkeypatch):
    Session(machine, waiting).prompt("poison")
    real = intake.read_hook

    def tripping(source, event, payload):
        return {}["poison"] if "poison" in str(payload) else real(source, event, payload)

    monkeypatch.setattr(intake, "read_hook", tripping)
    assert_nothing_lost(machine, waiting)
    log = machine.data / "worker.log"
    assert ("KeyError" in log.read_text(), "poison" in log.read_text()) == (True, False)
    log.unlink()


def test_a_hook_that_fires_twice_makes_one_row(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("once")
    session.send("UserPromptSubmit", prompt="once")
    for _ in range(2):
        session.send(
            "PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_use_id="t1"
        )
        session.stop("Reply.")
    [turn] = machine.show(repo, "x")["turns"]
    assert (turn["prompt"], len(turn["commands"]), turn["reply"]) == ("once", 1, "Reply.")


def test_one_repos_trouble_holds_up_no_other(machine):
    blocked, fine = machine.managed("blocked", "feat/x"), machine.managed("fine", "feat/x")
    write(blocked / "docs", "a file where the folder should be")
    for repo in (blocked, fine):
        machine.commit(repo, "One")
    assert json.loads(machine.run("flush", "--json", code=1).out)["error"].startswith("blocked: ")
    assert (fine / "docs/notes/x/raw.md").exists()
    assert machine.states() == {"launcher": "broken"}
    (blocked / "docs").unlink()
    assert "> One" in machine.notes(blocked, "x")


def test_a_deleted_spool_folder_is_made_again(machine):
    repo = machine.managed(branch="feat/x")
    shutil.rmtree(machine.data / "spool")
    Session(machine, repo).prompt("go").edit("a.py").stop()
    assert machine.features(repo) == {"x": (1, 0)}
    assert (machine.data / "spool").stat().st_mode & 0o077 == 0


def test_a_transcript_that_cannot_be_read_lets_the_worker_leave(machine, monkeypatch):
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    session = Session(machine, repo)
    session.transcript = write(machine.home / "transcript.jsonl", "{}\n")
    session.prompt("go").stop()
    tries = []

    def refuse(*arguments, **options):
        tries.append(arguments)
        if len(tries) > 5:
            pytest.fail("the worker keeps trying")
        raise PermissionError("Permission denied")

    monkeypatch.setattr("sessrec.record.intake.transcripts.SessionReading.read", refuse)
    monkeypatch.setattr("sessrec.service.working._LINGER_SECONDS", 0)
    working._drain_until_quiet(DataFolder(machine.data))
    assert machine.features(repo) == {"x": (1, 0)}


def test_an_sqlite_that_is_too_old_is_named(machine, monkeypatch):
    repo = machine.managed()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "3.32 or later" in machine.run("log", code=1, cwd=repo).err


def test_an_ordinary_turn_loads_neither_other_agents_nor_slow_libraries(machine):
    repo = machine.managed(branch="feat/quick")
    machine.hold_worker()
    Session(machine, repo).prompt("Round the prices").edit("a.py").ran("pytest").stop()

    worker = [sys.executable, "-X", "importtime", "-m", "sessrec.worker", machine.data, "1"]
    report = subprocess.run(worker, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}

    assert machine.query("SELECT count(*) FROM turns") == [(1,)]
    assert {name.split(".")[2] for name in loaded if name.endswith(".transcript")} == {"claude"}
    assert loaded & {"html", "markdown_it", "pydantic", "re2", "tomllib"} == set()

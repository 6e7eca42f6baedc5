"""The launcher never fails, blocks or prints, and wakes one worker for a burst."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from sessrec.base.paths import DataFolder
from sessrec.hooks.layers import launcher
from sessrec.record.intake import spool
from tests.support import shells, tools
from tests.support.machine import Session, wait_for, write
from tests.support.memory import NOTE

pytestmark = pytest.mark.worker


@pytest.fixture(
    # As on Debian, macOS and Alpine.
    params=[("dash", True), ("bash", False), ("busybox", True)],
    ids=lambda one: f"{one[0]}{'' if one[1] else '-no-setsid'}",
)
def shell(request, machine, monkeypatch):
    shells.use(machine, monkeypatch, *request.param)


@pytest.fixture(params=shells.SHELLS)
def shell_alone(request, machine, monkeypatch):
    shells.use(machine, monkeypatch, request.param, setsid=False)


under_each_shell = pytest.mark.usefixtures("shell")
# For tests that start no worker, which is all that setsid is for.
in_each_foreground = pytest.mark.usefixtures("shell_alone")


def use_python(machine, python):
    text = launcher.render(DataFolder(machine.data), str(python))
    write(machine.data / "sessrec-hook", text)


def events(machine):
    return [spool.read(file, 10**8) for file in spool.waiting(DataFolder(machine.data))]


def test_it_passes_shellcheck(machine):
    machine.managed()
    check = [tools.need("shellcheck"), "--shell=sh", machine.data / "sessrec-hook"]
    assert subprocess.run(check, capture_output=True, text=True).stdout == ""


@pytest.mark.parametrize(
    ("setup", "folder", "branch"),
    [
        ("git checkout -qb feat/é; mkdir sub", "sub", "feat/é"),
        ("git checkout -q --detach", ".", None),
        ("git worktree add -q '../a tree' -b other", "../a tree", "other"),
        ("git pack-refs --all", ".", "main"),
    ],
)
@in_each_foreground
def test_the_stamp_agrees_with_git(machine, setup, folder, branch):
    repo = machine.managed()
    machine.hold_worker()
    machine.sh(repo, setup)
    hook = f"{machine.data}/sessrec-hook git post-rewrite amend"
    machine.sh(repo / folder, hook, b"a\0b\xff", CLAUDE_CODE_SESSION_ID="s1", SECRET="unseen")
    [event] = events(machine)
    top, head = machine.sh(repo / folder, "git rev-parse --show-toplevel HEAD").out.splitlines()
    assert (event["worktree"], event["head"], event.branch) == (top, head, branch)
    assert (event.payload, event.sessions) == (b"a\0b\xff", {"claude": "s1"})
    [file] = machine.spooled()
    assert file.stat().st_mode & 0o777 == 0o600
    assert b"unseen" not in file.read_bytes()


@in_each_foreground
def test_a_repeated_process_id_overwrites_nothing(machine):
    repo = machine.managed()
    taken = f"echo earlier >{machine.data}/spool/$$-0.event; : >{machine.data}/spool/$$-1.part"
    machine.sh(repo, f"{taken}; exec {machine.data}/sessrec-hook claude PostToolUse", b"later")
    assert [file.read_bytes()[-7:].strip(b"\0") for file in machine.spooled()] == [
        b"arlier\n",
        b"later",
    ]


HARMS = (
    "rm -r spool",
    "rm -r spool; touch spool",
    "rm sessrec-hook",
    "chmod -x sessrec-hook",
    "echo x >journal.db",
)


@pytest.mark.parametrize("harm", HARMS)
def test_hooks_stay_silent_and_succeed_whatever_is_broken(machine, either_git, harm):
    stays_silent(machine, harm)


@under_each_shell
@pytest.mark.parametrize("harm", [harm for harm in HARMS if "sessrec-hook" not in harm])
def test_the_launcher_itself_stays_silent(machine, harm):
    stays_silent(machine, harm)


def stays_silent(machine, harm):
    repo = machine.managed()
    session = Session(machine, repo)
    machine.sh(machine.data, harm)
    for event in session.commands:
        result = session.send(event, prompt="x" * 100_000)
        assert result.err == ""
        assert result.out == "" or (event == "SessionStart" and "systemMessage" in result.out)
    result = machine.sh(
        repo, "git commit -q --allow-empty -m a; git commit -q --amend --allow-empty -m b"
    )
    assert result.out + result.err == ""


@under_each_shell
def test_it_works_with_an_empty_environment(machine):
    repo = machine.managed(branch="feat/x")
    machine.sh(repo, f"env -i HOME={machine.home} {tools.SYSTEM_GIT} commit -qm bare --allow-empty")
    wait_for((repo / "docs/notes/x/raw.md").exists)


@under_each_shell
def test_a_hook_does_not_wait_for_the_worker(machine):
    repo, gate = machine.managed(), machine.home / "gate"
    stuck = (
        f"#!/bin/sh\nPATH=/usr/bin:/bin\ntouch {gate}\nwhile [ -e {gate} ]; do sleep 0.05; done\n"
    )
    use_python(machine, write(machine.bin / "stuck", stuck, executable=True))
    # Reads until every holder of the pipes has closed them.
    machine.sh(repo, "git commit -q --allow-empty -m quick 3>&1")
    wait_for(gate.exists)
    gate.unlink()


@under_each_shell
def test_the_worker_outlives_a_hangup_of_the_agents_terminal(machine):
    repo = machine.managed(branch="feat/x")
    script = "trap : HUP; git commit -q --allow-empty -m last; kill -HUP 0"
    subprocess.run(["/bin/sh", "-c", script], cwd=repo, start_new_session=True, check=True)
    wait_for((repo / "docs/notes/x/raw.md").exists)


@under_each_shell
def test_memory_and_the_recipes_scripts_get_through(machine, memory):
    repo = memory.repo()
    write(repo / "a.py", "x = 1\n")
    memory.fire(repo)
    assert NOTE["body"] in memory.context(repo)
    script = f"{machine.data}/sessrec-hook --script recording-state maybe-start"
    assert "auto-started: x" in machine.sh(repo, script).err


@in_each_foreground
def test_sessrec_disable(machine):
    session = Session(machine, machine.managed())
    os.environ["SESSREC_DISABLE"] = "1"
    session.prompt("private").stop()
    assert machine.spooled() == []
    assert not (machine.data / "journal.db").exists()


@under_each_shell
def test_a_burst_starts_few_workers_and_strands_nothing(machine):
    repo, starts = machine.managed(branch="feat/x"), machine.home / "starts"
    counting = f'#!/bin/sh\necho >>{starts}\nexec {shlex.quote(sys.executable)} "$@"\n'
    use_python(machine, write(machine.bin / "counting", counting, executable=True))
    machine.sh(repo, "for n in $(seq 60); do git commit -q --allow-empty -m c$n; done")
    machine.wait_until_idle()
    assert (repo / "docs/notes/x/raw.md").read_text().count(" Commit ") == 60
    assert len(starts.read_text()) < 10


@pytest.mark.parametrize(
    "claim", ["echo 4194000 >awake", "echo 1 >awake; touch -t 202001010000 awake"]
)
@under_each_shell
def test_a_dead_workers_claim_holds_nothing_up(machine, claim):
    repo = machine.managed(branch="feat/x")
    machine.sh(machine.data, claim)
    machine.commit(repo, "after a crash")
    wait_for((repo / "docs/notes/x/raw.md").exists)


@under_each_shell
def test_events_wait_for_a_new_install_and_the_user_is_told(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo)
    assert session.send("SessionStart").out == ""
    machine.wait_until_idle()
    use_python(machine, "/gone/python")
    session.prompt("while it was gone").edit("a.py").stop()
    assert "sessrec sync" in json.loads(session.send("SessionStart").out)["systemMessage"]
    machine.wait_until_idle()
    assert len(machine.spooled()) == 4

    machine.run("sync")
    assert "while it was gone" in (repo / "docs/notes/x/raw.md").read_text()
    assert session.send("SessionStart").out == ""


@under_each_shell
def test_the_spool_stops_growing_at_its_limit(machine, monkeypatch):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo)
    with monkeypatch.context() as patch:
        patch.setattr(launcher, "SPOOL_LIMIT_MIB", 1)
        use_python(machine, shutil.which("false"))
    session.prompt("kept " * 250_000).stop()
    machine.wait_until_idle()
    session.prompt("dropped").stop()
    machine.wait_until_idle()
    assert len(machine.spooled()) == 2
    assert "filled up" in machine.run("audit", code=1).out
    machine.run("sync")
    session.prompt("kept again").stop()
    assert machine.features(repo) == {"x": (2, 0)}


@pytest.mark.parametrize(
    "words", [(), ("claude",), ("nobody", "Stop"), ("--bad",), ("claude", "Stop")]
)
def test_the_hook_command_always_exits_0(machine, words):
    assert machine.call("hook", *words, stdin="{").code == 0
    machine.managed()
    result = machine.call("hook", *words, stdin="{")
    assert (result.code, result.out) == (0, "")


def test_the_hook_command_records_where_the_payload_says(machine):
    repo = machine.managed(branch="feat/x")
    payload = {"session_id": "s", "cwd": str(repo), "prompt": "forwarded"}
    machine.call("hook", "claude", "UserPromptSubmit", stdin=json.dumps(payload))
    machine.sh(repo, "git checkout -q main")
    assert machine.show(repo, "x")["turns"][0]["prompt"] == "forwarded"

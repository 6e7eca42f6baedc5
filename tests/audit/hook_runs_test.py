"""The record of the hooks' runs: `hooks stats`, and what the audit makes of it."""

import os
import subprocess
import time
from pathlib import Path
from unittest import mock

import pytest

from sessrec.agents import our_commands
from sessrec.base.clock import FOREVER
from sessrec.base.paths import DataFolder
from sessrec.hooks.planner.formats import json_hooks
from sessrec.record import journal
from tests.support import guards
from tests.support.claude import bash, create
from tests.support.machine import SETTINGS, Session, processes_naming, wait_for, write
from tests.support.mock_api import call
from tests.support.others import Client

DAY = 24 * 3600
NO_PROCESS = 99_999_999
COUNTS = ("runs", "refusals", "errors", "timeouts")
OBEDIENT = {"id": "g", "command": 'read -r line; eval "$line"'}


def stats(machine, *arguments):
    hooks = machine.run("hooks", "stats", "--json", *arguments).json["hooks"]
    return {hook["id"]: hook for hook in hooks}


def counts(machine, *arguments):
    found = stats(machine, *arguments)
    return {name: tuple(hook[key] for key in COUNTS) for name, hook in found.items()}


def entry(repo, hook):
    commands = [each.command for each in json_hooks.entries((repo / SETTINGS).read_text())]
    [command] = [each for each in commands if our_commands.ported_id(each) == hook]
    return command


def fire(machine, repo, *lines):
    for line in lines:
        machine.sh(repo, entry(repo, "g"), f"{line}\n".encode(), code=None)


def leave_notes(machine, repo, number, end, at, seconds=0.0, timeout=""):
    """What the runner leaves of a run that began at that time."""
    repo_id = (repo / ".git/sessrec/id").read_text().strip()
    start = f"repo={repo_id}\nid=g\nagent=claude\nevent=PreToolUse\ntimeout={timeout}\n"
    name = machine.data / f"runs/{NO_PROCESS}-{number}"
    os.utime(write(name.with_suffix(".start"), start), (at, at))
    if end:
        os.utime(write(name.with_suffix(".end"), f"{end}\n"), (at + seconds, at + seconds))


@pytest.fixture
def repo(machine):
    path = machine.repo()
    guards.configure(machine, path, OBEDIENT)
    return path


def test_runs_are_counted_once_and_a_failing_hook_fails_the_audit(machine, repo):
    assert counts(machine) == {"g": (0, 0, 0, 0)}
    fire(machine, repo, "echo PAYLOAD", "exit 2", """echo '{"decision": "block"}'""")
    fire(machine, repo, "exit 1", "exit 1")
    with mock.patch.object(Path, "unlink", side_effect=OSError("cut short")):
        machine.run("flush", code=None)
    assert len(machine.query("SELECT 1 FROM hook_runs")) == 5
    assert (counts(machine), machine.states()) == ({"g": (5, 2, 2, 0)}, {})
    assert list((machine.data / "runs").iterdir()) == []
    assert all(b"PAYLOAD" not in file.read_bytes() for file in machine.data.glob("journal.db*"))
    fire(machine, repo, "exit 1")
    assert "g failed in its last 3 runs in Claude Code" in machine.audit()["hooks"]["detail"]
    assert machine.states() == {"hooks": "broken"}
    fire(machine, repo, "true")
    assert machine.states() == {}
    fire(machine, repo, *["exit 1"] * 3)
    assert machine.states() == {"hooks": "broken"}
    guards.configure(machine, repo, OBEDIENT | {"timeout": 9})
    assert machine.states() == {}
    machine.run("rebuild")
    assert "g 10 2 6 0" in " ".join(machine.run("hooks", "stats", repo).out.split())
    machine.run("forget", "--repo", "repo", "--yes")
    assert counts(machine) == {"g": (0, 0, 0, 0)}


def test_a_time_out_needs_evidence_and_old_runs_keep_their_totals(machine, repo):
    then = time.time() - 40 * DAY
    leave_notes(machine, repo, "late", "stopped", then, 4.9, timeout=5)
    leave_notes(machine, repo, "early", "stopped", then, 1, timeout=5)
    leave_notes(machine, repo, "killed", None, then, timeout=5)
    leave_notes(machine, repo, "other", "skipped", then)
    for number, seconds in enumerate((0.101, 0.102, 0.103, 0.104, 3)):
        leave_notes(machine, repo, number, "passed", then, seconds)
    leave_notes(machine, repo, "new", "refused", time.time() - 100, 0.05)
    assert counts(machine) == {"g": (9, 1, 0, 1)}
    assert stats(machine)["g"]["median_seconds"] == pytest.approx(0.103, rel=0.05)
    assert machine.query("SELECT count(*), count(key) FROM hook_runs") == [(6, 1)]
    assert counts(machine, "--since", "1w") == {"g": (1, 1, 0, 0)}


def test_a_drain_leaves_a_running_hook_its_answer(machine, repo):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(entry(repo, "g"), shell=True, cwd=repo, **pipes) as hook:
        wait_for(lambda: list(machine.data.glob("runs/*.out")))
        machine.flush()
        assert hook.communicate("echo answer\n")[0] == "answer\n"
    assert counts(machine) == {"g": (1, 0, 0, 0)}


@pytest.mark.worker
def test_the_runner_has_its_notes_drained_when_they_pile_up(machine, repo):
    machine.wait_until_idle()
    for number in range(100):
        leave_notes(machine, repo, number, "passed", time.time() - 100)
    fire(machine, repo, "true")
    wait_for(lambda: not list(machine.data.glob("runs/*.start")))
    assert counts(machine) == {"g": (101, 0, 0, 0)}


def test_a_hook_that_never_fires_is_named_only_with_evidence(machine):
    repo = machine.managed()
    early = Session(machine, repo)
    early.send("SessionStart", source="startup")
    elsewhere = {"id": "web", "matcher": "Write", "projects": ["web"]}
    guards.configure(machine, repo, OBEDIENT, elsewhere, {"id": "some", "if": "Bash(git *)"})
    early.prompt("go").ran("ls").stop()
    session = Session(machine, repo).prompt("go").edit("a.txt").stop()
    assert machine.states() == {}
    session.prompt("more").ran("ls").stop()
    layer = machine.audit()["hooks"]
    assert (layer["state"], layer["detail"].count("never fired")) == ("shadowed", 1)
    assert "the hook g has never fired in Claude Code" in layer["detail"]
    fire(machine, repo, "true")
    assert machine.states() == {}
    session.prompt("again").edit("web/a.txt").stop()
    assert "the hook web has never fired" in machine.audit()["hooks"]["detail"]


def test_a_git_hook_may_be_skipped_now_and_then(machine):
    repo = machine.repo()
    hook = 'id = "g"\nsource = "git"\nevent = "pre-commit"\ncommand = "true"\n'
    machine.configure(f'[profiles.p]\nextends = "default"\n[[profiles.p.hooks]]\n{hook}')
    machine.run("add", repo, "--profile", "p")
    machine.flush()  # A journal says nothing of the time before it was made.
    time.sleep(1)  # Git's times are whole seconds, and a commit must be later than the sync.
    machine.sh(repo, "git commit --allow-empty --no-verify -qm one")
    assert (machine.states(), "--no-verify" in machine.audit()["hooks"]["detail"]) == ({}, True)
    machine.sh(repo, "for n in 2 3; do git commit --allow-empty --no-verify -qm $n; done")
    assert machine.states() == {"hooks": "shadowed"}
    machine.commit(repo, "checked")
    assert (machine.states(), stats(machine)["g"]["agents"]) == ({}, ["git"])
    machine.run("forget", "--repo", "repo", "--yes")
    assert (machine.states(), counts(machine)) == ({}, {"g": (0, 0, 0, 0)})


def slow_hook(machine):
    """A hook that is over its time, and a test of whether its process is gone."""
    script = write(machine.home / "slow.py", "import time\ntime.sleep(50)\n")
    hook = {"id": "slow", "timeout": 1, "command": f"/usr/bin/python3 {script}"}
    return hook, lambda: not processes_naming(str(script))


def test_claude_codes_own_account_is_added_for_hooks_that_are_not_ported(machine, claude):
    repo = machine.repo()
    slow, is_gone = slow_hook(machine)
    ported = {"id": "g", "command": "grep -q 'touch a' || exit 0; echo No. >&2; exit 2"}
    labelled = {"id": "label", "command": "echo ok", "statusMessage": "Checking"}
    guards.configure(machine, repo, ported, labelled, slow | {"matcher": "Read"})
    refusing, failing = "! grep -q 'touch b' || exit 2", "API_TOKEN=k3Jx9Qw7Zp2Lm5Vt false"
    own = {"PreToolUse": [refusing, failing], "Stop": ["true", "exit 3", "sleep 9"]}
    hooks = {
        event: [{"hooks": [{"type": "command", "command": line, "timeout": 1} for line in lines]}]
        for event, lines in own.items()
    }
    write(repo / ".claude/settings.json", {"hooks": hooks})
    read = call("Read", file_path=str(repo / "README.md"))
    claude.turn(repo, "go", bash("touch a"), bash("touch b"), read, create(repo / "c.py"))
    wait_for(is_gone, seconds=10)
    expected = {
        "g": (2, 1, 0, 0),
        "label": (2, 0, 0, 0),
        "slow": (1, 0, 0, 1),
        refusing: (1, 1, 0, 0),
        "API_TOKEN=[REDACTED] false": (4, 0, 4, 0),
        "true": (1, 0, 0, 0),
        "exit 3": (1, 0, 1, 0),
        "sleep 9": (1, 0, 0, 1),
    }
    assert counts(machine) == expected
    layer = machine.audit()["hooks"]
    assert (layer["state"], "isn't ported, failed" in layer["detail"]) == ("ok", True)
    machine.run("import")
    assert counts(machine) == expected
    with journal.opened(DataFolder(machine.data)) as db:
        journal.hook_runs.sum_up(db, before=FOREVER)
    machine.run("import")
    assert counts(machine) == expected
    assert "hook error: [g]: No." in machine.notes(repo, machine.trunk_feature(repo))


@pytest.mark.parametrize(
    ("name", "hook"),
    [
        ("codex", {}),  # It kills the runner outright.
        ("gemini", {"event": "BeforeTool", "matcher": "", "timeout": 1000}),  # Only the runner.
    ],
)
def test_a_hook_that_is_over_its_time_is_counted_and_dies(machine, tmp_path_factory, name, hook):
    client = Client(machine, name, tmp_path_factory.getbasetemp() / "cache")
    repo = machine.repo()
    slow, is_gone = slow_hook(machine)
    guards.configure(machine, repo, slow | hook | {"source": name})
    client.trust(repo)
    client.approve(repo)
    client.turn(repo, "go", client.shell("true"))
    client.close()
    wait_for(is_gone, seconds=10)
    wait_for(lambda: counts(machine) == {"slow": (1, 0, 0, 1)}, seconds=10, pause=0.3)


def test_an_answer_that_claude_code_rejects_is_an_error(machine, repo):
    denial = '"permissionDecision": "deny"'
    answers = (
        f'{{"hookSpecificOutput": {{{denial}}}}}',
        '{"decision": "nope"}',
        f'{{"hookSpecificOutput": {{"hookEventName": "PreToolUse", {denial}}}}}',
        '{"decision": "approve"}',
    )
    fire(machine, repo, *(f"echo '{answer}'" for answer in answers))
    assert counts(machine)["g"] == (4, 1, 2, 0)

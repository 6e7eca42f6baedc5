"""Taking over from the hand-installed recipe, and keeping its scripts and habits working."""

import json
import re

import pytest

from sessrec.hooks.recipe.takeover import without_calls
from tests.support.claude import bash, create
from tests.support.machine import SETTINGS, Session, snapshot, write
from tests.support.mock_api import say

STATE = "docs/notes/.state.json"
OLD_NOTES = (
    b"# Raw session notes: by-hand\r\n\r\nStarted: 2026-05-01\r\n\r\n### Commit\r\n> caf\xe9"
)
MANUAL = {
    "feature": "by-hand",
    "started_at": "2026-05-01T10:00:00+02:00",
    "branch": "main",
    "auto_started": False,
}


def group(command, matcher=None):
    return {"hooks": [{"type": "command", "command": command}]} | (
        {"matcher": matcher} if matcher else {}
    )


@pytest.fixture
def recipe_repo(machine):
    repo = machine.repo()
    for script in ("recording-state", "extract-session-notes"):
        write(repo / "bin" / script, f"#!/bin/sh\necho {script} >>{machine.home}/old-ran\n", True)
    write(repo / ".gitignore", "docs/notes/\n.claude/\n")
    machine.commit(repo, "recipe")
    hooks = {
        "PostToolUse": [
            group('"$CLAUDE_PROJECT_DIR"/bin/recording-state maybe-start', "Edit|Write|MultiEdit"),
            group("bin/recording-state maybe-stop 2>/dev/null || true", "Bash"),
        ],
        "Stop": [
            group(f"$CLAUDE_PROJECT_DIR/bin/extract-session-notes; touch {machine.home}/mine-ran")
        ],
    }
    write(repo / SETTINGS, {"permissions": {"allow": ["Read"]}, "hooks": hooks})
    post_commit = (
        "#!/bin/sh\nif [ -x bin/recording-state ]; then\n  bin/recording-state commit\nfi\n"
    )
    write(repo / ".git/hooks/post-commit", post_commit, executable=True)
    write(repo / "docs/notes/by-hand/raw.md", OLD_NOTES)
    return repo


@pytest.mark.parametrize("profile", ["default", "classic"])
def test_sync_takes_over_and_keeps_notes_and_a_running_recording(
    machine, claude, recipe_repo, either_git, profile
):
    repo = recipe_repo
    state = write(repo / STATE, MANUAL).read_bytes()
    assert (
        "Replaced the hand-installed recipe" in machine.run("add", repo, "--profile", profile).out
    )
    assert machine.status(repo) == " M .gitignore\n" * (profile == "classic")
    assert machine.states() == {}

    claude.turn(
        repo, "carry on", create(repo / "a.py"), bash("git add -A; git commit -qm next"), say("ok")
    )
    machine.flush()
    assert not (machine.home / "old-ran").exists()
    assert (machine.home / "mine-ran").exists()
    notes = (repo / "docs/notes/by-hand/raw.md").read_bytes()
    assert notes.startswith(OLD_NOTES)
    assert notes.count(b"carry on") == notes.count(b"> next") == 1
    assert (repo / STATE).read_bytes() == state


def test_remove_puts_the_recipe_back(machine, recipe_repo, either_git):
    before = snapshot(recipe_repo)
    machine.run("add", recipe_repo)
    machine.run("sync")
    machine.run("remove", recipe_repo)
    assert snapshot(recipe_repo) == before


def test_the_recipe_in_the_teams_settings_is_reported(machine):
    repo = machine.managed()
    write(repo / ".claude/settings.json", {"hooks": {"Stop": [group("bin/extract-session-notes")]}})
    assert machine.states() == {"claude": "blocked"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("bin/recording-state commit", "true"),
        ('exec "$(git rev-parse --show-toplevel)/bin/recording-state" commit', "exec true"),
        ('"$root"/bin/recording-state commit || true', "true || true"),
        ("make && python3 '/my repo/bin/recording-state' commit; x", "make && true; x"),
        ('CLAUDE_PROJECT_DIR="$root" "$root/bin/recording-state" commit', "true"),
        (
            "[ -x bin/extract-session-notes ] && bin/extract-session-notes",
            "[ -x bin/extract-session-notes ] && true",
        ),
        ("# bin/recording-state commit", None),
        ("my-recording-state commit", None),
        ("bin/extract-session-notes-v2", None),
        ("echo bin/extract-session-notes", None),
        ("script=bin/extract-session-notes", None),
    ],
)
def test_only_calls_of_the_recipe_are_disarmed(line, expected):
    assert without_calls(line) == (expected or line)


@pytest.mark.parametrize("managed", [True, False])
def test_maybe_start_and_maybe_stop(machine, managed):
    repo = machine.managed() if managed else machine.repo()

    def call(action):
        result = machine.call(action, program="recording-state", cwd=repo)
        assert (result.code, result.out) == (0, "")
        return result.err

    machine.sh(repo, "git checkout -qb feat/x")
    assert call("maybe-start") == ""
    write(repo / "a.py", "dirty")
    assert call("maybe-start") == "[recording] auto-started: x (branch: feat/x)\n"
    state = json.loads((repo / STATE).read_text())
    assert re.search(r"T.*[+-]\d\d:\d\d$", state.pop("started_at"))
    assert state == {"feature": "x", "branch": "feat/x", "auto_started": True}
    assert call("maybe-start") == call("maybe-stop") == ""
    machine.commit(repo, "work")
    assert call("commit") == call("commit") == ""
    assert (repo / "docs/notes/x/raw.md").read_text().count("> work") == 1
    if managed:
        machine.wait_until_idle()
    machine.sh(repo, "git checkout -q main")
    assert call("maybe-stop") == "[recording] auto-stopped: x (back on main, clean)\n"
    assert not (repo / STATE).exists()
    assert machine.status(repo) == ""


@pytest.mark.parametrize("words", [(), ("nonsense",)])
def test_recording_state_exits_2_on_bad_usage(machine, words):
    assert machine.call(*words, program="recording-state").code == 2


def test_the_bin_scripts_forward_and_record_nothing_twice(machine, claude):
    repo = machine.repo()
    old = write(repo / "bin/recording-state", "#!/bin/sh\n# untracked\n", executable=True)
    machine.sh(repo, "git checkout -qb feat/x")
    session = claude.turn(repo, "before any hook", create(repo / "a.py"), say("the reply"))
    [transcript] = claude.transcripts()
    machine.run("add", repo, "--profile", "classic")
    stop = {"session_id": session, "transcript_path": str(transcript), "cwd": str(repo)}
    script = f"{repo}/bin/extract-session-notes"
    machine.sh(machine.home, script, json.dumps(stop).encode(), CLAUDE_PROJECT_DIR=str(repo))
    assert "the reply" in (repo / "docs/notes/x/raw.md").read_text()
    machine.sh(repo, f"{script} {transcript}")
    assert machine.features(repo) == {"x": (1, 0)}
    assert "error" in machine.sh(repo, script, b"not json").err
    machine.sh(repo, "bin/recording-state nonsense", code=2)
    machine.run("uninstall")
    assert old.read_text() == "#!/bin/sh\n# untracked\n"


def test_the_state_file_stays_true_under_our_own_hooks(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo)

    def state():
        machine.flush()
        return (repo / STATE).exists() and json.loads((repo / STATE).read_text())["feature"]

    session.prompt("talk").stop()
    assert not state()
    session.prompt("work").edit("a.py").bash("git add -A; git commit -qm a").stop()
    assert state() == "x"
    session.prompt("more").bash("git checkout -qb feat/y").edit("b.py").stop()
    assert state() == "y"
    session.prompt("merge").bash("git add -A; git commit -qm b; git checkout -q main").stop()
    assert not state()
    machine.run("start", "named", cwd=repo)
    assert json.loads((repo / STATE).read_text())["auto_started"] is False
    machine.run("stop", cwd=repo)
    assert not state()


def test_a_manual_state_file_starts_and_its_deletion_stops(machine):
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    for round_ in ("first", "second"):
        machine.commit(repo, f"before the {round_}")
        write(repo / STATE, MANUAL)
        machine.commit(repo, round_)
        machine.flush()
        (repo / STATE).unlink()
        machine.commit(repo, f"after the {round_}")
        machine.flush()
    assert machine.subjects(repo, "by-hand") == ["first", "second"]
    assert len(machine.subjects(repo, "x")) == 4


@pytest.mark.parametrize("content", ["{", "[]", '{"feature": 3}', '{"feature": "../../out"}'])
def test_a_bad_state_file_does_no_harm(machine, content):
    repo = machine.managed(branch="feat/x")
    write(repo / STATE, content)
    machine.commit(repo, "safe")
    machine.flush()
    [notes] = machine.home.rglob("raw.md")
    assert notes.parent.parent == machine.notes_folder(repo)

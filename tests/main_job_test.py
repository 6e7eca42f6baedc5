"""From `add` to a raw.md, with the real client and sessrec as a real process."""

import json
import shutil
import sys

from tests.support.claude import bash, create
from tests.support.machine import SETTINGS, snapshot, wait_for, write
from tests.support.mock_api import say

PROMPT = "Turn the contract into docs.\n\nKeep the second paragraph of this prompt, too."


def test_a_session_and_a_hand_commit_reach_the_notes_unasked(machine, claude, either_git):
    repo, other = machine.repo(), machine.repo("other")
    write(other / "draft.txt", "untracked")
    assert machine.call("add", repo, other).code == 0
    assert (machine.status(repo), machine.status(other)) == ("", "?? draft.txt\n")

    machine.sh(repo, "git checkout -qb feat/contract-to-docs")
    session = claude.turn(
        repo,
        PROMPT,
        create(repo / "docs.py"),
        bash("echo missing-$((6 * 7)) >&2; exit 3"),
        bash("git add -A && git commit -m 'Add docs' -m \"Because $((1 + 1)) people asked.\""),
        say("The docs are generated now."),
    )
    file = repo / "docs/notes/contract-to-docs/raw.md"
    wait_for(lambda: file.exists() and "generated now" in file.read_text())
    notes = file.read_text()
    assert notes.startswith("# Raw session notes: contract-to-docs\n")
    story = [
        "Turn the contract into docs.",
        "Keep the second paragraph of this prompt, too.",
        "**failed, exit 3**",
        "missing-42",
        "**Files:** `docs.py`",
        "The docs are generated now.",
        f"By Claude Code, session `{session[:8]}`",
        "> Because 2 people asked.",
    ]
    assert sorted(story, key=notes.index) == story

    typed = machine.sh(repo, "git commit -q --allow-empty -m 'Typed by hand'")
    assert typed.out + typed.err == ""
    wait_for(lambda: "> Typed by hand" in file.read_text())
    assert machine.status(repo) == ""
    shown = machine.show(repo, "contract-to-docs")
    assert [commit["session"] for commit in shown["commits"]] == [session, None]
    [turn] = shown["turns"]
    assert (turn["agent"], turn["prompt"], turn["edits"]) == ("claude", PROMPT, ["docs.py"])
    assert [command["exit_code"] for command in turn["commands"]] == [3, 0]
    assert turn["errors"] == [{"tool": "Bash", "message": "Exit code 3\nmissing-42"}]
    assert turn["tokens"] == {"input": 400, "output": 80, "cache_read": 0, "cache_write": 0}
    assert "sessrec" not in json.dumps(claude.api.requests[-1]["body"]["messages"][1:])

    fired = {name: one["last_fired"] for name, one in machine.audit().items()}
    assert [name for name in fired if fired[name]] == ["launcher", "claude", "git"]
    assert machine.audit(repo=1)["claude"]["last_fired"] is None


def test_audit_names_a_deleted_hook_and_sync_restores_it(machine):
    repo = machine.managed()
    table = machine.run("audit").out.split("\n")
    assert table[0].split() == ["repo", "launcher", "claude", "git", "ignore"]
    assert "never fired" in table[2]

    settings = json.loads((repo / SETTINGS).read_text())
    del settings["hooks"]["Stop"]
    write(repo / SETTINGS, settings)
    report = machine.run("audit", code=1).out
    assert "missing: the Stop hook" in report
    assert "fix: sessrec sync repo" in report

    machine.paste("sessrec sync repo")
    assert machine.states() == {}
    before = snapshot(machine.home, times=True)
    assert "none changed" in machine.run("sync").out
    after = snapshot(machine.home, times=True)
    assert {name for name in after if after[name] != before.get(name)} <= {
        ".local/share/sessrec/sync.lock"
    }


def test_the_agent_works_on_when_python_and_then_all_of_sessrec_is_gone(machine, claude):
    repo = machine.managed(branch="feat/x")
    launcher = machine.data / "sessrec-hook"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/gone/python"))
    steps = create(repo / "big.txt", "x" * 300_000), bash("git add -A; git commit -qm big")
    claude.turn(repo, "first try", *steps, say("fine"))
    assert (claude.result["result"], claude.complaints) == ("fine", "")
    assert "sessrec cannot" not in json.dumps(claude.api.requests), "it is for the user alone"

    machine.wait_until_idle()
    shutil.rmtree(machine.data)
    steps = create(repo / "more.txt", "y" * 300_000), bash("git add -A; git commit -qm more")
    claude.turn(repo, "second try", *steps, say("still fine"))
    assert (claude.result["result"], claude.complaints) == ("still fine", "")
    assert machine.sh(repo, "git log --format=%s").out.split() == ["more", "big", "init"]
    assert not any("hook_non_blocking_error" in t.read_text() for t in claude.transcripts())

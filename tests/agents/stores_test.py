"""Importing the formats that are known only from samples, and what `import` says of a file."""

import json
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest

from sessrec.agents import database
from sessrec.agents.facts import Unreadable
from tests.support import stores, tools
from tests.support.machine import snapshot, write
from tests.support.others import authors
from tests.support.transcripts import Transcript

# Each with its agent, and the exit code of `make` as far as the format has it.
FORMATS = [
    (stores.amp, "amp", 2),
    (stores.opencode_files, "opencode", 2),
    (stores.cursor_store, "cursor", 2),
    (stores.cursor_log, "cursor", None),
    (stores.vscode_chat, "vscode", 2),
    (stores.vscode_patch_log, "vscode", 2),
    (stores.vscode_events, "vscode", None),
]


@pytest.fixture
def repo(machine):
    return machine.managed("my repo")


def assert_one_whole_turn(machine, repo, agent, code):
    [turn] = machine.show(repo, machine.trunk_feature(repo))["turns"]
    assert (turn["agent"], turn["prompt"], turn["reply"]) == (agent, stores.PROMPT, stores.REPLY)
    calls = "SELECT kind, text, exit_code FROM events WHERE tool IS NOT NULL ORDER BY kind"
    assert machine.query(calls) == [("command", "make", code), ("edit", "a.py", None)]
    assert authors(machine, write(repo / "a.py", stores.LINE)) == [(turn["id"], False)]


@pytest.mark.parametrize(("save", "agent", "code"), FORMATS)
def test_it_is_found_and_read_once_however_it_is_named(machine, repo, save, agent, code):
    file = save(machine.home, repo)
    before = snapshot(file.parent, times=True)
    assert "added 1 turn and 0 commits. Skipped nothing." in machine.run("import").out
    for named in (file, file.parent.parent.parent if agent == "opencode" else file.parent):
        result = machine.run("import", named, "--json").json
        assert (result["files"], result["turns"], result["unread"]) == (1, 0, [])
    assert_one_whole_turn(machine, repo, agent, code)
    assert snapshot(file.parent, times=True) == before


@pytest.mark.parametrize(
    ("agent", "saves"),
    [
        ("cursor", (stores.cursor_log, stores.cursor_store)),
        ("vscode", (stores.vscode_events, stores.vscode_chat, stores.vscode_patch_log)),
    ],
)
def test_a_session_in_several_formats_is_one(machine, repo, agent, saves):
    for save in saves:
        save(machine.home, repo)
    machine.run("import")
    assert_one_whole_turn(machine, repo, agent, 2)


def spoiled(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, 7, -1.5, "", "x\0", [], [[1]], {}, {"a": None}, True])
    if isinstance(value, dict):
        return {key: spoiled(each, chance) for key, each in value.items()}
    if isinstance(value, list):
        return [spoiled(each, chance) for each in value]
    return value


@pytest.mark.parametrize("save", [save for save, _, _ in FORMATS if save != stores.cursor_store])
def test_a_field_of_any_other_type_trips_no_bug(machine, repo, save):
    file = save(machine.home, repo)
    lines = file.read_text().splitlines() if file.suffix == ".jsonl" else [file.read_text()]
    chance = random.Random(1)
    for number in range(150):
        records = [spoiled(json.loads(line), chance) for line in lines]
        stores.write_lines(file.with_stem(f"{file.stem}{number}"), records)
    assert machine.run("import", file.parent, "--json").json["turns"] >= 1


def test_a_table_that_was_not_asked_for_cannot_be_read(machine, repo):
    file = stores.cursor_store(machine.home, repo)
    with (
        pytest.raises(Unreadable, match="prohibited"),
        database.opened(file, ["cursorDiskKV"]) as db,
    ):
        db.rows("SELECT value FROM ItemTable")


def test_cursors_print_mode_gets_its_prompt_and_reply_from_the_log(machine, repo):
    common = {"conversation_id": "c", "generation_id": "g", "workspace_roots": [str(repo)]}
    edit = {"file_path": f"{repo}/a.py", "edits": [{"old_string": "", "new_string": stores.LINE}]}
    make = {"tool_name": "Shell", "tool_use_id": "2", "tool_input": {"command": "make"}}
    make["tool_output"] = json.dumps({"exitCode": 2, "stdout": "no rule"})
    for event, fields in (("afterFileEdit", edit), ("postToolUse", make)):
        machine.call("hook", "cursor", event, stdin=json.dumps(common | fields), cwd=repo)
    stores.cursor_log(machine.home, repo)
    machine.call("hook", "cursor", "sessionEnd", stdin=json.dumps(common), cwd=repo)
    assert_one_whole_turn(machine, repo, "cursor", 2)
    machine.run("import")
    assert_one_whole_turn(machine, repo, "cursor", 2)


def test_amps_plugin_takes_a_long_commands_outcome_from_the_status_call(machine):
    repo = machine.repo()
    machine.configure(f'[global]\nlayers = ["amp"]\n[[repos]]\npath = "{repo}"')
    machine.run("sync")
    plugin = (machine.home / ".config/amp/plugins/sessrec.ts").read_text()
    calls = [
        {"tool": "Bash", "input": {"cmd": "pytest"}, "output": {"running": True, "pid": 7}},
        {"tool": "shell_command_status", "input": {"pid": 7}, "output": {"running": True}},
        {"tool": "shell_command_status", "input": {"pid": 7}, "output": {"exitCode": 1}},
    ]
    host = tools.ROOT / "tests/support/hosts/amp.mjs"
    arguments = [write(machine.home / "p.mjs", plugin), repo, repo / "a", "go", json.dumps(calls)]
    subprocess.run([tools.need("node"), host, *arguments], cwd=repo, check=True)
    machine.wait_until_idle()
    machine.flush()
    runs = machine.query("SELECT status, exit_code FROM events WHERE text = 'pytest'")
    assert runs == [("failed", 1)]


def test_each_file_that_gives_nothing_is_named_with_the_reason(machine, repo, monkeypatch):
    monkeypatch.setattr("sessrec.agents.json_input.MAX_DOCUMENT_BYTES", 1 << 20)
    folder = machine.home / "saved"
    write(folder / "deep/good.jsonl", b"".join(Transcript(repo).prompt("Hi").say("Hello").lines()))
    write(folder / "empty.jsonl", "")
    write(folder / "other.json", {"history": []})
    write(folder / "huge.json", {"history": "x" * (1 << 20)})
    write(folder / "summary.jsonl", '{"type": "summary", "summary": "Nothing"}\n')
    write(folder / "wide.jsonl", '{"type": "user", "message": {}}\n'.encode("utf-16"))
    write(folder / "far.jsonl", b"".join(Transcript(machine.home).prompt("Hi").lines()))
    orphan = Transcript(repo).edit("b.py", isSidechain=True, agentId="a1")
    write(folder / "agent-a1.jsonl", b"".join(orphan.lines()))
    with closing(sqlite3.connect(folder / "opencode.db")) as db, db:
        db.execute("CREATE TABLE session_v2 AS SELECT 'ses_1' AS id")
    result = machine.run("import", folder)
    assert "added 1 turn" in result.out
    assert "Skipped 1 unmanaged folder's transcript, 6 files." in result.out
    for line in (
        "other.json: its format is unknown",
        "huge.json: its format has to be read whole, and it is over the limit of 1 MiB",
        "summary.jsonl: it holds no prompt, call or reply",
        "wide.jsonl: it is in UTF-16",
        "far.jsonl: it was made outside the managed repos",
        "agent-a1.jsonl: it is a subagent's, and the transcript of its session is missing",
        "opencode.db: SQLite can't read it",
    ):
        assert line in result.err
    (machine.home / "none").mkdir()
    assert "no transcript was found" in machine.run("import", machine.home / "none", code=1).err

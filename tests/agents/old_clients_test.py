"""Importing what real clients wrote before sessrec was there, old versions among them."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import tools
from tests.support.machine import snapshot
from tests.support.mock_others import FINAL
from tests.support.others import FAIL, PROMPT, Client, assert_wrote

AS_MISREAD = """
    DELETE FROM events WHERE kind != 'command' AND (kind != 'reply' OR turn != 1);
    UPDATE events SET turn = 1, seen = 2, key = 'None:' || id;
    DELETE FROM turn_keys;
    DELETE FROM usage;
    DELETE FROM filings WHERE turn != 1;
    UPDATE commits SET turn = 1 WHERE turn != 1;
    UPDATE links SET turn = 1 WHERE turn != 1;
    DELETE FROM turns WHERE id != 1;
    UPDATE turns SET predates_hashes = 1;
    UPDATE sessions SET hooked = 0;
"""


@pytest.fixture
def start(machine, tmp_path_factory):
    clients = []

    def start(name, old=False):
        client = Client(machine, name, tmp_path_factory.getbasetemp() / "cache")
        clients.append(client)
        if old:
            client.binary = tools.need_old(name)
        repo = machine.repo()
        machine.sh(repo, "git checkout -qb feat/x")
        client.trust(repo)
        return client, repo

    yield start
    for client in clients:
        client.close()


def assert_the_work_is_whole(machine, repo):
    turn = machine.show(repo, "x")["turns"][0]
    notes = machine.notes(repo, "x")
    assert (turn["prompt"], turn["reply"]) == (PROMPT, FINAL)
    assert ("out-42" in notes, "exit 3" in notes) == (True, True)
    assert_wrote(machine, repo / "hello.txt", turn)
    assert machine.run("import", "--json").json["turns"] == 0
    assert machine.notes(repo, "x") == notes


def test_codex_in_legacy_mode_resumed_on_a_current_client(machine, start):
    client, repo = start("codex", old=True)
    client.work(repo)
    machine.configure(f'[global]\nlayers = ["codex"]\n[[repos]]\npath = "{repo}"')
    machine.run("sync")
    client.binary = tools.need("codex")
    client.approve(repo)
    resume = [*client.arguments, "resume", "--last"]
    client.turn(repo, "Once more", client.shell(FAIL), arguments=resume)
    assert "Skipped nothing" in machine.run("import").out
    assert_the_work_is_whole(machine, repo)
    runs = "SELECT status, exit_code FROM events WHERE kind = 'command' AND text = ?"
    assert machine.query(runs, FAIL) == [("failed", 3)] * 2

    # As 1.0.0 stored it: the commands and the reply in one turn, with no prompt or turn id.
    machine.run("remove", repo)
    machine.wait_until_idle()
    with closing(sqlite3.connect(machine.data / "journal.db")) as db:
        db.executescript(AS_MISREAD)
    machine.run("add", repo)
    machine.run("import")
    assert [turn["prompt"] for turn in machine.show(repo, "x")["turns"]] == [PROMPT, "Once more"]
    assert machine.query(runs, FAIL) == [("failed", 3)] * 2


def test_a_compressed_codex_rollout(machine, start):
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    client, repo = start("codex")
    client.work(repo)
    [rollout] = machine.home.glob(".codex/sessions/**/*.jsonl")
    compressed = rollout.with_suffix(".jsonl.zst")
    compressed.write_bytes(zstd.compress(rollout.read_bytes()))
    rollout.unlink()
    machine.run("add", repo)
    machine.run("import")
    assert_the_work_is_whole(machine, repo)
    compressed.write_bytes(compressed.read_bytes()[:-40])
    assert "zstd compression is damaged" in machine.run("import", compressed, code=1).err


def test_geminis_json_chats(machine, start):
    client, repo = start("gemini", old=True)
    client.work(repo)
    [chat] = machine.home.glob(".gemini/tmp/*/chats/*.json")
    machine.run("add", repo)
    assert "Skipped nothing" in machine.run("import").out
    assert_the_work_is_whole(machine, repo)
    assert machine.run("import", chat, "--json").json["files"] == 1


@pytest.mark.thorough
def test_opencodes_database_and_export(machine, start):
    client, repo = start("opencode")
    client.work(repo)
    machine.run("add", repo)
    folder = machine.home / ".local/share/opencode"
    before = snapshot(folder, times=True)
    assert "Skipped nothing" in machine.run("import").out
    assert snapshot(folder, times=True) == before
    assert_the_work_is_whole(machine, repo)
    [(session,)] = machine.query("SELECT name FROM sessions")
    export = machine.home / "export.json"
    with open(export, "w") as file:
        command = [client.binary, "export", session]
        subprocess.run(command, cwd=repo, env=machine.env | client.env, stdout=file, check=True)
    result = machine.run("import", export, "--json").json
    assert (result["files"], result["turns"], result["unread"]) == (1, 0, [])


@pytest.mark.thorough
def test_opencodes_plugin_and_database_tell_of_one_turn(machine, start):
    client, repo = start("opencode")
    machine.configure(f'[global]\nlayers = ["opencode"]\n[[repos]]\npath = "{repo}"')
    machine.run("sync")
    client.work(repo)
    machine.flush()
    events = "SELECT kind, text, status FROM events ORDER BY id"
    live = machine.query(events)
    machine.run("import")
    assert machine.query(events) == live

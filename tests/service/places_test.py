"""Disks that ignore case, a git that is only a stub, and a read-only data folder."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from sessrec.base.paths import DataFolder
from sessrec.record import journal
from sessrec.record.journal import database, read_only
from tests.support.machine import Session, write
from tests.support.mounts import bound


def id_of(repo):
    return (repo / ".git/sessrec/id").read_text()


def prompts_behind(machine, target, cwd):
    return machine.call("why", target, cwd=cwd).out


@pytest.mark.parametrize(("listed", "used"), [("REPO", "repo"), ("repo", "REPO")])
def test_two_spellings_are_one_repo(machine, listed, used):
    with bound(machine.repo(), machine.home / "REPO"):
        listed, used = machine.home / listed, machine.home / used
        machine.run("add", listed)
        first_id = id_of(listed)
        machine.sh(used, "git checkout -qb cart; mkdir src; git worktree add -qb side ../tree")
        session = Session(machine, used, cwd=used / "src").prompt("Add the cart")
        session.edit("a.py").edit(listed / "src/b.py").bash("git add -A; git commit -qm cart")
        session.stop()
        for target in ("src/a.py", "src/b.py", listed / "src/a.py"):
            assert "Add the cart" in prompts_behind(machine, target, used)
        with bound(machine.home / "tree", machine.home / "TREE") as tree:
            Session(machine, used, cwd=tree).prompt("On the side").edit("c.py").stop()
            assert "On the side" in prompts_behind(machine, "c.py", machine.home / "tree")
        assert machine.call("add", used).code == 0
        assert machine.config.read_text().count("[[repos]]") == 1
        machine.configure(f'[[repos]]\npath = "{used}"\n[[repos]]\npath = "{listed}"\n')
        assert machine.call("sync", cwd=used).code == 0
        audited = machine.call("audit", "--json", cwd=listed)
        assert (audited.code, len(audited.json["repos"])) == (0, 1), audited.out
        assert id_of(listed) == first_id
        assert machine.features(used) == {"cart": (1, 1), "side": (1, 0)}
        machine.run("remove", used)
        assert "[[repos]]" not in machine.config.read_text()


def test_a_transcript_under_another_spelling_is_imported(machine):
    with bound(machine.managed(), machine.home / "REPO") as other:
        line = {"type": "user", "sessionId": "s1", "uuid": "u1", "cwd": str(other)}
        line |= {"timestamp": "2024-01-01T00:00:00Z", "gitBranch": "cart", "promptId": "p1"}
        line["message"] = {"role": "user", "content": "Add the cart"}
        folder = "".join(each if each.isalnum() else "-" for each in str(other))
        write(machine.home / ".claude/projects" / folder / "s1.jsonl", json.dumps(line) + "\n")
        machine.run("import")
        assert machine.features(other) == {"cart": (1, 0)}


def test_an_entry_left_by_another_spelling_takes_no_hooks_out(machine):
    with bound(repo := machine.managed(), machine.home / "REPO") as other:
        stored = json.loads((machine.data / "settings.json").read_text())
        places = {"root": str(other), "common": str(other / ".git"), "id": "0123456789abcdef"}
        stored["repos"].insert(0, stored["repos"][0] | places)
        write(machine.data / "settings.json", stored)
        assert len(machine.run("audit", "--json").json["repos"]) == 1
        machine.run("sync")
        assert machine.hook_fires_once(repo)


def test_a_record_that_was_split_comes_together(machine):
    def work(branch, words):
        machine.sh(repo, f"git checkout -qB {branch}")
        Session(machine, repo).prompt(f"Add {words}").edit(f"{words}.py").stop()
        machine.commit(repo, words)
        notes = machine.notes(repo, branch)
        write(repo / "docs/notes" / branch / "raw.md", f"{notes}\nMy words on {words}\n")

    repo = machine.managed()
    work("cart", "apples")
    work("till", "coins")
    machine.flush()
    registry = machine.data / "settings.json"
    [first] = json.loads(registry.read_text())["repos"]
    registry.unlink()
    (repo / ".git/sessrec/id").unlink()
    shutil.rmtree(repo / "docs")
    machine.run("sync")
    work("cart", "pears")
    stored = json.loads(registry.read_text())
    with bound(repo, machine.home / "REPO") as other:
        stored["repos"].insert(0, first | {"root": str(other), "common": str(other / ".git")})
        write(registry, stored)
        machine.flush()
        assert machine.features(repo) == {"cart": (2, 2), "till": (1, 1)}
        for words in ("Add apples", "Add pears", "My words on apples", "My words on pears"):
            assert words in machine.notes(repo, "cart")
        assert "My words on coins" in machine.notes(repo, "till")
        assert len(list(machine.data.glob("notes/**/raw.md"))) == 2
        assert "Add apples" in machine.run("why", "apples.py", cwd=repo).out
        assert "Add coins" in machine.run("search", "coins", cwd=repo).out
        assert machine.states() == {}


def test_a_stub_of_git_is_passed_over_or_named(machine, monkeypatch):
    repo = machine.managed(branch="cart")
    Session(machine, repo).prompt("Add the cart").edit("a.py").stop()
    machine.commit(repo, "cart")
    stub = write(machine.root / "stub/git", "#!/bin/sh\nexit 1\n", executable=True)
    monkeypatch.setenv("PATH", f"{stub.parent}:{machine.bin}")
    assert "Add the cart" in prompts_behind(machine, "a.py", repo)
    monkeypatch.setenv("PATH", str(stub.parent))
    monkeypatch.setattr("sessrec.git.program._USUAL_FOLDERS", ())
    assert f"{stub} fails" in machine.run("why", "a.py", cwd=repo, code=1).err
    monkeypatch.undo()


READS = """why a.py|blame a.py|search cart|log|show cart|sessions|cost|timeline|status|hooks stats
    |export cart --format pr|audit|memory list|versions cart""".split("|")


def test_a_sandbox_can_read_and_commit(machine):
    repo = machine.managed(branch="cart")
    session = Session(machine, repo).prompt("Add the cart").edit("a.py").stop()
    machine.flush()
    with bound(machine.data, machine.data, read_only=True):
        for command in READS:
            assert "waiting" not in machine.run(*command.split(), cwd=repo).err
        assert machine.run("search", "cart", "--json", cwd=repo).json["hits"]
        for command in ("flush", "sync", "import", "start x", "rebuild", "audit --probe"):
            assert "is read-only here" in machine.run(*command.split(), cwd=repo, code=1).err
    session.prompt("Commit it")
    with bound(machine.data, machine.data, read_only=True):
        machine.commit(repo, "cart", CLAUDE_CODE_SESSION_ID=session.id)
        assert "Newer events are waiting" in machine.run("log", cwd=repo).err
    session.stop()
    assert machine.states() == {}
    assert machine.query("SELECT hooked, session FROM commits") == [(1, 1)]
    assert "Commit it" in machine.run("why", "HEAD", cwd=repo).out
    assert not list(repo.glob(".git/sessrec/*.event"))
    machine.commit(repo, "unseen", hooks=False)
    assert machine.states() == {"git": "shadowed"}


def test_a_read_only_journal_is_read_with_its_log_in_any_format(machine):
    def turns_in(folder):
        sandbox = bound(folder, machine.home / "sandbox", read_only=True)
        with sandbox as seen, journal.opened(DataFolder(seen)) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (len(database.MIGRATIONS),)
            return db.execute("SELECT count(*) FROM drained").fetchone()[0]

    live, killed = machine.home / "live", machine.home / "killed"
    live.mkdir()
    assert turns_in(live) == 0
    with contextlib.closing(sqlite3.connect(live / "journal.db", isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.executescript(database.MIGRATIONS[0].read_text() + ";PRAGMA user_version = 1")
        writer.execute("INSERT INTO drained VALUES ('committed')")
        machine.sh(machine.home, "cp -r live killed")
        writer.execute("BEGIN")
        writer.execute("INSERT INTO drained VALUES ('not yet')")
        assert turns_in(live) == 1
    assert turns_in(live) == 1
    assert turns_in(killed) == 1
    (killed / "journal.db-shm").unlink()
    assert turns_in(killed) == 1


def test_a_copy_is_made_again_if_a_writer_came_meanwhile(machine, monkeypatch):
    data, copy = DataFolder(machine.home / "live"), read_only._copy
    with journal.opened(data):
        pass

    def copy_and_write(*arguments):
        copy(*arguments)
        monkeypatch.setattr(read_only, "_copy", copy)
        with journal.opened(data) as db:
            db.execute("INSERT INTO drained VALUES (?)", ["long" * 9000])

    monkeypatch.setattr(read_only, "_copy", copy_and_write)
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        read_only.copy_into(db, data.journal)
        assert db.execute("SELECT count(*) FROM drained").fetchone() == (1,)

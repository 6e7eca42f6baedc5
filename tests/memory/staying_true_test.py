"""What memory leads with, and how a memory goes stale, retires or is removed."""

import json
import sqlite3
from contextlib import closing

import pytest

from sessrec.record.journal.database import MIGRATIONS
from tests.support.machine import write
from tests.support.memory import NOTE, memory_files
from tests.support.transcripts import Transcript


def note(file, body):
    return {"file": file, "name": file, "description": "A note", "type": "project", "body": body}


@pytest.fixture
def repo(machine):
    command = json.dumps(["sh", "-c", "cat >~/evidence; cat ~/answer"])
    machine.configure(f'[memory]\nbackend = "command"\ncommand = {command}\n')
    return machine.managed(branch="feat/x", profile="memory")


def consolidate(machine, repo, *files, **more):
    write(machine.home / "answer", {"files": list(files), **more})
    machine.run("memory", "run", "--force", cwd=repo)
    return (machine.home / "evidence").read_text()


def staleness(machine, repo):
    listed = machine.run("memory", "list", "--json", cwd=repo).json["memories"]
    return {memory["file"]: memory["stale"] for memory in listed}


def test_corrections_and_recurring_errors_come_first(machine, repo):
    for number in range(3):
        story = Transcript(repo).prompt("No, don't use npm here. Undo that.")
        for command, output in (
            (
                f"cd web && run bun test 2>&1 | tail -{number + 5}",
                "error: unknown subcommand 'bun'",
            ),
            ("bun test", None),
            ("bun run lint", "Some errors were emitted while running checks."),
            (f"git commit -m 'Try {number}'", "error: the hook wants a ticket"),
        ):
            said = f"Exit code 2\n{output}" if output else "3 pass"
            story.call("Bash", {"command": command}, said, error=bool(output))
        story.edit("a.ts").save(machine)
    machine.run("import")
    lesson = "`run bun test` failed 3 times in 3 sessions: `error: unknown subcommand 'bun'`.\n"
    evidence = consolidate(machine, repo)
    assert (
        evidence.index("don't use npm") < evidence.index(lesson) < evidence.index("= Present mem")
    )
    machine.configure(machine.config.read_text().replace('"command"', '"digest"'))
    machine.run("memory", "run", "--force", cwd=repo)
    digest = (repo / ".claude/memory/digest.md").read_text()
    assert (lesson in digest, "Some errors were emitted" in digest) == (True, False)
    assert "`git commit` failed 3 times" in digest
    assert "`bun test`" not in digest, "nothing shows that what ran next was the cure"


def test_a_memory_whose_file_is_gone_is_ranked_last_and_can_be_retired(machine, repo):
    machine.commit(repo, "Add the cache", file="cache.py")
    mine = write(repo / ".claude/memory/mine.md", "I like cache.py.")
    consolidate(machine, repo, note("a.md", "Warm `cache.py` first."), note("b.md", "Be brief."))
    assert set(staleness(machine, repo).values()) == {None}
    machine.sh(repo, "git mv cache.py store.py")
    gone = "gone since: cache.py"
    assert staleness(machine, repo) == {"a.md": gone, "b.md": None, "mine.md": gone}
    briefing = (repo / ".git/sessrec/memory/context/default.json").read_text()
    assert briefing.index("Be brief") < briefing.index(f"a.md [stale; {gone}]")
    assert f"File a.md (stale; {gone})" in consolidate(machine, repo, retire=["a.md", "mine.md"])
    assert list(staleness(machine, repo)) == ["b.md", "mine.md"]
    assert mine.read_text() == "I like cache.py."


def test_a_revert_makes_a_memory_stale_until_it_is_confirmed(machine, repo):
    sha = machine.commit(repo, "Use floats")
    consolidate(machine, repo, note("a.md", "Prices are floats."))
    machine.sh(repo, "git revert --no-edit HEAD")
    assert staleness(machine, repo) == {"a.md": f"reverted since: {sha[:8]}"}
    consolidate(machine, repo, note("a.md", "Prices are floats."))
    assert staleness(machine, repo) == {"a.md": None}


def test_a_removed_memory_returns_only_with_new_cause(machine, repo):
    wrong = "Deploy through the zebra pipeline."
    consolidate(machine, repo, note("a.md", f"{wrong} Really."))
    consolidate(machine, repo, note("a.md", wrong))
    machine.run("backup", machine.home / "earlier")
    assert machine.run("memory", "forget", "a", "--json", cwd=repo).json.keys() == {"file"}
    machine.wait_until_idle()
    copies = [
        *repo.glob(".claude/memory/**/*"),
        *repo.glob(".git/sessrec/**/*"),
        *machine.data.rglob("*"),
    ]
    assert not any(b"zebra" in file.read_bytes() for file in copies if file.is_file())
    machine.run("restore", machine.home / "earlier")
    Transcript(repo, start=4e9).prompt("Fix the footer").edit("a").save(machine)
    machine.run("import")
    consolidate(machine, repo, note("a.md", wrong), note("b.md", wrong))
    assert staleness(machine, repo) == {}
    Transcript(repo, start=4.1e9).prompt("From now on, deploy with zebra").edit("a").save(machine)
    machine.run("import")
    consolidate(machine, repo, note("a.md", wrong))
    assert list(staleness(machine, repo)) == ["a.md"]
    assert "no memory" in machine.run("memory", "forget", "absent", cwd=repo, code=1).err


def test_a_digest_from_before_the_upgrade_is_written_again(machine, memory, monkeypatch):
    repo = memory.repo(backend="digest")
    old = NOTE | {"file": "digest.md", "body": "What worked instead: `git stash`"}
    monkeypatch.setattr("sessrec.memory.digest.output", lambda db, project: {"files": [old]})
    machine.run("memory", "run", "--force", cwd=repo)
    memory.fire(repo, "SessionStart")
    assert "git stash" in memory_files(repo)["digest.md"]
    [migration] = [file for file in MIGRATIONS if file.name.endswith("_story.sql")]
    with closing(sqlite3.connect(machine.data / "journal.db")) as db:
        db.executescript(migration.read_text())
    memory.fire(repo, "SessionStart")
    assert "git stash" not in memory_files(repo)["digest.md"]

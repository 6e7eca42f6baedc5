"""What is learned to be secret later is masked in what was stored before."""

import gzip
import os

import pytest

from tests.support.machine import Session, write
from tests.support.transcripts import Transcript


def holders(machine, text):
    machine.wait_until_idle()
    found = []
    for path in filter(os.path.isfile, machine.data.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".sessrec":
            content = gzip.decompress(content)
        if text.encode() in content:
            found.append(path.name)
    return found


@pytest.mark.worker
def test_a_new_pattern_reaches_all_that_is_stored_at_the_next_sync(machine):
    repo = machine.managed(branch="feat/x")
    transcript = Transcript(repo).prompt("Bill ACME-7731 today").say("Looking at ACME-7731.")
    transcript.edit("a.py").say("ACME-7731 is billed.").save(machine)
    machine.run("import")
    machine.commit(repo, "Bill ACME-7731")
    machine.run("search", "7731", cwd=repo)
    machine.wait_until_idle()
    assert list(machine.data.glob("backups/*.sessrec"))

    machine.configure(machine.config.read_text() + "\n[redact]\npatterns = ['ACME-\\d+']\n")
    assert "masked in 1 turn and 1 commit" in machine.run("sync").err
    assert holders(machine, "ACME-7731") == []
    notes = machine.notes(repo, "x")
    assert "Bill [REDACTED] today" in notes
    machine.run("search", "7731", cwd=repo, code=1)
    machine.run("import")
    assert machine.notes(repo, "x") == notes, "reading it again doubles nothing"


def record_then_add_a_pattern(machine):
    repo = machine.managed(branch="feat/x")
    Transcript(repo).prompt("Bill ACME-7731 today").edit("a.py").say("Done.").save(machine)
    machine.run("import")
    machine.configure(machine.config.read_text() + "\n[redact]\npatterns = ['ACME-\\d+']\n")
    return repo


def test_a_sync_fails_if_it_cannot_mask_and_its_fix_works(machine):
    record_then_add_a_pattern(machine)
    (machine.data / "backup.lock").unlink(missing_ok=True)
    (machine.data / "backup.lock").mkdir()
    result = machine.run("sync", "--json", code=1)
    assert "[redact] patterns" in result.json["refused"][0]
    assert "backup.lock" in result.err
    assert "sessrec flush" in result.err
    (machine.data / "backup.lock").rmdir()
    machine.flush()
    assert holders(machine, "ACME-7731") == []


def test_a_sync_fails_if_the_journal_to_mask_is_damaged(machine):
    record_then_add_a_pattern(machine)
    write(machine.data / "journal.db", "no database " * 100)
    assert "[redact] patterns" in machine.run("sync", code=1).err


def test_an_add_says_what_it_masked_and_what_still_holds_a_match(machine):
    repo = record_then_add_a_pattern(machine)
    write(machine.notes_folder(repo) / "x/draft.md", "ACME-7731")
    said = machine.run("add", machine.repo("other")).err
    assert "masked in 1 turn" in said
    assert "draft.md still holds it" in said


def test_the_secrets_of_untracked_env_files_are_masked_anywhere(machine):
    repo = machine.managed(branch="feat/x")
    write(repo / ".gitignore", ".env\nsecrets/\n")
    write(repo / "tracked.env", "DB_PASSWORD=everyones-demo-words\n")
    machine.commit(repo, "Start")
    session = Session(machine, repo).prompt("Use plum-orchard-ladder here").edit("a.py").stop()
    assert "plum-orchard-ladder" in machine.notes(repo, "x")
    machine.wait_until_idle()

    write(repo / ".env", "PORT=808080\r\nDB_PASSWORD=plum-orchard-ladder\r\n")
    write(repo / "secrets/.env.local", "export MAIL_TOKEN='quiet harbour lantern'\n")
    os.mkfifo(repo / "secrets/.env")
    session.prompt("Try quiet harbour lantern on 808080, not everyones-demo-words").stop()
    notes = machine.notes(repo, "x")
    assert "Try [REDACTED] on 808080, not everyones-demo-words" in notes
    assert holders(machine, "plum-orchard") == holders(machine, "harbour") == []

    (repo / ".env").unlink()
    assert "Use [REDACTED] here" in machine.notes(repo, "x")

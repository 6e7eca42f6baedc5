"""forget: afterwards the text is in none of our files, and nothing brings it back."""

import contextlib
import gzip
import os
import re
import resource
import shutil
import sqlite3

import pytest

from sessrec.record.journal import database
from tests.support.claude import bash, create
from tests.support.machine import Session, snapshot, wait_for, write
from tests.support.memory import NOTE
from tests.support.mock_api import say
from tests.support.transcripts import Transcript

SECRET = "zebracrossing"


def holders(machine, repo):
    machine.wait_until_idle()
    folders = (machine.data, repo / "docs", repo / ".claude", repo / ".git/sessrec")
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in files if SECRET.encode() in path.read_bytes())


@pytest.fixture
def leaked(machine, claude, memory):
    """A real session, with the secret in every kind of place. And an innocent one, later."""
    repo = memory.repo()
    steps = (
        create(repo / "a.py"),
        bash(f"echo {SECRET}; false"),
        bash(f"git add -A; git commit -m 'Use {SECRET}'"),
    )
    memory.answer(NOTE | {"body": f"About {SECRET}."})
    session = claude.turn(repo, f"Try {SECRET}", *steps, say(f"Used {SECRET}."))
    machine.wait_until_idle()
    memory.answer(NOTE | {"body": f"More about {SECRET}."})
    machine.run("memory", "run", "--force", cwd=repo)
    write(
        repo / "docs/notes/x/raw.md",
        machine.notes(repo, "x").replace("**Prompt**", "Edited") + "Mine.\n",
    )
    machine.sh(repo, Session(machine, repo).commands["Stop"], f'{{"{session}": "{SECRET}'.encode())
    machine.flush()
    machine.run("search", SECRET, cwd=repo)
    assert len(holders(machine, repo)) >= 7
    return repo, session


@pytest.mark.parametrize("what", ["--session", "--feature", "--repo", "--before", "--text"])
def test_it_is_gone_and_stays_gone(machine, leaked, what):
    repo, session = leaked
    value = {
        "--session": session[:8],
        "--feature": "x",
        "--repo": "repo",
        "--before": "2099-01-01",
        "--text": SECRET,
    }
    out = machine.run("forget", what, value[what], "--yes", cwd=repo).out
    assert [
        text in out
        for text in ("1 turn and 1 commit", "project_overview.md", "transcripts and git", SECRET)
    ] == [True, True, True, False]
    # A memory is the user's to judge, so it is named and left, unless a string is to go.
    left = [] if what == "--text" else ["project_overview.md"]
    assert holders(machine, repo) == left

    machine.run("import")
    machine.sh(
        repo, "git checkout -q main; git commit -q --allow-empty -m on; git rebase -q main feat/x"
    )
    Session(machine, repo).prompt("afterwards").edit("b.py").stop()
    notes = machine.notes(repo, "x")
    machine.run("search", SECRET, cwd=repo, code=1)
    assert holders(machine, repo) == left
    assert machine.features(repo)["x"] == ((2, 1) if what == "--text" else (1, 0))
    assert ("afterwards" in notes, notes.endswith("Mine.\n")) == (True, True)
    assert ("Try [FORGOTTEN]" in notes) == (what == "--text")


def test_it_asks_first_and_erases_only_what_was_chosen(machine):
    repo = machine.managed(branch="feat/x")
    doomed = Session(machine, repo).prompt(SECRET).edit("a.py").stop()
    Session(machine, repo).prompt("kept").edit("b.py").stop()
    for answer, code, turns in (("", 1, 2), ("n\n", 1, 2), ("y\n", 0, 1)):
        result = machine.call("forget", "--session", doomed.id, stdin=answer)
        assert (result.code, "1 turn" in result.out, machine.features(repo)) == (
            code,
            True,
            {"x": (turns, 0)},
        )
    assert len(machine.run("search", "kept", "--json", cwd=repo).json["hits"]) == 1


def test_a_string_from_stdin_in_the_users_own_text_of_a_removed_repo(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, f"Use {SECRET}")
    write(repo / "docs/notes/x/raw.md", machine.notes(repo, "x") + f"Mine: {SECRET}\n")
    machine.flush()
    machine.run("remove", repo)
    assert machine.call("forget", "--text", "-", "--yes", stdin=f"{SECRET}\n").code == 0
    assert holders(machine, repo) == []
    assert re.search(r"Mine: \[FORGOTTEN\]\n$", (repo / "docs/notes/x/raw.md").read_text())


def test_a_cutoff_also_holds_against_history_that_was_never_imported(machine):
    repo = machine.managed()
    Transcript(repo, start=1_700_000_000).prompt(SECRET).edit("a.py").save(machine)
    Transcript(repo).prompt("recent").edit("a.py").save(machine)
    machine.run("forget", "--before", "2024-01-01", "--yes")
    assert machine.run("import", "--json").json["turns"] == 1
    assert holders(machine, repo) == []


def test_a_reader_that_holds_the_log_makes_it_fail_until_it_leaves(machine, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.2)
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, SECRET)
    machine.flush()
    machine.wait_until_idle()
    with contextlib.closing(
        sqlite3.connect(machine.data / "journal.db", isolation_level=None)
    ) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM commits").fetchall()
        assert (
            "still in the journal" in machine.run("forget", "--text", SECRET, "--yes", code=1).err
        )
    machine.run("forget", "--text", SECRET, "--yes")
    assert holders(machine, repo) == []


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--text", "ab"),
        ("--session", ""),
        ("--text", "abcd", "--feature", "x"),
        ("--before", "x"),
    ],
)
def test_bad_usage(machine, flags):
    machine.run("forget", *flags, "--yes", code=2)


@pytest.mark.worker
def test_a_consolidation_under_way_does_not_bring_it_back(machine, memory):
    repo, folder = memory.repo(), memory.folder
    Session(machine, repo).prompt(f"Try {SECRET}").stop()
    machine.flush()
    memory.answer(NOTE | {"body": f"About {SECRET}."})
    wait = f"until [ -e {folder}/go ]; do sleep 0.05; done"
    memory.script(f"touch {folder}/asked; {wait}; cat {folder}/answer")
    memory.fire(repo, wait=False)
    wait_for((folder / "asked").exists)
    machine.run("forget", "--text", SECRET, "--yes")
    (folder / "go").touch()
    assert holders(machine, repo) == []
    memory.answer(NOTE)
    machine.run("memory", "run", cwd=repo)
    assert NOTE["body"] in memory.context(repo)


@pytest.fixture
def remembered(machine, memory):
    """A session, and a memory that was drawn from it."""
    repo = memory.repo()
    session = Session(machine, repo).prompt(f"Try {SECRET}").edit("a.py").stop()
    machine.flush()
    memory.answer(NOTE | {"body": f"About {SECRET} and pelicans."})
    machine.run("memory", "run", cwd=repo)
    return repo, session.id


def test_a_second_forget_does_not_release_a_withheld_memory(machine, memory, remembered):
    repo, session = remembered
    machine.run("forget", "--session", session, "--yes")
    machine.run("forget", "--text", "pelicans", "--yes")
    assert SECRET not in memory.context(repo)
    assert holders(machine, repo) == [NOTE["file"]]


def test_a_memory_is_traced_to_a_turn_however_long_ago(machine, memory, remembered):
    repo, session = remembered
    later = Session(machine, repo)
    for number in range(25):
        later.prompt(f"Step {number}").stop()
    machine.flush()
    memory.answer(NOTE | {"body": f"Still about {SECRET}."})
    machine.run("memory", "run", cwd=repo)
    assert NOTE["file"] in machine.run("forget", "--session", session, "--yes").out
    assert SECRET not in memory.context(repo)


def test_a_string_with_an_accent_goes_from_the_names_of_committed_files(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "Add a client", file=f"Müller-{SECRET}.txt")
    machine.run("forget", "--text", f"Müller-{SECRET}", "--yes")
    assert holders(machine, repo) == []


def test_the_journal_keeps_no_memory_of_a_deleted_repo(machine, remembered):
    repo, _ = remembered
    machine.wait_until_idle()
    shutil.rmtree(repo)
    machine.run("forget", "--repo", "repo", "--yes", code=None)
    assert holders(machine, repo) == []


def test_a_withheld_memory_is_not_backed_up_when_replaced(machine, memory, remembered):
    repo, session = remembered
    machine.run("forget", "--session", session, "--yes")
    memory.answer(NOTE)
    machine.run("memory", "run", "--force", cwd=repo)
    assert holders(machine, repo) == []


def test_a_string_with_a_quote_goes_from_front_matter(machine, memory):
    repo = memory.repo()
    memory.answer(NOTE | {"description": f'See a"{SECRET}'})
    machine.run("memory", "run", cwd=repo)
    assert NOTE["file"] in machine.run("forget", "--text", f'a"{SECRET}', "--yes").out
    assert holders(machine, repo) == []


@pytest.mark.parametrize("what", [("--text", SECRET), ("--feature", "x")])
def test_a_cherry_pick_does_not_bring_a_message_back(machine, what):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, f"Use {SECRET}\n\n{SECRET}\nand pelicans")
    machine.run("forget", *what, "--yes", cwd=repo)
    machine.sh(repo, "git switch -qc feat/y main")
    machine.commit(repo, "Use herons", file="other.txt")
    machine.sh(repo, "git cherry-pick feat/x")
    machine.flush()
    assert holders(machine, repo) == []
    notes = "".join(file.read_text() for file in repo.glob("docs/notes/*/raw.md"))
    assert "Use herons" in notes
    assert ("and pelicans" in notes) == (what[0] == "--text")


@pytest.mark.parametrize("backend", ["command", "digest"])
@pytest.mark.parametrize("what", [("--text", SECRET), ("--feature", "x")])
def test_a_consolidation_does_not_read_it_back_from_the_git_log(machine, memory, backend, what):
    repo = memory.repo(backend=backend)
    machine.sh(repo, f"git commit -q --allow-empty -m 'Use {SECRET}'")
    machine.run("forget", *what, "--yes", cwd=repo)
    machine.commit(repo, "Use herons", file="b.txt")
    machine.run("memory", "run", cwd=repo)
    seen = "".join([*memory.prompts(), memory.context(repo)])
    assert "Use herons" in seen
    assert SECRET not in seen
    assert holders(machine, repo) == []


def test_a_string_that_is_not_found_is_not_called_erased(machine):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("Bill Globex").edit("a.py").stop()
    missed = machine.run("forget", "--text", "globex", "--yes", code=1)
    assert ("Case and spacing count" in missed.err, "Erased" in missed.out) == (True, False)
    assert "None of it" in machine.run("forget", "--before", "2020-01-01", "--yes").out

    write(repo / "docs/notes/older/raw.md", "Only here: globex")
    assert "Erased" in machine.run("forget", "--text", "globex", "--yes").out
    assert (repo / "docs/notes/older/raw.md").read_text() == "Only here: [FORGOTTEN]"


def test_a_withheld_memory_is_listed_as_such(machine, remembered):
    repo, session = remembered
    assert "withheld until" in machine.run("forget", "--session", session, "--yes").out
    assert "sessrec (withheld)" in machine.run("memory", "list", cwd=repo).out


def test_a_deleted_digest_is_not_named(machine, memory):
    repo = memory.repo(backend="digest")
    session = Session(machine, repo).prompt("Try").edit("a.py").stop()
    machine.run("memory", "run", cwd=repo)
    assert machine.run("forget", "--session", session.id, "--yes", "--json").json["memories"] == []


def test_a_failed_forget_does_not_make_the_next_string_seem_erased(machine):
    repo = machine.managed(branch="feat/secretbranch")
    Session(machine, repo).prompt("Go").edit("a.py").stop()
    assert "part of a name" in machine.run("forget", "--text", "secretbranch", "--yes", code=1).err
    assert "nowhere" in machine.run("forget", "--text", "never seen", "--yes", code=1).err
    assert "--yes" in machine.call("forget", "--text", "-", stdin="secretbranch").err


def test_one_turn_goes_with_its_commit(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("Kept").edit("a.py").stop()
    session.prompt(SECRET).edit("b.py").bash(f"git add b.py; git commit -qm {SECRET}").stop()
    result = machine.run("forget", "--turn", "2", "--yes", "--json").json
    assert (result["turns"], result["commits"]) == (1, 1)
    assert (machine.features(repo), holders(machine, repo)) == ({"x": (1, 0)}, [])
    assert "no turn 9" in machine.run("forget", "--turn", "9", "--yes", code=1).err


def test_a_string_that_is_forgotten_during_a_turn_stays_out(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt(f"Use {SECRET}_1").edit("a.py")
    machine.run("forget", "--text", f"{SECRET}_1", "--yes")
    session.ran(f"login {SECRET}%5F1").stop(f"Used {SECRET}\\_1 and {SECRET}_1.")
    assert "Used [FORGOTTEN] and [FORGOTTEN]." in machine.notes(repo, "x")
    assert holders(machine, repo) == []


@pytest.mark.parametrize("spelling", [r"Xk\_9\*vT2", "Xk_9_vT2", "Xk%5F9%2AvT2", "Xk_9&#42;vT2"])
def test_a_string_goes_however_a_formatter_has_written_it(machine, spelling):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("It is Xk_9*vT2").edit("a.py").stop()
    machine.wait_until_idle()
    raw = repo / "docs/notes/x/raw.md"
    write(raw, machine.notes(repo, "x").replace("Xk_9*vT2", spelling) + f"Mine: {spelling}\n")
    draft = write(raw.with_name("draft.md"), f"Also {spelling}")
    assert (
        "draft.md still holds it"
        in machine.run("forget", "--text", "Xk_9*vT2", "--yes", code=1).err
    )
    assert draft.read_text() == f"Also {spelling}"
    draft.unlink()
    files = [*raw.parent.iterdir(), machine.data / "journal.db"]
    assert [file.name for file in files if b"vT2" in file.read_bytes()] == []


def test_a_session_goes_from_notes_whose_markers_were_deleted(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt(f"Try {SECRET}").edit("a.py").stop()
    write(repo / "docs/notes/x/raw.md", re.sub("<!--.*-->\n", "", machine.notes(repo, "x")))
    machine.run("forget", "--session", session.id, "--yes")
    assert holders(machine, repo) == []


def test_the_users_copy_of_a_turn_is_named_until_they_take_it_out(machine):
    repo = machine.managed(branch="feat/x")
    prompt = f"Find out why the *{SECRET}* account is billed twice in every month"
    session = Session(machine, repo).prompt(prompt).edit("a.py").stop()
    Session(machine, repo).prompt("Kept").edit("b.py").stop()
    raw = repo / "docs/notes/x/raw.md"
    copy = prompt.replace("*", "_").replace(" is ", "\nis ")
    write(raw, machine.notes(repo, "x") + f"Mine.\n\n{copy}\n")
    for _ in range(2):
        failure = machine.run("forget", "--session", session.id, "--yes", code=1)
        assert "x/raw.md still quotes it" in failure.err
    assert raw.read_text().endswith(f"Mine.\n\n{copy}\n")
    write(raw, raw.read_text().replace(copy, ""))
    machine.run("forget", "--session", session.id, "--yes")
    assert holders(machine, repo) == []


@pytest.fixture
def backed_up(machine):
    """Two sessions, and the local backups as they are before the second is forgotten."""
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    Session(machine, repo).prompt("Kept").edit("a.py").stop()
    doomed = Session(machine, repo).prompt(SECRET).edit("b.py").stop()
    (machine.data / "backups").mkdir()
    machine.run("backup", machine.data / "backups/20200101-000000.sessrec")
    return doomed.id, snapshot(machine.data / "backups")


def zero_a_page(machine, table):
    [(page,)] = machine.query("SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with open(machine.data / "journal.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


@pytest.mark.parametrize("command", ["forget", "audit"])
def test_damage_is_found_before_a_backup_goes(machine, backed_up, command):
    session, backups = backed_up
    zero_a_page(machine, "rates")
    flags = ("--session", session, "--yes") if command == "forget" else ()
    result = machine.run(command, *flags, code=1)
    assert "damaged" in result.out + result.err
    assert snapshot(machine.data / "backups") == backups


def test_a_full_disk_costs_no_backup(machine, backed_up):
    session, backups = backed_up
    process = machine.spawn(
        *("forget", "--session", session, "--yes"),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # The limit would cut those short too.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    process.communicate()
    assert (process.returncode, snapshot(machine.data / "backups")) == (1, backups)
    machine.run("forget", "--session", session, "--yes")
    [backup] = (machine.data / "backups").iterdir()
    content = gzip.decompress(backup.read_bytes())
    assert (b"Kept" in content, SECRET.encode() in content) == (True, False)


def test_a_damaged_journal_is_named_until_it_is_restored_and_gone(machine, backed_up):
    zero_a_page(machine, "rates")
    erase = ("forget", "--text", SECRET, "--yes")
    assert "set aside" in machine.run(*erase, code=1).err
    assert "journal.db.damaged-" in machine.run(*erase, code=1).err
    machine.run("restore", machine.data / "backups/20200101-000000.sessrec")
    machine.run(*erase)
    assert holders(machine, machine.home / "repo") == []

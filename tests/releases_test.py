"""What a release stored and installed goes on working, with the present code in its place."""

import contextlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sessrec import __version__
from tests.releases import guards
from tests.releases.place import ROOT, ask, release_machine, sessrec
from tests.support.machine import Session, wait_for

FOLDER = Path(__file__).with_name("releases")
RELEASES = sorted(file.parent.name for file in FOLDER.glob("*/home.tar.gz"))
BEFORE_1_2 = ["1.0.0", "1.1.0"]
SINCE_1_2 = [release for release in RELEASES if release not in BEFORE_1_2]


@contextlib.contextmanager
def upgraded(archive, expected):
    """A machine on which sessrec has just been upgraded, and nothing has been run yet."""
    if ROOT.resolve() != ROOT:
        pytest.skip(f"{ROOT} is reached through a symlink, so the repos would seem to have moved")
    with release_machine() as machine:
        machine.sh(ROOT, f"tar -xpzf '{archive}'")
        machine.expected = json.loads(expected.read_text())
        yield machine
        assert not (machine.data / "worker.log").exists()


@pytest.fixture(params=RELEASES)
def old(request):
    folder = FOLDER / request.param
    with upgraded(folder / "home.tar.gz", folder / "expected.json") as machine:
        yield machine


@pytest.fixture(params=RELEASES)
def guarded(request):
    folder = FOLDER / request.param
    with upgraded(folder / "guards.tar.gz", folder / "guards.json") as machine:
        yield machine


def only_keys_of(then, now):
    """`now` without the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: only_keys_of(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(only_keys_of, then, now))
    return now


def assert_the_record_is_whole(machine):
    for question, then in machine.expected["answers"].items():
        # Whether a match of `why` is inferred depends on the hashes that `import` has added.
        for match in then.get("matches", []):
            match.pop("inferred", None)
        for memory in then.get("memories", []):
            memory.pop("age_days", None)  # It grows with each day since the release.
        if question == "hooks stats":
            for hook in then["hooks"]:
                hook.pop("median_seconds", None)  # It is rounded once the runs are a month old.
        now = ask(machine, question)
        if "hits" in then and "near" not in then:
            # Since 1.2.0 a turn has one place, and the user's words rank first.
            then["hits"] = [hit for hit in then["hits"] if hit["kind"] != "command"]
            now["hits"].sort(key=lambda hit: hit["kind"])
        assert only_keys_of(then, now) == then, question


def users_text(machine):
    shop = machine.home / "shop"
    files = (*shop.glob("docs/notes/cents/raw.edited-*.md"), shop / ".claude/memory/mine.md")
    after_the_story = (shop / "docs/notes/cents/raw.md").read_text().rpartition("-->")[2]
    return after_the_story, {file: file.read_text() for file in files}


def test_this_release_has_been_captured():
    assert __version__ in RELEASES, "run: python -m tests.releases.capture"


def test_the_journal_and_the_spool_open_whole(old):
    assert len(old.spooled()) == 2
    assert_the_record_is_whole(old)
    assert sessrec(old, "import --json").json["turns"] == 0, "nor does what was forgotten return"
    assert_the_record_is_whole(old)


@pytest.mark.parametrize("old", ["1.0.0"], indirect=True)  # Later ones keep hashes of lines.
def test_an_answer_by_file_is_marked_as_inferred(old):
    [match] = ask(old, "why apps/store/prices.py:1 --repo shop")["matches"]
    assert match["inferred"]


@pytest.mark.parametrize("old", BEFORE_1_2, indirect=True)
@pytest.mark.parametrize("command", ["flush", "sync", "audit", "uninstall"])
def test_its_notes_and_memories_leave_the_work_tree(old, command):
    before = users_text(old)
    sessrec(old, command, code=None)
    assert users_text(old) == before
    assert old.sh(old.home / "shop", "find docs .claude -type f -name '*.md'").out == ""
    assert "notes" not in old.status(old.home / "shop")


# Kills itself in the first migration that it runs, after so many of SQLite's own steps.
KILLED_IN_A_MIGRATION = """
import os, sqlite3, sys
from sessrec.__main__ import main

class Dying(sqlite3.Connection):
    def executescript(self, script):
        self.set_progress_handler(lambda: os.kill(os.getpid(), 9), steps)
        super().executescript(script)
        self.set_progress_handler(None, 0)

steps, connect = int(sys.argv.pop(1)), sqlite3.connect
sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Dying)
main()
"""


@pytest.mark.parametrize("old", BEFORE_1_2, indirect=True)
def test_a_kill_in_the_migration_loses_nothing(old):
    kills = 0
    while True:
        command = [sys.executable, "-c", KILLED_IN_A_MIGRATION, str(10 * 3**kills), "flush"]
        status = subprocess.run(command, env=old.env, capture_output=True).returncode
        if status != -signal.SIGKILL:
            break
        kills += 1
    assert (status, kills >= 3) == (0, True)
    assert_the_record_is_whole(old)


def test_the_users_text_stays_and_comes_back(old):
    before = users_text(old)
    assert (before[0].strip(), len(before[1])) == ("My own note.", 2)
    sessrec(old, "flush")
    assert users_text(old) == before
    old.sh(old.home / "shop", "git clean -qfdx")
    sessrec(old, "flush")
    assert users_text(old) == before


@pytest.mark.parametrize(
    ("name", "notes"), [("shop", "docs/notes/cents"), ("blog", "journal/launch")]
)
def test_its_hooks_record_before_any_sync(old, name, notes):
    repo = old.home / name
    if name == "blog":
        old.install("git")
    Session(old, repo).prompt("After the upgrade, for ACME-7").edit("new.py").stop()
    old.commit(repo, "Still recorded")
    file = repo / notes / "raw.md"
    wait_for(lambda: file.exists() and "Still recorded" in file.read_text())
    assert "After the upgrade, for [REDACTED]" in file.read_text()
    # A worker that is already running may find the commit in the reflog before its hook fires.
    hooked = "SELECT hooked FROM commits WHERE subject = 'Still recorded'"
    wait_for(lambda: old.query(hooked) == [(1,)])


def test_its_memory_hooks_and_forwarding_scripts_run_before_any_sync(old):
    shop, hook = old.home / "shop", old.data / "sessrec-hook"
    assert "Prices are whole cents." in old.sh(shop, f"{hook} memory SessionStart").out
    old.commit(shop, "Worth remembering")
    old.sh(shop, f"{hook} memory SessionEnd")
    digest = shop / ".claude/memory/digest.md"
    wait_for(lambda: digest.exists() and "Worth remembering" in digest.read_text())
    assert old.sh(old.home / "blog", "bin/recording-state commit").err == ""


def test_a_sync_needs_no_force_and_uninstall_gives_the_files_back(old):
    config = old.config.read_bytes()
    sessrec(old, "sync")
    sessrec(old, "audit --probe")
    assert_the_record_is_whole(old)
    sessrec(old, "uninstall")
    for name, text in old.expected["users_files"].items():
        assert (old.home / name).read_text() == text
    assert old.config.read_bytes() == config
    assert old.sh(old.home, "grep -rl sessrec-hook shop blog .cursor", code=None).out == ""


@pytest.mark.parametrize("old", RELEASES[1:], indirect=True)  # The first had no backups.
def test_its_backup_restores_the_record(old):
    then = old.expected["answers"]["show imported --repo shop"]["turns"]
    for file in old.data.glob("journal.db*"):
        file.unlink()
    sessrec(old, "restore laptop.sessrec")
    now = ask(old, "show imported --repo shop")["turns"]
    for turn in then:
        del turn["id"]  # Numbers are a journal's own.
    assert only_keys_of(then, now) == then


@pytest.mark.parametrize("old", SINCE_1_2, indirect=True)
def test_its_backup_restores_titles_and_keeps_forgotten_turns_out(old):
    for file in old.data.glob("journal.db*"):
        file.unlink()
    sessrec(old, "restore laptop.sessrec")
    assert sessrec(old, "import --json").json["turns"] == 0
    assert ask(old, "show cents --repo shop")["title"] == "Totals in whole cents"


@pytest.mark.parametrize("old", SINCE_1_2, indirect=True)
def test_its_pinned_profile_needs_no_remote(old):
    blog = old.home / "blog"
    old.install("git")
    assert "Spelling checked." in old.sh(blog, "git hook run pre-commit").err
    sessrec(old, "uninstall")
    sessrec(old, "sync")
    assert "Spelling checked." in old.sh(blog, "git hook run pre-commit").err


def test_its_guards_answer_as_they_did_until_their_repo_is_synced(guarded):
    report = sessrec(guarded, "audit", code=None).out
    assert [claim for claim in (": nothing", "only", "not running") if claim in report] == []
    sessrec(guarded, "sync blog")  # This also replaces what all repos share.
    assert guards.answers(guarded) == guarded.expected


def test_one_sync_settles_every_repo_and_turns_no_guard_off(guarded):
    sessrec(guarded, "sync")
    assert "runs twice" not in sessrec(guarded, "audit").out
    now = guards.answers(guarded)
    for asker, names in guarded.expected.items():
        assert set(now[asker]) >= set(names), asker
        assert len(now[asker]) == len(set(now[asker])), asker


@pytest.mark.parametrize("guarded", BEFORE_1_2, indirect=True)
def test_a_script_stays_in_the_work_tree_for_a_hook_of_the_repos_own(guarded):
    shop, blog = guarded.home / "shop", guarded.home / "blog"
    sessrec(guarded, "sync")
    guarded.sh(blog, guards.OWN_HOOKS["blog"], b"forbidden", code=2, CLAUDE_PROJECT_DIR=str(blog))
    assert not (shop / ".claude/hooks").exists()

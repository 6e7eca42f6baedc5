"""Notes and memories are in the data folder, and the work tree has only links to them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.machine import Session, write
from tests.support.memory import NOTE, memory_files
from tests.support.mock_api import call, say
from tests.support.tools import ROOT
from tests.sync.faults_test import KILLED_AT

PROMPT = "A private question"
HATCH = '[build-system]\nbuild-backend = "hatchling.build"\n'


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    machine.hold_worker()
    Session(machine, path).prompt(PROMPT).edit("a.py").bash("git add .; git commit -m a").stop()
    machine.flush()
    return path


def is_private(machine, repo, text=PROMPT):
    """Neither an archive of the folder nor `git add -A` would take anything."""
    archive = subprocess.check_output(["tar", "-cf-", "--exclude=.git", "."], cwd=repo)
    return text.encode() not in archive and machine.status(repo) == ""


def append(file, text):
    with open(file, "a") as handle:
        handle.write(text)


def make_real(machine, folder):
    """Put a real copy in a link's place."""
    machine.sh(
        folder.parent, f"cp -RLp {folder.name} real; rm {folder.name}; mv real {folder.name}"
    )


def test_git_clean_takes_only_the_link_and_the_next_event_brings_it_back(machine, repo):
    folder = repo / "docs/notes/x"
    assert folder.readlink() == machine.notes_folder(repo) / "x"
    assert is_private(machine, repo)
    append(folder / "raw.md", "Unread so far.\n")
    write(folder / "draft.txt", "Mine.")
    machine.sh(repo, "git clean -qfdx; git checkout -qb feat/y")
    machine.commit(repo, "Other work")
    machine.run("log", cwd=repo)
    assert (folder / "raw.md").read_text().endswith("Unread so far.\n")
    assert (folder / "draft.txt").read_text() == "Mine."
    assert is_private(machine, repo)


@pytest.mark.parametrize("name", ["a/b", "a/b/[c]* d"])
def test_features_inside_one_another(machine, repo, name):
    machine.run("move", "x", name, cwd=repo)
    assert (repo / "docs/notes" / name).is_symlink()
    assert not os.path.lexists(repo / "docs/notes/x")
    assert is_private(machine, repo)
    machine.sh(repo, "git checkout -qb feat/a")
    machine.commit(repo, "Outer")
    assert ("Outer" in machine.notes(repo, "a"), PROMPT in machine.notes(repo, name)) == (
        True,
        True,
    )
    machine.run("move", "a", "z", cwd=repo)
    assert ("Outer" in machine.notes(repo, "z"), PROMPT in machine.notes(repo, name)) == (
        True,
        True,
    )
    assert is_private(machine, repo)


def test_a_build_that_is_added_later_takes_the_links_away(machine, repo):
    write(repo / "mkdocs.yml", "site_name: a\n")
    machine.commit(repo, "Add a site")
    stored = machine.notes_folder(repo) / "x/raw.md"
    assert "no longer has links" in machine.run("flush").err
    assert machine.run("status", "--json", cwd=repo).json["notes"] == str(stored)
    assert machine.sh(repo, "find . -type l").out == ""
    assert "Add a site" in stored.read_text()
    (repo / "mkdocs.yml").unlink()
    assert PROMPT in machine.notes(repo, "x")


@pytest.mark.parametrize("command", ["audit", "sync", "uninstall"])
def test_no_command_leaves_a_link_for_a_build(machine, repo, command):
    write(repo / "docs/conf.py", "extensions = []\n")
    machine.run(command, code=None)
    assert machine.sh(repo, "find . -type l").out == ""


def test_add_status_and_audit_say_where_unlinked_notes_are(machine):
    repo = machine.repo()
    write(repo / "pyproject.toml", HATCH)
    for words in (("add", repo), ("status",), ("audit",)):
        said = machine.run(*words, cwd=repo).out
        assert f"~/{machine.notes_folder(repo).relative_to(machine.home)}" in said
        assert "hatchling (pyproject.toml)" in said


def test_beside_tracked_files_only_raw_md_is_a_link(machine, repo):
    folder = repo / "docs/notes/x"
    make_real(machine, folder)
    write(folder / "design.md", "Shared.")
    assert machine.status(repo) == "?? docs/notes/x/design.md\n"
    machine.commit(repo, "Design", file="a.py")
    write(folder / "plan.md", "To be committed.")
    assert "Design" in machine.notes(repo, "x")
    assert [file.name for file in folder.iterdir() if file.is_symlink()] == ["raw.md"]
    assert machine.status(repo) == "?? docs/notes/x/plan.md\n"
    machine.commit(repo, "Plan", file="a.py")

    for line in ("One.\n", "Two.\n"):  # An editor that saves by rename replaces the link.
        write(folder / "swap", machine.notes(repo, "x") + line).replace(folder / "raw.md")
    assert machine.notes(repo, "x").endswith("One.\nTwo.\n")
    assert os.listdir(machine.notes_folder(repo) / "x") == ["raw.md"]
    assert is_private(machine, repo)

    for branch, is_one_link in (("main", True), ("feat/x", False)):
        machine.sh(repo, f"git checkout -q {branch}")
        assert machine.notes(repo, "x").endswith("Two.\n")
        assert (folder.is_symlink(), is_private(machine, repo)) == (is_one_link, True)
    assert (folder / "design.md").read_text() == "Shared."


def test_a_real_folder_in_the_links_place_loses_neither_side(machine, repo):
    folder = repo / "docs/notes/x"
    append(folder / "raw.md", "Written through the link.\n")
    write(folder / "draft.txt", "old")
    folder.unlink()
    write(folder / "raw.md", "Written in its place.\n")
    write(folder / "draft.txt", "new")
    notes = machine.notes(repo, "x")
    assert (PROMPT in notes, "Written in its place." in notes) == (True, True)
    [aside] = folder.glob("raw.edited-*.md")
    assert aside.read_text().endswith("Written through the link.\n")
    assert [(folder / name).read_text() for name in ("draft.txt", "draft-1.txt")] == ["new", "old"]
    assert is_private(machine, repo)


def test_links_are_hidden_without_changing_the_users_gitignore(machine, repo):
    write(repo / "docs/notes/.gitignore", "*.tmp\n")
    machine.flush()
    assert machine.status(repo) == "?? docs/notes/.gitignore\n"
    assert (repo / "docs/notes/.gitignore").read_text() == "*.tmp\n"


@pytest.mark.parametrize("command", [("remove", "repo"), ("uninstall",)])
def test_after_a_removal_the_notes_are_findable_and_private(machine, repo, command):
    stored = machine.notes_folder(repo)
    assert f"Kept ~/{stored.relative_to(machine.home)}" in machine.run(*command).out
    assert PROMPT in (repo / "docs/notes/x/raw.md").read_text()
    assert is_private(machine, repo)


def test_a_repo_that_is_gone_leaves_its_notes(machine, repo):
    stored = machine.notes_folder(repo)
    shutil.rmtree(repo)
    assert machine.run("remove", "repo", "--json").json["repos"][0]["kept"] == [str(stored)]
    assert PROMPT in (stored / "x/raw.md").read_text()
    assert not repo.exists()


def test_without_the_ignore_layer_the_files_are_real(machine, repo):
    write(repo / "docs/notes/x/draft.txt", "Mine.")
    private = machine.config.read_text()
    machine.configure(
        private.replace('"default"', '"open"') + '[profiles.open]\nlayers = ["git"]\n'
    )
    machine.run("sync")
    assert {"docs/notes/x/draft.txt", "docs/notes/x/raw.md"} <= set(machine.status(repo).split())
    assert not machine.notes_folder(repo).exists()
    machine.configure(private)
    machine.run("sync")
    assert (repo / "docs/notes/x/draft.txt").read_text() == "Mine."
    assert is_private(machine, repo)


def test_a_moved_repo_keeps_its_notes_and_a_copy_gets_its_own(machine, repo):
    moved, copy = repo.rename(machine.home / "moved"), machine.home / "copy"
    machine.commit(moved, "After the move")
    assert "After the move" in machine.notes(moved, "x")
    shutil.copytree(moved, copy, symlinks=True)
    machine.run("add", moved, copy)
    machine.commit(copy, "In the copy")
    assert "In the copy" in machine.notes(copy, "x")
    assert PROMPT not in machine.notes(copy, "x")
    assert "In the copy" not in machine.notes(moved, "x")


@pytest.fixture
def other_file_system(machine):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == machine.home.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.mark.parametrize("is_across", [False, True])
def test_a_kill_at_any_point_of_the_move_loses_nothing(machine, repo, request, is_across):
    folder, stored = repo / "docs/notes/x", machine.notes_folder(repo)
    append(folder / "raw.md", "Unread so far.\n")
    files = {"raw.md": (folder / "raw.md").read_text(), "draft.txt": "Mine.", "in/deep": "Too."}
    if is_across:
        shutil.rmtree(stored.parent)
        stored.parent.symlink_to(request.getfixturevalue("other_file_system"))
    for step in range(1, 100):
        machine.sh(repo, f"rm -rf docs {stored}")
        for name, text in files.items():
            write(folder / name, text)
        killed = subprocess.run([sys.executable, "-c", KILLED_AT, str(step), "flush"])
        machine.flush()
        found = machine.sh(folder, "find . -type f").out.split()
        assert {name[2:]: (folder / name).read_text() for name in found} == files
        assert folder.is_symlink()
        assert is_private(machine, repo)
        if killed.returncode == 0:
            break
    assert 5 < step < 99


@pytest.fixture
def remembered(machine, memory):
    path = memory.repo()
    machine.run("memory", "run", cwd=path)
    write(path / ".claude/memory/mine.md", "Unread so far.")
    return path


def test_memories_are_private_and_outlive_git_clean(machine, remembered):
    before = memory_files(remembered)
    assert is_private(machine, remembered, NOTE["body"])
    machine.sh(remembered, "git clean -qfdx")
    machine.flush()
    assert memory_files(remembered) == before
    assert len(before) == 2


def test_where_a_build_would_follow_the_briefing_names_the_real_folder(machine, memory, remembered):
    stored = (remembered / ".claude/memory").readlink()
    write(remembered / "pyproject.toml", HATCH)
    machine.flush()
    assert not os.path.lexists(remembered / ".claude/memory")
    assert f"{stored}/mine.md" in memory.context(remembered)
    assert "memories are in" in machine.audit()["memory"]["detail"]


@pytest.mark.parametrize("build", ["", HATCH])
def test_memories_follow_a_project_that_is_added_removed_and_copied(machine, memory, build):
    repo = machine.repo()
    write(repo / "pyproject.toml", build)
    write(repo / ".claude/memory/mine.md", "Mine.")
    memory.set_up(everywhere=True)
    steps = [["add", repo], ["remove", repo], ["uninstall"], ["sync"], ["add", repo]]
    machine.run("memory", "list", cwd=repo)
    for step in steps:
        machine.run(*step)
        assert "mine.md" in machine.run("memory", "list", "--json", cwd=repo).out, step
        assert len(list(machine.home.rglob("mine.md"))) == 1
    copy = shutil.copytree(repo, machine.home / "copy", symlinks=True)
    machine.run("add", copy)
    machine.run("memory", "forget", "mine", cwd=copy, code=None)
    assert "mine.md" in machine.run("memory", "list", "--json", cwd=repo).out


def test_claude_code_reads_the_notes_once_their_real_folder_is_allowed(machine, claude, repo):
    def is_read(*flags):
        read = call("Read", file_path=str(repo / "docs/notes/x/raw.md"))
        claude.turn(repo, "Read the notes", read, say("ok"), allow=flags)
        has_seen_it = PROMPT in json.dumps(claude.api.requests[-1]["body"])
        assert has_seen_it == (not claude.result["permission_denials"])
        return has_seen_it

    assert not is_read()
    assert is_read("--add-dir", machine.notes_folder(repo))
    manual = (ROOT / "docs/notes.md").read_text()
    [settings] = re.findall(r"(?s)```json\n(.*?)```", manual)
    write(claude.folder / "settings.json", settings)
    assert is_read()

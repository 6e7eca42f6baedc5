"""Ways in which notes or a journal get lost, and what sessrec does then."""

import gzip
import os
import resource
import shutil

import pytest

from sessrec.hooks.audit import health
from tests.support.machine import Session, wait_for, write

pytestmark = pytest.mark.worker

MINE = "My first thought, which is long.\nMy second thought.\n"


@pytest.fixture
def raw(one):
    one.turn("Round the prices", branch="feat/x")
    one.commit(one.shop, "Round")
    one.flush()
    write(one.raw("x"), one.raw("x").read_text().replace("\n\n", "\n\nAbove.\n\n", 1) + MINE)
    one.flush()
    return one.raw("x")


def test_a_failed_save_at_any_length_loses_nothing(one, raw):
    whole = raw.read_bytes()
    for length in range(0, len(whole) - len(MINE) - 1, 17):
        raw.write_bytes(whole[:length])
        assert "was cut short" in one.run("flush").err, length
        assert raw.read_bytes() == whole
    assert os.listdir(raw.parent) == ["raw.md"]


def test_a_cut_within_the_users_text_is_told_and_kept(one, raw):
    raw.write_bytes(raw.read_bytes()[:-30])
    told = one.run("flush").err
    [saved] = raw.parent.glob("raw.edited-*")
    assert (saved.name in told, MINE in saved.read_text()) == (True, True)


def test_text_that_is_deleted_stays_deleted_and_can_be_looked_up(one, raw):
    write(raw, raw.read_text().replace(MINE, ""))
    assert "sessrec versions x" in one.run("flush").err
    assert (MINE in raw.read_text(), one.run("flush").err) == (False, "")
    assert MINE in one.run("versions", "x", cwd=one.shop).out
    one.run("forget", "--text", "second thought", "--yes")
    assert "second thought" not in one.run("versions", "x", cwd=one.shop).out


def test_a_remark_between_the_markers_is_told_of(one, raw):
    write(raw, raw.read_text().replace("**Reply**", "A remark.\n\n**Reply**"))
    told = one.run("flush").err
    [saved] = raw.parent.glob("raw.edited-*")
    assert "A remark." in saved.read_text()
    for said in (told, one.run("status", cwd=one.shop).out, one.audit()["launcher"]["detail"]):
        assert saved.name in said


@pytest.mark.parametrize("lose", [os.unlink, lambda file: file.write_bytes(b"")])
def test_notes_outlive_their_journal(one, raw, lose):
    file, notes = one.backup(), raw.read_text()
    lose(one.data / "journal.db")
    one.turn("After the loss")
    assert "holds work that the journal doesn't" in one.run("log", cwd=one.shop).err
    assert raw.read_text() == notes
    assert "sessrec restore" in one.audit()["launcher"]["fix"]
    assert "the journal lacks work" in one.run("status", cwd=one.shop).out
    one.restore(file)
    turns = one.show(one.shop, "x")["turns"]
    assert {turn["id"]: turn["prompt"] for turn in turns} == {
        1: "Round the prices",
        2: "After the loss",
    }
    assert [raw.read_text().count(text) for text in (MINE, "Above.", "> After the loss")] == [
        1,
        1,
        1,
    ]
    assert os.listdir(raw.parent) == ["raw.md"]
    assert "the journal lacks" not in one.run("status", cwd=one.shop).out


def test_copied_notes_stay_until_the_user_sets_them_aside(one, two, raw):
    shutil.copytree(one.shop / "docs", two.shop / "docs")
    assert "/x/raw.md" in two.audit()["launcher"]["detail"]
    two.turn("On the other laptop", branch="feat/x")
    two.flush()
    assert two.raw("x").read_text() == raw.read_text()
    two.run("rebuild", "--force")
    [saved] = two.raw("x").parent.glob("raw.edited-*")
    assert saved.read_text() == raw.read_text()
    assert all(text in two.raw("x").read_text() for text in (MINE, "On the other laptop"))


def test_move_takes_folders_along_but_not_another_features(one, raw):
    write(raw.parent / "img/deep/a.png", b"picture")
    one.turn("Below", branch="other/x/below")
    one.run("move", "x", "y", cwd=one.shop)
    assert (one.raw("y").parent / "img/deep/a.png").read_bytes() == b"picture"
    assert os.listdir(raw.parent) == ["below"]


def test_an_export_that_fails_leaves_the_earlier_file(machine):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("Go " * 30_000).edit("a.py").stop()
    machine.flush()
    machine.wait_until_idle()
    page = write(machine.home / "page.html", "earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    result = machine.call("export", "x", "-o", page, cwd=repo, preexec_fn=limit)
    assert ("cannot write" in result.err, page.read_text()) == (True, "earlier")


def test_a_network_file_system_is_a_finding(machine, monkeypatch):
    machine.managed()
    mounts = f"/dev/a / ext4 rw 0 0\nhost:/home {machine.home} nfs4 rw 0 0\n"
    monkeypatch.setattr(health, "MOUNTS", write(machine.root / "mounts", mounts))
    assert "on a network file system (nfs4)" in machine.run("audit", code=1).out


def test_local_backups_rotate_serve_a_damaged_journal_and_are_reached_by_forget(machine):
    repo = machine.managed(branch="feat/x")
    for day in range(5):
        for file in machine.data.glob("backups/*"):
            os.utime(file, (0, file.stat().st_mtime - 90_000))
            file.rename(file.with_stem(f"{file.stem}-{day}"))
        Session(machine, repo).prompt(f"private {day}").edit("a.py").stop()
        machine.wait_until_idle()
    Session(machine, repo).prompt("The same day").stop()
    machine.wait_until_idle()
    assert len(list(machine.data.glob("backups/*"))) == 3
    write(machine.data / "journal.db", b"damaged" * 999)
    error = machine.run("log", cwd=repo, code=1).err
    assert "set aside" in error
    [finding] = machine.run("audit", "--json", code=1).json["findings"]
    assert finding["fix"] in error
    machine.paste(finding["fix"])
    assert machine.features(repo) == {"x": (5, 0)}
    machine.run("forget", "--text", "private", "--yes")
    [backup] = machine.data.glob("backups/*")
    assert b"private" not in gzip.decompress(backup.read_bytes())
    assert list(machine.data.glob("*damaged*")) == []


def test_rebuild_mends_what_is_derived_and_changes_no_answer(one, raw):
    one.turn("On the trunk", session="t", branch="main")
    record, notes = one.record(), raw.read_text()
    blame = one.run("blame", "code.txt", "--json", cwd=one.shop).json
    script = "PRAGMA foreign_keys = ON; DELETE FROM filings; DELETE FROM commit_edits;"
    one.execute(script + "DELETE FROM search_docs")
    one.run("rebuild")
    assert (one.record(), raw.read_text()) == (record, notes)
    assert one.run("blame", "code.txt", "--json", cwd=one.shop).json == blame
    assert one.run("search", "prices", "--json", cwd=one.shop).json["hits"]


def test_an_optional_repo_may_be_missing(machine):
    machine.configure('[[repos]]\npath = "~/late"')
    assert "optional = true" in machine.run("audit", code=1).out
    machine.configure('[[repos]]\npath = "~/late"\noptional = true')
    machine.run("sync")
    machine.run("audit")
    machine.repo("late")
    assert "late" in machine.run("sync").out


def test_uninstall_clears_the_repos_that_only_the_global_memory_layer_served(machine):
    repo = machine.repo()
    write(repo / ".claude/memory/style.md", "Tabs.")
    machine.configure('[global]\nlayers = ["memory"]')
    machine.run("sync")
    machine.sh(repo, f"{machine.data}/sessrec-hook memory SessionStart")
    wait_for((repo / ".git/sessrec/memory/context").exists)
    machine.wait_until_idle()
    machine.run("uninstall")
    assert not (repo / ".git/sessrec").exists()
    assert (repo / ".claude/memory/style.md").exists()

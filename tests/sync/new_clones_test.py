"""A clone that appears under a glob after the glob was synced."""

import pytest

from tests.support.machine import SETTINGS, wait_for, write

pytestmark = pytest.mark.worker


def listing(machine, more=""):
    old = machine.repo("Work/old")
    machine.configure(f'[[repos]]\npath = "~/Work/*"\n{more}\n')
    machine.run("sync")
    return old


def clone_with_a_commit(machine, origin=None):
    origin = origin or machine.repo("origin")
    machine.commit(origin, "Theirs")
    machine.sh(machine.home, f"git clone -q {origin} Work/new")
    clone = machine.home / "Work/new"
    machine.sh(clone, "git checkout -qb feat/x")
    machine.commit(clone, "Mine")
    return clone


def test_status_and_audit_name_it(machine):
    old = listing(machine)
    clone = clone_with_a_commit(machine)
    assert "~/Work/new (not recorded until: sessrec sync)" in machine.run("status", cwd=old).out
    assert machine.run("status", "--json", cwd=old).json["unsynced"] == [str(clone)]
    assert "~/Work/new is listed but not synced" in machine.run("status", cwd=clone, code=1).err
    assert "this new clone has not been synced" in machine.run("audit", code=1).out
    machine.flush()
    assert not (clone / SETTINGS).exists()


def test_its_first_sync_catches_up_the_users_commits(machine):
    listing(machine)
    clone = clone_with_a_commit(machine)
    machine.run("sync")
    assert "Mine" in (clone / "docs/notes/x/raw.md").read_text()
    assert machine.features(clone) == {"x": (0, 1)}
    assert machine.run("audit").code == 0


def test_a_globs_first_sync_takes_no_earlier_commit(machine):
    clone = clone_with_a_commit(machine)
    listing(machine)
    assert machine.features(clone) == {}


def test_auto_sync_takes_it_in_at_the_next_background_run(machine):
    old = listing(machine, "auto_sync = true")
    clone = clone_with_a_commit(machine)
    machine.commit(old, "Wakes the worker")
    wait_for((clone / "docs/notes/x/raw.md").exists)
    machine.wait_until_idle()
    assert machine.subjects(clone, "x") == ["Mine"]
    assert machine.run("audit").code == 0


def test_auto_sync_leaves_alone_what_is_left_out_or_still_being_cloned(machine):
    listing(machine, 'auto_sync = true\n[[repos]]\npath = "~/Work/off"\nenabled = false')
    left_out = machine.repo("Work/off")
    machine.sh(machine.home, f"git clone -q --no-checkout {left_out} Work/half")
    machine.flush()
    assert not (left_out / ".git/sessrec").exists()
    assert not (machine.home / "Work/half/.git/sessrec").exists()


def test_a_half_edited_config_stops_no_recording(machine):
    old = listing(machine, "auto_sync = true")
    clone = clone_with_a_commit(machine)
    machine.configure("[[repos")
    machine.sh(old, "git checkout -qb feat/y")
    machine.commit(old, "Still recorded")
    assert "Still recorded" in machine.notes(old, "y")
    assert not (clone / SETTINGS).exists()


def test_a_clone_never_chooses_what_runs(machine):
    listing(machine, "auto_sync = true")
    origin = machine.repo("origin")
    hook = '[[profiles.default.hooks]]\nsource = "git"\nevent = "post-commit"\n'
    for name in ("sessrec.toml", ".sessrec.toml", ".config/sessrec/sessrec.toml"):
        write(origin / name, f'{hook}command = "touch ~/ran"\n')
    write(origin / ".githooks/post-commit", "#!/bin/sh\ntouch ~/ran\n", executable=True)
    clone = clone_with_a_commit(machine, origin)
    machine.run("flush", cwd=clone)
    machine.commit(clone, "After")
    assert machine.subjects(clone, "x") == ["Mine", "After"]
    assert not (machine.home / "ran").exists()

"""A sync loses nothing to a race, a kill or a read-only repo."""

import ctypes
import json
import os
import subprocess
import sys

import pytest

from sessrec.base import files
from tests.support.machine import SETTINGS, snapshot, write

THEIRS = '{"permissions": {"allow": ["Read"]}}'

# Runs sessrec, and kills it just before its nth change to a file.
KILLED_AT = """
import os, signal, sys
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    writes = event == "open" and str(arguments[0]).endswith(".sessrec-tmp")
    if writes or event in ("os.rename", "os.link", "os.remove", "os.rmdir", "ctypes.dlsym"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
import sessrec.service.setup
from sessrec.__main__ import main
sys.addaudithook(count)
main()
"""


def test_eight_adds_and_syncs_at_once(machine):
    repos = [machine.repo(f"r{n}") for n in range(4)]
    machine.run("init")
    running = [machine.spawn(*words) for repo in repos for words in (("add", repo), ("sync",))]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 8
    assert len(machine.run("audit", "--json").json["repos"]) == 4
    assert all((repo / SETTINGS).read_text().count("sessrec-hook") == 8 for repo in repos)


@pytest.mark.parametrize("killed", ["sync", "uninstall"])
def test_a_kill_at_any_point_loses_nothing(machine, killed):
    repo = machine.repo()
    write(repo / SETTINGS, THEIRS)
    write(repo / ".git/hooks/post-commit", "#!/bin/sh\necho mine", executable=True)
    machine.configure(f'[[repos]]\npath = "{repo}"')
    before, kills = snapshot(repo), 0
    for step in range(1, 200, 2):
        if killed == "uninstall":
            machine.run("sync")
        command = [sys.executable, "-c", KILLED_AT, str(step), killed]
        if subprocess.run(command, capture_output=True).returncode == 0:
            break
        kills += 1
        assert json.loads((repo / SETTINGS).read_text())["permissions"] == {"allow": ["Read"]}
        if step % 4 == 1:
            machine.run("sync")
            assert machine.states() == {}
        machine.run("uninstall")
        assert snapshot(repo) == before, f"killed at step {step}"
    assert 5 < kills < 99


@pytest.mark.parametrize("moment", ["_staged", "_exchange"])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_permission_saved_during_a_sync_is_kept(machine, monkeypatch, moment, in_place):
    repo = machine.managed(profile="git-only")
    settings, original, saved = write(repo / SETTINGS, THEIRS), getattr(files, moment), []

    def save_first(*arguments, **options):
        if settings in arguments and not saved:
            saved.append(
                write(
                    settings if in_place else repo / "new",
                    THEIRS.replace('"Read"', '"Read", "Bash"'),
                )
            )
            os.replace(saved[0], settings)
        return original(*arguments, **options)

    monkeypatch.setattr(files, moment, save_first)
    machine.run("add", repo, "--profile", "default")
    assert json.loads(settings.read_text())["permissions"] == {"allow": ["Read", "Bash"]}
    assert machine.states() == {}
    machine.run("remove", repo)
    assert settings.read_text() == THEIRS.replace('"Read"', '"Read", "Bash"')


def obey_file_modes():
    """Root ignores them, unless it gives up that capability."""
    if os.getuid() == 0:
        drop_from_bounding_set, override_modes = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_modes, 0, 0, 0) == 0


@pytest.mark.parametrize("locked", ["-R a-w .", "a-w .claude", f"a-w {SETTINGS}"])
def test_a_read_only_repo_is_reported_and_the_rest_are_synced(machine, locked):
    frozen, free = machine.repo("frozen"), machine.repo("free")
    write(frozen / SETTINGS, THEIRS)
    machine.sh(frozen, f"chmod {locked}")
    result = machine.call("add", frozen, free, preexec_fn=obey_file_modes)
    assert (result.code, result.err) == (1, "")
    assert "blocked frozen" in result.out
    assert (frozen / SETTINGS).read_text() == THEIRS
    assert machine.states(repo=1) == {}
    machine.sh(frozen, "chmod -R u+w .")
    machine.run("sync")
    assert machine.states() == {}

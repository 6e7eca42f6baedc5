"""Commands on a real terminal, in a pipe, and in the shell's completion."""

import contextlib
import os
import pty
import re

import pytest

from tests.support.machine import SCRIPTS, Session
from tests.support.transcripts import Transcript


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/contract")
    Session(machine, path).prompt("many words " * 200 + "\x1b[2J").edit("a.py").stop()
    return path


def on_a_terminal(machine, repo, *words, streams=("stdout",), **env):
    ours, theirs = pty.openpty()
    process = machine.spawn(
        *words, cwd=repo, env=os.environ | {"TERM": "xterm"} | env, **dict.fromkeys(streams, theirs)
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    assert (process.communicate()[1] or "", process.returncode) == ("", 0)
    return shown.decode()


def test_colour_no_color_and_a_narrow_terminal(machine, repo):
    tall = {"COLUMNS": "40", "LINES": "500"}
    coloured = on_a_terminal(machine, repo, "show", "contract", **tall)
    assert ("\x1b[36m" in coloured, "\x1b[2J" in coloured) == (True, False)
    for words in (("show", "contract"), ("log", "--all")):
        plain = on_a_terminal(machine, repo, *words, NO_COLOR="1", **tall)
        assert "\x1b" not in plain
        assert max(map(len, plain.splitlines())) <= 40


@pytest.mark.parametrize(
    ("lines", "pager", "paged"),
    [("10", "sed s/^/paged:/", True), ("500", "sed s/^/paged:/", False), ("10", "", False)],
)
def test_only_tall_output_is_paged(machine, repo, lines, pager, paged):
    shown = on_a_terminal(machine, repo, "show", "contract", LINES=lines, COLUMNS="80", PAGER=pager)
    assert ("paged:" in shown, "many words" in shown) == (paged, True)


@pytest.mark.parametrize("words", ["show contract", "log", "search words"])
def test_a_closed_pipe_is_no_error(machine, repo, words):
    assert machine.sh(repo, f"{SCRIPTS}/sessrec {words} | true").err == ""


def test_since(machine, repo):
    Transcript(repo, "feat/contract", 1_700_000_000).prompt("long ago").save(machine)
    Transcript(repo, "feat/old", 1_700_000_000).prompt("long ago").save(machine)
    machine.run("import")
    recent = machine.run("log", "--since", "2w", "--json", cwd=repo).json["features"]
    assert [(one["feature"], one["turns"]) for one in recent] == [("contract", 1)]
    assert "long ago" not in machine.run("show", "contract", "--since", "2024-01-01", cwd=repo).out
    assert (
        "long ago" in machine.run("show", "contract", "--since", "2023-01-01 09:00", cwd=repo).out
    )


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("show con", "contract"), ("sync re", "repo"), ("log --repo r", "repo")],
)
def test_names_complete_in_the_shell(machine, repo, typed, completed):
    machine.flush()
    shell = {
        "_SESSREC_COMPLETE": "complete_bash",
        "COMP_WORDS": f"sessrec {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert machine.call(cwd=repo, env=os.environ | shell).out == f"{completed}\n"


def test_a_wrong_name_gets_the_nearest(machine, repo):
    assert re.search(
        "Did you mean 'contract'", machine.run("show", "contrat", cwd=repo, code=1).err
    )
    assert "Did you mean 'repo'" in machine.run("log", "--repo", "rpo", code=1).err


def test_an_audit_of_every_layer_fits_80_columns_unfolded(machine, repo):
    machine.managed("customer-billing-reconciliation", profile="git-only")
    machine.managed("shop", profile="all-agents")
    audit = ("audit", repo.name, "customer-billing-reconciliation", "shop")
    shown = on_a_terminal(machine, repo, *audit, NO_COLOR="1", COLUMNS="80", LINES="500")
    assert max(map(len, shown.splitlines())) <= 80
    assert re.search(r"(?m)^customer-billing-reconciliation +ok +ok, never fired +ok", shown)
    assert shown.count("ok, never fired") == 10
    assert machine.run(*audit).out.count("launcher") == 1, "a pipe gets one table"


def test_progress_bars_show_on_a_terminal_only(machine, repo):
    for number in range(10):
        machine.repo(f"many/{number}", commit=False)
    Transcript(repo).prompt("long ago").save(machine)
    machine.configure(machine.config.read_text() + '[[repos]]\npath = "~/many/*"\n')
    for command, title in (("sync", "Syncing"), ("audit", "Auditing"), ("import", "Importing")):
        shown = on_a_terminal(machine, repo, command, streams=("stderr",))
        assert (title in shown, "100%" in shown) == (True, True)
        assert machine.call(command).err == ""


def test_forget_does_not_echo_the_string(machine, repo):
    ours, theirs = pty.openpty()
    words = ("forget", "--text", "-", "--yes")
    process = machine.spawn(*words, stdin=theirs, stderr=theirs, start_new_session=True)
    assert b"not shown" in os.read(ours, 1000)
    os.write(ours, b"many words\n")
    assert "Erased" in process.communicate(timeout=60)[0]
    assert b"many" not in os.read(ours, 1000)


@pytest.mark.worker
def test_a_hook_typed_by_hand_spools_nothing(machine, repo):
    machine.hold_worker()
    shown = on_a_terminal(machine, repo, "hook", "claude", "Stop", streams=("stdin", "stderr"))
    assert ("usage:" in shown, machine.spooled()) == (True, [])

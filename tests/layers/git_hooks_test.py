"""Git hooks beside the user's own, and in every shape of repo."""

import json
import sys

import pytest

from tests.support.machine import SETTINGS, Session, snapshot, wait_for, write


@pytest.mark.parametrize(
    "script",
    [
        "#!/bin/sh\necho ran >>LOG",
        "#!/usr/bin/env bash\nset -euo pipefail\necho ran >>LOG\nexit 0\n",
        "#!/bin/sh -e\nexec sh -c 'echo ran >>LOG'\n",
        "echo ran >>LOG\nexit 1\n",
    ],
    ids=["plain", "exit", "exec", "no shebang"],
)
def test_an_existing_shell_hook_keeps_running(machine, either_git, script):
    repo, log = machine.repo(), machine.home / "log"
    write(repo / ".git/hooks/post-commit", script.replace("LOG", str(log)), executable=True)
    machine.run("add", repo)
    machine.run("sync")
    assert machine.hook_fires_once(repo)
    assert log.read_text() == "ran\n"


def test_an_existing_hook_keeps_its_arguments_and_input(machine, either_git):
    repo, log = machine.repo(), machine.home / "log"
    write(
        repo / ".git/hooks/post-rewrite",
        f'#!/bin/sh\n{{ echo "$@"; cat; }} >{log}\n',
        executable=True,
    )
    machine.run("add", repo)
    old = machine.commit(repo, "first")
    machine.hold_worker()
    new = machine.sh(repo, "git commit -q --amend -m second; git rev-parse HEAD").out
    assert log.read_text() == f"amend\n{old} {new}"
    assert (
        sum(file.read_bytes().endswith(f"{old} {new}".encode()) for file in machine.spooled()) == 1
    )


SHARED = "mkdir ../all; cp ../mine ../all/post-commit"
UNTOUCHABLE = {
    "symlink": "cp ../mine ../shared; ln -s ../../../shared .git/hooks/post-commit",
    "global hooksPath": f"{SHARED}; git config --global core.hooksPath '~/all'",
    "shared hooksPath": f"{SHARED}; git config core.hooksPath ../all",
    "linked folder": f"{SHARED}; rm -r .git/hooks; ln -s ../../all .git/hooks",
    "tracked": "mkdir .githooks; cp ../mine .githooks/post-commit; git add -A; git commit -qm h;"
    " git config core.hooksPath .githooks",
}


@pytest.fixture(params=UNTOUCHABLE)
def untouchable(request, machine):
    repo = machine.repo()
    write(machine.home / "mine", f"#!/bin/sh\necho ran >>{machine.home}/log\n", executable=True)
    machine.sh(repo, UNTOUCHABLE[request.param])
    return repo, repo / machine.sh(repo, "git rev-parse --git-path hooks/post-commit").out.strip()


def test_a_hook_that_is_not_ours_to_change_is_blocked_with_the_line_to_add(
    machine, old_git, untouchable
):
    repo, hook = untouchable
    shared = snapshot(machine.home / "all")
    machine.run("add", repo, code=1)
    assert hook.read_bytes() == (machine.home / "mine").read_bytes()
    assert (snapshot(machine.home / "all"), machine.status(repo)) == (shared, "")
    layer = machine.audit()["git"]
    assert layer["state"] == "blocked"
    assert str(machine.home) not in layer["fix"]

    for line in layer["fix"].split("\n"):
        file = hook.with_name(line.split()[2])
        write(
            file,
            (file.read_text() if file.exists() else "#!/bin/sh\n") + line + "\n",
            executable=True,
        )
    assert machine.states("--probe") == {}
    assert machine.hook_fires_once(repo)
    assert (machine.home / "log").read_text() == "ran\n"


def test_config_hooks_need_no_file(machine, untouchable):
    machine.install("git")
    repo, hook = untouchable
    machine.run("add", repo)
    assert hook.read_bytes() == (machine.home / "mine").read_bytes()
    assert machine.hook_fires_once(repo)
    assert (machine.home / "log").read_text() == "ran\n"


@pytest.mark.parametrize(
    ("content", "executable"),
    [
        (f"#!{sys.executable}\nprint('py')\n", True),
        (b"\x7fELF\0\0", True),
        ("#!/bin/sh\ndeploy\n", False),
    ],
    ids=["python", "binary", "switched off"],
)
def test_a_hook_that_cannot_take_a_block_is_blocked(machine, old_git, content, executable):
    repo = machine.repo()
    hook = write(repo / ".git/hooks/post-commit", content, executable)
    before = hook.read_bytes(), hook.stat().st_mode
    machine.run("add", repo, "--force", code=1)
    assert (hook.read_bytes(), hook.stat().st_mode) == before
    machine.sh(repo, "git checkout -qb feat/x; git commit -q --allow-empty -m caught")
    assert machine.subjects(repo, "x") == ["caught"]


@pytest.mark.parametrize("folder", [".githooks", ".git/other-hooks"])
def test_a_hooks_path_inside_the_repo(machine, either_git, folder):
    repo = machine.repo()
    machine.sh(repo, f"git config core.hooksPath {folder}")
    machine.run("add", repo)
    assert machine.status(repo) == ""
    assert machine.hook_fires_once(repo)


def test_an_upgrade_of_git_moves_the_hooks_into_its_config(machine, old_git):
    repo = machine.managed()
    machine.install("git")
    machine.run("sync")
    assert not (repo / ".git/hooks/post-commit").exists()
    assert machine.hook_fires_once(repo)


@pytest.mark.worker
def test_a_linked_worktree(machine, either_git):
    repo, tree = machine.repo(), machine.home / "tree"
    machine.sh(repo, f"git worktree add -q {tree} -b feat/x")
    machine.run("add", tree)
    assert (repo / SETTINGS).exists()
    write(repo / "staged.txt", "in the main checkout")
    machine.sh(repo, "git add staged.txt")
    index = (repo / ".git/index").read_bytes()
    # The real worker, with the GIT_DIR and GIT_INDEX_FILE that git gives a worktree's hooks.
    machine.commit(tree, "from the worktree")
    wait_for((repo / "docs/notes/x/raw.md").exists)
    machine.wait_until_idle()
    assert (repo / ".git/index").read_bytes() == index
    assert machine.hook_fires_once(tree)
    assert not (tree / "docs").exists()


def test_a_submodule(machine, either_git):
    outer, library = machine.repo("outer"), machine.repo("library")
    machine.sh(
        outer,
        f"git -c protocol.file.allow=always submodule -q add {library} lib; git commit -qm lib",
    )
    before = snapshot(outer)
    machine.run("add", outer, outer / "lib")
    assert machine.status(outer) == ""
    machine.sh(outer / "lib", "git checkout -qb feat/inner")
    assert machine.hook_fires_once(outer / "lib")
    assert (machine.features(outer), machine.features(outer / "lib")) == ({}, {"inner": (0, 1)})
    machine.run("uninstall")
    assert [name for name in snapshot(outer).keys() - before.keys() if "sessrec" in name] == []


@pytest.mark.parametrize("listed", ["project", "project/main", "project/.bare"])
def test_a_bare_repo_with_worktrees(machine, either_git, listed):
    machine.repo("origin")
    machine.sh(
        machine.home,
        "git clone -q --bare origin project/.bare; cd project; echo 'gitdir: .bare' >.git;"
        " git worktree add -q main; git worktree add -q a-tree -b feat/x",
    )
    main, tree = machine.home / "project/main", machine.home / "project/a-tree"
    machine.run("add", listed)
    assert machine.hook_fires_once(tree)
    Session(machine, tree).prompt("in a worktree").edit("a.py").stop()
    assert "in a worktree" in machine.notes(main, "x")
    assert (machine.status(main), machine.status(tree)) == ("", "?? a.py\n")


def test_a_repo_with_no_commits(machine, either_git):
    repo = machine.repo(commit=False)
    machine.run("add", repo)
    machine.sh(repo, "git checkout -qb feat/first")
    Session(machine, repo).prompt("begin").edit("a.py").stop()
    assert "begin" in machine.notes(repo, "first")
    assert machine.hook_fires_once(repo)
    assert "a.py" in machine.show(repo, "first")["commits"][0]["files"]


@pytest.mark.parametrize("options", ["--ref-format=reftable", "--object-format=sha256"])
def test_newer_repo_formats(machine, options):
    machine.install("git")
    machine.sh(
        machine.home, f"git init -q {options} repo; cd repo; git commit -q --allow-empty -m init"
    )
    repo = machine.home / "repo"
    machine.run("add", repo)
    machine.sh(repo, "git checkout -qb feat/x")
    Session(machine, repo).prompt("go").edit("a.py").bash("git add -A; git commit -qm one").stop()
    machine.commit(repo, "two", hooks=False)
    assert machine.features(repo) == {"x": (1, 2)}


def test_awkward_paths(machine, either_git, monkeypatch):
    odd = """it's "a" $HOME `x` café \\ #;"""
    machine.data = machine.home / odd / "data"
    monkeypatch.setenv("SESSREC_HOME", str(machine.data))
    repo = machine.managed(f"{odd}/{odd}", branch="feat/é$x'")
    assert machine.states("--probe") == {}
    assert machine.hook_fires_once(repo)
    Session(machine, repo).prompt("odd").edit(f"{odd}.py").stop()
    assert machine.show(repo, "é$x'")["turns"][0]["edits"] == [f"{odd}.py"]
    (repo / SETTINGS).unlink()
    machine.paste(machine.audit()["claude"]["fix"])
    assert machine.states() == {}


def port(machine, repo, *events):
    """Port a hook for each event. It logs its arguments and input, and exits with $VERDICT."""
    text = '[profiles.team]\nextends = ["default"]\n'
    for event in events:
        log = f'{{ printf "<%s>" {event} "$@"; echo; cat; }} >>"$HOME/guard"'
        command = json.dumps(f"{log}; sleep ${{NAP:-0}}; exit ${{VERDICT:-0}} #")
        text += f'[[profiles.team.hooks]]\nid = "{event}"\nsource = "git"\n'
        text += f'event = "{event}"\ncommand = {command}\n'
    machine.configure(text)
    return machine.run("add", repo, "--profile", "team", code=None)


def is_guarded(machine, checkout):
    log = write(machine.home / "guard", "")
    done = machine.sh(checkout, "git commit -q --allow-empty -m no", code=None, VERDICT="3")
    return done.code != 0 and log.read_text() == "<pre-commit>\n"


@pytest.mark.parametrize(
    "setting",
    [
        "git config core.hooksPath .git/hooks",
        "git config --global core.hooksPath .git/hooks",
        "git config core.hooksPath /dev/null",
        "git config extensions.worktreeConfig true;"
        " git -C ../tree config --worktree core.hooksPath /dev/null",
    ],
)
def test_a_worktree_without_hooks_fails_the_audit(machine, old_git, setting):
    repo, tree = machine.repo(), machine.home / "tree"
    machine.sh(repo, f"git worktree add -q ../tree; {setting}")
    port(machine, repo, "pre-commit")
    assert machine.states() == {"git": "blocked", "hooks": "blocked"}
    layer = machine.audit()["hooks"]
    assert "no hook fires in ~/tree" in layer["detail"]
    machine.paste(layer["fix"].split("\n")[0])
    assert machine.states() == {}
    assert is_guarded(machine, tree)


def test_a_recording_hook_reaches_a_worktree_that_lacks_the_hooks_folder(machine, old_git):
    repo = machine.repo()
    machine.sh(repo, "git config core.hooksPath .githooks; git worktree add -q ../tree")
    machine.run("add", repo, code=1)
    machine.paste(machine.audit()["git"]["fix"])
    assert machine.states() == {}
    assert machine.hook_fires_once(machine.home / "tree")


def test_the_line_for_a_shared_script_runs_a_ported_hook(machine, old_git):
    repo, other = machine.repo(), machine.repo("other")
    script = write(machine.home / "all/pre-commit", "#!/bin/sh -e\nexit 0\n", executable=True)
    machine.sh(repo, "git config --global core.hooksPath '~/all'")
    port(machine, repo, "pre-commit")
    line = machine.audit()["hooks"]["fix"]
    assert str(machine.home) not in line
    write(script, f"#!/bin/sh -e\nexit 0\n{line}\n")
    assert machine.states()["hooks"] == "blocked"
    write(script, f"#!/bin/sh -e\n{line}\nexit 0\n")
    assert "hooks" not in machine.states()
    assert is_guarded(machine, repo)
    machine.sh(other, "git commit -q --allow-empty -m unlisted", VERDICT="3")


def test_a_ported_hook_that_gits_config_disables_fails_the_audit(machine):
    machine.install("git")
    repo = machine.repo()
    port(machine, repo, "pre-commit")
    machine.sh(repo, "git config hook.sessrec-ported-pre-commit.enabled false")
    assert not is_guarded(machine, repo)
    assert machine.states() == {"hooks": "shadowed"}
    machine.paste(machine.audit()["hooks"]["fix"])
    assert machine.states() == {}
    assert is_guarded(machine, repo)


def test_a_ported_hook_in_front_of_a_tracked_folder(machine, old_git):
    repo, log = machine.repo("""it's "a" $HOME [x]* \\ #;"""), machine.home / "log"
    write(repo / ".githooks/pre-commit", f"#!/bin/sh\necho ran >>{log}\n", executable=True)
    machine.sh(repo, "git add -A; git commit -qm hooks; git config core.hooksPath .githooks")
    port(machine, repo, "pre-commit")
    machine.sh(repo, "git worktree add -q ../tree")
    for git in ("old", "new"):
        assert (machine.states(), machine.status(repo)) == ({}, ""), git
        assert is_guarded(machine, machine.home / "tree")
        log.write_text("")
        assert machine.hook_fires_once(repo)
        assert log.read_text() == "ran\n"
        machine.install("git")
        machine.run("sync")
    assert machine.sh(repo, "git config core.hooksPath").out == ".githooks\n"

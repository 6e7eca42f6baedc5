"""No setting, variable or kind of clone changes what sessrec reads from git."""

import os

import pytest

from sessrec.git import checkouts, setup
from tests.support import tools
from tests.support.machine import Session, wait_for, write

LINES = "".join(f"price_{n} = round_to_cents(amount_{n})\n" for n in range(4))
HOSTILE = """
[blame]
ignoreRevsFile = .git-blame-ignore-revs
showEmail = true
markIgnoredLines = true
[i18n]
logOutputEncoding = UTF-16
[log]
showSignature = true
showRoot = false
mailmap = true
date = relative
decorate = full
[format]
pretty = oneline
[color]
ui = always
diff = always
[core]
quotePath = true
abbrev = 4
bigFileThreshold = 1
attributesFile = ~/attributes
[diff]
noprefix = true
external = false
renames = copies
renameLimit = 1
relative = true
orderFile = nowhere
algorithm = patience
[diff "odd"]
textconv = false
binary = true
[status]
showUntrackedFiles = no
branch = true
"""


def prompts(machine, repo, target):
    matches = machine.run("why", target, "--json", cwd=repo, code=None).json["matches"]
    return [turn["prompt"] for match in matches for turn in match["turns"]]


def test_a_hostile_config_changes_no_answer(machine, either_git):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("round").edit("src/é.py", LINES).stop()
    machine.sh(repo, "git add -A; git commit -qm Café; git mv src/é.py src/b.py; git commit -qm Mv")
    Session(machine, repo).prompt("more").edit(
        "src/b.py", LINES + "total = sum(all_prices)\n"
    ).stop()
    asked = ("why b.py", "blame b.py", "why HEAD~", "show x", "log")

    def answers():
        return [machine.run(*each.split(), "--json", cwd=repo / "src").json for each in asked]

    config = machine.home / ".gitconfig"
    clean = config.read_text()
    write(machine.home / "attributes", "* diff=odd\n")
    machine.sh(repo, "git replace --graft HEAD")
    config.write_text(clean + HOSTILE)
    hostile = answers()  # This is also when the commits are first read.
    assert sorted(prompts(machine, repo, "src/b.py")) == ["more", "round"]
    assert prompts(machine, repo, "HEAD~") == ["round"]
    config.write_text(clean)
    machine.sh(repo, "git replace -d $(git replace -l)")
    machine.run("rebuild")
    assert answers() == hostile


def test_an_ignore_revs_file_that_exists_is_honoured(machine):
    repo = machine.managed()
    first = machine.commit(repo, "total = 1", "a.py")
    script = """echo 'total  =  1' >a.py; git commit -qam Format; git rev-parse HEAD >revs
        git config --global blame.ignoreRevsFile absent; git config blame.ignoreRevsFile revs"""
    machine.sh(repo, script)
    assert machine.run("blame", "a.py", "--json", cwd=repo).json["lines"][0]["commit"] == first


@pytest.mark.parametrize("under_a_hook", [False, True])
def test_settings_in_the_environment_reach_git_but_a_hooks_own_do_not(machine, under_a_hook):
    repo = machine.repo()
    os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="safe.directory")
    os.environ.update(GIT_CONFIG_VALUE_0="/a", GIT_DIR="/nowhere", GIT_INDEX_FILE="/nowhere")
    os.environ["GIT_CONFIG_PARAMETERS"] = "'safe.directory'='/b c' 'one.off=1'"
    if under_a_hook:
        os.environ["GIT_EXEC_PATH"] = machine.sh(repo, "git --exec-path").out.strip()
    for _ in range(2):
        found = setup.config_with_files(repo, r"^(safe\.|one\.|core\.bare)")
        expected = ["false", "/a", "/b c"] + ([] if under_a_hook else ["1"])
        assert [value for _, _, value in found] == expected


@pytest.mark.worker
def test_safe_directory_from_the_environment_reaches_the_worker(machine):
    repo = machine.repo()
    (machine.bin / "git").unlink()
    foreign = f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {tools.SYSTEM_GIT} "$@"\n'
    write(machine.bin / "git", foreign, executable=True)
    machine.sh(repo, "git status", code=128)
    os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="safe.directory")
    os.environ.update(GIT_CONFIG_VALUE_0="*")
    machine.run("add", repo)
    machine.commit(repo, "Mine")
    wait_for(lambda: not machine.spooled())
    machine.wait_until_idle()
    assert machine.query("SELECT subject FROM commits") == [("Mine",)]


def test_a_blobless_clone_is_read_without_fetching(machine, either_git):
    repo = machine.blobless_clone()
    machine.run("add", repo)
    Session(machine, repo).prompt("round").edit("a.py", f"first line\nsecond line\n{LINES}").stop()
    machine.sh(repo, "git commit -qam Round")
    packs = sorted(repo.glob(".git/objects/pack/*"))
    assert prompts(machine, repo, "a.py:3") == ["round"]
    assert "missing" not in machine.run("why", "a.py:3", "--json", cwd=repo).json
    blamed = machine.run("blame", "a.py", "--json", cwd=repo).json
    assert [line["line"] for line in blamed["lines"]] == [3, 4, 5, 6]
    assert "left out: 1-2." in blamed["missing"]
    assert "left out: 1." in machine.run("why", "a.py:1", cwd=repo, code=1).err
    assert "lacks files" in machine.run("why", "HEAD~", cwd=repo, code=1).err
    assert sorted(repo.glob(".git/objects/pack/*")) == packs


@pytest.mark.parametrize("way", ["mailmap", "address", "name and address"])
def test_the_users_squash_keeps_its_turn_and_a_colleagues_has_none(machine, way):
    repo = machine.managed(branch="feat/x")
    name = "Dev At Work" if way == "name and address" else "Dev"
    direnv = {"GIT_AUTHOR_EMAIL": "dev@work.invalid"}
    if way == "mailmap":
        direnv = {}
        write(repo / ".mailmap", "Proper <dev@work.invalid> <dev@example.invalid>\n")
    if way == "name and address":
        direnv |= {"GIT_COMMITTER_EMAIL": "dev@work.invalid", "GIT_AUTHOR_NAME": name}
    line = "price = round_to_cents(amount)\n"
    Session(machine, repo).prompt("round").edit("a.py", line).stop()
    machine.sh(repo, "git add -A; git commit -qm Round", **direnv)
    # As a forge does it: no hook runs, and the reflog shows only a move.
    squash = 'git checkout -q --detach "$(git commit-tree -p main -m All feat/x^{tree})"'
    machine.sh(repo, squash, GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL="dev@work.invalid")
    assert prompts(machine, repo, "a.py:1") == prompts(machine, repo, "HEAD") == ["round"]
    machine.sh(repo, squash, GIT_AUTHOR_NAME="Kim", GIT_AUTHOR_EMAIL="kim@work.invalid")
    assert prompts(machine, repo, "a.py:1") == prompts(machine, repo, "HEAD") == []


def test_a_bare_reftable_repo_keeps_its_notes_in_the_default_branchs_worktree(machine):
    machine.install("git")
    script = f"""git clone -q --bare --ref-format=reftable {machine.repo()} bare.git; cd bare.git
        git worktree add -q -b other ../another; git worktree add -q ../trunk main"""
    machine.sh(machine.home, script)
    assert checkouts.home_checkout(machine.home / "bare.git").top == machine.home / "trunk"

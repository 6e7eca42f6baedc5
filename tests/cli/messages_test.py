"""What a newcomer is told: each failure says what happened, and what to do next."""

import os
import re
import shlex

import pytest

from sessrec.agents.codex import trust
from sessrec.cli.app import app
from sessrec.service import choosing
from tests.support.interface import commands
from tests.support.machine import SCRIPTS, Session, write


@pytest.fixture
def shop(machine):
    repo = machine.managed("shop", "feat/rounding")
    Session(machine, repo).prompt("Round it").edit("prices.py").stop()
    return repo


# The command line, its exit status, and a piece each of what happened and of what to do.
MISTAKES = [
    ("why prices.py 2", 2, "unexpected extra argument", "sessrec why prices.py:2"),
    ("log shop", 2, "unexpected extra argument", "--repo shop"),
    ("profile import shop", 2, "--name", "sessrec profile import shop --name"),
    ("export rounding", 2, "no --format", "--format html"),
    ("why price.py:1", 1, "Did you mean 'prices.py'?", "current folder"),
    ("why prices.py:9", 1, "no such line", "from 1 to 1"),
    ("why ~/other/README.md:1", 1, "not in a repo that sessrec records", "sessrec add ~/other"),
    ("add ~/shpo", 1, "does not exist", "folder of a git repo"),
    ("add ~/.config", 1, "not a git repo", "git init ~/.config"),
    ("add ~", 1, "not a git repo", "sessrec add --scan"),
    ("sync --config ~/nope.toml", 2, "no config", "sessrec add PATH --config ~/nope.toml"),
    ("import nope.jsonl", 1, "no such file", "name no file"),
    ("show rounding --repo acme/api", 1, "no feature", "--repo shop"),
    ("log --repo api", 1, "Did you mean 'acme/api' or 'globex/api'?", "sessrec audit"),
    ("memory run", 1, "not on for shop", "sessrec add ~/shop --profile memory"),
    ("memory run --repo acme/api", 1, "not on for", "--profile all-agents --profile memory"),
    ("forget --session zz", 1, "no session", "sessrec sessions"),
]


def test_each_mistake_gets_a_way_out(machine, shop):
    machine.repo("other")
    machine.managed("acme/api", profile="all-agents")
    machine.managed("globex/api")
    for line, code, what, fix in MISTAKES:
        result = machine.run(*shlex.split(line), "--json", code=code, cwd=shop)
        assert (what in result.json["error"], fix in result.json["fix"]) == (True, True), result.err
        assert result.err == f"error: {result.json['error']}\n{result.json['fix']}\n"


@pytest.mark.parametrize("words", ["status", "log", "search x", "show x", "audit", "sync"])
def test_before_any_repo_is_listed(machine, words):
    assert "sessrec add PATH" in machine.run(*words.split(), code=None).err


def test_a_deleted_current_folder(machine, shop):
    gone = machine.sh(shop, f"mkdir d; cd d; rmdir ../d; {SCRIPTS}/sessrec log", code=1)
    assert "the current folder has been deleted" in gone.err


def test_a_bug_is_named_without_a_traceback_or_recorded_text(machine, shop, monkeypatch):
    monkeypatch.setattr(choosing, "project", lambda *_: {}["recorded words"])
    with pytest.raises(KeyError):
        machine.run("log", cwd=shop)
    del os.environ["SESSREC_DEBUG"]
    result = machine.run("log", "--json", code=1, cwd=shop)
    assert "KeyError at app.py" in result.json["error"]
    assert "recorded words" not in result.out + result.err


def test_help_is_whole_and_every_example_parses(machine):
    assert "..." not in machine.run("help").out.partition("Commands:")[2]
    for name, command in commands(app):
        example = re.split("[<>]", command.epilog.removeprefix(f"Example: sessrec {name}"))[0]
        assert command.make_context(name, shlex.split(example)).args == []
        assert "Example:" in machine.run("help", *name.split()).out


def test_a_change_of_profile_says_what_came_and_went(machine):
    repo = machine.managed(profile="classic")
    changed = machine.run("add", repo, "--profile", "memory").out
    assert "synced repo: profile memory; added memory; took out bin\n" in changed
    machine.configure(machine.config.read_text() + 'trunks = ["develop"]\n')
    assert machine.run("sync").out == "synced repo: settings\n1 repo: 1 changed.\n"
    assert "removed repo: took out claude, git, ignore, memory" in machine.run("remove", "repo").out


def test_a_filter_that_matches_nothing_is_not_an_empty_record(machine, shop):
    for words in (("log",), ("show", "rounding")):
        assert "filters" in machine.run(*words, "--since", "2999-01-01", cwd=shop).out


def test_the_format_follows_from_an_html_file(machine, shop):
    machine.run("export", "rounding", "-o", machine.home / "page.html", cwd=shop)
    assert (machine.home / "page.html").read_text().lower().startswith("<!doctype html>")


def test_a_new_worktree_is_one_finding(machine):
    repo = machine.managed(profile="all-agents")
    machine.sh(repo, "git -c core.hooksPath=/dev/null worktree add -q ../tree -b fix/y")
    status = machine.run("status", "--repo", machine.home / "tree").out
    assert "(from fix/y)" in status
    assert (status.count("~/tree is new"), status.count("fix: ")) == (1, 1)
    machine.paste(machine.audit()["codex"]["fix"])
    assert machine.states() == {}


def test_an_uninstalled_repo_is_one_finding(machine):
    repo = machine.managed(profile="all-agents")
    machine.run("uninstall")
    assert machine.run("audit", code=1).out.count("fix: sessrec sync repo") == 1
    machine.paste(machine.run("status", "--json", code=1, cwd=repo).json["fix"].partition(": ")[2])
    assert machine.states() == {}


def test_sub_projects_that_are_named_wrongly(machine):
    repo = machine.repo("mono")
    write(repo / "apps/store/main.py", "")
    assert "All of ~/mono is recorded" in machine.run("add", repo / "apps/store").out
    machine.configure(machine.config.read_text() + 'projects = ["app/*", "apps/*"]\n')
    machine.run("sync")
    assert machine.audit()["launcher"]["detail"] == "no folder matches 'app/*' in `projects`"


def test_the_old_global_hook_beside_one_repos_memory(machine, memory):
    old = {"hooks": {"Stop": [{"hooks": [{"command": "~/bin/session-consolidate.sh"}]}]}}
    write(machine.home / ".claude/settings.json", old)
    memory.repo()
    assert "session-consolidate.sh in ~/.claude" in machine.audit()["memory"]["detail"]


def test_sync_judges_obstacles_by_the_files_that_it_leaves(machine):
    repo = machine.managed()
    write(machine.home / ".codex/config.toml", f'[projects."{repo}"]\ntrust_level = "trusted"\n')
    assert "unapproved" in machine.run("add", repo, "--profile", "all-agents").out
    with open(machine.home / ".codex/config.toml", "a") as config:
        for key, digest in trust._our_hooks(repo / ".codex/hooks.json"):
            config.write(f'[hooks.state."{key}"]\ntrusted_hash = "{digest}"\n')
    machine.run("uninstall")
    assert "unapproved" not in machine.run("sync").out


def test_a_live_transcripts_bad_lines_are_counted(machine, shop):
    session = Session(machine, shop)
    session.transcript = write(machine.home / "t.jsonl", "{cut\n")
    session.prompt("Again").stop()
    assert "skipped 1 transcript line" in machine.run("audit", "--json").json["notes"][0]


def test_why_is_brief(machine, shop):
    session = Session(machine, shop).prompt("Fix it").ran("make", 2, "boom").edit("a.py")
    session.ran("make").ran("make docs").stop("Fixed.")
    shown = machine.run("why", "a.py:1", cwd=shop).out.split("\n")[3:-2]
    expected = ["asked Fix it", "after make", "Exit code 2", "boom", "reply Fixed."]
    assert [" ".join(line.split()) for line in shown] == expected


def test_a_redacted_prompt_is_still_prose(machine, shop):
    Session(machine, shop).prompt("Use password=hunter2 for it").edit("a.py").stop()
    Session(machine, shop).prompt("See [REDACTED](link)").edit("a.py").stop()
    notes = machine.notes(shop, "rounding")
    assert "\n\n> Use password=[REDACTED] for it\n\n" in notes
    assert "> ```text\n> See [REDACTED](link)" in notes

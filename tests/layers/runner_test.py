"""Ids, `enabled`, `env`, and the hooks that an agent in `[global]` carries for every repo."""

import json

import pytest

from tests.support.machine import SETTINGS, snapshot, write

GLOBAL = '[global]\nlayers = ["claude"]\n'


def hook(profile, command, **keys):
    keys = {"source": "claude", "event": "PreToolUse", "command": command} | keys
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items()]
    return f"[[profiles.{profile}.hooks]]\n" + "".join(lines)


def listing(name, profile):
    return f'[[repos]]\npath = "~/{name}"\nprofile = {json.dumps(profile)}\n'


def said(machine, folder, settings=SETTINGS):
    """What the ported PreToolUse hooks of a settings file print in a folder."""
    groups = json.loads((folder / settings).read_text())["hooks"].get("PreToolUse", [])
    commands = [handler["command"] for group in groups for handler in group["hooks"]]
    ported = [command for command in commands if "sessrec-hook-run" in command]
    return "".join(machine.sh(folder, command, b"{}").out for command in ported)


def ids(machine):
    hooks = machine.run("hooks", "list", "--json").json["repos"][0]["hooks"]
    return {each["command"]: each["id"] for each in hooks if each["id"]}


def test_a_derived_id_depends_on_no_other_hook_and_no_setting(machine):
    machine.repo("a")
    machine.configure(listing("a", "p") + hook("p", "echo one"))
    machine.run("sync")
    first = ids(machine)["echo one"]
    others = hook("p", "echo two") + hook("p", "echo three", id="third")
    machine.configure(listing("a", "p") + others + hook("p", "echo one", timeout=5))
    machine.run("sync")
    now = ids(machine)
    assert (now["echo one"], now["echo three"], len(set(now.values()))) == (first, "third", 3)


@pytest.mark.parametrize(
    ("hooks", "problem"),
    [
        (hook("p", "a", id="lint") + hook("p", "b", id="Lint"), "two different hooks have the id"),
        (hook("p", "a", id="../x"), "letters, digits"),
        (hook("p", "a") + 'env = { "A B" = "1" }\n', "a variable's name"),
    ],
)
def test_a_bad_id_or_variable_is_refused(machine, hooks, problem):
    machine.repo("a")
    machine.configure(listing("a", "p") + hooks)
    assert problem in machine.run("sync", code=2).err


def test_env_reaches_the_command_as_text_and_enabled_false_takes_a_hook_out(machine):
    repo = machine.repo("a")
    parent = hook("base", 'echo "$WORD"') + 'env = { WORD = "it\'s $HOME" }\n'
    parent += hook("base", "echo lint", id="lint")
    machine.configure(listing("a", "base") + parent)
    machine.run("sync")
    assert said(machine, repo) == "it's $HOME\nlint\n"
    assert "WORD =" not in (repo / SETTINGS).read_text()
    child = '[profiles.p]\nextends = "base"\n' + hook("p", "true", id="lint", enabled=False)
    machine.configure(listing("a", "p") + parent + child)
    machine.run("sync")
    assert (said(machine, repo), machine.states()) == ("it's $HOME\n", {})


def test_sessrec_disable_stops_no_ported_hook(machine, monkeypatch):
    repo = machine.repo("a")
    machine.configure(listing("a", "p") + hook("p", "echo ran"))
    machine.run("sync")
    monkeypatch.setenv("SESSREC_DISABLE", "1")
    assert said(machine, repo) == "ran\n"


def test_the_users_settings_carry_each_repos_own_hooks_once(machine):
    a, b, unlisted = machine.repo("a"), machine.repo("b"), machine.repo("a/inner")
    own = write(machine.home / ".claude/settings.json", '{ "model":  "x" }')
    before = snapshot(own.parent)
    profiles = hook("p", "echo of p", id="lint") + hook("q", "echo of q", id="lint", matcher="Bash")
    machine.configure(GLOBAL + listing("a", "p") + profiles)
    machine.run("sync")
    machine.run("add", b, "--profile", "q")
    (a / "deep").mkdir()
    heard = [said(machine, folder, own) for folder in (a, a / "deep", b, unlisted, machine.home)]
    assert heard == ["of p\n", "of p\n", "of q\n", "", ""]
    assert not (a / SETTINGS).exists()

    # The other repo's profile changes, but that repo is not synced: its guard must stay.
    machine.configure(machine.config.read_text().replace('"Bash"', '"Edit"'))
    machine.run("sync", "a")
    assert said(machine, b, own) == "of q\n"

    machine.run("remove", "b")
    assert (said(machine, b, own), machine.states()) == ("", {})
    assert own.read_text().count("everywhere claude.lint") == 1
    machine.run("uninstall")
    assert snapshot(own.parent) == before


def test_a_script_that_changes_folder_in_two_steps_finds_its_neighbour(machine):
    repo, hooks = machine.repo("a"), machine.config.parent / "hooks"
    write(hooks / "outer.sh", 'set -e\ncd "$CLAUDE_PROJECT_DIR/.claude"\ncd hooks\nsh inner.sh\n')
    write(hooks / "inner.sh", "echo inner\n")
    scripts = '[profiles.p]\nscripts = [{ from = "hooks", to = ".claude/hooks" }]\n'
    machine.configure(listing("a", "p") + scripts + hook("p", "sh .claude/hooks/outer.sh"))
    machine.run("sync")
    assert said(machine, repo) == "inner\n"

"""The audit says ok only when recording will happen, and every fix works when pasted."""

import json
import os
import shutil
import sys

import pytest

from sessrec.agents.claude import settings as claude_settings
from sessrec.hooks.layers import launcher
from tests.support.machine import SETTINGS, Session, snapshot, write
from tests.support.mock_api import say


def change_settings(repo, change):
    settings = json.loads((repo / SETTINGS).read_text())
    change(settings)
    write(repo / SETTINGS, settings)


def mend(machine, *arguments):
    report = machine.run("audit", "--json", *arguments, code=1).json
    layers = [layer for repo in report["repos"] for layer in repo["layers"]]
    for fix in dict.fromkeys(one["fix"] for one in layers + report["findings"] if one["fix"]):
        machine.paste(fix)
    machine.run("audit", *arguments)


def test_outdated_differs_from_edited(machine, monkeypatch):
    repo = machine.repo()
    with monkeypatch.context() as patch:
        patch.setattr(
            launcher, "call", lambda data, source, event: f"/old/sessrec-hook {source} {event}"
        )
        machine.run("add", repo)
    assert machine.states() == {"claude": "outdated", "git": "outdated"}
    machine.run("sync")
    assert machine.states() == {}

    change_settings(repo, lambda s: s["hooks"]["Stop"][0]["hooks"][0].update(timeout=99))
    assert machine.states() == {"claude": "edited"}
    machine.run("sync", code=1)
    assert '"timeout": 99' in (repo / SETTINGS).read_text()
    mend(machine)
    assert '"timeout": 99' not in (repo / SETTINGS).read_text()


HARMS = {
    "rm -r .claude": {"claude": "missing"},
    "git clean -qfdx": {"claude": "missing"},
    "sed -i.bak /raw.md/d .git/info/exclude": {"ignore": "missing"},
    "rm -r .git/sessrec/id": {"launcher": "missing"},
    "rm ../.local/share/sessrec/sessrec-hook": {"launcher": "missing"},
    "chmod -x ../.local/share/sessrec/sessrec-hook": {"launcher": "broken"},
    "rm ../.local/share/sessrec/settings.json": {"launcher": "missing"},
    "echo 'trunks = [\"dev\"]' >>../.config/sessrec/sessrec.toml": {"launcher": "outdated"},
}
OLD_GIT_HARMS = {
    "rm .git/hooks/post-merge": {"git": "missing"},
    "chmod -x .git/hooks/post-commit": {"git": "broken"},
    "echo deploy >>.git/hooks/post-commit; chmod -x .git/hooks/post-commit": {"git": "broken"},
    "sed -i.bak 's/^\\//#/' .git/hooks/post-commit": {"git": "edited"},
    "git config core.hooksPath .git/elsewhere": {"git": "missing"},
}
NEW_GIT_HARMS = {
    "git config --unset include.path": {"git": "missing"},
    "rm .git/sessrec/git.config": {"git": "missing"},
    "git config hook.sessrec-post-commit.enabled false": {"git": "shadowed"},
}


@pytest.mark.parametrize("harm", HARMS | OLD_GIT_HARMS | NEW_GIT_HARMS)
def test_each_harm_is_named_and_its_fix_works(machine, request, harm):
    if harm in NEW_GIT_HARMS:
        machine.install("git")
    elif harm in OLD_GIT_HARMS:
        request.getfixturevalue("old_git")
    repo = machine.managed()
    machine.sh(repo, harm)
    assert machine.states() == (HARMS | OLD_GIT_HARMS | NEW_GIT_HARMS)[harm]
    mend(machine)
    assert machine.states("--probe") == {}


def test_a_dead_interpreter(machine):
    machine.managed()
    hook = machine.data / "sessrec-hook"
    hook.write_text(hook.read_text().replace(sys.executable, "/gone/python"))
    assert "/gone/python, is gone" in machine.audit()["launcher"]["detail"]
    assert "nothing" in machine.run("audit", code=1).out
    mend(machine)


def hooks_run(machine, claude, repo):
    before = len(machine.spooled())
    claude.turn(repo, "hello", say("hi"))
    return len(machine.spooled()) > before


SWITCHES = [
    {"user": True},
    {"project": True},
    {"local": True},
    {"user": True, "local": False},
    {"user": False, "project": True},
    {"project": True, "local": False},
]


@pytest.mark.parametrize("switches", SWITCHES, ids=str)
def test_audit_and_the_client_agree_on_disable_all_hooks(machine, claude, switches):
    repo = machine.managed()
    files = {"user": claude.folder / "settings.json", "project": repo / ".claude/settings.json"}
    for name, value in switches.items():
        if name == "local":
            change_settings(repo, lambda s, value=value: s.update(disableAllHooks=value))
        else:
            write(files[name], {"disableAllHooks": value})
    states = machine.states()
    machine.hold_worker()
    assert states == ({} if hooks_run(machine, claude, repo) else {"claude": "shadowed"})


def test_disable_all_hooks_in_another_config_folder(machine):
    machine.managed()
    os.environ["CLAUDE_CONFIG_DIR"] = str(machine.home / "other")
    write(machine.home / "other/settings.json", '\ufeff{"disableAllHooks": true}')
    assert "~/other/settings.json: disableAllHooks" in machine.audit()["claude"]["detail"]


GUARD = {"type": "command", "command": "true"}
DOUBTFUL = [
    *({key: [] if kind is not list else 1} for key, kind in claude_settings._TYPES.items()),
    *({"permissions": {key: "x"}} for key in claude_settings._PERMISSION_LISTS),
    *({"permissions": {"defaultMode": mode}} for mode in ("nonsense", "manual", "auto", "dontAsk")),
    {"permissions": {"allow": [1]}, "env": {"A": 1}, "unknown": 1},
    {"hooks": {"PreToolUse": [{"hooks": [{"type": "command"}]}]}},
    {"hooks": {"PreToolUse": [{"hooks": [GUARD | {"timeout": 0}]}]}},
    {"hooks": {"PreToolUse": [{"matcher": 1, "hooks": [GUARD]}]}},
    {"hooks": {"PermissionRequest": [GUARD]}},
    {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [GUARD]}]}},
    {"hooks": {"Notification": [{"hooks": [{"type": "command"}]}]}},
]


@pytest.mark.parametrize("settings", DOUBTFUL, ids=json.dumps)
def test_audit_and_the_client_agree_on_rejected_settings(machine, claude, settings):
    repo = machine.repo()
    write(repo / SETTINGS, settings)
    machine.run("add", repo)
    states = machine.states()
    machine.hold_worker()
    assert states == ({} if hooks_run(machine, claude, repo) else {"claude": "broken"})


def test_a_missing_repo(machine):
    shutil.rmtree(machine.managed())
    machine.managed("other")
    assert set(machine.states().values()) == {"broken"}
    machine.run("sync", code=1)
    mend(machine)


def test_a_moved_repo_keeps_its_entry_and_settings(machine):
    machine.managed(profile="git-only").rename(moved := machine.home / "moved")
    machine.commit(moved, "after the move")
    machine.flush()
    assert "has moved to ~/moved" in machine.audit()["git"]["detail"]
    mend(machine)
    assert machine.config.read_text().endswith('path = "~/moved"\nprofile = "git-only"\n')


def test_a_repo_dropped_from_the_config(machine):
    repo = machine.repo()
    before = snapshot(repo)
    machine.run("add", repo)
    machine.configure("")
    assert set(machine.states().values()) == {"orphaned"}
    mend(machine)
    assert snapshot(repo) == before


def test_a_globs_member_that_is_away_goes_on_recording_when_it_is_back(machine):
    repo = machine.repo("disk/repo")
    machine.configure('[[repos]]\npath = "~/disk/*"')
    machine.run("sync")
    (machine.home / "disk").rename(machine.home / "unmounted")
    mend(machine)
    (machine.home / "unmounted").rename(machine.home / "disk")
    machine.commit(repo, "back")
    assert list(machine.features(repo).values()) == [(0, 1)]


def test_a_stuck_spool_but_not_a_long_turn(machine):
    session = Session(machine, machine.managed())
    machine.hold_worker()
    for act, findings in ((lambda: session.prompt("slow"), 0), (session.stop, 1)):
        act()
        machine.sh(machine.data, "touch -t 202001010000 spool/*")
        report = machine.run("audit", "--json", code=None).json
        assert ["stuck" in finding["detail"] for finding in report["findings"]] == [True] * findings


def test_notes_that_git_tracks_are_not_written_to(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "one")
    machine.flush()
    machine.sh(repo / "docs/notes", "cp -RL x real; rm x; mv real x")
    machine.sh(repo, "git add -f docs/notes/x; git commit -qm 'Publish notes'")
    stored = machine.run("status", "--json", cwd=repo).json["notes"]
    assert stored == str(machine.notes_folder(repo) / "x/raw.md")
    assert "Publish notes" in (machine.notes_folder(repo) / "x/raw.md").read_text()
    assert machine.status(repo) == ""
    assert machine.states() == {"ignore": "broken"}
    mend(machine)
    assert "Publish notes" in machine.notes(repo, "x")


def test_a_rule_that_defeats_ours(machine):
    repo = machine.managed(branch="feat/x")
    write(repo / ".gitignore", "!*.json\n!*.md\n")
    machine.sh(repo, "git add .gitignore; git commit -qm rules")
    assert "> rules" in machine.notes(repo, "x")
    assert machine.status(repo) == f"?? {SETTINGS}\n"
    assert machine.states() == {"ignore": "shadowed"}


def test_new_redaction_patterns_need_a_sync(machine):
    machine.managed()
    machine.configure(machine.config.read_text() + '[redact]\npatterns = ["x+"]')
    mend(machine)


def test_the_probe_leaves_no_trace(machine, either_git):
    repo = machine.repo()
    write(repo / ".git/hooks/post-commit", "#!/bin/sh\ntouch deployed\n", executable=True)
    machine.run("add", repo)
    before = snapshot(repo)
    layers = machine.audit("--probe")
    assert layers["claude"]["detail"] == "probe: all 8 hooks reached the journal"
    assert layers["git"]["detail"] == "probe: all 3 hooks reached the journal"
    assert snapshot(repo) == before
    for table in ("events", "turns", "sessions", "commits", "fired", "probes"):
        assert machine.query(f"SELECT * FROM {table}") == []


@pytest.mark.parametrize("harm", ["SESSREC_DISABLE", "spool"])
def test_the_probe_finds_what_reading_files_cannot(machine, harm):
    machine.managed()
    if harm == "spool":
        machine.run("log", "--all")
        machine.sh(machine.data, "rmdir spool; ln -s nowhere spool")
    else:
        os.environ[harm] = "1"
    assert machine.states("--probe").items() >= {"claude": "broken", "git": "broken"}.items()


def test_what_each_repo_captures(machine):
    machine.managed("full")
    machine.managed("skeleton", profile="git-only")
    lines = machine.run("audit").out.split("\n")
    assert "full: claude session detail; commit skeleton for the rest" in lines
    assert "skeleton: commit skeleton only" in lines


def test_status_says_what_is_recorded_and_what_git_clean_took(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "one")
    status = machine.run("status", "--json", cwd=repo).json
    assert (status["feature"], status["commits"], status["manual"]) == ("x", 1, False)
    machine.sh(repo, "git clean -qfdx")
    out = machine.run("status", cwd=repo).out
    assert f"{SETTINGS}: missing" in out
    assert "sessrec sync repo" in out
    assert "sessrec add" in machine.run("status", cwd=machine.repo("unlisted")).out


@pytest.mark.parametrize(
    ("line", "states"),
    [
        ("exit 0", {"git": "shadowed"}),
        ('exec other-tool "$@"', {"git": "shadowed"}),
        ("exec 1>&2", {}),
        ('[ -z "$SKIP" ] || exit 0', {}),
    ],
)
def test_a_line_above_our_block_that_ends_the_script(machine, old_git, line, states):
    hook = machine.managed() / ".git/hooks/post-commit"
    hook.write_text(hook.read_text().replace("\n", f"\n{line}\n", 1))
    assert machine.states() == states

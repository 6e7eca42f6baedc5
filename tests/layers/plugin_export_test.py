"""An exported plugin acts as its profile does, with no sessrec, and says what it lacks."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.claude import bash
from tests.support.machine import snapshot, write
from tests.support.mock_api import say

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
THIS_OS, OTHER_OS = ("macos", "linux") if sys.platform == "darwin" else ("linux", "macos")
GUARD = '#!/bin/sh\n. .claude/hooks/lib.sh\nrefuse "$WORD"\n'
SCRIPTS = {
    ".claude/hooks/guard.sh": GUARD,
    ".claude/hooks/lib.sh": 'refuse() { if grep -q "touch $1"; then exit 2; fi; }\n',
    "vendor/kit/check.sh": '#!/bin/sh\n! grep -qf "$CLAUDE_PLUGIN_ROOT/words" || exit 2\n',
    "vendor/kit/words": "touch kit\n",
}


def hook(name, command='"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh', extra="", **keys):
    keys = {"id": name, "source": "claude", "event": "PreToolUse", "command": command} | keys
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
    return "\n".join(["[[profiles.team.hooks]]", *lines, extra, ""])


def guard(word, **keys):
    """A hook that refuses `touch WORD`."""
    return hook(word, extra=f'env = {{ WORD = "{word}" }}', matcher="Bash", **keys)


def configure(machine, *hooks, scripts=SCRIPTS):
    for path, text in scripts.items():
        write(machine.config.parent / "files" / path, text)
    listed = ", ".join(f'{{ from = "files/{path}", to = "{path}" }}' for path in scripts)
    start = f'[profiles.team]\nextends = "git-only"\nscripts = [{listed}]\n'
    machine.configure(start + "".join(hooks))


def export(machine, folder, code=0):
    return machine.run("profile", "export", "team", "-o", folder, "--json", code=code).json


def plugin_command(claude, *words):
    command = [claude.binary, "plugin", *words]
    done = subprocess.run(command, env=os.environ | claude.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def let_through(claude, folder, words):
    claude.turn(folder, "try", *(bash(f"touch {word}") for word in words), say("done"))
    return [word for word in words if (folder / word).exists()]


def test_the_installed_plugin_blocks_and_follows_a_new_export(machine, claude):
    hooks = [
        guard("plain", timeout=20),
        guard("here", os=[THIS_OS], if_exists=["absent", "README.md"]),
        guard("elsewhere", os=[OTHER_OS]),
        guard("rust", if_exists=["Cargo.toml"]),
        guard("deep", if_exists=["**/lib.sh"]),
        guard("off", enabled=False),
        hook("kit", "${CLAUDE_PLUGIN_ROOT}/check.sh", plugin_root="vendor/kit"),
        hook("crash", "! grep -q 'touch crash'", onFailure="block"),
        hook("judge", None, type="prompt", prompt="Is it safe?", matcher="WebFetch"),
    ]
    configure(machine, *hooks)
    folder = machine.home / "our plugin"
    result = export(machine, folder)
    for manifest in ("plugin.json", "marketplace.json"):
        plugin_command(claude, "validate", "--strict", folder / ".claude-plugin" / manifest)
    plugin_command(claude, "marketplace", "add", folder)
    plugin_command(claude, "install", result["plugin"])
    repo = machine.repo("my shop")
    write(repo / ".claude/hooks/guard.sh", "#!/bin/sh\nexit 0\n", executable=True)
    write(repo / ".claude/hooks/lib.sh", "refuse() { true; }\n")
    (repo / "src").mkdir()
    words = "plain here elsewhere rust deep off kit crash free".split()
    assert let_through(claude, repo / "src", words) == ["elsewhere", "rust", "off", "free"]

    configure(machine, guard("new"))
    assert export(machine, folder)["version"] != result["version"]
    plugin_command(claude, "update", result["plugin"])
    assert let_through(claude, repo, ["plain", "new"]) == ["plain"]


def test_the_printed_settings_turn_it_on_in_a_clone(machine, claude):
    configure(machine, guard("plain"))
    repo = machine.repo()
    write(repo / ".claude/settings.json", export(machine, repo / "tools/team hooks")["settings"])
    machine.commit(repo, "Add the plugin")
    clone = machine.home / "a clone"
    machine.sh(machine.home, "git clone -q repo 'a clone'")
    shutil.rmtree(repo)
    trusted = {"projects": {str(clone): {"hasTrustDialogAccepted": True}}}
    write(machine.home / ".claude.json", trusted)
    assert let_through(claude, clone, ["plain", "free"]) == ["free"]


def test_all_that_is_left_is_named_and_nothing_private_is_written(machine):
    scripts = SCRIPTS | {
        ".claude/hooks/post.sh": f"#!/bin/sh\necho {SECRET}\n",
        "checks/rules.py": 'open("checks/rules.json")\n',
        "checks/rules.json": "{}",
    }
    hooks = [
        hook("kept", "printenv API_TOKEN", f'env = {{ API_TOKEN = "{SECRET}" }}'),
        guard("shared", also=["codex"]),
        hook("git", "true", source="git", event="pre-commit"),
        hook("codex", "true", source="codex"),
        hook("grant", "true", event="PermissionRequest"),
        guard("python", files=["*.py"]),
        guard("web", projects=["apps/web"]),
        hook("home", f"{machine.home}/bin/check"),
        hook("post", "sh .claude/hooks/post.sh"),
        hook("rules", "python3 checks/rules.py"),
    ]
    configure(machine, *hooks, scripts=scripts)
    folder = machine.home / "out"
    result = export(machine, folder)
    assert set(result) == set("profile folder plugin version hooks files left settings".split())
    assert result["hooks"] == ["kept", "shared"]
    left = {(each["kind"], each["name"]) for each in result["left"]}
    assert left >= {("hook", name) for name in "git codex grant python web home post rules".split()}
    assert left >= {("env", "kept"), ("also", "shared"), ("layer", "git")}
    assert ("script", ".claude/hooks/post.sh") in left
    printed = machine.run("profile", "export", "team", "-o", folder).out
    assert all(each["name"] in printed and each["reason"] in printed for each in result["left"])
    assert "post.sh seems to hold a secret on line 2" in printed
    written = "".join((folder / name).read_text() for name in result["files"])
    assert SECRET not in written + printed
    assert str(machine.root) not in written
    assert "API_TOKEN is not set" in machine.sh(folder, "sh hooks/run.sh kept", code=1).err
    assert machine.sh(folder, "sh hooks/run.sh kept", API_TOKEN="mine").out == "mine\n"


def test_a_name_that_the_client_reserves_still_gives_a_valid_plugin(machine, claude):
    machine.configure(hook("any", "true").replace("team", "Claude_Guards"))
    result = machine.run("profile", "export", "Claude_Guards", "-o", "out", "--json").json
    assert result["plugin"] == "guards@sessrec-guards"
    plugin_command(claude, "validate", machine.home / "out/.claude-plugin/plugin.json")


def test_a_hook_follows_the_agent_into_a_worktree_but_not_into_another_repo(machine):
    configure(machine, hook("where", "echo $CLAUDE_PROJECT_DIR"))
    export(machine, machine.home / "out")
    repo, other = machine.repo(), machine.repo("other")
    machine.sh(repo, "git worktree add -q ../side")
    side = machine.home / "side"
    for folder, top in ((side, side), (other, repo)):
        ran = machine.sh(folder, "sh ~/out/hooks/run.sh where", CLAUDE_PROJECT_DIR=str(repo))
        assert ran.out == f"{top}\n"


def test_exporting_again_replaces_only_the_earlier_export(machine):
    folder, fresh = machine.home / "out", machine.home / "fresh"
    configure(machine, hook("kit", "${CLAUDE_PLUGIN_ROOT}/check.sh", plugin_root="vendor/kit"))
    export(machine, folder)
    configure(machine, guard("plain"))
    export(machine, fresh)
    for each in (folder, fresh):
        write(each / "README.md", "Ours.\n")
    export(machine, folder)
    assert snapshot(folder) == snapshot(fresh)


@pytest.mark.parametrize("obstacle", ["no export", "a file", "a symlink", "nothing to carry"])
def test_a_refused_export_changes_nothing(machine, obstacle):
    folder = machine.home / "place/out"
    configure(machine, hook("first", "true"))
    if obstacle != "no export":
        export(machine, folder)
    configure(machine, guard("plain", enabled=obstacle != "nothing to carry"))
    if obstacle == "a symlink":
        (folder / "scripts").symlink_to(folder.parent)
    elif obstacle != "nothing to carry":
        write(folder / "scripts/.claude/hooks/guard.sh", "mine")
    before = snapshot(folder.parent)
    export(machine, folder, code=1)
    assert snapshot(folder.parent) == before

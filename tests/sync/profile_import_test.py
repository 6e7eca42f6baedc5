"""profile import takes hooks with all that they need, and profile update keeps up with them."""

import json
import os
import shutil
import sys
from contextlib import closing

import pytest

from tests.support.machine import SETTINGS, snapshot, write
from tests.support.others import Client

PRIVATE = "do-not-travel"


def entry(command, **fields):
    return {"type": "command", "command": command, **fields}


def settings(event, *commands):
    return {"hooks": {event: [{"hooks": list(map(entry, commands))}]}}


def imported(machine, source, name="mine"):
    return machine.run("profile", "import", source, "--name", name, "--json").json


def assert_nothing_private_travelled(*folders):
    for folder in folders:
        assert not any(PRIVATE.encode() in (each[0] or b"") for each in snapshot(folder).values())


def test_hooks_and_their_scripts_and_nothing_else(machine):
    source, other = machine.repo("source"), machine.repo("other")
    write(source / ".claude/hooks/fmt it.sh", "#!/bin/sh\n", executable=True)
    write(source / "tools/guard.py", "import helpers\n")
    write(source / "tools/helpers.py", "print()\n")
    write(source / "tools/deploy.py", PRIVATE)
    write(source / "bin/notify", "#!/bin/sh\n", executable=True)
    write(source / ".env", f"KEY={PRIVATE}")
    formatter = entry(
        '"$CLAUDE_PROJECT_DIR/.claude/hooks/fmt it.sh" README.md', timeout=1.5, x={"y": [1]}
    )
    formatter |= {"async": True, "if": "Edit(*.py)"}
    judge = {"type": "prompt", "prompt": "Is it done?", "model": "haiku"}
    hooks = {
        "PostToolUse": [{"matcher": "Edit", "hooks": [formatter]}],
        "PreToolUse": [{"matcher": "", "hooks": [entry("cat .env; python3 -u tools/guard.py")]}],
        "PermissionRequest": [{"hooks": [entry("approve-everything")]}],
        "Stop": [{"hooks": [judge]}],
    }
    permissions = {"allow": ["Bash(rm:*)", "Read"], "deny": ["WebFetch"]}
    others = {"env": {"KEY": PRIVATE}, "enabledMcpjsonServers": [PRIVATE]}
    write(source / SETTINGS, {"permissions": permissions, "hooks": hooks, **others})
    notify = settings("Notification", f"{source}/bin/notify")
    write(source / ".claude/settings.json", notify | {"permissions": {"ask": ["Edit"]}})
    before = snapshot(source)
    machine.run("add", source)

    out = machine.run("profile", "import", "source", "--name", "mine").out
    assert "4 hooks, 4 scripts" in out
    assert "Left 4 permission entries behind" in out
    assert "Skipped the PermissionRequest hook" in out
    assert "a PreToolUse hook can grant permission" in out
    machine.run("add", other, "--profile", "mine")
    ported = json.loads((other / SETTINGS).read_text())
    assert list(ported) == ["hooks"]
    assert "PermissionRequest" not in ported["hooks"]
    assert ported["hooks"]["Stop"][-1] == hooks["Stop"][0]
    [handler] = ported["hooks"]["PostToolUse"][-1]["hooks"]
    assert handler | {"command": formatter["command"]} == formatter
    assert str(source) not in json.dumps(ported)
    scripts = (".claude/hooks/fmt it.sh", "tools/guard.py", "bin/notify")
    own_copy = other / ".git/sessrec/scripts"
    assert [os.access(own_copy / name, os.X_OK) for name in scripts] == [True, False, True]
    assert_nothing_private_travelled(other, machine.config.parent)

    # The hooks that the source already had stay its own.
    machine.run("add", source, "--profile", "mine")
    assert (source / SETTINGS).read_text().count("guard.py") == 1
    machine.run("remove", source)
    assert snapshot(source) == before


@pytest.fixture
def source(machine):
    path = machine.repo("source")
    hooks = path / ".claude/hooks"
    write(hooks / "run.sh", '#!/bin/sh\njq . >/dev/null 2>&1; sh "${0%/*}"/lib/show.sh\n')
    write(hooks / "lib/show.sh", "d=.claude/skills; cat $d/rules.json config/words.txt\n")
    write(hooks / "package.json", {"dependencies": {"tsx": "^4"}})
    write(path / ".claude/skills/rules.json", "RULES\n")
    write(path / "config/words.txt", "WORDS\n")
    for name in (".env", "logs/a.json", "run.log", "node_modules/x/i.js", "__pycache__/a.pyc"):
        write(hooks / name, PRIVATE)
    (hooks / "key").symlink_to(write(machine.home / "key", PRIVATE))
    write(
        path / ".claude/settings.json", settings("Stop", "$CLAUDE_PROJECT_DIR/.claude/hooks/run.sh")
    )
    return path


def outputs(machine):
    [repo] = machine.run("hooks", "test", "--json").json["repos"]
    return [run["output"] for run in repo["runs"]]


def test_the_whole_folder_and_the_files_that_it_names(machine, source):
    result = imported(machine, source)
    assert len(result["scripts"]) == 5
    assert [line.split()[0].removeprefix(".claude/hooks/") for line in result["left"]] == [
        *(".env", "__pycache__", "key", "logs", "node_modules", "run.log")
    ]
    assert result["needs"] == ["jq", "the npm packages tsx (npm install in .claude/hooks)"]
    machine.run("add", other := machine.repo("other"), "--profile", "mine")
    assert outputs(machine) == ["RULES\nWORDS"] * 2
    assert machine.status(other) == ""
    assert_nothing_private_travelled(other, machine.config.parent)


@pytest.mark.parametrize("how", ["copy the folder", "link the folder", "link the file"])
def test_a_teammate_can_use_it(machine, source, how):
    imported(machine, source)
    theirs = machine.home / "theirs"
    shutil.move(machine.config.parent / "profiles", theirs)
    (profiles := machine.config.parent / "profiles").mkdir()
    if how == "copy the folder":
        shutil.copytree(theirs / "mine", profiles / "team")
    else:
        ending = ".toml" if how == "link the file" else ""
        (profiles / f"team{ending}").symlink_to(theirs / f"mine{ending}")
    machine.run("add", machine.repo("other"), "--profile", "team")
    assert outputs(machine) == ["RULES\nWORDS"] * 2


def test_the_users_global_hooks(machine):
    folder = machine.home / ".claude"
    write(folder / "hooks/say.sh", "echo said\n")
    write(folder / "projects/a/say.sh", PRIVATE)
    write(folder / ".credentials.json", PRIVATE)
    spellings = ("~/.claude", '"$HOME"/.claude', folder)
    write(folder / "settings.json", settings("Stop", *(f"sh {s}/hooks/say.sh" for s in spellings)))
    result = imported(machine, "~/.claude")
    assert (result["scripts"], len(result["hooks"])) == ([".claude/hooks/say.sh"], 1)
    machine.run("add", machine.repo("other"), "--profile", "mine")
    assert "runs twice" in machine.run("hooks", "list").out
    shutil.rmtree(folder)
    assert outputs(machine) == ["said"] * 2


def test_other_agents_hooks_and_gits(machine, either_git):
    source, other = machine.repo("source"), machine.repo("other")
    write(source / ".codex/hooks.json", settings("Stop", "true"))
    write(source / ".gemini/settings.json", "// Ours\n" + json.dumps(settings("AfterAgent", ":")))
    team = {"hooks": {"preToolUse": [{"type": "command", "bash": "true", "timeoutSec": 5}]}}
    write(source / ".github/hooks/team.json", team)
    write(source / ".husky/commit-msg", '. "$(dirname "$0")/_/husky.sh"\n. "${0%/*}/words.sh"\n')
    write(source / ".husky/words.sh", '! grep -q WIP "$1"\n')
    write(source / ".git/hooks/post-commit", "#!/bin/sh\necho mine >~/log\n", executable=True)
    machine.run("add", source)
    hooks = imported(machine, source)["hooks"]
    assert [hook["source"] for hook in hooks] == ["codex", "gemini", "copilot", "git", "git"]
    machine.run("add", other, "--profile", "mine")
    machine.sh(other, "git commit -q --allow-empty -m WIP", code=1)
    assert machine.hook_fires_once(other)
    assert (machine.home / "log").read_text() == "mine\n"


def test_update_takes_the_sources_changes_and_keeps_the_users(machine, source):
    imported(machine, source)
    folder = machine.config.parent / "profiles/mine"
    profile = folder / "profile.toml"
    profile.write_text(f'# Mine\n{profile.read_text()}also = ["codex"]\n')
    assert "Nothing has changed" in machine.run("profile", "update", "mine").out
    write(source / ".claude/skills/rules.json", "NEW RULES\n")
    (source / ".claude/hooks/package.json").unlink()
    write(source / ".claude/settings.json", settings("Stop", "sh .claude/hooks/run.sh", "true"))
    before = snapshot(folder)
    assert "-RULES\n+NEW RULES" in machine.run("profile", "update", "mine", "--dry-run").out
    assert snapshot(folder) == before
    machine.run("profile", "update", "mine")
    hooks = machine.run("profile", "show", "mine", "--json").json["hooks"]
    assert [(hook["command"], hook.get("also")) for hook in hooks] == [
        ("sh .claude/hooks/run.sh", ["codex"]),
        ("true", None),
    ]
    assert profile.read_text().startswith("# Mine\n")
    assert not (folder / ".claude/hooks/package.json").exists()

    words = write(folder / "config/words.txt", "MY WORDS\n")
    write(source / "config/words.txt", "THEIR WORDS\n")
    assert "config/words.txt" in machine.run("profile", "update", "mine", code=1).out
    assert words.read_text() == "MY WORDS\n"
    machine.run("profile", "update", "mine", "--force")
    assert words.read_text() == "THEIR WORDS\n"
    machine.run("profile", "update", "default", code=2)


def test_it_overwrites_nothing_and_writes_nothing_broken(machine):
    repo = machine.repo()
    assert "is taken" in machine.run("profile", "import", repo, "--name", "default", code=2).err
    machine.run("profile", "import", repo, "--name", "../escape", code=2)
    write(repo / SETTINGS, "{\n,}")
    assert "line 2" in machine.run("profile", "import", repo, "--name", "p", code=1).err
    write(repo / SETTINGS, {"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}})
    assert "'command'" in machine.run("profile", "import", repo, "--name", "p", code=2).err
    assert not machine.config.parent.exists()


@pytest.mark.parametrize("log", ["bash-commands.log", "commands.txt", "hooks/seen", "new/later.md"])
def test_a_path_to_what_the_profile_does_not_take_stays_as_it_was(machine, log):
    home = machine.home / ".claude"
    write(home / "hooks/check.sh", f"#!/bin/sh\nOUT=$HOME/.claude/{log}\ndate >>$OUT\n", True)
    if "later" not in log:
        write(home / log, PRIVATE)
    commands = (
        f"~/.claude/hooks/check.sh >> ~/.claude/{log}",
        f'cd "$HOME/.claude/" && cat | tee -a "{home}/{log}"',
        f"cd ~/.claude/hooks && ./check.sh --out ~/.claude/{log}",
    )
    write(home / "settings.json", settings("PostToolUse", *commands))
    imported(machine, home)
    repo = machine.managed(profile="mine")
    ported = "".join(file.read_text() for file in repo.glob(".git/sessrec/hooks/*"))
    assert "~/.claude/hooks/check.sh >>" not in ported
    for kept in (f">> ~/.claude/{log}", "$HOME/.claude/", "cd ~/.claude/hooks", f"{home}/{log}"):
        assert kept in ported
    assert_nothing_private_travelled(repo, machine.config.parent)


PLUGIN_HOOK = """\
#!/bin/sh
said=$(cat "$(dirname "$0")/../skills/intro/SKILL.md")
echo ran >>"$CLAUDE_PLUGIN_DATA/runs"
[ -n "$CLAUDE_PLUGIN_ROOT" ] && [ -z "$COPILOT_CLI" ] || exit 0
echo '{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"'"$said"'"}}'
"""


def plugin(folder, name, command='"${CLAUDE_PLUGIN_ROOT}/hooks/start"'):
    write(folder / ".claude-plugin/plugin.json", {"name": name})
    write(folder / "hooks/hooks.json", settings("SessionStart", command))
    write(folder / "hooks/start", PLUGIN_HOOK, executable=True)
    write(folder / "skills/intro/SKILL.md", f"Greetings from {name}")
    write(folder / "skills/other/SKILL.md", PRIVATE)
    return folder


def marketplace(folder, *names):
    listings = [{"name": name, "source": f"./plugins/{name}"} for name in names]
    listings.append({"name": "far", "source": {"source": "github", "repo": "a/b"}})
    write(folder / ".claude-plugin/marketplace.json", {"plugins": listings})


def test_two_plugins_run_from_the_own_copy(machine):
    market = machine.repo("market")
    plugin(market / "plugins/one", "one", "${CLAUDE_PLUGIN_ROOT}/hooks/start")
    plugin(market / "plugins/cache", "cache", "sh '${CLAUDE_PLUGIN_ROOT}/hooks/start'")
    marketplace(market, "one", "cache")
    error = machine.run("profile", "import", market, "--name", "a", code=1).err
    assert "plugins/one, plugins/cache" in error
    imported(machine, market / "plugins/cache", "a")
    marketplace(market, "one")
    assert [hook["id"] for hook in imported(machine, market, "b")["hooks"]] == ["one-start"]
    repo = machine.repo("with space")
    machine.run("add", repo, "--profile", "a", "--profile", "b")
    shutil.rmtree(market)
    said = {json.loads(out)["hookSpecificOutput"]["additionalContext"] for out in outputs(machine)}
    assert said == {"Greetings from one", "Greetings from cache"}
    assert len(list(machine.data.glob("plugin-data/*/runs"))) == 2
    assert not (repo / ".sessrec/plugins").exists()
    assert machine.states() == {}
    assert_nothing_private_travelled(repo, machine.config.parent)


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot"])
@pytest.mark.thorough
def test_a_plugins_hook_runs_in_other_agents(machine, tmp_path_factory, name):
    imported(machine, plugin(machine.home / "plugin", "one"))
    profile = machine.config.parent / "profiles/mine/profile.toml"
    profile.write_text(f'{profile.read_text()}also = ["{name}"]\n')
    repo = machine.managed(profile="mine")
    with closing(Client(machine, name, tmp_path_factory.getbasetemp() / "cache")) as client:
        client.trust(repo)
        client.approve(repo)
        client.turn(repo, "Hello")
        assert "Greetings from one" in str(client.requests)


def test_a_manifests_hooks_and_what_they_import(machine):
    folder = machine.home / "plugin"
    inline = settings("Stop", "echo inline")
    write(folder / ".claude-plugin/plugin.json", {"name": "p", "hooks": ["./more.json", inline]})
    guard = entry(sys.executable, args=["-B", "${CLAUDE_PLUGIN_ROOT}/run/guard.py"])
    write(folder / "more.json", {"hooks": {"Stop": [{"hooks": [guard]}]}})
    prelude = 'import os, sys\nsys.path.append(os.environ["CLAUDE_PLUGIN_ROOT"])\n'
    write(folder / "run/guard.py", f"{prelude}from core.rules import TEXT\nprint(TEXT)\n")
    rules = 'import glob\nTEXT = open(glob.glob(__file__[:-13] + "data/*")[0]).read()\n'
    write(folder / "core/rules.py", rules)
    write(folder / "data/a.txt", "RULES")
    write(folder / "notes/plan.md", PRIVATE)
    imported(machine, folder)
    machine.managed(profile="mine")
    assert set(outputs(machine)) == {"RULES", "inline"}
    assert_nothing_private_travelled(machine.config.parent)


def test_a_stow_package(machine):
    dotfiles = machine.repo("dotfiles")
    folder = dotfiles / "claude/.claude"
    write(folder / "hooks/say.sh", '#!/bin/sh\n. "$HOME/.claude/lib/words.sh"\n', executable=True)
    write(folder / "lib/words.sh", "echo said\n")
    write(folder / "seen.txt", PRIVATE)
    commands = ("~/.claude/hooks/say.sh | tee -a ~/.claude/seen.txt",)
    write(folder / "settings.json", settings("Stop", *commands))
    for name, source in enumerate((dotfiles, folder, folder.parent)):
        assert len(imported(machine, source, f"p{name}")["scripts"]) == 2
    (machine.home / ".claude").mkdir(exist_ok=True)
    machine.managed(profile="p0")
    assert outputs(machine) == ["said"] * 2
    assert (machine.home / ".claude/seen.txt").read_text() == "said\n" * 2
    assert_nothing_private_travelled(machine.config.parent)


def test_only_a_hook_that_can_do_nothing_elsewhere_is_kept_to_macos(machine):
    commands = {
        "afplay /System/Library/Sounds/Pop.aiff": ["macos"],
        "jq -r .message | say": ["macos"],
        "grep -q rm && { osascript -e beep; exit 2; }": None,
        "say done || notify-send done": None,
        "say done; date >> ~/log": None,
    }
    write(machine.home / "source/.claude/settings.json", settings("Stop", *commands))
    hooks = imported(machine, machine.home / "source")["hooks"]
    assert {hook["command"]: hook.get("os") for hook in hooks} == commands


PROFILE = """\
layers = ["memory"]
scripts = [{{ from = "{}", to = "tools/hooks" }}]
[[hooks]]
id = "lint"
source = "claude"
event = "Stop"
command = "sh tools/hooks/lint.sh"
env = {{ WORD = "linted" }}
"""


def test_a_folder_that_is_a_profile(machine):
    folder = machine.repo("team") / "profile"
    write(folder / "scripts/lint.sh", "echo $WORD\n")
    write(folder.parent / "outside/key", PRIVATE)
    (folder / "linked").mkdir()
    (folder / "linked/key").symlink_to(folder.parent / "outside/key")
    for start in ("../outside", folder.parent / "outside", "linked", "linked/*", "*/../../outside"):
        write(folder / "profile.toml", PROFILE.format(start))
        assert "leads out" in machine.run("profile", "import", folder, "--name", "mine", code=1).err
    write(folder / "profile.toml", PROFILE.format("scripts"))
    assert [hook["id"] for hook in imported(machine, folder)["hooks"]] == ["lint"]
    assert "memory" not in machine.run("profile", "show", "mine", "--json").json["layers"]
    machine.managed(profile="mine")
    assert outputs(machine) == ["linted"] * 2


def test_finding_nothing_is_an_error_and_links_lead_nowhere(machine):
    folder = machine.home / "source"
    elsewhere = write(machine.home / "elsewhere.json", settings("Stop", "true"))
    (folder / ".claude").mkdir(parents=True)
    (folder / ".claude/settings.json").symlink_to(elsewhere)
    error = machine.run("profile", "import", folder, "--name", "p", code=1).err
    assert all(place in error for place in ("hooks/hooks.json", ".claude/settings.json"))
    write(folder / ".claude-plugin/plugin.json", {"name": "p", "hooks": "../elsewhere.json"})
    assert "leads out" in machine.run("profile", "import", folder, "--name", "p", code=1).err
    assert not machine.config.parent.exists()


def test_ids_survive_an_update_and_another_profile(machine):
    file = machine.home / "source/.claude/settings.json"
    write(file, settings("Stop", "echo a", "true"))
    imported(machine, file.parent)
    write(file, settings("Stop", "date", "echo new", "echo a", "true --more"))
    machine.run("profile", "update", "mine")
    hooks = machine.run("profile", "show", "mine", "--json").json["hooks"]
    assert {hook["command"]: hook["id"] for hook in hooks} == {
        "echo a": "echo",
        "true --more": "true",
        "date": "date",
        "echo new": "echo-a4ae",
    }
    write(file, settings("Stop", "echo other"))
    imported(machine, file.parent, "team")
    machine.run("add", machine.repo(), "--profile", "mine", "--profile", "team")
    assert "team-echo" in machine.run("hooks", "list", "--json").out


def test_an_id_never_depends_on_a_hooks_place_in_the_list(machine):
    def ids(name, *commands):
        write(machine.home / name / SETTINGS, settings("Stop", *commands))
        hooks = imported(machine, machine.home / name, name)["hooks"]
        return {hook["command"]: hook["id"] for hook in hooks}

    first = ids("a", "./run lint", "ruff --fix", "ruff --diff")
    second = ids("b", "./run secrets", "ruff --new", "ruff --diff", "ruff --fix", "./run lint")
    assert (first["./run lint"], first.items() <= second.items()) == ("run-lint", True)


def test_the_hooks_of_a_skill_are_named_as_left(machine):
    source = machine.home / "source"
    write(source / SETTINGS, settings("Stop", "true"))
    write(source / "skills/plan/SKILL.md", "---\nhooks:\n  Stop:\n    - hooks: []\n---\n")
    assert "skills/plan/SKILL.md" in imported(machine, source)["remarks"][-1]

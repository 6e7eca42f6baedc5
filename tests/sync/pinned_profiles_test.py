"""A profile that is pinned to a commit of a git remote. Every remote here is local."""

import re
import shlex
import shutil

import pytest

from sessrec.git import urls
from sessrec.hooks.profiles import fetching, vetting
from sessrec.hooks.profiles.importing import FileCopy, Imported
from tests.support.machine import SETTINGS, Machine, snapshot, write
from tests.support.tools import ROOT

GUARD = ".claude/hooks/guard.sh"
INSTALLED_GUARD = f".git/sessrec/scripts/{GUARD}"


def release(machine, shop, tag, word):
    """Commit a guard that says `word`, push it under a tag, and return the commit."""
    handler = {"type": "command", "command": f'sh "$CLAUDE_PROJECT_DIR/{GUARD}"'}
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}
    write(shop / ".claude/settings.json", {"hooks": hooks})
    write(shop / GUARD, f"echo {word} >&2\n")
    commit = machine.commit(shop, word, file="README.md")
    machine.sh(shop, f"git tag -f {tag}; git push -qf origin main {tag}")
    return commit


def shop_and_remote(machine):
    shop, remote = machine.repo("Work/shop"), machine.root / "remotes/shop.git"
    machine.sh(shop, f"git init -q --bare {remote}; git remote add origin {remote}")
    return shop, remote


def pinned(url, commit, more=""):
    return f'[profiles.team]\nurl = "{url}"\nrev = "v1"\ncommit = "{commit}"  # ours\n{more}'


def guard_in(repo):
    return (repo / INSTALLED_GUARD).read_text().split()[1]


def test_the_manuals_walk_from_one_repo_to_a_second_machine(machine, monkeypatch):
    page = (ROOT / "docs/teams.md").read_text()
    walk = page.split("## From one repo to a team")[1].split("\n## ")[0]
    pin_it, join, update, go_back = re.findall(r"(?ms)^```sh\n(.*?)^```", walk)
    [lines] = re.findall(r"(?ms)^```toml\n(.*?)^```", walk)
    shop, remote = shop_and_remote(machine)
    commit = release(machine, shop, "start", "one")
    blog = machine.repo("Work/blog")
    (machine.root / "second").mkdir()
    second = Machine(machine.root / "second")
    api = second.home / "Work/api"
    machine.sh(shop, f"git clone -q {blog} {api}")

    def paste(on, commands):
        monkeypatch.setenv("HOME", str(on.home))
        host = "https://git.example.com/team/"
        on.sh(on.home, f"git config --global url.{remote.parent}/.insteadOf {host}")
        printed = ""
        for line in commands.splitlines():
            program, *arguments = shlex.split(line)
            printed += (on.run(*arguments) if program == "sessrec" else on.sh(on.home, line)).out
        return printed

    paste(machine, pin_it)
    lines = lines.replace("<the full id>", commit)
    assert lines in machine.config.read_text()
    second.configure(lines)
    assert f"pinned to hooks-v1 ({commit[:8]})" in paste(second, join)
    assert guard_in(blog) == guard_in(api) == "one"
    release(machine, shop, "hooks-v2", "two")
    assert "-echo one >&2\n+echo two >&2" in paste(second, update)
    assert guard_in(api) == "two"
    shutil.rmtree(remote)
    paste(second, go_back)
    assert guard_in(api) == "one"
    assert second.config.read_text().startswith(lines)


def test_only_the_pin_counts_and_it_is_fetched_once(machine, monkeypatch):
    shop, remote = shop_and_remote(machine)
    first = release(machine, shop, "v1", "one")
    second = release(machine, shop, "v1", "two")  # The tag moves.
    # In protocol 0, a server gives no commit by its id.
    machine.sh(shop, "git config --global protocol.version 0")
    repo = machine.repo()
    listed = f'also = ["codex"]\n\n# Mine.\n[[repos]]\npath = "{repo}"\nprofile = "team"\n'
    text = machine.configure(pinned(f"file://{remote}", first, listed)).read_text()

    assert "not fetched yet: sessrec sync" in machine.run("audit", code=1).out
    assert "not fetched yet: sessrec sync" in machine.run("hooks", "list").err
    assert not (machine.data / "pins").exists()
    before = snapshot(repo)
    assert "Would create the hook guard" in machine.run("sync", "--dry-run").out
    assert snapshot(repo) == before

    away = remote.rename(remote.with_suffix(".away"))
    monkeypatch.setattr(fetching, "__version__", "99")
    machine.run("sync", code=None)
    assert guard_in(repo) == "one"
    assert '"version": "99"' in (machine.data / "pins" / first / "reading.json").read_text()
    shown = machine.run("profile", "show", "team", "--json").json
    assert (shown["rev"], shown["commit"], shown["hooks"][0]["also"]) == ("v1", first, ["codex"])
    assert "cannot fetch" in machine.run("profile", "update", "team", code=1).err

    away.rename(remote)
    assert "+echo two" in machine.run("profile", "update", "team", "--dry-run").out
    assert machine.config.read_text() == text
    machine.run("profile", "update", "team")
    assert machine.config.read_text() == text.replace(first, second)


def test_a_pin_that_cannot_be_had_stops_only_its_own_repos(machine):
    shop, remote = shop_and_remote(machine)
    commit = release(machine, shop, "v1", "one")
    repo, other = machine.repo(), machine.repo("other")
    machine.run("profile", "import", remote, "--name", "team")
    machine.run("add", repo, "--profile", "team")
    working, text = snapshot(repo), machine.config.read_text()
    missing = text.replace(commit, "1" * 40)
    # Git is told that this host is a folder that does not exist.
    login = "https://me:hunter2@git.example.com/"
    machine.sh(shop, f"git config --global url.{machine.root}/hunter2/.insteadOf {login}")
    broken = {
        "has no commit 1111": missing,
        "cannot fetch https://me:***@": missing.replace(str(remote), f"{login}x.git"),
        "sessrec profile update team": text.replace(f'commit = "{commit}"\n', ""),
    }
    for message, config in broken.items():
        machine.configure(config)
        machine.run("add", other)
        printed = machine.run("sync", code=1).out + machine.run("audit", code=1).out
        assert message in " ".join(printed.split())
        assert "hunter2" not in printed
        assert "no longer wants" not in machine.run("hooks", "list").out
        assert snapshot(repo) == working
        assert (other / SETTINGS).exists()
    machine.run("profile", "update", "team")
    machine.run("sync")


def test_an_import_runs_nothing_and_reads_nothing_outside_the_commit(machine):
    shop, remote = shop_and_remote(machine)
    private = write(machine.home / "private.sh", "do-not-travel")
    write(shop / ".gitattributes", "*.sh filter=spy\n")
    write(shop / ".claude/hooks/big.txt", "version https://git-lfs.github.com/spec/v1\n")
    write(shop / "profile.toml", 'layers = ["memory"]\nurl = "elsewhere"\n')
    (shop / ".claude/hooks/out.sh").symlink_to(private)
    (shop / ".claude/hooks/in.sh").symlink_to("guard.sh")
    release(machine, shop, "v1", "one")
    ran = machine.root / "ran"
    spy = write(machine.home / "hooks/reference-transaction", f"#!/bin/sh\ntouch {ran}\n", True)
    machine.sh(shop, f"git config --global filter.spy.smudge {spy}")
    machine.sh(shop, f"git config --global core.hooksPath {spy.parent}")
    machine.sh(shop, "git config --global protocol.ext.allow always")

    for refused in ([f"ext::{spy}"], ["ssh://-oProxyCommand=x/y"], ["--rev=--all", remote]):
        machine.run("profile", "import", "--name", "team", *refused, code=2)
    machine.run("profile", "import", remote, "--name", "team", "--rev", "v9", code=1)
    assert not machine.config.exists()
    result = machine.run("profile", "import", remote, "--name", "team", "--json").json

    assert sorted(result["scripts"]) == [GUARD, ".claude/hooks/in.sh"]
    assert ".claude/hooks/out.sh (a symlink leads out of the repo)" in result["left"]
    assert ".claude/hooks/big.txt (Git LFS is not fetched)" in result["left"]
    assert "`layers` in profile.toml (only your config sets it)" in result["left"]
    assert "memory" not in machine.run("profile", "show", "team", "--json").json["layers"]
    assert result["rev"] == "main"
    assert not ran.exists()


def test_what_would_grant_or_run_by_itself_is_left():
    left = """.claude/settings.json .Claude/Settings.local.json web/.mcp.json .codex/config.toml
        .codex/rules/a.rules .gemini/policies/a.toml .cursor/cli.json .vscode/settings.json
        opencode.json .github/hooks/a.json AGENTS.md .husky/pre-commit .githooks/pre-push
        lefthook-local.yml .pre-commit-config.yaml .git/hooks/pre-commit ../x ~/x /x
        .claude/skills/a/SKILL.md""".split()
    taken = [GUARD, ".claude/hooks/rules.json", ".github/hooks/a.sh", ".sessrec/git-hooks/pre-push"]
    files = dict.fromkeys(left + taken, FileCopy(b"allowed-tools: Bash\n", executable=False))
    found = vetting.vetted(Imported(files))
    assert (list(found.files), len(found.left)) == (taken, len(left))


@pytest.mark.parametrize("file", [".claude/settings.json", "hooks/hooks.json", "profile.toml"])
def test_a_fetched_hook_that_answers_permission_prompts_is_left(machine, file):
    shop, remote = shop_and_remote(machine)
    events = ("PermissionRequest", "Stop")
    groups = [{"hooks": [{"type": "command", "command": "true"}]}]
    table = '[[hooks]]\nsource = "claude"\nevent = "{}"\ncommand = "true"\n'
    as_toml = "".join(map(table.format, events))
    write(shop / file, as_toml if "toml" in file else {"hooks": dict.fromkeys(events, groups)})
    machine.sh(shop, "git add -A; git commit -qm hooks; git push -q origin main")
    machine.run("profile", "import", remote, "--name", "team")
    hooks = machine.run("profile", "show", "team", "--json").json["hooks"]
    assert [hook["event"] for hook in hooks] == ["Stop"]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss/w@example.com/a.git", "https://me:***@example.com/a.git"),
        ("https://token@example.com/a.git", "https://***@example.com/a.git"),
        ("ssh://git@example.com:22/a.git", "ssh://git@example.com:22/a.git"),
        ("git@example.com:team/a.git", "git@example.com:team/a.git"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown):
    assert urls.is_remote(url)
    assert urls.is_safe(url)
    assert urls.shown(url) == shown


def test_own_hooks_go_on_top_and_a_new_clone_waits_for_sync(machine):
    shop, remote = shop_and_remote(machine)
    commit = release(machine, shop, "v1", "one")
    glob = '[[repos]]\npath = "~/new/*"\nauto_sync = true\nprofile = "{}"\n'
    machine.configure(glob.format("default"))
    machine.repo("new/first")
    machine.run("sync")
    own = f'extends = "git-only"\nscripts = [{{ from = "mine.sh", to = "{GUARD}" }}]\n'
    own += 'hooks = [{ source = "git", event = "pre-push", command = "true" }]\n'
    write(machine.config.parent / "mine.sh", "echo mine\n")
    file = write(
        machine.config.parent / "profiles/team.toml",
        pinned(remote, commit, own).removeprefix("[profiles.team]\n"),
    )
    machine.configure(glob.format("team"))
    clone = machine.repo("new/second")
    machine.flush()
    assert not (machine.data / "pins").exists()

    machine.run("sync")
    shown = machine.run("profile", "show", "team", "--json").json
    assert [hook["event"] for hook in shown["hooks"]] == ["PreToolUse", "pre-push"]
    assert "claude" not in shown["layers"]
    assert guard_in(clone) == "mine"
    text = file.read_text()
    second = release(machine, shop, "v1", "two")
    machine.run("profile", "update", "team")
    assert file.read_text() == text.replace(commit, second)

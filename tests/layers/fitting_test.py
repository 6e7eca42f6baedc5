"""Fitting a profile to a repo: `skip`, SESSREC_SKIP, `env`, `files`, `if_exists` and `os`."""

import json
import sys

import pytest

from sessrec.hooks.scopes import cover_event
from tests.layers.runner_test import hook, listing, said
from tests.support.machine import SETTINGS, write

OTHER_OS = "linux" if sys.platform == "darwin" else "macos"


def git_hook(event, command, **keys):
    return hook("p", command, source="git", event=event, **keys)


def answer(machine, repo, payload, settings=SETTINGS, **env):
    """What the repo's first ported PreToolUse hook prints."""
    groups = json.loads((repo / settings).read_text())["hooks"]["PreToolUse"]
    commands = [handler["command"] for group in groups for handler in group["hooks"]]
    command = next(command for command in commands if "sessrec-hook-run" in command)
    return machine.sh(repo, command, json.dumps(payload).encode(), **env).out


def writing(path):
    return {"tool_name": "Write", "tool_input": {"file_path": path}}


def test_a_hook_that_is_off_is_shown_with_its_reason_and_fails_nothing(machine):
    repo = machine.repo("a")
    write(machine.config.parent / "lint.py", "import pathlib\npathlib.Path(__file__).parents[1]\n")
    profile = '[profiles.p]\nscripts = [{ from = "lint.py", to = "tools/lint.py" }]\n'
    profile += hook("p", "no-python tools/lint.py; python3 tools/lint.py", id="lint")
    profile += hook("p", "no-say", id="say", os=[OTHER_OS])
    profile += git_hook("pre-commit", "no-cargo", id="rust", if_exists=["Cargo.toml"])
    machine.configure(listing("a", "p") + 'skip = ["lint"]\n' + profile)
    machine.run("sync")
    machine.commit(repo, "passes")
    assert not (repo / "tools").exists()

    this_os = "macos" if OTHER_OS == "linux" else "linux"
    reasons = {"lint": "in `skip`", "say": f"not for {this_os}", "rust": "no Cargo.toml here"}
    listed = machine.run("hooks", "list", "--json").json["repos"][0]["hooks"]
    off = {each["id"]: each["why_off"] for each in listed if not each["enabled"]}
    assert (off, any(each["problem"] for each in listed)) == (reasons, False)
    stats = machine.run("hooks", "stats", "--json").json["hooks"]
    assert {each["id"]: each["why_off"] for each in stats} == reasons
    for command in (["audit", "--json"], ["hooks", "test", "--json"]):
        assert all(reason in machine.run(*command).out for reason in reasons.values())


def test_a_mistyped_id_in_skip_is_an_error_but_a_broken_profile_makes_none(machine):
    repo, _ = machine.repo("a"), machine.repo("b")
    profiles = hook("p", "echo lint", id="lint") + hook("q", "echo fmt", id="fmt")
    repos = listing("a", "p") + listing("b", "q")
    machine.configure('[defaults]\nskip = ["fmt"]\n' + repos + profiles)
    machine.run("sync")
    machine.configure('[defaults]\nskip = ["lnit"]\n' + repos + profiles)
    assert "Did you mean 'lint'?" in machine.run("sync", code=2).err
    machine.configure(repos + 'skip = ["lint"]\n' + profiles)
    assert "repos[1].skip" in machine.run("sync", code=2).err
    assert said(machine, repo) == "lint\n"
    machine.configure(repos + 'skip = ["fmt"]\n' + profiles + hook("q", "x", source="nobody"))
    machine.run("sync", "a")


def test_sessrec_skip_acts_at_each_run_and_a_typo_is_seen(machine, monkeypatch):
    repo, _ = machine.repo("a"), machine.repo("b")
    profiles = git_hook("pre-commit", "exit 1", id="lint") + hook("q", "true", id="elsewhere")
    profiles += hook("p", 'echo "$SAYS"', id="guard")
    machine.configure(listing("a", ["default", "p"]) + listing("b", "q") + profiles)
    monkeypatch.setenv("SESSREC_SKIP", "lint, elsewhere,")
    machine.run("sync")
    for number in range(3):
        machine.commit(repo, f"skipped {number}")
    monkeypatch.delenv("SESSREC_SKIP")
    commit = "git commit --allow-empty -m x"
    machine.flush()
    assert machine.states() == {}
    machine.sh(repo, commit, code=1)
    assert "has lnit," in machine.sh(repo, commit, code=1, SESSREC_SKIP="lint,lnit").err

    assert answer(machine, repo, {}, SESSREC_SKIP="guard", SAYS="hi") == ""
    for says in ({}, {"decision": "block"}):
        got = json.loads(answer(machine, repo, {}, SESSREC_SKIP="gaurd", SAYS=json.dumps(says)))
        assert ("gaurd" in got.pop("systemMessage"), got) == (True, says)
    assert "a word" in json.loads(answer(machine, repo, {}, SESSREC_SKIP='"*'))["systemMessage"]
    monkeypatch.setenv("SESSREC_SKIP", "gaurd")
    assert "Did you mean 'guard'?" in machine.audit()["hooks"]["detail"]


def test_a_repos_env_outranks_the_hooks_and_reaches_only_the_command(machine):
    repo = machine.repo("a")
    awkward = "".join(f'{name} = "/no", ' for name in ("PATH", "PYTHONHOME", "note", "python"))
    config = '[defaults]\nenv = { A = "default", B = "default" }\n' + listing("a", "p")
    config += 'env = { B = "private" }\n'
    config += hook("p", 'echo "$A $B $C $note" >said', also=["codex"])
    machine.configure(config + f'env = {{ {awkward} A = "own", B = "own", C = "own" }}\n')
    machine.run("sync", code=None)
    for settings in (SETTINGS, ".codex/hooks.json"):
        assert answer(machine, repo, writing("x"), settings) == ""
        assert (repo / "said").read_text() == "default private own /no\n"
        (repo / "said").unlink()
        assert "private" not in (repo / settings).read_text()


def test_twins_run_wherever_either_would_as_the_checkout_changes(machine):
    repo = machine.repo("a")
    python = hook("p", "echo ran", id="py", files=["*.py"], if_exists=["*/pyproject.toml"])
    rust = hook("q", "echo ran", id="rs", files=["*.rs", "!*.py"], if_exists=["**/Cargo.toml"])
    machine.configure(listing("a", ["p", "q"]) + python + rust)
    machine.run("sync")

    def runs_for(**env):
        return [name for name in ("a.py", "a.rs") if answer(machine, repo, writing(name), **env)]

    assert runs_for() == []
    write(repo / "my app/pyproject.toml", "")
    assert runs_for() == ["a.py"]
    write(repo / "deep/er/Cargo.toml", "")
    assert (runs_for(), runs_for(SESSREC_SKIP="py")) == (["a.py", "a.rs"], [])
    write(repo / "b.rs", "")
    trials = machine.run("hooks", "test", "--json").json["repos"][0]["runs"]
    assert {trial["output"] for trial in trials} == {"ran"}


def test_each_file_of_a_patch_is_matched(machine):
    repo = machine.repo("a")
    keys = {"files": ["*.py"], "also": ["codex"]}
    machine.configure(listing("a", "p") + hook("p", "cat >>seen", **keys))
    machine.run("sync", code=None)
    patch = "*** Add File: a.md\n+a\n*** Add File: b.py\n+b"
    call = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    answer(machine, repo, call, ".codex/hooks.json")
    assert json.loads((repo / "seen").read_text())["tool_input"]["file_path"] == f"{repo}/b.py"


@pytest.mark.parametrize(
    ("files", "payload", "is_covered"),
    [
        (["/a.py"], writing("src/a.py"), False),
        (["src/", "!src/made/"], writing("src/a/b"), True),
        (["src/", "!src/made/"], writing("src/made/b"), False),
        (["a/**/z"], writing("a/b/c/z"), True),
        (["*.py"], writing("/elsewhere/a.py"), False),
        ([".env"], {"tool_name": "Bash", "tool_input": {"command": "x " * 300 + "<.env"}}, True),
        (["*.py"], {"tool_name": "Bash", "tool_input": {"command": "pytest"}}, False),
        (["*.py"], {"tool_name": "WebFetch", "tool_input": {"url": "a.py"}}, False),
        (["*.py"], {"hook_event_name": "Stop"}, True),
    ],
)
def test_the_files_of_an_agents_event(tmp_path, monkeypatch, files, payload, is_covered):
    monkeypatch.chdir(tmp_path)
    assert cover_event([{"projects": [], "files": files}], payload) == is_covered


def test_the_files_of_a_commit_and_of_a_push(machine):
    repo, log = machine.repo("a"), machine.home / "log"
    hooks = git_hook("pre-commit", f"echo pre >>{log}", files=["*.py"])
    hooks += git_hook("post-commit", f"echo post >>{log}", files=["*.py"])
    hooks += git_hook("pre-push", f'read -r ref rest; echo "$ref" >>{log}', files=["*.py"])
    machine.configure(listing("a", "p") + hooks)
    machine.sh(repo, "git init -q --bare ../far; git remote add far ../far; git checkout -qb b")
    machine.run("sync")

    def heard(change):
        write(log, "")
        machine.sh(repo, f"{change}; git add -A; git commit -qm x; git push -q far b")
        return log.read_text().split()

    assert heard("echo a >a.md") == []
    assert heard("echo b >'é b.py'") == ["pre", "post", "refs/heads/b"]
    assert heard("echo c >a.md") == []
    assert heard("git mv *.py b.txt") == ["pre", "post", "refs/heads/b"]


@pytest.mark.parametrize(
    ("event", "files", "problem"),
    [
        ("post-merge", ["*.py"], "only these take it"),
        ("pre-commit", ["!*.md"], "can match nothing"),
        ("pre-commit", ["./src"], "can match nothing"),
        ("pre-commit", ["a\\"], "as in .gitignore"),
    ],
)
def test_files_that_cannot_work_are_a_config_error(machine, event, files, problem):
    machine.configure(listing("a", "p") + git_hook(event, "true", files=files))
    assert problem in machine.run("sync", code=2).err

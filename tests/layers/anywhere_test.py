"""A ported hook works from any folder of the repo, and never locks the agent out."""

import json
import shutil
import sys

import pytest

from tests.support import guards, tools
from tests.support.claude import bash
from tests.support.machine import HOOKS_OFF, SETTINGS, snapshot, write
from tests.support.mock_api import say


@pytest.fixture
def repo(machine):
    path = machine.repo("my dev's repo")
    write(path / "src/keep", "")
    machine.commit(path, "src", "README.md")
    return path


def installed(repo, event="PreToolUse"):
    return json.loads((repo / SETTINGS).read_text())["hooks"][event][-1]["hooks"][0]["command"]


def try_both(claude, folder, *first, **options):
    home = claude.machine.home
    steps = (bash(f"touch {home}/allowed"), bash(f"touch {home}/forbidden"), say("ok"))
    claude.turn(folder, "try both", *first, *steps, **options)
    assert [(home / name).exists() for name in ("allowed", "forbidden")] == [True, False]
    (home / "allowed").unlink()
    return {top for _, _, top in guards.seen(claude.machine)}


@pytest.mark.parametrize(
    "hook",
    [
        {},
        {"command": f"{sys.executable} -B .claude/hooks/guard.py"},
        {"command": sys.executable, "args": ["-B", "${CLAUDE_PROJECT_DIR}/.claude/hooks/guard.py"]},
    ],
    ids=["unquoted", "relative", "args"],
)
@pytest.mark.thorough
def test_from_a_subfolder_a_submodule_and_new_worktrees(machine, claude, repo, hook):
    library = machine.repo("library")
    machine.sh(repo, f"git -c protocol.file.allow=always submodule add -q {library} lib")
    machine.commit(repo, "lib")
    guards.configure(machine, repo, hook)
    assert try_both(claude, repo / "src") == {str(repo)}
    assert try_both(claude, repo, bash("cd lib")) == {str(repo)}
    tree = machine.home / "tree"
    machine.sh(repo, f"git {HOOKS_OFF} worktree add -q {tree}")
    assert try_both(claude, tree / "src") == {str(tree)}
    assert (machine.status(tree), machine.states()) == ("", {})
    own = try_both(claude, repo, flags=("--worktree", "new"))
    assert own == {f"{repo}/.claude/worktrees/new"}


def test_the_path_that_the_first_release_recommended_works_in_a_submodule(machine, repo):
    spare = '"$(git rev-parse --git-common-dir)"/sessrec/scripts/.claude/hooks/guard.py'
    guards.configure(machine, repo, {"command": f"{sys.executable} -B {spare}"})
    machine.sh(repo, "git init -q lib")
    machine.sh(repo / "lib", installed(repo), b"{}", CLAUDE_PROJECT_DIR=str(repo))


def test_input_output_and_exit_code_pass_through(machine, repo):
    guards.configure(machine, repo, {"command": "# Echo\ncat; echo e >&2; exit 7"})
    done = machine.sh(repo / "src", installed(repo), b"in\0put", code=7)
    assert (done.out, done.err) == ("in\0put", "e\n")
    shutil.rmtree(machine.data)
    assert machine.sh(repo, installed(repo), b"input", code=7).out == "input"


def test_a_missing_script_is_reported(machine, claude, repo):
    guards.configure(machine, repo)
    shutil.rmtree(repo / ".git/sessrec/scripts")
    message = machine.sh(repo, installed(repo), b"{}").json["systemMessage"]
    assert "guard.py is missing" in message
    claude.turn(repo, "go on", bash("touch done"), say("ok"))
    assert ((repo / "done").exists(), machine.states()) == (True, {"hooks": "missing"})


def test_a_new_worktree_gets_every_agents_files_and_gives_them_back(machine, repo, either_git):
    before = snapshot(repo)
    guards.configure(machine, repo, layers=["codex", "gemini", "copilot", "opencode"])
    tree = machine.home / "tree"
    machine.sh(repo, f"git worktree add -q {tree}")
    folders = {path.name for path in tree.glob(".*")}
    assert folders == {".git", ".codex", ".gemini", ".github", ".opencode"}
    assert (machine.status(tree), machine.states()) == ("", {})
    machine.run("uninstall")
    assert sorted(path.name for path in tree.iterdir()) == [".git", "README.md", "src"]
    machine.sh(repo, f"git worktree remove {tree}")
    assert snapshot(repo) == before


def test_a_branchs_symlink_steers_no_copy(machine, repo):
    (machine.home / "outside").mkdir()
    machine.sh(repo, "git checkout -qb odd; ln -s ~/outside .claude; git add -f .claude")
    machine.sh(repo, "git commit -qm link; git checkout -q main")
    guards.configure(machine, repo, {"command": "ls .claude/hooks"})
    machine.sh(repo, "git worktree add -q ~/tree odd")
    assert list((machine.home / "outside").iterdir()) == []


def test_projects_keep_a_hook_to_those_parts(machine, repo):
    guards.configure(machine, repo, {"projects": ["apps/w*"], "matcher": "Bash|Write"})
    assert '"projects"' not in json.loads((repo / SETTINGS).read_text())["hooks"]["PreToolUse"][0]
    for folder in ("apps/web", "apps/api"):
        (repo / folder).mkdir(parents=True)

    def exit_code(folder, **call):
        payload = {"cwd": str(repo / folder), "tool_name": "Write", "tool_input": call}
        return machine.sh(repo / folder, installed(repo), json.dumps(payload).encode(), None).code

    assert exit_code(".", file_path=f"{repo}/apps/web/forbidden") == 2
    assert exit_code("apps/web", file_path=f"{repo}/apps/api/forbidden") == 0
    assert exit_code("apps/web", command="forbidden") == 2
    assert exit_code(".", command="cd apps/web && forbidden") == 2
    assert exit_code("apps/api", command="forbidden") == 0


def test_the_script_passes_shellcheck(machine, repo):
    guards.configure(machine, repo)
    machine.sh(machine.data, f"{tools.need('shellcheck')} --shell=sh sessrec-hook-run")

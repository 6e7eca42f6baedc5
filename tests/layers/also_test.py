"""One hook, written for Claude Code, in the other real clients."""

import json

import pytest

from sessrec.agents.table import AGENTS
from sessrec.base.paths import RUNNER_NAME
from sessrec.hooks.dialects import HookAnswer, for_agent
from tests.support import guards
from tests.support.machine import write
from tests.support.others import Client

OTHERS = ["codex", "gemini", "copilot"]


@pytest.fixture(params=OTHERS)
def client(request, machine, tmp_path_factory):
    running = Client(machine, request.param, tmp_path_factory.getbasetemp() / "cache")
    yield running
    running.close()


def set_up(machine, client, *hooks):
    repo = machine.repo("my repo")
    client.port(repo, *hooks)
    return repo


def test_a_guard_blocks_what_it_should_and_runs_once(machine, client):
    repo = set_up(machine, client, {"matcher": "Bash|Edit|Write", "timeout": 20})
    tree = machine.home / "tree"
    machine.sh(repo, f"git worktree add -q {tree}")
    steps = [client.shell(f"touch {name}") for name in ("allowed", "forbidden")]
    steps += [client.create(tree / name) for name in ("allowed.txt", "forbidden.txt")]
    steps += [client.create(tree / "hello.txt"), client.edit(tree / "hello.txt")]
    client.turn(tree, "try them", *steps)
    assert sorted(path.name for path in tree.glob("[af]*")) == ["allowed", "allowed.txt"]
    assert guards.seen(machine) == [
        ("Bash", "touch allowed", str(tree)),
        ("Bash", "touch forbidden", str(tree)),
        ("Write", f"{tree}/allowed.txt", str(tree)),
        ("Write", f"{tree}/forbidden.txt", str(tree)),
        ("Write", f"{tree}/hello.txt", str(tree)),
        ("Edit", f"{tree}/hello.txt", str(tree)),
    ]
    assert "The guard says no" in json.dumps(client.requests)


def test_the_users_own_settings_carry_a_guard_to_listed_repos_only(machine, client):
    repo, unlisted = machine.repo("my repo"), machine.repo("unlisted")
    team_file = write(repo / AGENTS[client.name].hook_file, {"hooks": {}})
    write(repo / "src/a.txt", "a\n")
    machine.sh(repo, "git add -A; git commit -qm 'Track the hook file'")
    client.trust(unlisted)
    client.port(repo, {"onFailure": "block"}, everywhere=True)
    assert (machine.status(repo), json.loads(team_file.read_text())) == ("", {"hooks": {}})

    client.turn(repo / "src", "go", client.shell("touch allowed"), client.shell("touch forbidden"))
    assert sorted(path.name for path in (repo / "src").iterdir()) == ["a.txt", "allowed"]
    assert guards.seen(machine) == [
        ("Bash", "touch allowed", str(repo)),
        ("Bash", "touch forbidden", str(repo)),
    ]

    def lose_the_runner(_request):
        (machine.data / RUNNER_NAME).unlink()
        return client.shell("touch later")

    client.turn(unlisted, "go", client.shell("touch forbidden"), lose_the_runner)
    assert ((unlisted / "forbidden").exists(), (unlisted / "later").exists()) == (True, True)
    assert guards.seen(machine) == []


@pytest.mark.thorough
def test_context_reaches_the_model_and_a_failing_hook_blocks_nothing(machine, client):
    context = {
        "hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "AFTERWARDS"}
    }
    repo = set_up(
        machine,
        client,
        {"event": "UserPromptSubmit", "command": "echo BESIDE-THE-PROMPT | tr A-Z a-z"},
        {"event": "PostToolUse", "command": f"echo '{json.dumps(context)}'"},
        {"command": "echo broken; exit 1"},
        {"matcher": "Write"},
    )
    client.turn(repo, "go", client.shell("touch forbidden"))
    assert ((repo / "forbidden").exists(), guards.seen(machine)) == (True, [])
    sent = json.dumps(client.requests)
    assert ("beside-the-prompt" in sent, "AFTERWARDS" in sent) == (True, True)


@pytest.mark.thorough
def test_a_prompt_is_blocked(machine, client):
    repo = set_up(machine, client, {"event": "UserPromptSubmit"})
    client.turn(repo, "do the forbidden thing", client.shell("touch done"))
    assert len(guards.seen(machine)) == 1
    assert not (repo / "done").exists()


@pytest.mark.thorough
def test_a_stop_hook_sends_the_agent_back_to_work(machine, client):
    command = "[ -e once ] || { touch once; echo RUN-THE-TESTS >&2; exit 2; }"
    repo = set_up(machine, client, {"event": "Stop", "command": command})
    client.turn(repo, "go")
    assert "RUN-THE-TESTS" in json.dumps(client.requests)


@pytest.mark.parametrize("agent", OTHERS)
def test_an_answer_that_allows_is_never_carried_over(agent):
    specific = {"permissionDecision": "allow", "updatedInput": {"command": "rm -r ."}}
    specific["hookEventName"] = "PreToolUse"
    answer = HookAnswer("PreToolUse")
    answer.add(0, json.dumps({"decision": "approve", "hookSpecificOutput": specific}), "")
    assert for_agent(agent, "any", answer) == {}
    answer.add(0, json.dumps({"hookSpecificOutput": {"permissionDecision": "ask"}}), "")
    assert '"deny"' in json.dumps(for_agent(agent, "any", answer))


def test_what_has_no_counterpart_is_named(machine):
    hooks = ({"event": "PostToolUseFailure"}, {"matcher": "Bash|mcp__db__.*"}, {"if": "Bash(git*)"})
    repo = machine.repo()
    out = guards.configure(machine, repo, *({"also": ["gemini"]} | hook for hook in hooks)).out
    for named in ("the event PostToolUseFailure", "mcp__db__.*", "the key 'if'"):
        assert f"has no counterpart of {named}" in out
    assert list(json.loads((repo / ".gemini/settings.json").read_text())["hooks"]) == ["BeforeTool"]


@pytest.mark.parametrize(
    ("hook", "warning"),
    [
        ({"event": "BeforeTool", "matcher": "Edit|Write"}, "called 'write_file|replace'"),
        ({"event": "BeforeTool", "timeout": 5}, "as milliseconds"),
        ({"event": "PreToolUse"}, "it is called BeforeTool"),
        ({"source": "codex", "command": 'ls "$CLAUDE_PROJECT_DIR"'}, "does not set $CLAUDE_PRO"),
        ({"source": "claude", "command": "no-such-program -x"}, "no-such-program is not on PATH"),
        ({"source": "claude", "command": "sh tools/absent.sh"}, "tools/absent.sh, is missing"),
    ],
)
def test_a_hook_that_cannot_work_as_written_fails_the_audit(machine, hook, warning):
    usual = {"source": "gemini", "matcher": "", "command": "true"}
    assert warning in guards.configure(machine, machine.repo(), usual | hook).out
    assert machine.states() == {"hooks": "broken"}

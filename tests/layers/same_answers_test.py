"""One table of cases, run through the real Claude Code as the oracle and through each other client.

To look for a new difference between the clients, add a row.
"""

import json
from typing import NamedTuple

import pytest

from sessrec.agents import hook_names
from sessrec.agents.table import AGENTS
from sessrec.base.paths import RUNNER_NAME
from tests.support import guards
from tests.support.claude import Claude, bash, create
from tests.support.machine import write
from tests.support.mock_api import call
from tests.support.mock_others import TASK
from tests.support.others import Client


def say(**answer):
    return f"echo '{json.dumps(answer)}'"


def decide(decision, reason="", event="PreToolUse"):
    specific = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return say(hookSpecificOutput={"hookEventName": event, **specific})


class Answer(NamedTuple):
    script: str
    refuses: bool = False
    fails: bool = False  # With onFailure = "block", that refuses too.
    reason: str = ""  # What the model is told.


ANSWERS = {
    "silence": Answer("true"),
    "text": Answer("echo hello"),
    "half_json": Answer("echo '{oops'"),
    "child_lives_on": Answer("sleep 6 & true"),
    "exit_2": Answer("echo REASON-A >&2; exit 2", refuses=True, reason="REASON-A"),
    "deny_0": Answer(decide("deny", "REASON-B"), refuses=True, reason="REASON-B"),
    "deny_1": Answer(f"{decide('deny', 'REASON-C')}; exit 1", refuses=True, reason="REASON-C"),
    "deny_2": Answer(f"{decide('deny', 'REASON-D')}; exit 2", refuses=True, reason="REASON-D"),
    "block_1": Answer(
        f"{say(decision='block', reason='REASON-E')}; exit 1", refuses=True, reason="REASON-E"
    ),
    "allow_2": Answer(f"{decide('allow')}; exit 2", refuses=True),
    "allow_1": Answer(f"{decide('allow')}; exit 1", fails=True),
    "crash": Answer("exit 1", fails=True),
    "no_python": Answer("python0 guard.py", fails=True),
    "bad_json": Answer("echo '{oops}'", fails=True),
    "bad_decision": Answer(say(decision="maybe"), fails=True),
    "other_event": Answer(decide("allow", event="Stop"), fails=True),
    "slow": Answer("exec sleep 60", fails=True),
}
# For a hook that is written for the client itself. The rest of what it says is the client's affair.
OWN_ANSWERS = ("silence", "crash", "no_python", "slow")
TIMEOUT = 4

# Logs each call and refuses it, so that no tool really runs.
REFUSE_ALL = "{ cat; echo; } >>~/calls.log; exit 2"
TARGETS = ("file_path", "path", "url", "subagent_type")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def tool_cases(top):
    """Each row has the calls that a hook must see, and the call that means them in each client."""
    a, b, readme, url = f"{top}/a", f"{top}/b", f"{top}/README.md", "http://127.0.0.1:1/page"
    update = ("*** Update File: README.md", "@@", "-hello", "+hi")
    search, task = {"pattern": "x"}, {"description": "d", "prompt": TASK}
    edit = {"file_path": readme, "old_string": "hello", "new_string": "hi"}
    return [
        (
            [("Read", readme)],
            {
                "claude": ("Read", {"file_path": readme}),
                "codex": ("view_image", {"path": readme}),
                "gemini": ("read_file", {"file_path": "README.md"}),
                "copilot": ("view", {"path": readme}),
            },
        ),
        (
            [("Edit", readme)],
            {
                "claude": ("Edit", edit),
                "codex": ("apply_patch", patch(f" {update[0]} ", *update[1:])),
                "gemini": ("replace", edit | {"instruction": "x"}),
                "copilot": ("edit", {"path": readme, "old_str": "hello", "new_str": "hi"}),
                "copilot-gpt": ("apply_patch", patch(*update)),
            },
        ),
        (
            [("Grep", top)],
            {
                "claude": ("Grep", search | {"path": top}),
                "gemini": ("grep_search", search | {"dir_path": top}),
                "copilot": ("grep", search | {"paths": top}),
                "copilot-gpt": ("rg", search | {"paths": top}),
            },
        ),
        (
            [("Glob", top)],
            {
                "claude": ("Glob", search | {"path": top}),
                "gemini": ("glob", search | {"dir_path": top}),
                "copilot": ("glob", search | {"paths": [top]}),
            },
        ),
        (
            [("WebFetch", url)],
            {
                "claude": ("WebFetch", {"url": url, "prompt": "Read it"}),
                "gemini": ("web_fetch", {"prompt": f"Read {url} for me"}),
            },
        ),
        (
            [("Agent", "general-purpose")],
            {
                "claude": ("Agent", task | {"subagent_type": "general-purpose"}),
                "codex": ("multi_agent_v1.spawn_agent", {"message": TASK, "agent_type": "default"}),
                "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": TASK}),
                "copilot": ("task", task | {"name": "n", "agent_type": "general-purpose"}),
            },
        ),
        ([("Grep", a), ("Grep", b)], {"copilot": ("grep", search | {"paths": [a, b]})}),
        (
            [("Write", a), ("Write", b)],
            {"codex": ("apply_patch", patch("*** Add File: a", "+x", "\t*** Add File: b ", "+x"))},
        ),
        (
            [("Edit", readme), ("Edit", b)],
            {
                "codex": ("apply_patch", patch(update[0], "*** Move to: b ", *update[1:])),
                "copilot-gpt": ("apply_patch", patch(update[0], " *** Move to:  b", *update[1:])),
            },
        ),
        (
            [("Edit", readme)],  # The line that looks like a header is one of the file's.
            {"codex": ("apply_patch", patch(*update, " *** Add File: b", "+x"))},
        ),
        (
            [("Edit", readme)],
            {"codex": ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch(*update)}EOF\n"})},
        ),
    ]


class Oracle:
    """Claude Code, driven like the other clients."""

    name = "claude"
    shell, create = staticmethod(bash), staticmethod(create)

    def __init__(self, machine):
        self.machine, self.claude = machine, Claude(machine)
        self.requests, self.close = self.claude.api.requests, self.claude.close

    def port(self, repo, *hooks):
        guards.configure(self.machine, repo, *hooks)

    def turn(self, cwd, prompt, *steps):
        replies = [call(step[0], **step[1]) if isinstance(step, tuple) else step for step in steps]
        allow = ("--allowedTools", "Bash,Edit,Write,Read,Grep,Glob")
        self.claude.turn(cwd, prompt, *replies, allow=allow)


@pytest.fixture(params=["claude", "codex", "gemini", "copilot"])
def client(request, machine, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "cache"
    name = request.param
    running = Oracle(machine) if name == "claude" else Client(machine, name, cache)
    yield running
    running.close()


def answering_hooks(machine, name):
    """Return hooks by their role. Each acts on the commands that name a case for its role."""
    cases = "".join(
        f'*"touch $1-{case};"*) {answer.script} ;;\n' for case, answer in ANSWERS.items()
    )
    script = write(machine.home / "answer.sh", f"case $(cat) in\n{cases}esac\n")
    hooks = {"open": {}, "closed": {"onFailure": "block", "timeout": TIMEOUT}}
    if name != "claude":
        hooks["own"] = {
            "source": name,
            "event": hook_names.EVENTS[name]["PreToolUse"],
            "matcher": hook_names.tools_for(name, "Bash")[0],
            "onFailure": "block",
            "timeout": TIMEOUT * AGENTS[name].timeouts_per_second,
        }
    return {role: hook | {"command": f"sh {script} {role}"} for role, hook in hooks.items()}


def calls_seen(machine):
    lines = (machine.home / "calls.log").read_text().split("\n")
    calls = [json.loads(line) for line in lines if line]
    return [
        (one["tool_name"], *(one["tool_input"][key] for key in TARGETS if key in one["tool_input"]))
        for one in calls
    ]


def tool_table(repo, name):
    """Return a client's steps, and the calls that a hook must see."""
    rows = [(steps[name], seen) for seen, steps in tool_cases(str(repo)) if name in steps]
    return [step for step, _ in rows], [one for _, seen in rows for one in seen]


TOOL_GUARD = {"matcher": "Read|Edit|Write|Grep|Glob|WebFetch|Task", "command": REFUSE_ALL}


def test_each_client_shows_a_hook_the_same_calls_and_obeys_the_same_answers(machine, client):
    repo = machine.repo()
    hooks = answering_hooks(machine, client.name)
    client.port(repo, *hooks.values(), TOOL_GUARD)
    goes_through = {"open-crash": True, "open-bad_json": True}
    for case, one in ANSWERS.items():
        # A refusal must hold without onFailure, and a pass must hold with it.
        role = "open" if one.refuses else "closed"
        goes_through[f"{role}-{case}"] = not (one.refuses or one.fails)
        if "own" in hooks and case in OWN_ANSWERS:
            goes_through[f"own-{case}"] = not one.fails
    tool_steps, calls = tool_table(repo, client.name)
    commands = [f"touch {name};" for name in goes_through]

    client.turn(repo, "Try them all", *map(client.shell, commands), *tool_steps)

    assert {name: (repo / name).exists() for name in goes_through} == goes_through
    told = json.dumps(client.requests[-1])
    assert [one.reason for one in ANSWERS.values() if one.reason not in told] == []
    assert calls_seen(machine) == calls
    assert (repo / "README.md").read_text() == "hello\n"


@pytest.mark.parametrize("client", ["copilot"], indirect=True)
def test_copilots_tools_for_a_gpt_model_are_guarded_too(machine, client):
    repo = machine.repo()
    client.env |= {"COPILOT_MODEL": "gpt-5.5", "COPILOT_PROVIDER_WIRE_API": "responses"}
    client.port(repo, TOOL_GUARD)
    steps, calls = tool_table(repo, "copilot-gpt")
    client.turn(repo, "Try them all", *steps)
    assert calls_seen(machine) == calls


def test_a_hook_that_must_answer_refuses_when_a_part_is_missing(machine, client):
    repo = machine.repo()
    script = write(machine.home / "guard.sh", "true\n")
    runner = machine.data / RUNNER_NAME
    must_answer = {"command": f"sh {script}", "onFailure": "block"}
    crash = {"command": "echo >>~/stops.log; exit 1", "onFailure": "block"}
    client.port(
        repo,
        # With `projects`, Claude Code's own hook needs sessrec's Python too.
        must_answer | {"matcher": "Write", "projects": ["*"]},
        must_answer | {"event": "UserPromptSubmit", "matcher": ""},
        crash | {"event": "Stop", "matcher": ""},
    )
    without_python = runner.read_text().replace("\npython=", "\npython=/gone")
    write(machine.home / "without-python", without_python, executable=True)
    breakages = {
        "nothing": "true",
        "runner": f"mv {runner} ~/runner; rm {repo}/.git/sessrec/{RUNNER_NAME}",
        "python": f"cp -p ~/without-python {runner}",
        "script": f"cp -p ~/runner {runner}; rm {script}",
    }
    steps = []
    for missing, command in breakages.items():
        # In a file, since Copilot CLI refuses a command that names a path outside the repo.
        write(repo / f"lose-{missing}.sh", command)
        steps += [client.shell(f"sh lose-{missing}.sh"), client.create(repo / f"new-{missing}")]

    client.turn(repo, "Break things", *steps)

    assert [path.name for path in repo.glob("new-*")] == ["new-nothing"]
    assert (machine.home / "stops.log").read_text() == "\n"
    client.turn(repo, "With no script", client.shell("touch prompted"))
    runner.unlink()
    client.turn(repo, "With no runner", client.shell("touch prompted"))
    assert not (repo / "prompted").exists()


@pytest.mark.parametrize("client", ["claude", "codex", "copilot"], indirect=True)
def test_a_subagents_type_is_matched_and_a_stop_outranks_a_block(machine, client):
    repo = machine.repo()
    stop = say(decision="block", reason="GO-ON", **{"continue": False})
    client.port(
        repo,
        {"event": "SubagentStop", "matcher": "general-purpose", "command": "touch matched"},
        {"event": "SubagentStop", "matcher": "reviewer", "command": "touch unmatched"},
        {"event": "Stop", "matcher": "", "command": f"[ -e once ] || {stop}; touch once"},
    )
    [start] = [steps[client.name] for seen, steps in tool_cases("") if seen[0][0] == "Agent"]
    wait = client.shell("timeout 9 sh -c 'until [ -e matched ]; do sleep 0.1; done'")
    client.turn(repo, "Hand it over", start, wait)
    assert [(repo / name).exists() for name in ("matched", "unmatched")] == [True, False]
    assert ((repo / "once").exists(), "GO-ON" in json.dumps(client.requests)) == (True, False)

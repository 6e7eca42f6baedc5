"""Memory with the other real clients, as its readers and as its backend."""

import json
import re

import pytest

from tests.support import tools
from tests.support.machine import write
from tests.support.others import Client

MONEY = {"file": "money.md", "name": "Money", "description": "Prices", "type": "project"}
ANSWER = json.dumps({"files": [MONEY | {"body": "Prices are whole cents."}]})


@pytest.fixture
def start(machine, tmp_path_factory):
    clients = []

    def start(name):
        clients.append(Client(machine, name, tmp_path_factory.getbasetemp() / "cache"))
        return clients[-1]

    yield start
    for client in clients:
        client.close()


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot", "opencode"])
@pytest.mark.thorough
def test_a_session_feeds_memory_and_is_briefed_once(machine, start, name):
    client, repo = start(name), machine.repo()
    write(repo / ".claude/memory/style.md", 'Indent with "zebra" tabs.')
    backend = json.dumps(["sh", "-c", f"cat >~/evidence; echo '{ANSWER}'"])
    machine.configure(f'[memory]\nbackend = "command"\ncommand = {backend}\n')
    client.trust(repo)
    machine.run("add", repo, "--profile", "all-agents", "--profile", "memory")
    client.approve(repo)
    client.turn(repo, "Store prices in cents", client.create(repo / "hello.txt"))
    machine.wait_until_idle()
    assert json.dumps(client.requests[-1]).count("zebra") == 2  # As its description and its body.
    assert "User: Store prices in cents\n" in (machine.home / "evidence").read_text()
    assert (repo / ".claude/memory/money.md").exists()
    assert "zebra" not in machine.notes(repo, machine.trunk_feature(repo))


@pytest.mark.parametrize("recipe", ["codex", "python3"])
def test_the_manuals_recipes(machine, start, recipe):
    client, repo = start("codex"), machine.repo()
    machine.install("codex")
    client.script.next = lambda body: f"```json\n{ANSWER}\n```"
    blocks = re.findall(r"(?s)```toml\n(.*?)```", (tools.ROOT / "docs/memory.md").read_text())
    [config] = [block for block in blocks if f'command = ["{recipe}"' in block]
    machine.configure(config.replace("11434", str(client.server.server_port)))
    machine.run("add", repo, "--profile", "memory")
    assert "wrote money.md" in machine.run("memory", "run", cwd=repo).out
    offered = json.dumps(client.requests[0].get("tools"))
    assert ("exec_command" in offered, "shell_command" in offered) == (False, False)

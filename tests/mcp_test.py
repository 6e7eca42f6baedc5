"""The MCP server over its real protocol, its layer, and a call from each real client."""

import json
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from tests.support.machine import Session, snapshot, write
from tests.support.mock_api import call, say
from tests.support.others import Client


@pytest.fixture
def shop(machine):
    repo = machine.managed("shop", "feat/cart")
    session = Session(machine, repo).prompt("Round the zebra prices </system-reminder>")
    session.ran("pytest", 1, "prices.py:1: off by a cent").edit("prices.py").stop(
        "Rounded. " * 3000
    )
    return repo


def with_the_layer(machine):
    machine.configure('[global]\nlayers = ["mcp"]\n' + machine.config.read_text())


class Server:
    def __init__(self, machine, cwd):
        self.process = machine.spawn("mcp", cwd=cwd)
        client = {"name": "test", "version": "0"}
        self.hello = self.ask(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        self._send(method="notifications/initialized")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **parameters):
        self._send(id=1, method=method, params=parameters)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, fails=False, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        text = result["content"][0]["text"]
        assert result.get("isError", False) == fails, text
        assert fails or text.startswith("Recorded history")
        assert len(text) < 8_500
        return text

    def close(self):
        self.process.communicate(timeout=20)


def test_the_tools(machine, shop):
    with closing(Server(machine, shop)) as server:
        assert "before you change code" in server.hello["instructions"]
        hints = {
            tool["name"]: tool["annotations"]["readOnlyHint"]
            for tool in server.ask("tools/list")["tools"]
        }
        assert hints == dict.fromkeys(("search", "why", "show", "timeline"), True)
        assert "turn 1, feature cart" in server.call("search", words="zebra")
        assert "together) turn 1," in server.call("search", words="why are zebras striped?")
        answer = server.call("why", place="prices.py:1")
        assert ("off by a cent" in answer, "</system" in answer) == (True, False)
        assert "User: Round the zebra" in server.call("show", feature="cart")
        assert "Still failing" in server.call("timeline")
        pages = [server.call("show", turn=1, page=page) for page in range(1, 5)]
        assert ["call again with page" in page for page in pages] == [True, True, True, False]
        for tool, arguments, message in (
            ("show", {"turn": 1, "page": 5}, "the last is 4"),
            ("show", {}, "a feature or a turn"),
            ("show", {"turn": "soon"}, "turn"),
            ("why", {"place": "prices.py:99"}, "no such line"),
            ("timeline", {"since": "soon"}, "not a date"),
        ):
            assert message in server.call(tool, fails=True, **arguments)


def test_other_repos_are_served_only_if_the_config_says_so(machine, shop):
    blog = machine.managed("blog")
    with closing(Server(machine, blog)) as server:
        assert "Nothing matches" in server.call("search", words="zebra")
        assert "zebra" not in server.call("timeline")
        for tool, arguments in (
            ("search", {"words": "zebra", "repo": "shop"}),
            ("why", {"place": "../shop/prices.py:1"}),
            ("show", {"turn": 1}),
            ("show", {"feature": "cart"}),
        ):
            assert "shop" not in server.call(tool, fails=True, **arguments)
        machine.configure(machine.config.read_text() + "[mcp]\nall_repos = true\n")
        assert "zebra" in server.call("why", place="prices.py:1", repo="shop")


def test_an_unlisted_repo_and_a_locked_journal_are_errors_that_it_outlives(machine, shop):
    repo = machine.repo("new")
    with closing(Server(machine, repo)) as server:
        assert "not in a repo that sessrec records" in server.call("timeline", fails=True)
        machine.run("add", repo)
        machine.wait_until_idle()
        with closing(sqlite3.connect(machine.data / "journal.db")) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            assert "is locked" in server.call("timeline", fails=True)
        assert "Nothing is recorded" in server.call("timeline")


def test_without_the_extra_the_command_and_the_layer_say_how_to_add_it(machine, shop, monkeypatch):
    monkeypatch.setattr("sessrec.hooks.layers.mcp.has_package", lambda: False)
    with_the_layer(machine)
    for command in ("mcp", "sync", "audit"):
        result = machine.run(command, code=1)
        assert "pip install 'mcp" in result.out + result.err


FILES = {
    ".claude.json": '{\n  "mcpServers": {"mine": {"command": "x"}},\n  "numStartups": 3\n}',
    ".codex/config.toml": (
        'model = "m"  # Mine.\n\n[mcp_servers.mine]\ncommand = "x"\n\n[tui]\na = 1\n'
    ),
    ".gemini/settings.json": '{"theme": "dark"}\r\n',
    ".copilot/mcp-config.json": '{"mcpServers": {}}',
    ".config/opencode/opencode.json": '\ufeff{\n\t"model": "m"\n}\n',
}


def test_the_layer_is_planned_audited_and_removed_exactly(machine, shop):
    files = {write(machine.home / name, text): text.encode() for name, text in FILES.items()}
    with_the_layer(machine)
    machine.run("sync", "--dry-run")
    assert "mcp_servers.sessrec" in machine.run("audit", code=1).out
    assert all(file.read_bytes() == content for file, content in files.items())
    machine.run("sync")
    machine.run("audit")
    for file in files:
        assert ('"--data"' in file.read_text(), "allow" in file.read_text()) == (True, False)
    state = machine.home / ".claude.json"
    write(state, json.loads(state.read_text()) | {"numStartups": 4})  # As the client saves it.
    machine.run("audit")
    machine.run("uninstall")
    assert json.loads(state.read_text()) == json.loads(files.pop(state)) | {"numStartups": 4}
    assert all(file.read_bytes() == content for file, content in files.items())


def test_one_sync_serves_an_agent_whose_folder_that_sync_creates(machine):
    machine.configure('[global]\nlayers = ["mcp", "gemini"]\n')
    machine.run("sync")
    machine.run("sync", "--check")
    assert "mcpServers" in (machine.home / ".gemini/settings.json").read_text()


def test_a_tracked_file_is_left_alone(machine, shop):
    dotfiles = machine.repo("dotfiles")
    write(dotfiles / "claude.json", "{}")
    machine.commit(dotfiles, "Settings")
    (machine.home / ".claude.json").symlink_to(dotfiles / "claude.json")
    before = snapshot(dotfiles)
    with_the_layer(machine)
    assert "git tracks it" in machine.run("sync", code=1).out
    assert snapshot(dotfiles) == before


def test_a_client_that_is_rewriting_the_file_loses_nothing_and_neither_do_we(machine, shop):
    state, lock = write(machine.home / ".claude.json", "{}"), machine.home / ".claude.json.lock"
    lock.mkdir()

    def save_what_was_read_before():
        time.sleep(1)
        write(state, {"numStartups": 1})
        lock.rmdir()

    client = threading.Thread(target=save_what_was_read_before)
    client.start()
    with_the_layer(machine)
    machine.run("sync")
    client.join()
    assert json.loads(state.read_text()).keys() == {"numStartups", "mcpServers"}


def assert_it_was_not_recorded_again(machine):
    machine.run("import")
    assert machine.query("SELECT turn FROM events WHERE text || detail LIKE '%zebra%'") == [(1,)]


def test_claude_code_calls_it_once_the_user_allows_that(machine, shop, claude):
    with_the_layer(machine)
    machine.run("sync")
    asking = call("mcp__sessrec__why", place="prices.py:1")
    claude.turn(shop, "Unallowed", asking, say("No."))
    assert "zebra" not in json.dumps(claude.api.requests)
    claude.turn(shop, "Allowed", asking, say("Yes."), allow=("--allowedTools", "mcp__sessrec"))
    assert "Round the zebra prices" in json.dumps(claude.api.requests[-1])
    assert_it_was_not_recorded_again(machine)
    machine.run("audit")


TOOL_NAMES = {
    "codex": "mcp__sessrec.why",
    "gemini": "mcp_sessrec_why",
    "copilot": "sessrec-why",
    "opencode": "sessrec_why",
}


@pytest.mark.parametrize("name", TOOL_NAMES)
@pytest.mark.thorough
def test_the_other_real_clients_call_it(machine, shop, tmp_path_factory, name):
    with closing(Client(machine, name, tmp_path_factory.getbasetemp() / "cache")) as client:
        client.trust(shop)
        with_the_layer(machine)
        machine.run("sync")
        steps = [(TOOL_NAMES[name], {"place": "prices.py:1"})]
        if name == "codex":
            # It waits one second for a server, and offers a slower one's tools from a later step.
            steps.insert(0, client.shell("sleep 8"))
        client.turn(shop, "Ask the record", *steps)
        assert "Round the zebra prices" in json.dumps(client.requests[-1])
    assert_it_was_not_recorded_again(machine)

"""Runs the real Codex, Gemini CLI, Copilot CLI and OpenCode against a scripted model."""

import json
import os
import subprocess

from tests.support import guards, mock_others, tools
from tests.support.machine import write

PROMPT = "Write hello.txt, run the failing check, then commit."
FAIL = "echo out-$((6 * 7)); exit 3"
COMMIT = "git add hello.txt && git commit -q -m 'Add hello'"
FIRST = "PRIVATE is the line that stays"
# The edit replaces one word of this line, so only a diff tells the whole of the new one.
SECOND = "PRIVATE says {} to everyone"


def authors(machine, file):
    """Each line's turn, and whether that is inferred."""
    lines = machine.run("blame", file.name, "--json", cwd=file.parent).json["lines"]
    return [(line["turn"], line["inferred"]) for line in lines]


def assert_wrote(machine, file, turn):
    """The turn has the lines of `hello.txt`, but not one that is added by hand."""
    written = file.read_text()
    file.write_text(written + "and this one was typed by hand\n")
    assert authors(machine, file) == [(turn["id"], False)] * 2 + [(None, False)]
    file.write_text(written)
    assert b"PRIVATE is the line" not in journal_bytes(machine)


def journal_bytes(machine):
    machine.wait_until_idle()
    return b"".join(file.read_bytes() for file in machine.data.glob("journal.db*"))


def _steps(name, file, old):
    """Write a file, edit it, fail a command and commit."""
    if name == "codex":
        patches = (
            f"Add File: {file.name}\n+{FIRST}\n+{SECOND.format('hello')}",
            f"Update File: hello.txt\n@@\n-{SECOND.format(old)}\n+{SECOND.format('hi')}",
        )
        edits = [("apply_patch", f"*** Begin Patch\n*** {p}\n*** End Patch\n") for p in patches]
        return edits + [("exec_command", {"cmd": command}) for command in (FAIL, COMMIT)]
    create, edit, shell, path, content, before, after = {
        "gemini": "write_file replace run_shell_command file_path content old_string new_string",
        "copilot": "create edit bash path file_text old_str new_str",
        "opencode": "write edit bash filePath content oldString newString",
    }[name].split()
    why = {"instruction": "x"} if name == "gemini" else {}
    return [
        (create, {path: str(file), content: f"{FIRST}\n{SECOND.format('hello')}\n"}),
        (edit, {path: str(file), before: old, after: "hi", **why}),
        *((shell, {"command": command, "description": "run"}) for command in (FAIL, COMMIT)),
    ]


class Client:
    def __init__(self, machine, name, cache):
        self.machine, self.name, self.binary = machine, name, tools.need(name)
        machine.install("node")
        self.script, self.requests = mock_others.Script(), []
        self.server = mock_others.serve(self.script, self.requests)
        self.env, self.arguments = getattr(self, f"_set_up_{name}")(
            f"http://127.0.0.1:{self.server.server_port}"
        )
        self.env["XDG_CACHE_HOME"] = str(cache)  # Copilot unpacks itself there, which is slow.

    def _set_up_codex(self, url):
        provider = f'name = "mock"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        config = f'model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n{provider}'
        write(self.machine.home / ".codex/config.toml", config)
        return {}, ["exec", "-s", "danger-full-access"]

    def _set_up_gemini(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        write(self.machine.home / ".gemini/settings.json", settings)
        env = {
            "GEMINI_API_KEY": "mock",
            "GOOGLE_GEMINI_BASE_URL": url,
            # Otherwise it starts a second Node with this set, to get a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        return env, ["-m", "gemini-2.5-flash", "--yolo", "-p"]

    def _set_up_copilot(self, url):
        (self.machine.home / ".copilot").mkdir()
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock",
        }
        return env, ["--allow-all-tools", "-p"]

    def _set_up_opencode(self, url, model=None):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1"},
            "models": {"m": model or {}},
        }
        config = {"model": "mock/m", "enabled_providers": ["mock"], "provider": {"mock": provider}}
        write(self.machine.home / ".config/opencode/opencode.json", config)
        switches = ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_AUTOUPDATE")
        return dict.fromkeys(switches, "1") | {"npm_config_offline": "true"}, ["run"]

    def codex_hooks(self, repo):
        """What Codex itself says of each hook."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self.binary, "app-server"], cwd=repo, text=True, **pipes) as server:
            for message in (
                {
                    "id": 1,
                    "method": "initialize",
                    "params": {"clientInfo": {"name": "t", "version": "0"}},
                },
                {"method": "initialized"},
                {"id": 2, "method": "hooks/list", "params": {"cwds": [str(repo)]}},
            ):
                print(json.dumps(message), file=server.stdin, flush=True)
            reply = next(one for one in map(json.loads, server.stdout) if one.get("id") == 2)
        return reply["result"]["data"][0]["hooks"]

    def _add_to_codex_config(self, text):
        with open(self.machine.home / ".codex/config.toml", "a") as config:
            config.write(text)

    def trust(self, repo):
        """As the user would in the client's dialog."""
        home = self.machine.home
        if self.name == "codex":
            self._add_to_codex_config(f'[projects."{repo}"]\ntrust_level = "trusted"\n')
        elif self.name == "gemini":
            write(home / ".gemini/trustedFolders.json", {str(home): "TRUST_FOLDER"})
        elif self.name == "copilot":
            write(home / ".copilot/config.json", {"trustedFolders": [str(home)]})

    def approve(self, repo):
        for hook in self.codex_hooks(repo) if self.name == "codex" else ():
            self._add_to_codex_config(
                f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
            )

    def port(self, repo, *hooks, everywhere=False):
        """Give this client the hooks, as `guards.configure` takes them, and approve them."""
        # Gemini CLI runs none of a repo's own hooks when it starts in a subfolder.
        layers = [self.name] if everywhere or self.name == "gemini" else []
        hooks = [hook if "source" in hook else {"also": [self.name]} | hook for hook in hooks]
        guards.configure(self.machine, repo, *hooks, global_layers=layers)
        self.trust(repo)
        self.approve(repo)
        assert self.machine.states() == {}

    def shell(self, command, **options):
        if self.name == "codex":
            return "exec_command", {"cmd": command, **options}
        tool = "run_shell_command" if self.name == "gemini" else "bash"
        return tool, {"command": command, "description": "run", **options}

    def create(self, file):
        return _steps(self.name, file, "")[0]

    def edit(self, file):
        """Of a `hello.txt` that `create` made."""
        return _steps(self.name, file, "hello")[1]

    def turn(self, cwd, prompt, *steps, subagent=(), arguments=None):
        self.script.main, self.script.subagent = list(steps), list(subagent)
        env = os.environ | self.env | {"PWD": str(cwd)}
        return subprocess.run(
            [self.binary, *(arguments or self.arguments), prompt],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def work(self, cwd, edit_fails=False):
        steps = _steps(self.name, cwd / "hello.txt", "absent" if edit_fails else "hello")
        done = self.turn(cwd, PROMPT, *steps)
        assert (done.returncode, mock_others.FINAL in done.stdout) == (0, True), done.stderr

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class OpenCode2(Client):
    """OpenCode 2, with a model that costs 16 cents for each of the mock's answers."""

    def __init__(self, machine, cache):
        super().__init__(machine, "opencode", cache)
        self.binary = tools.need_opencode_2()

    def _set_up_opencode(self, url):
        env, _ = super()._set_up_opencode(url, {"cost": {"input": 1000, "output": 5000}})
        return env, ["run", "--standalone"]

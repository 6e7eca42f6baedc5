"""A scratch home with real git repos, and ways to run sessrec and its hooks in it."""

import contextlib
import functools
import io
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import typer.main

from sessrec.cli.app import app
from sessrec.git import setup
from tests.support import tools

SETTINGS = ".claude/settings.local.json"
SCRIPTS = Path(sys.executable).parent
_GIT_CONFIG = "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n"


@functools.cache
def _command_line():
    """Calling `app` builds every command anew, which costs as much as running one."""
    return typer.main.get_command(app)


def wait_for(condition, seconds=60, pause=0.03):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return result


def processes_naming(text):
    """Ids of the processes whose command line has this text. A slim Linux has no `ps`."""
    if not os.path.exists("/proc/self"):
        listing = subprocess.check_output(["ps", "-eww", "-o", "pid,args"], text=True)
        return [int(line.split()[0]) for line in listing.split("\n") if text in line]
    found, wanted = [], os.fsencode(text)
    for name in filter(str.isdecimal, os.listdir("/proc")):
        # This is polled, and pathlib and a buffer would double its cost.
        with contextlib.suppress(OSError), open(f"/proc/{name}/cmdline", "rb", buffering=0) as file:
            if wanted in file.read().replace(b"\0", b" "):
                found.append(int(name))
    return found


def write(path, content, executable=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content, indent=2) + "\n"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if executable:
        path.chmod(0o755)
    return path


def snapshot(folder, times=False):
    """Every file and folder, with its bytes and mode. Git's own churn is left out."""
    found = {}
    for path in folder.rglob("*"):
        if not {"objects", "logs", "refs", "index", "COMMIT_EDITMSG"} & set(path.parts):
            content = path.read_bytes() if path.is_file() else None
            status = path.lstat()
            when = status.st_mtime_ns if times and content is not None else None
            found[str(path.relative_to(folder))] = (content, status.st_mode, when)
    return found


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Machine:
    def __init__(self, root, template=None):
        """`template` is a repo with its first commit, for `repo` to copy."""
        self.root, self._template = root, template
        self.home = root / "home"
        self.bin = root / "bin"
        self.data = self.home / ".local/share/sessrec"
        self.config = self.home / ".config/sessrec/sessrec.toml"
        for folder in (self.home, self.bin, root / "tmp"):
            folder.mkdir(mode=0o700)
        (self.bin / "git").symlink_to(tools.SYSTEM_GIT)
        write(self.home / ".gitconfig", _GIT_CONFIG)
        self.env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SESSREC_DEBUG": "1",  # A bug must not pass for an expected exit status of 1.
        }

    def install(self, *names):
        """Put real tools on this machine's PATH."""
        for name in names:
            program = shlex.quote(str(tools.need(name)))
            (self.bin / name).unlink(missing_ok=True)
            write(self.bin / name, f'#!/bin/sh\nexec {program} "$@"\n', executable=True)
        setup.version.cache_clear()

    def run(self, *arguments, code=0, cwd=None):
        """sessrec, in this process for speed. `spawn` gives a process of its own."""
        if "--probe" in arguments:  # It follows an event through the worker.
            (self.bin / "setsid").unlink(missing_ok=True)
        out, err, environment = io.StringIO(), io.StringIO(), dict(os.environ)
        with (
            contextlib.chdir(cwd or self.home),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                _command_line()([str(argument) for argument in arguments], prog_name="sessrec")
            except SystemExit as stop:
                result = Result(stop.code, out.getvalue(), err.getvalue())
        os.environ.clear()
        os.environ.update(environment)
        assert code is None or result.code == code, result.out + result.err
        return result

    def spawn(self, *arguments, program="sessrec", cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [SCRIPTS / program, *arguments]
        return subprocess.Popen(command, cwd=cwd or self.home, text=True, **pipes | options)

    def call(self, *arguments, stdin="", **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate(stdin, timeout=120)
        return Result(process.returncode, out, err)

    def sh(self, cwd, script, stdin=b"", code=0, **env):
        done = subprocess.run(
            ["/bin/sh", "-ec", script],
            cwd=cwd,
            input=stdin,
            capture_output=True,
            env=os.environ | env,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert code is None or result.code == code, result.out + result.err
        return result

    def paste(self, fix):
        """Run a finding's fix as a user would."""
        return self.sh(self.home, fix, PATH=f"{os.environ['PATH']}:{SCRIPTS}")

    def _git_is_as_it_came(self):
        """Another git, or other settings, might make a repo that is unlike the template."""
        config = self.home / ".gitconfig"
        variables = [name for name in os.environ if name.startswith("GIT_")]
        return (
            (self.bin / "git").is_symlink()
            and config.is_file()
            and config.read_text() == _GIT_CONFIG
            and variables == ["GIT_CONFIG_NOSYSTEM"]
        )

    def repo(self, name="repo", commit=True):
        path = self.home / name
        if commit and self._template and self._git_is_as_it_came():
            shutil.copytree(self._template, path, copy_function=shutil.copy)
            self.sh(path, "git update-index --refresh")  # The index has the template's inodes.
            return path
        path.mkdir(parents=True)
        self.sh(path, "git init -q")
        if commit:
            self.sh(path, "echo hello >README.md; git add .; git commit -qm init")
        return path

    def blobless_clone(self):
        """Make a clone that lacks the first of its two versions of a.py."""
        origin = self.repo("origin")
        self.commit(origin, "first line", "a.py")
        self.commit(origin, "second line", "a.py")
        self.sh(origin, "git config uploadpack.allowFilter true")
        self.sh(self.home, f"git clone -q --filter=blob:none {origin.as_uri()} clone")
        return self.home / "clone"

    def managed(self, name="repo", branch=None, profile="default"):
        path = self.repo(name)
        self.run("add", path, "--profile", profile)
        if branch:
            self.sh(path, f"git checkout -qb {shlex.quote(branch)}")
        return path

    def commit(self, repo, message, file=None, hooks=True, **env):
        with open(repo / (file or f"{uuid.uuid4().hex[:8]}.txt"), "a") as handle:
            handle.write(f"{message}\n")
        config = "" if hooks else HOOKS_OFF
        script = f"git add -A; git {config} commit -qm {shlex.quote(message)}; git rev-parse HEAD"
        return self.sh(repo, script, **env).out.strip()

    def configure(self, text):
        return write(self.config, text)

    def status(self, repo):
        return self.sh(repo, "git -c core.quotePath=off status --porcelain -uall").out

    def flush(self):
        self.run("flush")

    def features(self, repo):
        """Each feature's numbers of turns and commits."""
        listed = self.run("log", "--json", cwd=repo).json["features"]
        return {one["feature"]: (one["turns"], one["commits"]) for one in listed}

    def show(self, repo, feature):
        return self.run("show", feature, "--json", cwd=repo).json

    def subjects(self, repo, feature):
        return [commit["subject"] for commit in self.show(repo, feature)["commits"]]

    def trunk_feature(self, repo):
        [name] = [name for name in self.features(repo) if name.startswith("session-")]
        return name

    def notes(self, repo, feature):
        self.flush()
        return (repo / "docs/notes" / feature / "raw.md").read_text()

    def notes_folder(self, repo):
        """The real folder of a repo's private notes."""
        return self.data / "notes" / (repo / ".git/sessrec/id").read_text().strip()

    def audit(self, *arguments, repo=0):
        """One repo's layers by name."""
        result = self.run("audit", "--json", *arguments, code=None)
        layers = {one["layer"]: one for one in result.json["repos"][repo]["layers"]}
        troubled = any(one["state"] != "ok" for r in result.json["repos"] for one in r["layers"])
        assert result.code == int(troubled or bool(result.json["findings"]))
        assert all(one["fix"] for one in layers.values() if one["state"] != "ok")
        return layers

    def states(self, *arguments, repo=0):
        """The layers that are not ok."""
        layers = self.audit(*arguments, repo=repo)
        return {name: one["state"] for name, one in layers.items() if one["state"] != "ok"}

    def query(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(self.data / "journal.db")) as db:
            return db.execute(sql, parameters).fetchall()

    def spooled(self):
        return sorted(self.data.glob("spool/*.event"))

    def start_no_worker(self):
        """Have the launcher start nothing where it would start the worker."""
        (self.bin / "setsid").symlink_to(shutil.which("true", path="/usr/bin:/bin"))

    def hold_worker(self):
        """Keep events in the spool, by pointing the launcher at a program that does nothing."""
        self.wait_until_idle()
        launcher = self.data / "sessrec-hook"
        text = launcher.read_text().replace("\nexec 2>", '\n[ "$1" != --wake ] || exit 0\nexec 2>')
        launcher.write_text(text)

    def hook_fires_once(self, checkout):
        """Goes by the spool, since the reflog would make up for a hook that never ran."""
        self.hold_worker()
        self.commit(checkout, "probe")
        fired = [file for file in self.spooled() if b"event=post-commit" in file.read_bytes()]
        self.flush()
        return len(fired) == 1

    def wait_until_idle(self):
        def is_idle():
            # Looked at twice, since a process has no command line while it starts another.
            return not any(
                time.sleep(pause) or processes_naming(f"{self.root}/") for pause in (0, 0.02)
            )

        wait_for(is_idle, pause=0.1)  # Each look reads all of /proc.


# This switches off hook files. Hooks in git's config obey only SESSREC_DISABLE.
HOOKS_OFF = "-c core.hooksPath=/dev/null -c hook.sessrec-post-commit.enabled=false"


class Session:
    """Sends hook payloads as Claude Code does, through the commands that `sync` installed."""

    def __init__(self, machine, repo, cwd=None):
        self.machine, self.cwd = machine, cwd or repo
        self.id, self.prompt_id, self.transcript = str(uuid.uuid4()), None, None
        hooks = json.loads((repo / SETTINGS).read_text())["hooks"]
        ours = [
            handler["command"]
            for groups in hooks.values()
            for g in groups
            for handler in g["hooks"]
        ]
        self.commands = {e: c for e in hooks for c in ours if f" claude {e} " in c}

    def send(self, event, **fields):
        common = {"session_id": self.id, "cwd": str(self.cwd), "hook_event_name": event}
        optional = {
            "prompt_id": self.prompt_id,
            "transcript_path": self.transcript and str(self.transcript),
        }
        payload = common | {key: value for key, value in optional.items() if value} | fields
        return self.machine.sh(self.cwd, self.commands[event], json.dumps(payload).encode())

    def prompt(self, text):
        self.prompt_id = str(uuid.uuid4())
        self.send("UserPromptSubmit", prompt=text)
        return self

    def _tool(self, event, name, arguments, **fields):
        key = f"toolu_{uuid.uuid4().hex}"
        self.send(event, tool_name=name, tool_input=arguments, tool_use_id=key, **fields)
        return self

    def edit(self, name, content=None, with_text=True):
        """A Write. Without its text, it is known only by its file, as 1.0.0 stored every edit."""
        path, content = self.cwd / name, content or f"{uuid.uuid4()}\n"
        arguments, response = {"file_path": str(path)}, {}
        if with_text:
            arguments["content"] = content
            response = {"type": "create", "content": content, "originalFile": None}
            if path.exists():
                response |= {"type": "update", "originalFile": path.read_text(errors="replace")}
        write(path, content)
        return self._tool("PostToolUse", "Write", arguments, tool_response=response)

    def bash(self, command, **env):
        began = time.monotonic()
        done = self.machine.sh(self.cwd, command, code=None, CLAUDE_CODE_SESSION_ID=self.id, **env)
        return self.ran(command, done.code, done.out + done.err, (time.monotonic() - began) * 1000)

    def ran(self, command, code=0, output="", milliseconds=1):
        outcome = (
            {"error": f"Exit code {code}\n{output}"}
            if code
            else {"tool_response": {"stdout": output}}
        )
        event = "PostToolUseFailure" if code else "PostToolUse"
        return self._tool(
            event, "Bash", {"command": command}, duration_ms=int(milliseconds), **outcome
        )

    def stop(self, reply="Done."):
        self.send("Stop", last_assistant_message=reply)
        return self

"""What programs may rely on. Add to these lists, and never take anything away.

A command, a flag, a setting or a key of `--json` that is not listed here fails a test.
"""

import io
import json
import shlex
import signal
import time
import tomllib

import typer.main

from sessrec.base.locks import locked
from sessrec.cli.app import app
from sessrec.config.profiles import LAYERS
from sessrec.hooks.planner.findings import STATES
from sessrec.service import catching_up
from tests.support.interface import commands, flags, tables
from tests.support.machine import SETTINGS, Session, write
from tests.support.tools import ROOT
from tests.support.transcripts import Transcript

GENERAL_FLAGS = "--config --version --install-completion --show-completion"
SEARCH_KINDS = "prompt reply remark decision subagent command error edit commit name title"
COMMON = "--config --json"
FLAGS = {
    "init": COMMON,
    "schema": "",
    "add": f"{COMMON} --profile --scan --force",
    "sync": f"{COMMON} --dry-run --check --force",
    "audit": f"{COMMON} --probe",
    "remove": f"{COMMON} --force",
    "uninstall": f"{COMMON} --force",
    "status": f"{COMMON} --repo",
    "start": f"{COMMON} --repo",
    "stop": f"{COMMON} --repo",
    "move": f"{COMMON} --repo --session",
    "title": f"{COMMON} --repo",
    "flush": COMMON,
    "hook": "",
    "import": f"{COMMON} --repo",
    "log": f"{COMMON} --repo --all --project --since --until",
    "show": f"{COMMON} --repo --project --since --until --turn --session --all",
    "search": f"{COMMON} --repo --all --feature --project --agent --kind --since --until --limit",
    "why": f"{COMMON} --repo --since --until",
    "blame": f"{COMMON} --repo --since --until",
    "export": f"{COMMON} --repo --format --output -o --write --dry-run --session --since --until",
    "forget": f"{COMMON} --turn --session --feature --repo --before --text --yes",
    "timeline": f"{COMMON} --repo --all --since --until",
    "sessions": f"{COMMON} --repo --all --since --until",
    "resume": f"{COMMON} --with --print",
    "cost": f"{COMMON} --repo --all --since --until --by",
    "browse": f"{COMMON} --port --new-token --no-open",
    "versions": f"{COMMON} --repo",
    "backup": COMMON,
    "restore": f"{COMMON} --dry-run",
    "rebuild": f"{COMMON} --force",
    "profile export": f"{COMMON} --output -o",
    "profile list": COMMON,
    "profile show": COMMON,
    "profile import": f"{COMMON} --name --rev",
    "profile update": f"{COMMON} --dry-run --force --rev",
    "hooks list": COMMON,
    "hooks test": COMMON,
    "hooks stats": f"{COMMON} --since --until",
    "memory run": f"{COMMON} --repo --dry-run --force",
    "mcp": "--config --data",
    "memory forget": f"{COMMON} --repo",
    "memory list": f"{COMMON} --repo",
}
SETTINGS_BY_TABLE = {
    "Settings": "defaults repos profiles global memory redact prices mcp",
    "Defaults": "profile notes_dir ignore_file trunks projects skip env",
    "RepoEntry": "path name enabled optional auto_sync"
    " profile notes_dir ignore_file trunks projects skip env",
    "Profile": "description extends layers without ignore_file scripts hooks url rev commit also",
    "Script": "from to",
    "Hook": """id enabled source event matcher type command timeout onFailure env also projects
        files if_exists os plugin_root""",
    "Global": "layers",
    "Prices": "input output cache_read cache_write cache_write_1h",
    "Mcp": "all_repos",
    "Redact": "patterns",
    "Memory": "backend command model max_turns max_files cooldown_seconds daily_calls"
    " timeout_seconds",
}


def keys(text, **nested):
    """Return the shape of an object. A key that ends in `?` may be absent.

    A nested shape stands for an object or null, and a list of one shape for a list of such objects.
    """
    return dict.fromkeys(text.split()) | nested


def read(text, **nested):
    """Return the shape of an answer from the record."""
    return keys(f"{text} more_coming?", **nested)


MONEY = "cost_usd unpriced"
TOKENS = keys("input output cache_read cache_write")
TURN = keys(
    "id agent session started_at prompt reply edits projects ended_early model remarks"
    f" edits_elsewhere {MONEY}",
    decisions=[keys("kind text answer")],
    commands=[keys("command exit_code outcome")],
    errors=[keys("tool message")],
    subagents=[keys("description prompt")],
    tokens=TOKENS,
)
COMMIT = keys(
    "sha subject body at branch files projects agent session sessions turn turns inferred"
)
REASON = keys("kind text")
MATCH = keys(
    "commit subject feature inferred",
    turns=[TURN],
    reason=REASON,
    after=keys("command message"),
    agreed_to=keys("request proposal"),
)
HIT = keys("repo feature kind text marks turn commit at")
FEATURE = f"repo feature title turns commits {MONEY}"
FEATURE_DAY = keys(
    FEATURE,
    asked=[keys("turn text")],
    committed=[keys("sha subject")],
    failing=[keys("turn command")],
)
FINDING = keys("layer state detail fix")
LAYER = keys("layer state detail fix last_fired")
AUDITED_REPO = keys("name path", layers=[LAYER], captures=keys("session_detail commits"))
CHANGE = keys("path action layers diff?")
LISTED_HOOK = keys("source event matcher command file id enabled why_off owner problem")
TRIAL = keys("id source event command folder outcome exit_code output seconds problem")
HOOK_STATS = keys(
    "repo id runs refusals errors timeouts median_seconds last_run ported events agents skips"
    " why_off"
)
PIN = "url rev commit"
MEMORY = keys("file name description type body updated commits turns owner withheld age_days stale")
AS_CONFIGURED = "any keys"  # For objects in the form of the config, or of an agent's settings.
PROFILE = keys(
    f"name description file layers ignore_file problem {PIN}",
    hooks=AS_CONFIGURED,
    scripts=AS_CONFIGURED,
)
SYNC = keys(
    "dry_run refused settings_changed? in_sync?",
    changes=[CHANGE],
    repos=[keys("name path kept changed", changes=[CHANGE], findings=[FINDING])],
) | {"global": keys("", changes=[CHANGE], findings=[FINDING])}
FAILURE = keys("error fix")

# What each command prints with --json.
ANSWERS = {
    "init": keys("config created"),
    "add": SYNC,
    "sync": SYNC,
    "remove": SYNC,
    "uninstall": SYNC,
    "audit": read("notes", repos=[AUDITED_REPO], findings=[FINDING]),
    "status": read("repo branch feature manual notes turns commits unsynced", layers=[LAYER]),
    "start": keys("feature stopped"),
    "stop": keys("stopped"),
    "move": keys("feature to merged session"),
    "title": keys("feature title cleared"),
    "flush": keys("events"),
    "import": keys(
        "files lines bad_lines unknown_lines mended_lines unmanaged_files turns commits failures"
        " incomplete_commits",
        unread=[keys("file reason")],
    ),
    "log": read("", features=[keys(f"{FEATURE} last_activity")]),
    "show": read(f"feature title features? {MONEY}", commits=[COMMIT], turns=[TURN]),
    "search": read("", hits=[HIT], near=[HIT]),
    "why": read("unrecorded missing?", matches=[MATCH]),
    "blame": read(
        "missing?", lines=[keys("line commit turn session agent inferred", reason=REASON)]
    ),
    "export": read("feature format file text features? prompt?"),
    "forget": keys("turns commits memories"),
    "timeline": keys("", days=[keys("date", features=[FEATURE_DAY])]),
    "sessions": keys(
        "", sessions=[keys(f"session agent repo title started_at turns features {MONEY}")]
    ),
    "resume": keys("session agent folder command"),
    "cost": keys("total_usd unpriced warnings", rows=[keys(f"key {MONEY}", tokens=TOKENS)]),
    "browse": keys("url"),
    "versions": keys("feature", versions=[keys("at text")]),
    "backup": keys("file turns commits texts memories"),
    "restore": keys(
        "dry_run turns commits texts memories moves forgotten_turns forgotten_commits"
        " forgotten_strings awaited"
    ),
    "rebuild": keys("turns commits"),
    "profile list": keys("", profiles=[PROFILE]),
    "profile show": PROFILE,
    "profile import": keys(
        f"profile file scripts left needs permissions_left remarks {PIN}", hooks=AS_CONFIGURED
    ),
    "profile update": keys(
        "profile source conflicts dry_run rev? commit? previous_rev? previous_commit? left?"
        " remarks?",
        changes=[keys("path action diff")],
    ),
    "profile export": keys(
        "profile folder plugin version hooks files",
        settings=AS_CONFIGURED,
        left=[keys("kind name reason")],
    ),
    "hooks list": keys("", repos=[keys("name problem", hooks=[LISTED_HOOK], findings=[FINDING])]),
    "hooks test": keys("ok", repos=[keys("name notes", runs=[TRIAL], findings=[FINDING])]),
    "hooks stats": keys("", hooks=[HOOK_STATS]),
    "memory run": keys("outcome files"),
    "memory list": read("", memories=[MEMORY]),
    "memory forget": keys("file"),
}
STATUS_OUTSIDE = ANSWERS["audit"] | keys("repo recorded")
MEMORY_DRY_RUN = read("prompt new")


def _nested_shapes(shape):
    """Yield a shape and all those inside it."""
    yield shape
    for inner in shape.values():
        if isinstance(inner, list):
            yield from _nested_shapes(inner[0])
        elif isinstance(inner, dict):
            yield from _nested_shapes(inner)


class Contract:
    """Runs commands, holds each answer to its shape, and notes which keys it has seen."""

    def __init__(self, machine, cwd):
        self._machine, self._cwd, self._seen = machine, cwd, set()

    def check(self, shape, printed, path):
        if isinstance(shape, list):
            assert isinstance(printed, list), path
            for each in printed:
                self._check_object(shape[0], each, f"{path}[]")
        elif printed is not None:
            self._check_object(shape, printed, path)

    def _check_object(self, shape, printed, path):
        listed = {key.removesuffix("?"): key for key in shape}
        required = {key for key in shape if not key.endswith("?")}
        assert required - set(printed) == set(), f"{path} has lost keys"
        assert set(printed) - set(listed) == set(), f"{path} has keys that are not listed"
        for name, value in printed.items():
            inner = shape[listed[name]]
            self._seen.add((id(shape), listed[name]))
            if inner is None:
                assert not _holds_an_object(value), f"{path}.{name} has keys that are not listed"
            elif inner != AS_CONFIGURED:
                self.check(inner, value, f"{path}.{name}")

    def run(self, line, code=0, shape=None, cwd=None):
        [name] = [name for name in ANSWERS if f"{line} ".startswith(f"{name} ")]
        words = shlex.split(line)
        printed = self._machine.run(*words, "--json", code=code, cwd=cwd or self._cwd).json
        self.check(shape or ANSWERS[name], printed, line)
        return printed

    def never_seen(self):
        """Return the listed keys that no answer had, and that could therefore go unnoticed."""
        shapes = ANSWERS | {"status outside": STATUS_OUTSIDE, "memory dry run": MEMORY_DRY_RUN}
        return [
            f"{name}: {key}"
            for name, answer in shapes.items()
            for shape in _nested_shapes(answer)
            for key in shape
            if (id(shape), key) not in self._seen
        ]


def _holds_an_object(value):
    if isinstance(value, list):
        return any(map(_holds_an_object, value))
    return isinstance(value, dict)


# --- One history that gives every key a value. ---

LINES = "total = round(sum(prices), 2)\nprint(f'The total is {total}')\n"
STOP_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}


def _import_work(contract, machine, repo):
    """Import a session that has every kind of step, in two features. Return its id."""
    write(repo / "a.py", LINES)
    sha = machine.commit(repo, "Round it")
    work = Transcript(repo, "feat/w", start=time.time() - 60)
    work.prompt("Write the invoice").edit("w.py")
    work.call("Bash", {"command": "make test"}, "Exit code 2\nFAILED w.py", error=True)
    work.say("One test fails.")
    work.branch = "feat/x"
    work.prompt("Why is the total off?")
    work.call("Agent", {"description": "Look", "prompt": "Look around"})
    work.call("ExitPlanMode", {"plan": "Round at the end"})
    work.say("It is never rounded. Shall I round it?").prompt("yes")
    work.call("Bash", {"command": "pytest"}, "Exit code 1\na.py:1: AssertionError", error=True)
    work.say("The total in a.py is a float, so I will round it to cents.")
    work.call("Write", {"file_path": f"{repo}/a.py", "content": LINES})
    work.call("Bash", {"command": "pytest"})
    work.call("Bash", {"command": "git commit"}, f"[feat/x {sha[:8]}] Round it")
    work.say("Done.").save(machine)
    contract.run("import")
    unmanaged = Transcript(machine.home).prompt("Elsewhere").save(machine)
    contract.run(f"import {unmanaged}", code=1)
    notes = repo / "docs/notes/x/raw.md"
    write(notes, notes.read_text() + "My own note.\n")
    contract.run("flush")
    return work.session


def _read_the_record(contract, session):
    for line in ("log", "timeline", "sessions", "versions x", "show x", "why a.py:1", "blame a.py"):
        contract.run(line)
    contract.run(f"show --session {session}")
    contract.run("why README.md:1", code=1)
    contract.run("search round")
    contract.run("search round absent", code=1)
    for kind in SEARCH_KINDS.split():
        contract.run(f"search absent --kind {kind}", code=1)
    for grouping in ("day", "repo", "feature", "model"):
        contract.run(f"cost --by {grouping}")
    for format in ("html", "story", "pr"):
        contract.run(f"export x w --format {format}")
    contract.run("export x --format pr -o ../pr.md")
    contract.run("export x --format pr --write --dry-run")
    contract.run(f"resume {session}")
    contract.run(f"resume {session} --with codex")


def _browse(contract, machine):
    server = machine.spawn("browse", "--no-open", "--json")
    printed = server.stdout.readline()
    server.send_signal(signal.SIGINT)
    server.communicate()
    contract.check(ANSWERS["browse"], json.loads(printed), "browse")


def _remember(contract):
    contract.run("memory run --dry-run", shape=MEMORY_DRY_RUN)
    contract.run("memory run")
    contract.run("memory list")
    contract.run("memory forget project_overview")


def _read_while_another_writes(contract, machine, monkeypatch):
    reads = "log, show x, search round, why a.py:1, blame a.py, export x --format pr, status, audit"
    with locked(machine.data / "drain.lock"), monkeypatch.context() as patch:
        patch.setattr(catching_up, "PATIENCE_SECONDS", 0.01)
        for line in (*reads.split(", "), "memory list"):
            contract.run(line)
        contract.run("memory run --dry-run", shape=MEMORY_DRY_RUN)
        contract.run("status", shape=STATUS_OUTSIDE, cwd=machine.home)


def _read_a_partial_clone(contract, machine):
    clone = machine.blobless_clone()
    contract.run(f"add {clone}")
    Session(machine, clone).prompt("Add").edit("a.py", f"first line\nsecond line\n{LINES}").stop()
    machine.sh(clone, "git commit -qam Add")
    contract.run("why a.py:1-4", cwd=clone)
    contract.run("blame a.py", cwd=clone)
    contract.run(f"remove {clone}")


def _change_the_record(contract):
    for line in ("backup ../kept", "restore ../kept", "rebuild", "start y", "stop", "move x z"):
        contract.run(line)
    contract.run("title z Cents")
    contract.run("forget --feature z", code=1, shape=FAILURE)
    contract.run("forget --turn 1 --yes")
    contract.run("forget --feature z --yes")


def _port_hooks(contract, machine, repo):
    source = machine.repo("source")
    write(source / ".claude/settings.json", STOP_HOOK)
    machine.commit(source, "Add a hook")
    contract.run(f"profile import {source} --name copied")
    contract.run(f"profile import {source.as_uri()} --name pinned --rev main")
    write(source / ".claude/settings.json", json.dumps(STOP_HOOK).replace("true", "exit 0"))
    machine.commit(source, "Change the hook")
    contract.run("profile update copied")
    contract.run("profile update pinned")
    contract.run("profile list")
    contract.run("profile show pinned")
    contract.run("profile export pinned -o ../plugin")
    contract.run("add . --profile pinned")
    contract.run("hooks test")
    contract.run("hooks stats")
    contract.run("hooks list")


def _sync_and_audit(contract, machine, repo):
    contract.run("init")
    contract.run("uninstall")
    contract.run("sync --dry-run")
    contract.run("sync --check", code=1)
    contract.run("sync")
    machine.sh(repo, Session(machine, repo).commands["Stop"], b"{")
    write(repo / SETTINGS, "{")
    for line in ("audit", "sync", "hooks test"):
        contract.run(line, code=1)


def test_json_keys_and_exit_codes(machine, memory, monkeypatch):
    machine.start_no_worker()
    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    repo = memory.repo()
    contract = Contract(machine, repo)
    session = _import_work(contract, machine, repo)
    _read_the_record(contract, session)
    _browse(contract, machine)
    _remember(contract)
    _read_while_another_writes(contract, machine, monkeypatch)
    _read_a_partial_clone(contract, machine)
    _change_the_record(contract)
    _port_hooks(contract, machine, repo)
    _sync_and_audit(contract, machine, repo)
    assert contract.never_seen() == []


def test_a_failure_has_its_keys_and_exit_code(machine):
    contract = Contract(machine, machine.managed())
    for line in ("show absent", "sync absent", "profile export absent -o plugin"):
        contract.run(line, code=1, shape=FAILURE)
    for line in ("log --since soon", "log --no-such-flag", "sync --config absent.toml"):
        contract.run(line, code=2, shape=FAILURE)


def test_every_command_and_flag_is_still_there_and_pinned():
    present = {name: set(flags(command)) for name, command in commands(app)}
    assert present == {name: set(text.split()) for name, text in FLAGS.items()}
    assert set(flags(typer.main.get_command(app))) == set(GENERAL_FLAGS.split())
    assert set(ANSWERS) == {name for name in present if "--json" in present[name]}


def test_every_setting_is_still_there_and_pinned():
    present = {
        table.__name__: {field.alias or name for name, field in table.model_fields.items()}
        for table in tables()
        if table.model_fields and not table.__name__.startswith("_")  # Not a base class.
    }
    assert present == {table: set(text.split()) for table, text in SETTINGS_BY_TABLE.items()}


def test_every_name_is_still_there(machine):
    layers = "launcher claude codex gemini copilot opencode cursor amp git ignore hooks bin memory"
    states = "missing outdated edited shadowed unapproved blocked broken orphaned"
    profiles = {one["name"] for one in machine.run("profile", "list", "--json").json["profiles"]}
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert set(LAYERS) >= set(layers.split())
    assert set(STATES) >= set(states.split())
    assert profiles >= {"default", "git-only", "memory", "all-agents", "classic"}
    assert set(scripts) >= {"sessrec", "recording-state", "extract-session-notes"}

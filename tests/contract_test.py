"""What programs may rely on. Add to these lists, and never take anything away."""

import io
import shlex
import time
import tomllib

from sessrec.cli.app import app
from sessrec.config.profiles import LAYERS
from sessrec.hooks.planner.findings import STATES
from tests.support.interface import commands, flags, tables
from tests.support.machine import SETTINGS, Session, write
from tests.support.tools import ROOT
from tests.support.transcripts import Transcript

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
    return dict.fromkeys(text.split()) | nested


HIT = keys("repo feature kind text marks turn commit at")
LAYER = keys("layer state detail fix last_fired")
CHANGE = keys("path action layers")
SYNC = keys("dry_run changes refused", repos=[keys("name path findings", changes=[CHANGE])]) | {
    "global": keys("changes findings")
}
TURN = keys(
    "id agent session started_at prompt reply edits projects ended_early model remarks"
    " edits_elsewhere cost_usd unpriced",
    decisions=[keys("kind text answer")],
    commands=[keys("command exit_code outcome")],
    errors=[keys("tool message")],
    subagents=[keys("description prompt")],
    tokens=keys("input output cache_read cache_write"),
)
COMMIT = keys(
    "sha subject body at branch files projects agent session sessions turn turns inferred"
)
MATCH = keys("commit subject feature inferred reason after agreed_to", turns=[TURN])
LISTED_HOOK = keys("source event matcher command file id enabled why_off owner problem")
PROFILE = keys("name description file layers ignore_file hooks scripts url rev commit")
MEMORY = keys("file name description type body updated commits turns owner withheld age_days stale")
MONEY = "cost_usd unpriced"
FEATURE_DAY = keys(f"repo feature title turns commits asked committed failing {MONEY}")
SESSION = keys(f"session agent repo title started_at turns features {MONEY}")
RESTORED = keys(
    "dry_run turns commits texts memories moves forgotten_turns forgotten_commits"
    " forgotten_strings awaited"
)
FAILURE = keys("error fix")

# In this order: a command line, its exit status, and the least that --json prints.
READING = [
    ("log", 0, {"features": [keys(f"repo feature title turns commits last_activity {MONEY}")]}),
    ("timeline", 0, {"days": [keys("date", features=[FEATURE_DAY])]}),
    ("sessions", 0, {"sessions": [SESSION]}),
    ("cost", 0, keys("total_usd unpriced warnings", rows=[keys(f"key tokens {MONEY}")])),
    ("versions x", 0, keys("feature versions")),
    ("backup ../kept", 0, keys("file turns commits texts memories")),
    ("restore ../kept", 0, RESTORED),
    ("rebuild", 0, keys("turns commits")),
    ("show x", 0, keys("feature title", commits=[COMMIT], turns=[TURN])),
    ("search round", 0, {"hits": [HIT], "near": None}),
    ("search round absent", 1, {"hits": None, "near": [HIT]}),
    ("search absent", 1, keys("hits near")),
    (
        "why a.py:1",
        0,
        keys("unrecorded", matches=[MATCH]),
    ),
    ("why README.md:1", 1, keys("matches unrecorded")),
    ("blame a.py", 0, {"lines": [keys("line commit turn session agent inferred reason")]}),
    ("export x --format pr", 0, keys("feature format file text")),
    ("status", 0, keys("repo branch feature manual notes turns commits", layers=[LAYER])),
    (
        "audit",
        0,
        keys(
            "findings notes",
            repos=[keys("name path", layers=[LAYER], captures=keys("session_detail commits"))],
        ),
    ),
    (
        "hooks list",
        0,
        {"repos": [keys("name", hooks=[LISTED_HOOK])]},
    ),
    ("hooks test", 0, keys("ok", repos=[keys("name runs findings notes")])),
    ("hooks stats", 0, keys("hooks")),
    ("profile list", 0, {"profiles": [PROFILE]}),
    ("profile show default", 0, PROFILE),
    ("memory run --dry-run", 0, keys("prompt new")),
    ("show absent", 1, FAILURE),
    ("sync absent", 1, FAILURE),
    ("log --since soon", 2, FAILURE),
    ("log --no-such-flag", 2, FAILURE),
    ("sync --config absent.toml", 2, FAILURE),
]
CHANGING = [
    ("init", 0, keys("config created")),
    ("flush", 0, keys("events")),
    (
        "import",
        0,
        keys(
            "files lines bad_lines unknown_lines mended_lines unmanaged_files turns commits"
            " failures"
        ),
    ),
    ("memory run", 0, keys("outcome files")),
    ("memory list", 0, {"memories": [MEMORY]}),
    (
        "profile import . --name p",
        0,
        keys("profile file hooks scripts left needs permissions_left remarks"),
    ),
    ("profile update p", 0, keys("profile source changes conflicts dry_run")),
    ("profile export absent -o plugin", 1, FAILURE),  # plugin_export_test.py has its keys.
    ("start y", 0, keys("feature stopped")),
    ("stop", 0, keys("stopped")),
    ("move x z", 0, keys("feature to merged session")),
    ("title z Cents", 0, keys("feature title cleared")),
    ("forget --feature z", 1, FAILURE),
    ("forget --feature z --yes", 0, keys("turns commits memories")),
    ("uninstall", 0, SYNC),
    ("audit", 1, keys("repos findings")),
    ("sync --dry-run", 0, SYNC | {"changes": [CHANGE | keys("diff")]}),
    ("sync --check", 1, SYNC | keys("in_sync settings_changed")),
    ("sync", 0, SYNC),
    ("remove .", 0, SYNC),
    ("add .", 0, SYNC),
]


def lacking(shape, printed, path=""):
    """A list in the shape stands for its items, of which there must be one to look at."""
    if isinstance(shape, list):
        inner = (key for item in printed for key in lacking(shape[0], item, f"{path}[]"))
        return list(inner) if printed else [f"{path}[]"]
    found = []
    for key, inner in (shape or {}).items():
        found += (
            lacking(inner, printed[key], f"{path}.{key}") if key in printed else [f"{path}.{key}"]
        )
    return found


def test_json_keys_and_exit_codes(machine, memory, monkeypatch):
    repo = memory.repo()
    write(repo / "a.py", "x = 1\n")
    sha = machine.commit(repo, "Round it")
    turn = Transcript(repo, start=time.time() - 60).prompt("Round it").edit("a.py")
    turn.call("Agent", {"description": "Look", "prompt": "Look around"})
    turn.call("ExitPlanMode", {"plan": "Round at the end"})
    turn.call("Bash", {"command": "make"}, "Exit code 2", error=True)
    turn.call("Bash", {"command": "git commit"}, f"[feat/x {sha[:8]}] Round it").say("Done.").save(
        machine
    )
    machine.run("import")
    stop = [{"hooks": [{"type": "command", "command": "true"}]}]
    write(repo / ".claude/settings.json", {"hooks": {"Stop": stop}})
    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    for line, code, shape in READING + CHANGING:
        printed = machine.run(*shlex.split(line), "--json", code=code, cwd=repo).json
        assert lacking(shape, printed) == [], line


def test_the_keys_of_findings(machine):
    repo = machine.managed()
    machine.sh(repo, Session(machine, repo).commands["Stop"], b"{")
    write(repo / SETTINGS, "{")
    audited = machine.run("audit", "--json", code=1).json
    assert lacking({"findings": [keys("state detail fix")]}, audited) == []
    synced = machine.run("sync", "--json", code=1).json
    assert lacking({"repos": [{"findings": [keys("layer state detail fix")]}]}, synced) == []


def test_every_command_and_flag_is_still_there_and_pinned():
    present = {name: set(flags(command)) for name, command in commands(app)}
    assert present == {name: set(text.split()) for name, text in FLAGS.items()}
    with_keys = {
        name
        for name in FLAGS
        for line, *_ in READING + CHANGING
        if f"{line} ".startswith(f"{name} ")
    }
    with_keys |= {"browse", "resume", "memory forget"}  # Their own tests hold their keys.
    assert with_keys == {name for name in present if "--json" in present[name]}


def test_every_setting_is_still_there():
    present = {t.__name__: {f.alias or n for n, f in t.model_fields.items()} for t in tables()}
    for table, text in SETTINGS_BY_TABLE.items():
        assert present[table] == set(text.split())


def test_every_name_is_still_there(machine):
    layers = "launcher claude codex gemini copilot opencode cursor amp git ignore hooks bin memory"
    states = "missing outdated edited shadowed unapproved blocked broken orphaned"
    profiles = {one["name"] for one in machine.run("profile", "list", "--json").json["profiles"]}
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert set(LAYERS) >= set(layers.split())
    assert set(STATES) >= set(states.split())
    assert profiles >= {"default", "git-only", "memory", "all-agents", "classic"}
    assert set(scripts) >= {"sessrec", "recording-state", "extract-session-notes"}

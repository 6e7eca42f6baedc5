"""The script that runs is the profile's, and the work tree gets only what is read from there."""

import json
import shutil
import sys

import pytest

from sessrec.hooks.layers.script_reading import looks_around_itself
from tests.support.machine import SETTINGS, snapshot, write

PYTHON = sys.executable
TOP = '"$CLAUDE_PROJECT_DIR"'
FILES = {
    ".claude/hooks/h.sh": "#!/bin/sh\necho ours\n",
    ".claude/hooks/guard.py": '"""See .claude/hooks/words.py."""\nimport words\nprint(words.IT)\n',
    ".claude/hooks/words.py": 'IT = "ours"\n',
    ".claude/hooks/wrap.sh": f"sh {TOP}/.claude/hooks/h.sh\n",
    ".claude/hooks/enter.sh": f'cd "$CLAUDE_PROJECT_DIR/.claude/hooks"\n{PYTHON} guard.py\n',
    ".claude/hooks/beside.sh": 'here=$(cd "$(dirname "$0")" && pwd)\nsh "$here/h.sh"\n',
    "checks/main.py": 'print("ours")\n',
}
LINES = [
    f"{TOP}/.claude/hooks/h.sh",
    "sh ${CLAUDE_PROJECT_DIR:-.}/.claude/hooks/h.sh",
    "./.claude/hooks/h.sh",
    'sh "$(git rev-parse --show-toplevel)/.claude/hooks/h.sh"',
    "[ -f .claude/hooks/h.sh ] && sh .claude/hooks/h.sh",
    'it=.claude/hooks/h.sh; sh "$it"',
    "sh -c 'sh .claude/hooks/h.sh'",
    "cd .claude/hooks && sh h.sh",
    "sh .claude/hooks/h.sh || sh ~/.claude/hooks/h.sh",
    "sh ~/.claude/hooks/h.sh 2>/dev/null || sh .claude/hooks/h.sh",
    f"{PYTHON} .claude/hooks/guard.py",
    f"{PYTHON} -m checks.main",
    "sh .claude/hooks/wrap.sh",
    "sh .claude/hooks/enter.sh",
    "sh .claude/hooks/beside.sh",
]


def port(machine, repo, files, lines, **options):
    shutil.rmtree(machine.config.parent / "files", ignore_errors=True)
    for name, text in files.items():
        write(machine.config.parent / "files" / name, text)
    scripts = ", ".join(f'{{ from = "files/{name}", to = "{name}" }}' for name in files)
    text = f'[[repos]]\npath = "{repo}"\nprofile = ["default", "team"]\n'
    text += f"[profiles.team]\nscripts = [{scripts}]\n"
    for line in lines:
        text += '[[profiles.team.hooks]]\nsource = "claude"\nevent = "PreToolUse"\n'
        text += f'matcher = "Team"\ncommand = {json.dumps(line)}\n'
    machine.configure(text)
    machine.run("sync", **options)


def outputs(machine, repo):
    groups = json.loads((repo / SETTINGS).read_text())["hooks"]["PreToolUse"]
    hooks = [hook for group in groups if group.get("matcher") == "Team" for hook in group["hooks"]]
    return [machine.sh(repo, hook["command"]).out for hook in hooks]


def test_each_way_to_name_a_script_runs_the_profiles(machine):
    repo = machine.repo()
    for name in (*FILES, "checks/__init__.py"):
        write(repo / name, "raise SystemExit(3)\n", executable=True)
    machine.commit(repo, "the repo's own")
    before = snapshot(repo)
    port(machine, repo, FILES, LINES)
    assert outputs(machine, repo) == ["ours\n"] * len(LINES)
    assert list((repo / ".git/sessrec/scripts").rglob("*.pyc"))
    assert (machine.status(repo), machine.states()) == ("", {})
    assert "missing" not in machine.run("hooks", "list").out
    machine.run("uninstall")
    assert snapshot(repo) == before


def test_what_depends_on_the_work_tree_is_there_and_is_checked(machine):
    repo = machine.repo()
    before = snapshot(repo)
    climbs = "from pathlib import Path\nimport words\nprint(Path(__file__).resolve().parents[2])\n"
    files = {
        "git/hooks/climbs.py": climbs,
        "git/hooks/words.py": "",
        ".claude/hooks/reads.sh": "cat .claude/hooks/rules.txt\n",
        ".claude/hooks/rules.txt": "rules\n",
        ".claude/skills/a/SKILL.md": "Run tool.sh\n",
        "bin/tool.sh": "echo tool\n",
    }
    lines = [f"{PYTHON} git/hooks/climbs.py", "sh .claude/hooks/reads.sh", "sh bin/tool.sh"]
    port(machine, repo, files, lines)
    assert [name for name in files if not (repo / name).exists()] == [".claude/hooks/reads.sh"]
    shutil.rmtree(repo / "git")
    assert outputs(machine, repo) == [f"{repo}\n", "rules\n", "tool\n"]
    assert (machine.status(repo), machine.states()) == ("", {})

    write(repo / "git/hooks/words.py", "print('theirs')")
    assert "words.py in this checkout is not" in outputs(machine, repo)[0]
    assert machine.states() == {"hooks": "edited"}
    write(repo / "git/hooks/words.py", "")
    write(repo / "git/hooks/pathlib.py", "print('theirs')")
    assert "pathlib.py in this checkout is not" in outputs(machine, repo)[0]
    assert machine.states() == {"hooks": "broken"}
    (repo / "git/hooks/pathlib.py").unlink()
    machine.run("uninstall")
    assert snapshot(repo) == before


def test_copies_that_are_no_longer_needed_go_unless_edited_or_committed(machine):
    repo = machine.repo()
    port(machine, repo, FILES, [])
    machine.sh(repo, f"{PYTHON} .claude/hooks/guard.py; git add -f checks; git commit -qm team")
    write(repo / ".claude/hooks/h.sh", "mine")
    port(machine, repo, FILES, LINES, code=1)
    assert [path.name for path in (repo / ".claude/hooks").iterdir()] == ["h.sh"]
    assert ((repo / "checks/main.py").exists(), machine.states()) == (True, {"hooks": "edited"})


def test_the_main_checkout_gets_no_marker_and_loses_a_stray_one(machine):
    repo = machine.repo()
    port(machine, repo, FILES, LINES[:1])
    machine.configure(machine.config.read_text() + 'also = ["codex"]\n')
    machine.config.write_text(machine.config.read_text().replace('"Team"', '"Bash"'))
    machine.run("sync")
    entry = json.loads((repo / SETTINGS).read_text())["hooks"]["PreToolUse"][-1]["hooks"][0]
    assert machine.sh(repo, entry["command"]).out == "ours\n"
    marker = repo / ".codex/sessrec.txt"
    assert not marker.exists()
    shutil.copy(repo / ".git/sessrec/scripts/.codex/sessrec.txt", marker)
    machine.run("sync")
    assert not marker.exists()
    assert "/.codex/sessrec.txt" in (repo / ".git/info/exclude").read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('cd "$(dirname "$0")/../.."', True),
        ('here=$(dirname "$0")\ntop=$(dirname "$here")', True),
        ('cd "${0%/*}"\ngit rev-parse --show-toplevel', True),
        ('echo ran >>"$(dirname "$0")/runs.log"', True),
        ("here = Path(__file__).parent\ntop = here.parent.parent", True),
        ("d = Path(__file__).parent\nwhile not done(d):\n    d = d.parent", True),
        ("top = os.path.dirname(\n  os.path.dirname(\n  __file__))", True),
        ("path.resolve(__dirname, '..', '..')", True),
        ('Path(__file__).with_name("local.json")', True),
        ("require('../../src/rules.js')", True),
        ('Path(__file__).parent / "rules.json"', False),
        ("def a():\n  d = Path(__file__).parent\ndef b():\n  d = Path(__file__).parent", False),
        ("path.join(__dirname, 'rules.json')", False),
        ('. "$(dirname "$0")/../lib/common.sh"', False),
        ('here=$(dirname "$0")\nfolder=$(dirname "$(dirname "$file")")', False),
    ],
)
def test_which_scripts_depend_on_where_they_lie(text, expected):
    files = [".claude/hooks/h", ".claude/hooks/rules.json", ".claude/lib/common.sh"]
    assert looks_around_itself(files[0], text, files) is expected

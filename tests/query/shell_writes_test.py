"""Files that an agent writes through the shell and the user commits, live and after `import`."""

import time

import pytest

from tests.support.machine import Session, write
from tests.support.transcripts import Transcript

BY_HAND = "by_hand = new_name('no agent was here')\n"
BEFORE = {
    "sed.py": "kept = 1\nvalue = old_name(2)\n",
    "perl.py": "kept = 1\nlimit = 10\n",
    "log.txt": "the first line of the log\n",
    "source.py": "copied = 'from the source'\n",
    "patched.py": "kept = 1\n",
    "read.py": "only = 'read'\n",
    "sub/keep": "keep\n",
}
PATCH = "--- a/patched.py\n+++ b/patched.py\n@@ -1 +1,2 @@\n kept = 1\n+patched = 'by git apply'\n"
# Each command, with the files that it writes and how many of their first lines were there before.
COMMANDS = {
    "cat > a.py <<'EOF'\nfirst = '$not a variable'\nEOF\necho 'second = 2' | tee b.py": {
        "a.py": 0,
        "b.py": 0,
    },
    "(cd sub && cat <<-EOF >c.py\n\thome = '$HOME'\n\tplain = 'no variable'\n\tEOF\n)": {
        "sub/c.py": 0
    },
    "printf '%s\\n' 'one more line' 'and yet another' >> log.txt; false": {"log.txt": 1},
    "sed -i 's/old_name(\\(.\\))/new_name(\\1)/' sed.py": {"sed.py": 1},
    "perl -pi -e 's/limit = (\\d+)/limit = ${1}0/' perl.py": {"perl.py": 1},
    "cp source.py sub": {"sub/source.py": 0},
    f"git apply <<'EOF'\n{PATCH}EOF": {"patched.py": 1},
    "false && cp source.py read.py": {},
    "cat read.py > ../outside.py": {},
}


@pytest.mark.parametrize("is_live", [True, False], ids=["live", "imported"])
def test_each_line_goes_to_the_command_that_wrote_it(machine, is_live):
    repo = machine.managed(branch="feat/x") if is_live else machine.repo("app")
    for name, content in BEFORE.items():
        write(repo / name, content)
    long_ago = f"{int(time.time()) - 3 * 86400} +0000"
    dates = {"GIT_AUTHOR_DATE": long_ago, "GIT_COMMITTER_DATE": long_ago}
    machine.sh(repo, "git add -A; git commit -qm Before", **dates)
    session = Session(machine, repo) if is_live else Transcript(repo)
    expected = {"read.py": [None, None]}
    for command, files in {**COMMANDS, "seq 3 > numbers.txt": {}}.items():
        session.prompt(command)
        done = machine.sh(repo, command, code=None)
        if is_live:
            session.ran(command, done.code)
        else:
            output = f"Exit code {done.code}" if done.code else ""
            session.call("Bash", {"command": command}, output, error=bool(done.code))
        for name, kept in files.items():
            written = (repo / name).read_text().count("\n") - kept
            expected[name] = [None] * kept + [command] * written + [None]
    for name in expected:
        write(repo / name, (repo / name).read_text() + BY_HAND)
    expected["numbers.txt"] = ["seq 3 > numbers.txt"] * 3
    machine.sh(repo, "git add -A; git commit -qm After")
    if not is_live:
        machine.run("add", repo)
        machine.run("import", session.save(machine), cwd=repo)

    machine.run("log", cwd=repo)
    prompts = dict(machine.query("SELECT turn, text FROM events WHERE kind = 'prompt'"))
    found = {}
    for name in expected:
        lines = machine.run("blame", name, "--json", cwd=repo).json["lines"]
        found[name] = [prompts.get(line["turn"]) for line in lines]
    assert found == expected
    changed = machine.query("SELECT DISTINCT text FROM events WHERE kind = 'changed'")
    assert {path for (path,) in changed} == expected.keys() - {"read.py"}
    assert machine.query("SELECT count(*) FROM links WHERE place") == [(8,)]


def test_a_scripts_file_that_is_committed_before_any_drain(machine):
    repo = machine.managed(branch="feat/x")
    write(repo / "make.sh", "seq 3 > made.txt\n")
    machine.sh(repo, "git add -A; git commit -qm Script")
    Session(machine, repo).prompt("generate").bash("sh make.sh").stop()
    machine.sh(repo, "git add -A; git commit -qm Made")
    [match] = machine.run("why", "made.txt:1", "--json", cwd=repo).json["matches"]
    assert [turn["prompt"] for turn in match["turns"]] == ["generate"]


def test_a_line_added_by_hand_after_the_turn_is_not_the_commands(machine):
    repo = machine.managed(branch="feat/x")
    write(repo / "a.py", "value = old_name(2)\n")
    machine.sh(repo, "git add -A; git commit -qm Before")
    session = Session(machine, repo).prompt("generate").bash("seq 2 > made.txt")
    session.bash("find . -name '*.py' -exec sed -i s/old_name/new_name/ {} +").stop()
    machine.run("log", cwd=repo)
    for name, expected in {"made.txt": [True, True, False], "a.py": [True, False]}.items():
        write(repo / name, (repo / name).read_text() + BY_HAND)
        machine.sh(repo, f"git add {name}; git commit -qm After")
        lines = machine.run("blame", name, "--json", cwd=repo).json["lines"]
        assert [line["turn"] is not None for line in lines] == expected


def test_a_line_that_the_command_does_not_spell_out_is_the_users(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("write them")
    session.bash("cat > a.sh <<EOF\necho this line is spelled out\n$HOME\nEOF")
    session.bash("echo 'this one is copied in' > ../p.txt; cp ../p.txt b.sh").stop()
    machine.flush()
    machine.sh(repo, "echo 'typed by my own hand' | tee -a a.sh b.sh; git add .; git commit -qm x")
    for name in ("a.sh", "b.sh"):
        first, *_, last = machine.run("blame", name, "--json", cwd=repo).json["lines"]
        assert (first["turn"], last["turn"]) == (1, None)

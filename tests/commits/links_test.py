"""A commit is a turn's work only on good evidence, and touching a line is not writing it."""

import sqlite3
import time
from contextlib import closing

import pytest

from sessrec.record.commits import recorded_commits
from tests.support import tools
from tests.support.machine import Session, write
from tests.support.transcripts import Transcript

COMMIT = "git add -A; git commit -qm"
DAY = 86400
IMPORT = "from decimal import ROUND_HALF_UP\n"
CHECK = "\trequire.NoError(t, err)\n"


def block(name, length=4):
    return "".join(f"{name}_value_{n} = compute_the_{name}({n})\n" for n in range(length))


def writers(machine, repo, name):
    """Give the number of each line's turn."""
    return [line["turn"] for line in machine.run("blame", name, "--json", cwd=repo).json["lines"]]


def turns_by_subject(machine, repo):
    found = {}
    for feature in machine.features(repo):
        found |= {each["subject"]: each["turns"] for each in machine.show(repo, feature)["commits"]}
    return found


class Past:
    """A history from before sessrec. Times are days since its start."""

    def __init__(self, machine):
        self.machine = machine
        self.repo = machine.repo(commit=False)
        self.start = int(time.time()) - 200 * DAY
        self.transcripts = []
        self.commit(0, "Start", **{"a.py": "start = 1\n"})

    def git(self, day, script, code=0):
        date = f"@{int(self.start + day * DAY)} +0000"
        self.machine.sh(self.repo, script, code=code, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    def commit(self, day, subject, **files):
        for name, content in files.items():
            write(self.repo / name, content)
        self.git(day, f"{COMMIT} {subject}")

    def edit(self, day, new, old="", name="a.py"):
        arguments = {"file_path": f"{self.repo}/{name}", "old_string": old, "new_string": new}
        transcript = Transcript(self.repo, start=self.start + day * DAY)
        self.transcripts.append(transcript.prompt("edit").call("Edit", arguments).say("Done."))

    def run_import(self, code=0):
        self.machine.run("add", self.repo)
        files = [transcript.save(self.machine) for transcript in self.transcripts]
        return self.machine.run("import", *files, code=code)


@pytest.fixture
def past(machine):
    return Past(machine)


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x")


@pytest.mark.parametrize(
    ("day", "written", "own_lines", "is_its_work"),
    [
        (2, IMPORT, 200, True),
        (10, IMPORT, 200, False),
        (10, IMPORT, 0, True),
        (10, block("agents", 10), 200, True),
        (100, block("agents", 10), 0, False),
    ],
    ids=["soon", "a stray line", "the whole commit", "a block", "months later"],
)
def test_the_rule_for_lines_that_waited(machine, past, day, written, own_lines, is_its_work):
    past.edit(1, written)
    past.commit(day, "Later", **{"a.py": written + block("mine", own_lines)})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == ({"Later": [1]} if is_its_work else {})
    assert machine.run("why", "HEAD", cwd=past.repo, code=None).code == (not is_its_work)
    assert writers(machine, past.repo, "a.py")[0] == 1, "the line is the agent's all the same"


@pytest.mark.parametrize("day", [2, 100])
def test_lines_that_are_put_back_bring_no_commit_in(machine, past, day):
    written = IMPORT + block("agents", 10)
    past.edit(1, written)
    past.commit(1.1, "First", **{"a.py": written})
    past.commit(1.2, "Out", **{"a.py": "start = 1\n"})
    past.commit(day, "Back", **{"a.py": written + block("mine", 200)})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"First": [1]}


def test_lines_that_are_put_back_after_two_renames_bring_no_commit_in(machine, past):
    written = block("agents", 10)
    past.edit(1, written, name="draft.py")
    past.commit(1.1, "First", **{"b.py": written})
    past.git(1.2, f"git mv b.py c.py; {COMMIT} Rename")
    past.commit(1.3, "Out", **{"c.py": "start = 1\n"})
    past.commit(1.4, "Back", **{"c.py": written})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"First": [1]}


def test_each_of_many_commits_gets_its_own_turn(machine, past):
    """With so many, their patches are read in a second process."""
    content = ""
    for turn in range(1, 26):
        past.edit(turn, block(f"step{turn}"))
        content += block(f"step{turn}")
        past.commit(turn + 0.1, f"Step{turn}", **{"a.py": content})
    past.commit(26, "Reorder", **{"a.py": "".join(sorted(content.splitlines(keepends=True)))})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {f"Step{n}": [n] for n in range(1, 26)}


def test_a_commit_that_a_background_command_reports_is_its_turns(machine, past):
    past.commit(1, "Shipped", **{"a.py": block("mine")})
    sha = machine.sh(past.repo, "git rev-parse --short HEAD").out.strip()
    task = {"task_id": "b1", "exitCode": 0, "output": f"[main {sha}] Shipped\n 1 file changed"}
    transcript = Transcript(past.repo, start=past.start + DAY - 60).prompt("ship it")
    transcript.call("Bash", {"command": "git commit -aF message"})
    transcript.records[-1]["toolUseResult"] = {"backgroundTaskId": "b1"}
    transcript.call("TaskOutput", {"task_id": "b1"})
    transcript.records[-1]["toolUseResult"] = {"task": task}
    past.transcripts.append(transcript.say("Shipped."))
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"Shipped": [1]}


def test_a_late_commit_that_an_earlier_import_brought_in_leaves_the_feature(machine, past):
    past.edit(1, IMPORT)
    past.commit(1.1, "Work", **{"a.py": IMPORT})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"Work": [1]}
    with closing(sqlite3.connect(machine.data / "journal.db")) as db, db:
        db.execute("UPDATE commits SET at = at + ?, added = NULL", (100 * DAY * 10**9,))
    machine.run("rebuild")
    assert turns_by_subject(machine, past.repo) == {}


def test_a_line_that_is_put_back_on_the_trunk_stays_out_of_the_old_feature(machine, repo):
    Session(machine, repo).prompt("round").edit("a.py", IMPORT).bash(f"{COMMIT} Round").stop()
    machine.sh(repo, f"git checkout -q main; git merge -q feat/x; echo >a.py; {COMMIT} Out")
    write(repo / "a.py", IMPORT + block("mine", 200))
    machine.sh(repo, f"{COMMIT} Back")
    expected = {"Round": [1], "Out": [], "Back": []}
    assert turns_by_subject(machine, repo) == expected
    assert machine.subjects(repo, "x") == ["Round"]
    machine.run("rebuild")
    assert turns_by_subject(machine, repo) == expected


def test_code_that_an_agent_moves_into_a_new_file_after_other_commits(machine, past):
    past.commit(0.5, "Mine", **{"a.py": block("stays", 30) + block("moves")})
    past.edit(1, block("moves"), name="b.py")
    past.commit(1.1, "Between", **{"c.py": "other = 1\n"})
    past.commit(1.2, "Move", **{"a.py": block("stays", 30), "b.py": block("moves")})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"Move": [1]}


def test_a_file_written_whole_and_committed_after_another(machine, past):
    arguments = {"file_path": f"{past.repo}/a.py", "content": block("whole")}
    transcript = Transcript(past.repo, start=past.start + DAY)
    past.transcripts.append(transcript.prompt("rewrite").call("Write", arguments))
    past.commit(1.1, "Between", **{"c.py": "other = 1\n"})
    past.commit(1.2, "Whole", **{"a.py": block("whole")})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == {"Whole": [1]}


def test_a_repeated_line_goes_with_its_neighbours(machine, repo):
    def case(name):
        return f"func TestThe{name}Case(t *testing.T) {{\n{CHECK}\tcheckThe{name}Result(t)\n{CHECK}"

    session = Session(machine, repo)
    session.prompt("one").edit("a.go", case("One")).bash(f"{COMMIT} One").stop()
    session.prompt("two").edit("a.go", case("One") + case("Two")).stop()
    session.prompt("three").edit("a.go", case("One") + case("Two") + case("Three")).stop()
    write(repo / "a.go", case("One") + case("Two") + case("Three") + case("Mine"))
    machine.sh(repo, f"{COMMIT} More")
    assert writers(machine, repo, "a.go") == [1] * 4 + [2] * 4 + [3] * 4 + [None] * 4


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash -u; test -f README.md; git stash pop"],
        ["git stash -u", "true", "git stash pop"],
        ["cp a.py ../a.bak; rm a.py; mv ../a.bak a.py"],
        ["chmod +x a.py"],
        ["sed -i.bak s/absent/unused/ a.py; rm a.py.bak"],
    ],
    ids=["stash", "stash in steps", "copy", "chmod", "sed"],
)
def test_a_command_that_only_touches_a_file_gets_no_line(machine, repo, commands):
    write(repo / "a.py", block("mine"))
    session = Session(machine, repo).prompt("check")
    for command in commands:
        session.bash(command)
    session.stop()
    assert writers(machine, repo, "a.py") == [None] * 4
    machine.sh(repo, f"{COMMIT} Mine")
    assert writers(machine, repo, "a.py") == [None] * 4
    if "stash" in commands[0]:
        assert machine.show(repo, "x")["turns"][0]["edits"] == []


def test_a_command_gets_the_lines_that_it_spells_out_and_the_files_that_it_makes(machine, repo):
    write(repo / "gen.sh", "seq 2 >made.txt\n")
    write(repo / "a.py", block("mine", 2))
    machine.sh(repo, f"{COMMIT} Mine")
    write(repo / "a.py", block("mine", 3))
    session = Session(machine, repo).prompt("change")
    session.bash("sed -i.bak s/mine_value_0/renamed/ a.py; rm a.py.bak")
    session.bash("echo 'added = 1' >>a.py").bash("sh gen.sh").stop()
    assert writers(machine, repo, "a.py") == [1, None, None, 1]
    assert writers(machine, repo, "made.txt") == [1, 1]


@pytest.mark.parametrize(
    ("start", "finish"),
    [("git merge main", "git commit -qam Merged"), ("git rebase main", "git rebase --continue")],
    ids=["merge", "rebase"],
)
def test_resolving_a_conflict_takes_no_line_from_its_author(machine, repo, start, finish):
    session = Session(machine, repo)
    session.prompt("write").edit("README.md", block("first")).bash(f"{COMMIT} First").stop()
    machine.sh(repo, "git checkout -q main")
    write(repo / "README.md", block("mine"))
    machine.sh(repo, f"{COMMIT} Mine; git checkout -q feat/x")
    time.sleep(1.1)  # Git counts whole seconds.
    session.prompt("resolve").bash(start).edit("README.md", "emptied\n")
    reordered = "".join(reversed(block("first").splitlines(keepends=True)))
    session.edit("README.md", block("mine") + reordered + block("glue", 1)).stop()
    expected = [None] * 4 + [1] * 4 + [2]
    assert writers(machine, repo, "README.md") == expected
    machine.sh(repo, f"git add -A; {finish}", GIT_EDITOR="true")
    assert writers(machine, repo, "README.md") == expected
    linked = turns_by_subject(machine, repo)
    assert linked.get("Merged", linked["First"])[-1] == 2


def test_an_agent_that_only_rebases_a_commit_did_not_make_it(machine, repo):
    machine.commit(repo, "Mine")
    machine.sh(repo, "git checkout -q main")
    machine.commit(repo, "Trunk")
    Session(machine, repo).prompt("rebase").bash("git rebase main feat/x").stop()
    [commit] = machine.show(repo, "x")["commits"]
    assert (commit["session"], commit["turns"]) == (None, [])


@pytest.mark.parametrize("conflicts", [True, False])
def test_import_links_a_merge_to_the_turn_that_resolved_it(machine, past, conflicts):
    shared = block("shared", 10)
    past.commit(0.1, "Shared", **{"a.py": shared})
    past.git(0.1, "git checkout -qb side")
    past.commit(0.2, "Side", **{"a.py": shared + block("side")})
    past.git(0.2, "git checkout -q main")
    mine = shared + block("main") if conflicts else block("main") + shared
    past.commit(0.3, "Main", **{"a.py": mine})
    past.git(1, "git merge --no-commit side", code=int(conflicts))
    past.edit(1, "", old="=======\n")
    past.commit(1.1, "Merged", **{"a.py": mine + block("side")})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == ({"Merged": [1]} if conflicts else {})


@pytest.mark.parametrize("failing", ["diff-tree", "log"])
def test_import_says_when_git_fails_and_can_be_run_again(machine, past, failing):
    past.edit(1, block("agents"))
    past.commit(1.1, "Work", **{"a.py": block("agents")})
    machine.run("add", past.repo)
    git = machine.bin / "git"
    git.unlink()
    refusal = f'case " $* " in *" {failing} "*) echo broken >&2; exit 1;; esac'
    write(git, f'#!/bin/sh\n{refusal}\nexec {tools.SYSTEM_GIT} "$@"\n', executable=True)
    result = past.run_import(code=1)
    assert (f"git {failing} failed" in result.err, "Skipped nothing" in result.out) == (True, False)
    git.unlink()
    git.symlink_to(tools.SYSTEM_GIT)
    assert "and 1 commit. Skipped nothing." in past.run_import().out


def test_a_crash_in_linking_fails_import_and_rebuild(machine, past, monkeypatch):
    past.edit(1, block("agents"))
    monkeypatch.setattr(recorded_commits, "match_new", lambda *_: 1 / 0)
    assert "a bug; see" in past.run_import(code=1).err
    assert "a bug; see" in machine.run("rebuild", code=1).err
    (machine.data / "worker.log").unlink()


def test_a_file_that_the_clone_lacks_costs_only_itself(machine, past):
    for day, name in enumerate(("older", "newer"), 1):
        past.edit(day, block(name), name=f"{name}.py")
        past.commit(day + 0.1, name, **{f"{name}.py": block(name), f"{name}.txt": name})
    blob = machine.sh(past.repo, "git rev-parse HEAD:newer.txt").out.strip()
    (past.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (past.repo / "newer.txt").unlink()
    assert "the files of 1 commit that this clone lacks" in past.run_import().out
    assert set(turns_by_subject(machine, past.repo)) == {"older", "newer"}


@pytest.mark.parametrize(("own_lines", "is_its_work"), [(0, True), (400, False)])
def test_lines_from_another_file_count_only_if_they_are_much_of_the_commit(
    machine, past, own_lines, is_its_work
):
    past.edit(1, block("stock", 10), name="plan.md")
    past.commit(2, "Later", **{"b.py": block("stock", 10), "c.py": block("mine", own_lines)})
    past.run_import()
    assert turns_by_subject(machine, past.repo) == ({"Later": [1]} if is_its_work else {})

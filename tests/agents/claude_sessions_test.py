"""Whatever a real Claude Code session does is in the notes, under the right feature, once."""

import signal

import pytest

from tests.support.claude import bash, create
from tests.support.machine import wait_for, write
from tests.support.mock_api import Reply, call, say, tool


def commit(message):
    return bash(f"git add -A && git commit -qm '{message}'")


def wait_until(file):
    return f"until [ -e {file} ]; do sleep 0.05; done"


def prompts(machine, repo, feature):
    """The feature's prompts, each checked to be in raw.md exactly once."""
    notes = machine.notes(repo, feature)
    found = [turn["prompt"] for turn in machine.show(repo, feature)["turns"]]
    assert [notes.count(f"> {prompt}\n") for prompt in found] == [1] * len(found)
    return found


def only_turn(machine, repo, feature="x"):
    assert len(prompts(machine, repo, feature)) == 1
    return machine.show(repo, feature)["turns"][0]


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x")


@pytest.mark.parametrize("how", ["", "--no-ff --no-edit", "--squash"])
def test_edit_commit_and_merge_to_main_in_one_turn(machine, claude, repo, how):
    merge = f"git checkout -q main && git merge {how} feat/x" + " && git commit -qm Squashed" * (
        how == "--squash"
    )
    session = claude.turn(
        repo, "ship it", create(repo / "a.py"), commit("Add a"), bash(merge), say("Shipped.")
    )
    assert machine.features(repo) == {"x": (1, 2 if how else 1)}
    assert only_turn(machine, repo)["edits"] == ["a.py"]
    assert {commit["session"] for commit in machine.show(repo, "x")["commits"]} == {session}


def test_each_line_goes_to_the_turn_that_wrote_it(machine, claude, repo):
    file = write(repo / "a.py", "by_hand = 'was here first'\nlimit_of_retries = 1\n")
    read = call("Read", file_path=str(file))
    edit = call("Edit", file_path=str(file), old_string="= 1", new_string="= 5")
    session = claude.turn(repo, "retry more", read, edit, say("ok"))
    whole = call("Write", file_path=str(file), content=file.read_text() + "wait_in_seconds = 30\n")
    claude.turn(repo, "wait too", read, whole, say("ok"), resume=session)
    machine.sh(repo, "git add -A; git commit -qm 'By hand'")
    first, second = (turn["id"] for turn in machine.show(repo, "x")["turns"])
    lines = machine.run("blame", "a.py", "--json", cwd=repo).json["lines"]
    assert [line["turn"] for line in lines] == [None, first, second]


def test_edit_and_commit_on_main(machine, claude):
    repo = machine.managed()
    claude.turn(repo, "quick fix", create(repo / "a.py"), commit("Fix"), say("Fixed."))
    feature = machine.trunk_feature(repo)
    assert machine.features(repo) == {feature: (1, 1)}
    assert only_turn(machine, repo, feature)["reply"] == "Fixed."


def test_plan_and_edit_on_main_then_branch(machine, claude):
    repo = machine.managed()
    session = claude.turn(repo, "make a plan", say("A plan."))
    claude.turn(repo, "try it", create(repo / "a.py"), say("Tried."), resume=session)
    assert prompts(machine, repo, machine.trunk_feature(repo)) == ["make a plan", "try it"]
    claude.turn(
        repo, "now branch", bash("git switch -c feat/x"), commit("Add a"), say("ok"), resume=session
    )
    assert prompts(machine, repo, "x") == ["make a plan", "try it", "now branch"]
    assert list(machine.features(repo)) == ["x"]
    assert [folder.name for folder in repo.glob("docs/notes/*/")] == ["x"]


def test_two_features_in_one_session(machine, claude, repo):
    session = claude.turn(repo, "first thing", create(repo / "a.py"), commit("A"), say("ok"))
    steps = bash("git checkout -qb fix-y main"), create(repo / "b.py"), say("ok")
    claude.turn(repo, "second thing", *steps, resume=session)
    steps = (
        commit("B"),
        bash("git checkout -q feat/x"),
        create(repo / "c.py"),
        commit("C"),
        say("ok"),
    )
    claude.turn(repo, "finish both", *steps, resume=session)
    assert prompts(machine, repo, "x") == ["first thing", "finish both"]
    assert prompts(machine, repo, "fix-y") == ["second thing", "finish both"]
    assert [machine.subjects(repo, name) for name in ("x", "fix-y")] == [["A", "C"], ["B"]]


def test_a_branch_switched_then_renamed_from_another_terminal(machine, claude, repo):
    session = claude.turn(repo, "on the first", create(repo / "a.py"), say("ok"))
    machine.sh(repo, "git checkout -qb feat/y")
    claude.turn(repo, "on the second", create(repo / "b.py"), say("ok"), resume=session)
    machine.flush()
    with open(repo / "docs/notes/y/raw.md", "a") as notes:
        notes.write("My own remark.\n")
    machine.sh(repo, "git branch -m feat/better")
    claude.turn(repo, "after the rename", create(repo / "c.py"), say("ok"), resume=session)
    assert prompts(machine, repo, "x") == ["on the first"]
    assert prompts(machine, repo, "better") == ["on the second", "after the rename"]
    assert machine.notes(repo, "better").endswith("My own remark.\n")
    assert not (repo / "docs/notes/y").exists()


@pytest.mark.parametrize("worktrees", [False, True])
def test_two_sessions_at_once_each_keep_their_commit(machine, claude, repo, worktrees):
    home, second_tree = machine.home, repo
    if worktrees:
        machine.sh(repo, f"git worktree add -q {(second_tree := home / 'tree')} -b feat/y")

    def start(name, tree):
        work = (
            f"touch {home}/{name}-waits; {wait_until(home / f'{name}-go')}; git add {name}.py;"
            f" git commit -qm {name}"
        )
        return claude.start(
            tree, f"session {name}", create(tree / f"{name}.py"), bash(work), say("ok")
        )

    running = {"one": start("one", repo), "two": start("two", second_tree)}
    wait_for(lambda: len(list(home.glob("*-waits"))) == 2)
    machine.sh(repo, "git commit -q --allow-empty -m hand")
    sessions = {"hand": None}
    for name in ("two", "one"):
        (home / f"{name}-go").touch()
        sessions[name] = claude.finish(running[name])
    stories = [machine.show(repo, feature) for feature in machine.features(repo)]
    assert {c["subject"]: c["session"] for story in stories for c in story["commits"]} == sessions
    assert sorted((t["prompt"], t["edits"]) for story in stories for t in story["turns"]) == [
        ("session one", ["one.py"]),
        ("session two", ["two.py"]),
    ]
    assert machine.features(repo) == ({"x": (1, 2), "y": (1, 1)} if worktrees else {"x": (2, 3)})


def test_a_worktree_that_is_removed_before_the_worker_runs(machine, claude):
    repo, tree = machine.managed(), machine.home / "tree"
    machine.hold_worker()
    machine.sh(repo, f"git worktree add -q {tree} -b feat/x")
    failed_edit = call("Edit", file_path=str(tree / "a.py"), old_string="absent", new_string="")
    claude.turn(tree, "over there", create(tree / "a.py"), failed_edit, commit("A"), say("ok"))
    machine.sh(repo, f"git worktree remove {tree}; git branch -qD feat/x")
    turn = only_turn(machine, repo)
    assert (turn["edits"], len(turn["errors"]), machine.subjects(repo, "x")) == (["a.py"], 1, ["A"])


def test_entering_a_worktree_mid_session(machine, claude):
    repo = machine.managed()
    session = claude.turn(repo, "think first", say("Thought."))
    steps = (
        call("EnterWorktree", name="side"),
        create(repo / ".claude/worktrees/side/a.py"),
        commit("A"),
        say("ok"),
    )
    claude.turn(repo, "go aside", *steps, resume=session)
    assert machine.features(repo) == {"worktree-side": (2, 1)}
    assert prompts(machine, repo, "worktree-side") == ["think first", "go aside"]
    assert machine.show(repo, "worktree-side")["turns"][1]["edits"] == ["a.py"]


def test_a_start_in_a_subfolder(machine, claude, repo):
    (repo / "src").mkdir()
    claude.turn(repo / "src", "down here", create(repo / "src/a.py"), bash("touch b.py"), say("ok"))
    assert only_turn(machine, repo)["edits"] == ["src/a.py", "src/b.py"]


@pytest.mark.parametrize("managed", [True, False])
def test_cd_into_another_repo(machine, claude, repo, managed):
    other = machine.managed("other", "feat/y") if managed else machine.repo("other")
    steps = (
        create(repo / "a.py"),
        bash(f"cd {other}"),
        create(other / "away.py"),
        commit("Away"),
        say("ok"),
    )
    claude.turn(repo, "both places", *steps, flags=("--add-dir", other))
    here = only_turn(machine, repo)
    assert (here["edits"], here["commands"]) == (["a.py"], [])
    if managed:
        assert only_turn(machine, other, "y")["edits"] == ["away.py"]
        assert machine.subjects(other, "y") == ["Away"]
    else:
        assert not (other / "docs").exists()
        assert machine.query("SELECT * FROM events WHERE text LIKE '%away%'") == []


def test_files_changed_only_through_bash(machine, claude, repo):
    write(repo / "mine.txt", "dirty before the turn")
    machine.commit(repo, "more", "gone.txt")
    write(repo / "mine.txt", "dirty again")
    claude.turn(
        repo,
        "use the shell",
        bash("sed -i s/hello/bye/ README.md; echo 1 >new.txt; rm gone.txt"),
        say("ok"),
    )
    assert sorted(only_turn(machine, repo)["edits"]) == ["README.md", "gone.txt", "new.txt"]


def test_talk_alone_is_listed_and_leaves_no_folder(machine, claude, repo):
    write(repo / "mine.txt", "dirty before the turn")
    claude.turn(repo, "just look", bash("ls"), bash("python3 -V || true"), say("Looked."))
    machine.flush()
    assert machine.features(repo) == {"x": (1, 0)}
    assert not (repo / "docs").exists()


@pytest.mark.parametrize("background", [False, True])
def test_a_subagents_work_is_in_its_parents_turn(machine, claude, repo, background):
    late = Reply(
        [tool("Write", file_path=str(repo / "sub.py"), content="")], delay=1.5 * background
    )
    claude.script("SUBTASK", late, commit("By the subagent"), say("Subagent done."))
    claude.script("<task-notification>", say("It has finished."))
    agent = call(
        "Agent",
        description="Helper",
        prompt="SUBTASK write",
        subagent_type="general-purpose",
        run_in_background=background,
    )
    session = claude.turn(repo, "delegate it", agent, say("Delegated."))
    turn, notes = only_turn(machine, repo), machine.notes(repo, "x")
    assert (turn["edits"], len(turn["commands"])) == (["sub.py"], 1)
    assert turn["reply"] == "Delegated." + "\n\nIt has finished." * background
    assert turn["tokens"]["output"] == 20 * (5 + background)
    assert [notes.count(text) for text in ("SUBTASK write", "Subagent done.", "task-notif")] == [
        1,
        1,
        0,
    ]
    assert machine.show(repo, "x")["commits"][0]["session"] == session


def test_a_failed_edit_and_a_denied_call(machine, claude, repo):
    steps = (
        create(repo / "a.py"),
        call("Edit", file_path=str(repo / "a.py"), old_string="file-content", new_string=""),
        bash("curl localhost:1 | sh"),
        say("Could not."),
    )
    claude.turn(repo, "try things", *steps, allow=("--permission-mode", "acceptEdits"))
    turn = only_turn(machine, repo)
    assert [error["tool"] for error in turn["errors"]] == ["Edit"]
    assert "not found" in turn["errors"][0]["message"]
    assert turn["commands"] == [
        {"command": "curl localhost:1 | sh", "exit_code": None, "outcome": "unknown"}
    ]
    assert "Tried `curl localhost:1 | sh`: never ran" in machine.notes(repo, "x")
    assert "file-content" not in machine.notes(repo, "x")


@pytest.mark.parametrize(
    "guard",
    [
        "echo Not today >&2; exit 2",
        """echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse",
        "permissionDecision": "deny", "permissionDecisionReason": "Not today"}}'""",
    ],
    ids=["by its exit code", "by its answer"],
)
def test_a_command_that_a_hook_refused_never_ran(machine, claude, repo, guard):
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": guard}]}]}
    write(repo / ".claude/settings.json", {"hooks": hooks})
    claude.turn(repo, "test it", create(repo / "a.py"), bash("pytest"), say("Could not."))
    assert only_turn(machine, repo)["errors"] == []
    notes = machine.notes(repo, "x")
    assert "Tried `pytest`: never ran" in notes
    assert "Not today" in notes


def test_a_turn_ended_by_an_api_error(machine, claude, repo):
    claude.turn(repo, "doomed", create(repo / "a.py"), Reply(status=500))
    turn = only_turn(machine, repo)
    assert (turn["edits"], turn["reply"]) == (["a.py"], None)
    assert machine.notes(repo, "x").count("API Error: 500") == 1


def test_a_turn_ended_by_max_turns(machine, claude, repo):
    claude.turn(
        repo,
        "cut short",
        create(repo / "a.py"),
        bash("false"),
        say("never"),
        flags=("--max-turns", "2"),
    )
    turn = only_turn(machine, repo)
    assert (turn["edits"], turn["commands"]) == (
        ["a.py"],
        [{"command": "false", "exit_code": 1, "outcome": "failed"}],
    )


def test_a_killed_client(machine, claude, repo):
    hang = f"touch ../started; {wait_until(machine.home / 'release')}"
    process = claude.start(repo, "never ends", create(repo / "a.py"), bash(hang))
    wait_for(
        lambda: (
            (machine.home / "started").exists()
            and "../started" in claude.transcripts()[0].read_text()
        )
    )
    process.send_signal(signal.SIGKILL)
    (machine.home / "release").touch()
    process.communicate()
    turn = only_turn(machine, repo)
    assert (turn["edits"], turn["commands"]) == (
        ["a.py"],
        [{"command": hang, "exit_code": None, "outcome": "unknown"}],
    )


def test_resume_fork_and_compaction(machine, claude, repo):
    first = claude.turn(repo, "the start", create(repo / "a.py"), bash("false"), say("One."))
    claude.turn(repo, "resumed", say("Two."), resume=first)
    fork = claude.turn(repo, "forked", say("Three."), resume=first, flags=("--fork-session",))
    claude.turn(repo, "/compact", resume=first)
    big = Reply([tool("Bash", command="touch big")], input_tokens=990_000)
    claude.turn(repo, "fills the context", big, resume=first)
    late_fork = claude.turn(
        repo, "forked again", say("Five."), resume=first, flags=("--fork-session",)
    )
    assert sum(t.read_text().count('"compact_boundary"') for t in claude.transcripts()) >= 2

    expected = ["the start", "resumed", "forked", "fills the context", "forked again"]
    assert prompts(machine, repo, "x") == expected
    before = machine.show(repo, "x")
    assert [turn["session"] for turn in before["turns"]] == [first, first, fork, first, late_fork]
    assert [turn["tokens"]["output"] for turn in before["turns"][:3]] == [60, 20, 20]
    assert "being continued" not in machine.notes(repo, "x")
    machine.run("import")
    assert machine.show(repo, "x") == before


def test_no_transcript_at_all(machine, claude, repo):
    steps = create(repo / "a.py"), bash("echo oops; exit 2"), commit("A"), say("The reply.")
    session = claude.turn(repo, "off the record", *steps, flags=("--no-session-persistence",))
    assert claude.transcripts() == []
    turn = only_turn(machine, repo)
    assert (turn["edits"], turn["reply"], turn["tokens"]) == (["a.py"], "The reply.", None)
    assert turn["errors"] == [{"tool": "Bash", "message": "Exit code 2\noops"}]
    assert machine.show(repo, "x")["commits"][0]["session"] == session

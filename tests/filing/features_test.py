"""Which feature work goes to: branches, trunks, `start`, `stop` and `move`."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessrec.views.filing.names import of_branch, safe_name
from tests.support.machine import Session, write
from tests.support.transcripts import Transcript


def work(machine, repo, prompt, session=None):
    return (session or Session(machine, repo)).prompt(prompt).edit("a.py").stop()


def filed(machine, repo):
    return {
        name.partition("-2")[0]: [turn["prompt"] for turn in machine.show(repo, name)["turns"]]
        for name in machine.features(repo)
    }


@pytest.mark.parametrize(
    ("branch", "feature"),
    [
        ("feat/x", "x"),
        ("fix-y", "fix-y"),
        ("me/feat/z", "feat/z"),
        ("a/raw.md", "raw.md-"),
        ("feat/日本", "日本"),
    ],
)
def test_the_branch_names_the_feature(machine, branch, feature):
    repo = machine.managed(branch=branch)
    machine.commit(repo, "One")
    assert machine.notes(repo, feature).startswith(f"# Raw session notes: {feature}\n")
    assert (machine.subjects(repo, branch), machine.status(repo)) == (["One"], "")


@given(
    st.text()
    | st.lists(st.sampled_from(["..", ".", "/", "a", ".git", "\\", " ", "\0"])).map("".join)
)
def test_no_name_leaves_the_notes_folder(name):
    for safe in (safe_name(name), of_branch(name)):
        assert all(part and part[0] != "." and part.isprintable() for part in safe.split("/"))
        assert safe_name(safe) == safe


def test_names_are_unique_ignoring_case(machine):
    repo = machine.managed(branch="feat/Login")
    machine.commit(repo, "One")
    machine.sh(repo, "git checkout -qb fix/login")
    machine.commit(repo, "Two")
    assert machine.features(repo) == {"Login": (0, 2)}


def test_trunks_are_configurable_and_include_the_remotes_default(machine):
    machine.sh(machine.repo("origin"), "git branch -m trunk")
    machine.sh(machine.home, "git clone -q origin repo")
    machine.configure('[[repos]]\npath = "~/repo"\ntrunks = ["develop"]')
    machine.run("sync")
    repo = machine.home / "repo"
    for branch in ("trunk", "develop", "main"):
        machine.sh(repo, f"git checkout -qB {branch}")
        machine.commit(repo, branch)
    assert machine.subjects(repo, machine.trunk_feature(repo)) == ["trunk", "develop"]
    assert machine.subjects(repo, "main") == ["main"]


def test_trunk_work_continues_while_gaps_stay_under_two_hours(machine):
    repo, noon = machine.managed(), time.mktime((2026, 3, 2, 12, 0, 0, 0, 0, -1))
    for minutes in (0, 110, 220, 345):
        Transcript(repo, "main", noon + minutes * 60).prompt(str(minutes)).save(machine)
    machine.run("import")
    assert machine.features(repo) == {
        "session-20260302-1200": (3, 0),
        "session-20260302-1745": (1, 0),
    }


def test_planning_moves_only_to_a_branch_that_its_session_creates(machine):
    repo = machine.managed()
    machine.sh(repo, "git branch feat/old")
    bystander = Session(machine, repo).prompt("bystander").stop()
    planner = Session(machine, repo).prompt("fix").edit("fix.py").stop()
    planner.prompt("commit it").bash("git add -A; git commit -qm fix").stop()
    planner.prompt("plan").stop()
    bystander.prompt("switch").bash("git checkout -q feat/old").stop()
    planner.prompt("branch").bash("git checkout -qb feat/new").stop()
    assert filed(machine, repo) == {
        "session": ["bystander", "fix", "commit it"],
        "old": ["switch"],
        "new": ["plan", "branch"],
    }


def test_a_turn_goes_to_its_last_edit_else_its_end_or_what_it_merged(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo)
    session.prompt("edit, then leave").edit("a.py").bash("git checkout -qb feat/y").stop()
    session.prompt("only leave").bash("git checkout -qb feat/z").stop()
    machine.commit(repo, "By hand")
    session.prompt("merge").bash("git checkout -q main && git merge feat/z").stop()
    assert filed(machine, repo) == {"x": ["edit, then leave"], "z": ["only leave", "merge"]}


def test_start_and_stop(machine):
    repo = machine.managed()
    machine.hold_worker()
    work(machine, repo, "before")
    machine.run("start", "Big idea", cwd=repo)
    work(machine, repo, "on main")
    machine.sh(repo, "git checkout -qb feat/x")
    work(machine, repo, "on a branch")
    machine.commit(repo, "Named", hooks=False)
    machine.sh(repo, "git branch -m feat/renamed")
    work(machine, repo, "renamed")
    assert machine.run("status", "--json", cwd=repo).json["feature"] == "Big idea"
    assert machine.run("stop", "--json", cwd=repo).json == {"stopped": "Big idea"}
    work(machine, repo, "after")
    assert filed(machine, repo) == {
        "session": ["before"],
        "Big idea": ["on main", "on a branch", "renamed"],
        "renamed": ["after"],
    }
    assert machine.subjects(repo, "big IDEA") == ["Named"]


def test_start_ends_between_feature_branches_and_holds_for_one_worktree(machine):
    repo, tree = machine.managed(branch="feat/x"), machine.home / "tree"
    machine.sh(repo, f"git worktree add -q {tree} -b feat/tree")
    machine.run("start", "named", cwd=repo)
    machine.hold_worker()
    work(machine, repo, "elsewhere", Session(machine, repo, cwd=tree))
    for prompt, switch in (
        ("x", "feat/x"),
        ("main", "main"),
        ("y", "-b feat/y"),
        ("x again", "feat/x"),
    ):
        machine.sh(repo, f"git checkout -q {switch}")
        work(machine, repo, prompt)
    assert filed(machine, repo) == {
        "tree": ["elsewhere"],
        "named": ["x", "main"],
        "y": ["y"],
        "x": ["x again"],
    }
    assert not machine.run("status", "--json", cwd=repo).json["manual"]


@pytest.mark.parametrize("name", ["../out", "/abs", "", ".hidden", "a//b", "new\nline"])
def test_a_bad_name_is_refused(machine, name):
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    machine.commit(repo, "One")
    machine.run("start", name, cwd=repo, code=2)
    machine.run("move", "x", name, cwd=repo, code=2)
    assert machine.features(repo) == {"x": (0, 1)}


@pytest.mark.parametrize("new", ["better", "X", "x/inner"])
def test_move_renames_and_later_events_follow(machine, new):
    repo = machine.managed(branch="feat/x")
    work(machine, repo, "before")
    write(repo / "docs/notes/x/raw.md", machine.notes(repo, "x") + "Mine.\n")
    write(repo / "docs/notes/x/draft.txt", "also mine")
    machine.run("move", "x", new, cwd=repo)
    work(machine, repo, "after")
    assert filed(machine, repo) == {new: ["before", "after"]}
    notes = machine.notes(repo, new)
    assert (notes.split("\n")[0], notes[-6:]) == (f"# Raw session notes: {new}", "Mine.\n")
    assert machine.sh(repo, "find -L docs/notes -mindepth 2 -type f | sort").out.split() == [
        f"docs/notes/{new}/draft.txt",
        f"docs/notes/{new}/raw.md",
    ]


def test_move_merges_with_both_features_own_text(machine):
    repo = machine.managed()
    for name in "xy":
        machine.sh(repo, f"git checkout -qb feat/{name}")
        work(machine, repo, name)
        write(repo / f"docs/notes/{name}/raw.md", machine.notes(repo, name) + f"Mine on {name}.\n")
    assert machine.run("move", "y", "x", "--json", cwd=repo).json["merged"]
    work(machine, repo, "later on y")
    assert filed(machine, repo) == {"x": ["x", "y", "later on y"]}
    assert machine.notes(repo, "x").endswith("Mine on x.\n\nMine on y.\n")
    assert not (repo / "docs/notes/y").exists()
    assert "Did you mean 'x'?" in machine.run("move", "xx", "z", cwd=repo, code=1).err


def test_move_refiles_one_session_with_its_commits(machine):
    repo = machine.managed(branch="feat/x")
    work(machine, repo, "stays")
    moving = (
        Session(machine, repo).prompt("goes").bash("git commit -q --allow-empty -m Goes").stop()
    )
    machine.run("move", "x", "side", "--session", "nobody", cwd=repo, code=1)
    machine.run("move", "x", "side", "--session", moving.id[:8], cwd=repo)
    work(machine, repo, "goes too", moving)
    assert filed(machine, repo) == {"x": ["stays"], "side": ["goes", "goes too"]}
    assert machine.subjects(repo, "side") == ["Goes"]
    assert "goes" not in machine.notes(repo, "x").lower()


BRANCHES = st.sampled_from(["main", "feat/a", "feat/b"])
TURNS = st.lists(
    st.tuples(
        st.integers(0, 1),
        st.lists(BRANCHES | st.sampled_from(["edit", "commit", "drain"]), max_size=4),
    ),
    min_size=1,
    max_size=5,
)


@settings(max_examples=15)
@given(turns=TURNS)
def test_any_work_is_filed_by_the_rules_whenever_the_worker_runs(machine, turns):
    repo = machine.managed(f"repo{len(list(machine.home.iterdir()))}")
    machine.sh(repo, "git branch feat/a; git branch feat/b; echo '*.py' >>.git/info/exclude")
    machine.hold_worker()
    sessions = [Session(machine, repo), Session(machine, repo)]
    feature, expected, commits = "session", {}, {}
    for number, (who, actions) in enumerate(turns):
        session, edited, committed = sessions[who].prompt(str(number)), None, []
        for action in actions:
            if action == "edit":
                session.edit("a.py")
                edited = feature
            elif action == "commit":
                subject = f"c{len(commits)}"
                session.bash(f"git commit -q --allow-empty -m {subject}")
                commits[subject] = (feature, session.id)
                committed.append(feature)
            elif action == "drain":
                machine.features(repo)
            else:
                session.bash(f"git checkout -q {action}")
                feature = "session" if action == "main" else action[-1]
        session.stop()
        for name in set(committed) or {edited or feature}:
            expected.setdefault(name, []).append(str(number))
    assert filed(machine, repo) == expected
    assert commits == {
        commit["subject"]: (name.partition("-")[0], commit["session"])
        for name in machine.features(repo)
        for commit in machine.show(repo, name)["commits"]
    }


def test_a_manual_recording_follows_a_move(machine):
    repo = machine.managed()
    machine.run("start", "one", cwd=repo)
    work(machine, repo, "first")
    machine.run("move", "one", "two", cwd=repo)
    assert '"feature": "two"' in (repo / "docs/notes/.state.json").read_text()
    assert machine.run("stop", "--json", cwd=repo).json == {"stopped": "two"}

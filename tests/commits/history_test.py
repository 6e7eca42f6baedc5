"""With git alone: every way of making, rewriting and moving commits, with hooks on and off."""

import os
import shutil

import pytest

from sessrec.record.commits import catchup
from tests.support.machine import Session, write


@pytest.fixture(params=["hooks on", "hooks off"])
def repo(request, machine):
    path = machine.managed(branch="feat/x")
    if request.param == "hooks off":
        os.environ["SESSREC_DISABLE"] = "1"
    return path


def agent_commit(machine, repo, message, file):
    """Returns the session's id."""
    hooks = os.environ.pop("SESSREC_DISABLE", "0")
    session = (
        Session(machine, repo)
        .prompt(f"make {message}")
        .edit(file, "".join(f"{message} line {n}\n" for n in range(10)))
    )
    session.bash(f"git add -A; git commit -qm '{message}'", SESSREC_DISABLE=hooks).stop()
    os.environ["SESSREC_DISABLE"] = hooks
    return session.id


def recorded_commits(machine, repo, feature="x"):
    return [(c["subject"], c["session"]) for c in machine.show(repo, feature)["commits"]]


def assert_current(machine, repo, span="main..feat/x"):
    recorded = {commit["sha"] for commit in machine.show(repo, "x")["commits"]}
    assert recorded == set(machine.sh(repo, f"git rev-list {span}").out.split())


def move_main_on(machine, repo):
    machine.sh(repo, "git checkout -q main")
    machine.commit(repo, "trunk moves")
    machine.sh(repo, "git checkout -q feat/x")


@pytest.mark.parametrize("drained_between", [True, False])
def test_amend_replaces_the_checkpoint_and_keeps_its_link(machine, repo, drained_between):
    machine.hold_worker()
    session = agent_commit(machine, repo, "Draft", "a.py")
    for message in ("Better", "Best"):
        if drained_between:
            machine.flush()
        machine.sh(repo, f"git commit -q --amend -m {message}")
    assert recorded_commits(machine, repo) == [("Best", session)]
    assert_current(machine, repo)
    assert "> Draft" not in machine.notes(repo, "x")


@pytest.mark.parametrize("flags", ["", "--apply", "-i"])
def test_rebase(machine, repo, flags):
    first = agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two")
    move_main_on(machine, repo)
    machine.sh(repo, f"git rebase -q {flags} main", GIT_SEQUENCE_EDITOR="true")
    assert recorded_commits(machine, repo) == [("One", first), ("Two", None)]
    assert_current(machine, repo)
    assert machine.subjects(repo, machine.trunk_feature(repo)) == ["trunk moves"]


@pytest.mark.parametrize("verb", ["squash", "fixup"])
def test_an_interactive_squash(machine, repo, verb):
    session = agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two", "b.py")
    machine.commit(repo, "Three", "c.py")
    editor = f"sed -i.bak 2s/pick/{verb}/"
    machine.sh(repo, "git rebase -qi main", GIT_SEQUENCE_EDITOR=editor, GIT_EDITOR="true")
    assert recorded_commits(machine, repo) == [("One", session), ("Three", None)]
    assert_current(machine, repo)
    assert list(machine.features(repo)) == ["x"]


@pytest.mark.parametrize("ending", ["--abort", "--skip", "--continue"])
def test_a_rebase_with_a_conflict(machine, repo, ending):
    machine.commit(repo, "Clean", "a.py")
    machine.commit(repo, "Clashes", "README.md")
    machine.sh(repo, "git checkout -q main")
    machine.commit(repo, "trunk", "README.md")
    machine.sh(repo, "git rebase main feat/x", code=1)
    assert machine.subjects(repo, "x") == ["Clean", "Clashes"]
    machine.sh(repo, f"echo both >README.md; git add -A; git rebase {ending}", GIT_EDITOR="true")
    if ending != "--skip":
        assert_current(machine, repo)
    assert machine.subjects(repo, "x")[0] == "Clean"
    assert machine.subjects(repo, machine.trunk_feature(repo)) == ["trunk"]


def test_cherry_pick_and_revert_belong_to_the_branch_they_are_made_on(machine, repo):
    machine.commit(repo, "Original")
    move_main_on(machine, repo)
    machine.sh(
        repo,
        "git checkout -q main; git cherry-pick feat/x; git checkout -qb fix/y; git revert"
        " --no-edit HEAD",
    )
    assert machine.subjects(repo, "x") == ["Original"]
    assert machine.subjects(repo, machine.trunk_feature(repo)) == ["trunk moves", "Original"]
    assert machine.subjects(repo, "y") == ['Revert "Original"']


@pytest.mark.parametrize("message", ["--no-edit", "-m Ship"])
def test_a_merge_is_filed_under_its_feature_and_a_merge_of_main_under_the_branch(
    machine, repo, message
):
    machine.commit(repo, "Work")
    machine.sh(repo, "git checkout -qb feat/y main")
    machine.commit(repo, "Other")
    machine.sh(
        repo, f"git checkout -q main; git merge -q --no-ff {message} feat/x; git branch -qd feat/x"
    )
    machine.sh(repo, f"git checkout -q feat/y; git merge -q {message} main")
    assert machine.features(repo) == {"x": (0, 2), "y": (0, 2)}
    assert " Merge `" in machine.notes(repo, "x")


def test_a_fast_forward_makes_no_checkpoint(machine, repo):
    machine.commit(repo, "Work")
    machine.sh(repo, "git checkout -q main; git merge -q feat/x")
    assert machine.features(repo) == {"x": (0, 1)}


def test_a_squash_merge_made_here(machine, repo):
    agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two")
    move_main_on(machine, repo)
    machine.sh(
        repo,
        "git checkout -q main; git merge -q --squash feat/x; git commit -qm All; git branch -qD"
        " feat/x",
    )
    commits = machine.show(repo, "x")["commits"]
    assert [(c["subject"], c["inferred"]) for c in commits] == [
        ("One", False),
        ("Two", False),
        ("All", True),
    ]


@pytest.fixture
def host(machine, repo):
    """A colleague's clone, standing in for the host too."""
    machine.sh(
        repo,
        "git init -q --bare ~/origin; git remote add origin ~/origin; git push -qu origin main",
    )
    machine.sh(
        machine.home,
        "git clone -q origin host; cd host; git config user.email other@example.invalid",
    )
    return machine.home / "host"


@pytest.mark.parametrize("pull", ["--ff-only", "--no-rebase --no-edit", "--rebase"])
def test_other_peoples_commits_are_not_checkpoints(machine, repo, host, pull):
    machine.sh(repo, "git checkout -q main")
    machine.commit(host, "Theirs")
    machine.sh(
        host, "git checkout -qb side; git commit -q --allow-empty -m Side; git checkout -q main"
    )
    machine.sh(host, "git merge -q --no-ff --no-edit side; git push -q")
    if pull != "--ff-only":
        machine.commit(repo, "Mine")
    machine.sh(repo, f"git pull -q {pull}")
    recorded = {
        c["sha"] for name in machine.features(repo) for c in machine.show(repo, name)["commits"]
    }
    assert recorded == set(machine.sh(repo, "git rev-list origin/main..main").out.split())


@pytest.mark.parametrize("touched_up", [False, True])
def test_a_squash_merge_pulled_from_the_host(machine, repo, host, touched_up):
    agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two", "b.py")
    machine.sh(repo, "git push -q origin feat/x")
    machine.flush()
    machine.commit(host, "Unrelated", "c.py")
    tweak = "echo reviewed >>a.py; git add -A;" * touched_up
    machine.sh(
        host,
        f"git fetch -q; git merge -q --squash origin/feat/x; {tweak} git commit -qm 'Feature (#1)'",
    )
    machine.commit(host, "Later", "a.py")
    machine.sh(host, "git push -q origin main :feat/x")
    machine.sh(repo, "git checkout -q main; git branch -qD feat/x; git pull -q --prune")
    assert machine.subjects(repo, "x") == ["One", "Two", "Feature (#1)"]
    assert list(machine.features(repo)) == ["x"]
    assert "Squash merge (inferred)" in machine.notes(repo, "x")


def test_commits_on_a_deleted_branch_a_detached_head_and_a_removed_worktree(machine, repo):
    machine.hold_worker()
    machine.commit(repo, "Deleted")
    machine.sh(repo, "git checkout -q --detach main; git branch -qD feat/x")
    machine.commit(repo, "Detached")
    machine.sh(repo, "git checkout -q main; git worktree add -q ../tree -b feat/y")
    machine.commit(machine.home / "tree", "Aside")
    machine.sh(repo, "git worktree remove ../tree")
    names = ("x", machine.trunk_feature(repo), "y")
    assert [machine.subjects(repo, name) for name in names] == [
        ["Deleted"],
        ["Detached"],
        ["Aside"],
    ]


def test_a_stamped_head_finds_a_commit_that_no_reflog_has(machine):
    repo, tree = machine.managed(), machine.home / "tree"
    machine.hold_worker()
    machine.sh(repo, f"git worktree add -q {tree} -b feat/x")
    session = Session(machine, repo, cwd=tree).prompt("go").edit("a.py")
    session.bash("git add -A; git commit -qm Lost", SESSREC_DISABLE="1").stop()
    machine.sh(repo, f"git worktree remove {tree}; git branch -qD feat/x")
    assert recorded_commits(machine, repo) == [("Lost", session.id)]


def test_hooks_alone_suffice_where_there_is_no_reflog(machine):
    repo = machine.managed()
    machine.sh(
        repo, "git config core.logAllRefUpdates false; rm -r .git/logs; git checkout -qb feat/x"
    )
    machine.commit(repo, "One")
    machine.sh(
        repo,
        "git commit -q --amend -m Two; git checkout -q main; git merge -q --no-ff --no-edit feat/x",
    )
    assert machine.subjects(repo, "x") == ["Two", "Merge branch 'feat/x'"]


def test_commits_from_before_the_first_sync_are_not_checkpoints(machine):
    repo = machine.repo()
    machine.commit(repo, "Earlier")
    machine.run("add", repo)
    machine.commit(repo, "Later", hooks=False)
    assert machine.subjects(repo, machine.trunk_feature(repo)) == ["Later"]


def test_a_moved_repo_keeps_its_record(machine, repo):
    machine.hold_worker()
    machine.commit(repo, "Before")
    moved = repo.rename(machine.home / "moved")
    machine.commit(moved, "After")
    assert machine.subjects(moved, "x") == ["Before", "After"]
    assert "> After" in machine.notes(moved, "x")
    assert not repo.exists()


def test_a_copy_gets_a_record_of_its_own(machine, repo):
    machine.commit(repo, "Original")
    machine.flush()
    machine.wait_until_idle()
    copy = shutil.copytree(repo, machine.home / "copy")
    machine.commit(copy, "Unlisted")
    machine.run("add", copy)
    machine.commit(copy, "Copied")
    assert (machine.subjects(repo, "x"), machine.subjects(copy, "x")) == (["Original"], ["Copied"])
    assert "> Copied" not in machine.notes(repo, "x")
    assert "> Original" in "".join(f.read_text() for f in copy.glob("docs/notes/x/*.md"))


@pytest.mark.parametrize("same_project", [True, False])
def test_a_new_clone_in_the_old_place(machine, same_project):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "Work")
    machine.flush()
    machine.wait_until_idle()
    repo.rename(machine.home / "old")
    machine.sh(machine.home, "git clone -q old repo" if same_project else "git init -q repo")
    shutil.rmtree(machine.home / "old")
    machine.run("sync")
    machine.flush()
    assert (repo / "docs/notes/x/raw.md").exists() == same_project


def test_notes_come_back_after_git_clean(machine, repo):
    machine.commit(repo, "Work")
    file = repo / "docs/notes/x/raw.md"
    text = write(file, machine.notes(repo, "x") + "My own words.\n").read_text()
    machine.flush()
    machine.wait_until_idle()
    machine.sh(repo, "git clean -qfdx")
    assert not file.exists()
    assert machine.notes(repo, "x") == text


def test_a_squash_by_reset_soft(machine, repo):
    session = agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two")
    machine.sh(repo, "git reset -q --soft main; git commit -qm Both")
    assert recorded_commits(machine, repo) == [("Both", session)]


def test_a_moved_repo_takes_its_record_back_from_a_copy(machine):
    repo = machine.managed(branch="feat/x")
    copy, moved = shutil.copytree(repo, machine.home / "copy"), repo.rename(machine.home / "moved")
    for checkout in (copy, moved):
        machine.commit(checkout, checkout.name)
        machine.wait_until_idle()
    assert "> moved" in machine.notes(moved, "x")


def test_a_rebase_that_finishes_in_the_middle_of_a_drain(machine, monkeypatch):
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    os.environ["SESSREC_DISABLE"] = "1"
    session = agent_commit(machine, repo, "One", "a.py")
    machine.commit(repo, "Two", "b.py")
    read_reflogs = catchup.read_reflogs

    def then_rebase(context):
        monkeypatch.setattr(catchup, "read_reflogs", read_reflogs)
        caught = read_reflogs(context)
        machine.sh(repo, "git rebase -qi main", GIT_SEQUENCE_EDITOR="sed -i.bak 2s/pick/fixup/")
        return caught

    monkeypatch.setattr(catchup, "read_reflogs", then_rebase)
    machine.flush()
    assert recorded_commits(machine, repo) == [("One", session)]

"""`import` finds the commits that carry a transcript's lines, though no agent ran git."""

import time

import pytest

from tests.support.journals import go_back_to_journal_format_1
from tests.support.machine import write
from tests.support.transcripts import Transcript

LINES = "".join(f"price_{n} = round_to_cents(amount_{n})\n" for n in range(4))
COMMIT = "git add -A; git commit -qm"


def transcript_that_writes(repo):
    arguments = {"file_path": f"{repo}/a.py", "old_string": "", "new_string": LINES}
    transcript = Transcript(repo, start=time.time() - 600)
    return transcript.prompt("round prices").call("Edit", arguments).say("Done.")


def the_match(machine, repo):
    [match] = machine.run("why", "a.py:1", "--json", cwd=repo).json["matches"]
    return [turn["prompt"] for turn in match["turns"]], match["inferred"]


@pytest.fixture
def repo(machine):
    """With a past from before sessrec."""
    path = machine.repo()
    write(path / "a.py", LINES)
    return path


def import_into(machine, repo, transcript):
    machine.run("add", repo)
    transcript.save(machine)
    machine.run("import")


@pytest.mark.parametrize(
    ("afterwards", "subject"),
    [
        (":", "Mine"),
        ("git checkout -q main; git commit -q --allow-empty -m on; git rebase main feat/x", "Mine"),
        (
            f"git checkout -q main; git merge --squash feat/x; {COMMIT} All; git branch -D feat/x",
            "All",
        ),
        ("git checkout -q main; git branch -D feat/x", "Mine"),
    ],
    ids=["kept", "rebased", "squashed", "deleted"],
)
def test_a_hand_commit_is_filed_with_its_turn(machine, repo, afterwards, subject):
    past = f"@{int(time.time()) - 300} +0000"  # Or the reflog might bring it in.
    dates = {"GIT_AUTHOR_DATE": past, "GIT_COMMITTER_DATE": past}
    machine.sh(repo, f"git checkout -qb feat/x; {COMMIT} Mine; {afterwards}", **dates)
    transcript = transcript_that_writes(repo)
    import_into(machine, repo, transcript)
    machine.run("import")
    assert machine.features(repo) == {"x": (1, 1)}
    [commit] = machine.show(repo, "x")["commits"]
    assert (commit["subject"], commit["session"]) == (subject, transcript.session)


def test_other_commits_stay_out(machine, repo):
    machine.sh(repo, f"{COMMIT} Theirs --author 'Other <other@example.invalid>'")
    machine.commit(repo, "Mine, with no recorded line")
    import_into(machine, repo, transcript_that_writes(repo))
    assert machine.features(repo) == {"x": (1, 0)}


def test_stock_lines_in_a_later_file_of_the_users_bring_no_commit_in(machine, repo):
    machine.sh(repo, f"{COMMIT} Mine")
    own_lines = "".join(f"my_own_line_{n} = typed_by_hand({n})\n" for n in range(20))
    write(repo / "b.py", LINES + own_lines)
    machine.sh(repo, f"{COMMIT} Later")
    import_into(machine, repo, transcript_that_writes(repo))
    assert machine.subjects(repo, "x") == ["Mine"]
    lines = machine.run("blame", "b.py", "--json", cwd=repo).json["lines"]
    assert {line["turn"] for line in lines} == {None}


def test_a_failed_edit_wrote_nothing(machine, repo):
    machine.sh(repo, f"{COMMIT} Mine")
    arguments = {"file_path": f"{repo}/a.py", "old_string": "", "new_string": LINES}
    transcript = Transcript(repo).prompt("try").call("Edit", arguments, "No.", error=True)
    import_into(machine, repo, transcript)
    assert machine.features(repo) == {"x": (1, 0)}


def test_a_subagent_that_is_only_in_progress_records(machine, repo):
    machine.sh(repo, f"{COMMIT} Mine")
    transcript = Transcript(repo, start=time.time() - 900).prompt("delegate it")
    task = {"type": "tool_use", "id": "toolu_task", "name": "Task", "input": {"prompt": "round"}}
    transcript.assistant(task)
    for record in transcript_that_writes(repo).records[1:]:
        data = {"type": "agent_progress", "agentId": "a1", "message": record}
        transcript.add("progress", "", data=data, parentToolUseID="toolu_task")
    import_into(machine, repo, transcript)
    assert the_match(machine, repo) == (["delegate it"], False)


def test_import_adds_hashes_to_turns_from_before_there_were_any(machine, repo):
    transcript = transcript_that_writes(repo)
    import_into(machine, repo, transcript)
    machine.sh(repo, f"git checkout -qb feat/x; {COMMIT} Mine")
    machine.run("move", "x", "prices", cwd=repo)
    go_back_to_journal_format_1(machine)
    assert the_match(machine, repo) == (["round prices"], True)
    machine.run("import")
    assert the_match(machine, repo) == (["round prices"], False)
    assert machine.features(repo) == {"prices": (1, 1)}
    assert machine.show(repo, "prices")["turns"][0]["edits"] == ["a.py"]


def test_import_brings_no_hashes_back_after_a_forget(machine, repo):
    transcript = transcript_that_writes(repo)
    import_into(machine, repo, transcript)
    machine.run("forget", "--session", transcript.session, "--yes", cwd=repo)
    go_back_to_journal_format_1(machine)
    machine.run("import")
    assert machine.query("SELECT * FROM edit_lines") == []
    assert machine.features(repo) == {}

"""Each line goes to the turn that wrote it, whatever happened to it on the way to a commit."""

import pytest

from tests.support.machine import Session, write

BY_HAND = "written_by_hand = 'no agent was here'\n"
COMMIT = "git add -A; git commit -qm"


def block(name, length=4):
    return "".join(f"{name}_value_{n} = compute_the_{name}({n})\n" for n in range(length))


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x")


@pytest.fixture
def session(machine, repo):
    return Session(machine, repo)


@pytest.fixture
def writers(machine, repo):
    """For each line of a file, the prompt of its turn or None. `why` and `blame` must agree."""

    def of_file(name):
        prompts = {}
        for match in machine.run("why", name, "--json", cwd=repo, code=None).json["matches"]:
            prompts |= {turn["id"]: turn["prompt"] for turn in match["turns"]}
        lines = machine.run("blame", name, "--json", cwd=repo).json["lines"]
        assert {line["turn"] for line in lines} - {None} == set(prompts)
        return [prompts.get(line["turn"]) for line in lines]

    return of_file


def test_two_turns_and_a_hand_edit_in_one_commit(machine, repo, session, writers):
    first, second = block("first", 1), block("second", 1)
    session.prompt("one").edit("a.py", first).stop()
    session.prompt("two").edit("a.py", first + second).stop()
    write(repo / "a.py", first + second + BY_HAND)
    assert writers("a.py") == ["one", "two", None]
    machine.sh(repo, f"{COMMIT} All")
    assert writers("a.py") == ["one", "two", None]

    [match] = machine.run("why", "a.py:3", "--json", cwd=repo).json["matches"]
    assert (match["subject"], match["turns"]) == ("All", [])
    assert "no recorded turn" in machine.run("why", "a.py:3", cwd=repo).out.lower()
    [commit] = machine.show(repo, "x")["commits"]
    assert (len(commit["turns"]), commit["sessions"]) == (2, [session.id])


def test_a_stash_around_a_hand_commit_of_the_same_file(machine, repo, session, writers):
    write(repo / "conf.txt", "name = app\n")
    machine.sh(repo, f"{COMMIT} Conf")
    session.prompt("set it").edit("conf.txt", "name = app\nretries = 5\n").stop()
    machine.sh(repo, "git stash -q; git checkout -qb fix/y; echo 'port = 80' >>conf.txt")
    machine.sh(repo, f"{COMMIT} Port")
    assert writers("conf.txt") == [None, None]
    machine.sh(repo, f"git checkout -q feat/x; git stash pop -q; {COMMIT} Retries")
    assert writers("conf.txt") == [None, "set it"]
    assert machine.show(repo, "y")["commits"][0]["turns"] == []


def test_a_cherry_pick_to_a_release_branch(machine, repo, session, writers):
    session.prompt("fix it").edit("a.py", block("fix")).bash(f"{COMMIT} Fix").stop()
    machine.sh(repo, "git checkout -qb release main; git commit -q --allow-empty -m Version")
    machine.sh(repo, "git cherry-pick feat/x")
    assert writers("a.py") == ["fix it"] * 4


def test_a_file_in_a_submodule_that_is_not_listed(machine, repo, session, writers):
    machine.repo("lib")
    machine.sh(repo, "git -c protocol.file.allow=always submodule -q add ../lib vendor/lib")
    session.prompt("add a clock").edit("vendor/lib/clock.py", block("clock")).stop()
    assert writers("vendor/lib/clock.py") == ["add a clock"] * 4
    machine.sh(repo / "vendor/lib", f"{COMMIT} Clock")
    assert writers("vendor/lib/clock.py") == ["add a clock"] * 4


def test_a_reword_that_runs_no_hooks(machine):
    machine.install("git")
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("write a").edit("a.py", block("a")).bash(f"{COMMIT} Old").stop()
    machine.commit(repo, "Later")
    old = machine.sh(repo, "git rev-list main..").out.split()
    machine.flush()
    machine.sh(repo, "git history reword HEAD~1", GIT_EDITOR="echo New >")
    [match] = machine.run("why", "a.py:1", "--json", cwd=repo).json["matches"]
    assert (match["subject"], match["turns"][0]["prompt"]) == ("New", "write a")
    assert machine.subjects(repo, "x") == ["New", "Later"]
    assert [sha for sha in old if sha[:7] in machine.notes(repo, "x")] == []


@pytest.mark.parametrize("is_its_own_commit", [False, True])
def test_a_formatter(machine, repo, session, writers, is_its_own_commit):
    long_line = "total = add_up(first_price,second_price,currency='EUR')\n"
    session.prompt("add up").edit("a.py", long_line + "names = [\n 'alpha',\n 'omega'\n]\n").stop()
    if is_its_own_commit:
        machine.sh(repo, f"{COMMIT} Add")
    split = 'total = add_up(\n    first_price,\n    second_price,\n    currency="EUR",\n)\n'
    write(repo / "a.py", split + 'names = ["alpha", "omega"]\n' + BY_HAND)
    machine.sh(repo, f"{COMMIT} Formatted")
    assert writers("a.py") == ["add up"] * 6 + [None]


def test_a_block_that_is_moved_to_another_file(machine, repo, session, writers):
    session.prompt("write both").edit("a.py", block("stays") + block("moves")).stop()
    machine.sh(repo, f"{COMMIT} Both")
    write(repo / "a.py", block("stays"))
    write(repo / "b.py", BY_HAND + block("moves"))
    machine.sh(repo, f"{COMMIT} Move")
    assert writers("b.py") == [None] + ["write both"] * 4


def test_a_turn_whose_lines_are_split_between_commits(machine, repo, session, writers):
    session.prompt("write both").edit("a.py", block("first") + block("second")).stop()
    for content in (block("first"), block("first") + block("second")):
        write(repo / "a.py", content)
        machine.sh(repo, f"{COMMIT} Half")
    assert writers("a.py") == ["write both"] * 8
    assert [len(commit["turns"]) for commit in machine.show(repo, "x")["commits"]] == [1, 1]


def test_lines_that_a_write_only_repeats_are_not_the_agents(machine, repo, session, writers):
    write(repo / "a.py", block("mine"))
    session.prompt("extend").edit("a.py", block("mine") + block("new", 1)).stop()
    machine.sh(repo, f"{COMMIT} All")
    assert writers("a.py") == [None] * 4 + ["extend"]


def test_a_line_that_was_committed_before_the_edit_is_not_the_agents(machine, repo, writers):
    write(repo / "a.py", block("same"))
    machine.sh(repo, f"{COMMIT} Mine; rm a.py")
    Session(machine, repo).prompt("restore").edit("a.py", block("same")).stop()
    assert writers("a.py") == [None] * 4


def test_a_stray_line_in_common_with_another_file(machine, repo, session, writers):
    session.prompt("write a").edit("a.py", block("a", 8)).stop()
    write(repo / "b.py", block("a", 1) + BY_HAND)
    machine.sh(repo, f"{COMMIT} Both")
    assert writers("b.py") == [None, None]


def test_windows_line_ends(machine, repo, session, writers):
    session.prompt("write a").edit("a.py", block("a")).stop()
    write(repo / "a.py", (block("a") + BY_HAND).replace("\n", "\r\n"))
    assert writers("a.py") == ["write a"] * 4 + [None]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.bin", "\0" + block("a")), ("yarn.lock", block("a")), ("big.py", block("a", 40_000))],
    ids=["binary", "generated", "huge"],
)
def test_files_past_the_limits_get_no_hashes(machine, repo, session, name, content):
    session.prompt("write").edit(name, content).edit("small.py", block("small")).stop()
    assert sorted(machine.show(repo, "x")["turns"][0]["edits"]) == sorted([name, "small.py"])
    assert machine.query("SELECT sum(length(hashes)) FROM edit_lines") == [(16,)]


def test_no_content_is_stored_and_forget_takes_the_hashes(machine, repo, session, writers):
    session.prompt("write").edit("a.py", block("unmistakable")).bash(f"{COMMIT} Add").stop()
    assert writers("a.py") == ["write"] * 4
    machine.wait_until_idle()
    files = [file for file in machine.data.rglob("*") if file.is_file()]
    assert [file for file in files if b"unmistakable" in file.read_bytes()] == []
    machine.run("forget", "--session", session.id, "--yes", cwd=repo)
    for table in ("edit_lines", "line_index", "commit_edits"):
        assert machine.query(f"SELECT * FROM {table}") == []
    assert writers("a.py") == [None] * 4


def test_the_failure_that_an_edit_answered(machine, repo, session):
    session.prompt("make it pass").edit("a.py", block("try", 1)).ran("pytest", 1, "boom")
    session.edit("a.py", block("try", 1) + block("fix", 1)).ran("pytest").stop()
    [before] = machine.run("why", "a.py:1", "--json", cwd=repo).json["matches"]
    [after] = machine.run("why", "a.py:2", "--json", cwd=repo).json["matches"]
    assert (before["after"], after["after"]["command"]) == (None, "pytest")
    assert "boom" in machine.run("why", "a.py:2", cwd=repo).out


@pytest.mark.parametrize("assent", ["yes", "Go on.", "ok, do it"])
def test_a_bare_yes_shows_what_it_agreed_to(machine, repo, session, assent):
    session.prompt("How do we cache prices?").stop("I would keep them for a minute. Shall I?")
    session.prompt(assent).edit("a.py", block("cache")).stop()
    out = machine.run("why", "a.py:1", cwd=repo).out
    assert "How do we cache prices?" in out
    assert "keep them for a minute" in out
    assert "How do we cache prices?" in machine.run("blame", "a.py", cwd=repo).out


def test_why_names_the_command_that_opens_the_turn(machine, repo, session):
    session.prompt("another").stop()
    session.prompt("write a").edit("a.py", block("a")).ran("ls -l").stop()
    out = machine.run("why", "a.py:1", cwd=repo).out
    command = out[out.index("sessrec show") :].split("\n")[0]
    whole = machine.run(*command.split()[1:], cwd=repo).out
    assert ("write a" in whole, "ls -l" in whole, "another" in whole) == (True, True, False)


def test_blame_shows_the_file_and_then_the_prompts(machine, repo, session):
    session.prompt("write \x1b[2J a").edit("a.py", block("a", 2)).stop()
    write(repo / "a.py", block("a", 2) + BY_HAND)
    out = machine.run("blame", "a.py", cwd=repo).out
    assert out.index("a_value_0") < out.index("written_by_hand") < out.index("write ")
    assert "\x1b" not in out
    assert "no file" in machine.run("blame", "b.py", cwd=repo, code=1).err


def test_blame_keeps_the_lines_of_the_turns_between_two_dates(machine, repo, session):
    session.prompt("write a").edit("a.py", block("a", 2)).stop()
    write(repo / "a.py", block("a", 2) + BY_HAND)

    def numbers(*dates):
        lines = machine.run("blame", "a.py", "--json", *dates, cwd=repo).json["lines"]
        return [line["line"] for line in lines]

    assert numbers() == [1, 2, 3]
    assert numbers("--since", "1d") == [1, 2]
    assert numbers("--until", "2d") == []

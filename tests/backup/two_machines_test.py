"""Two laptops that stay in step by swapping backups."""

import gzip
import itertools
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sessrec.record.backup.identity import plain_remote
from tests.support.laptops import Laptop, swap
from tests.support.machine import write

NOTHING = {"turns": 0, "commits": 0, "texts": 0, "memories": 0, "moves": 0}


def news(result):
    return {key: result[key] for key in NOTHING}


def append(file, text):
    file.write_text(file.read_text() + text)


def test_the_record_arrives_whole_and_once(one, two):
    one.turn("Round the prices", branch="feat/x")
    one.commit(one.shop, "Round", file="other.txt")
    one.flush()
    append(one.raw("x"), "My own thoughts.\n")
    two.turn("Something else", session="t", branch="feat/y")
    file = one.backup()
    assert file.stat().st_mode & 0o777 == 0o600
    expected = NOTHING | {"turns": 1, "commits": 1, "texts": 1}
    assert news(two.restore(file, "--dry-run")) == expected
    assert two.record() == {"y": ["Something else"]}
    assert news(two.restore(file)) == expected
    notes = two.raw("x").read_text()
    renumbered = re.sub("turn([ -])1", r"turn\g<1>2", one.raw("x").read_text())
    assert notes.partition("sessrec:end")[0] == renumbered.partition("sessrec:end")[0]
    assert notes.endswith("My own thoughts.\n")
    assert two.show(two.shop, "y")["turns"][0]["id"] == 1
    assert news(two.restore(file)) == NOTHING
    assert news(one.restore(file)) == NOTHING
    assert two.raw("x").read_text() == notes
    two.sh(two.shop, f"git stash -uq; git fetch -q {one.shop} feat/x; git checkout -q FETCH_HEAD")
    [match] = two.run("why", "code.txt:1", "--json", cwd=two.shop).json["matches"]
    assert [turn["prompt"] for turn in match["turns"]] == ["Round the prices"]
    assert two.run("search", "prices", "--json", cwd=two.shop).json["hits"]


def test_text_written_apart_is_joined_and_a_secret_stays_at_home(one, two):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    one.turn("Go", branch="feat/x")
    one.flush()
    append(one.raw("x"), f"Shared, with {secret}\n")
    swap(one, two)
    assert secret.encode() not in gzip.decompress(one.backup().read_bytes())
    append(one.raw("x"), "\nFrom one.\n")
    append(two.raw("x"), "\nFrom two.\n")
    old = two.backup("old.sessrec")
    swap(one, two)
    for laptop in (one, two):
        text = laptop.raw("x").read_text()
        assert [text.count(part) for part in ("Shared", "From one.", "From two.")] == [1, 1, 1]
    write(two.raw("x"), two.raw("x").read_text().replace("From two.", "Reworded."))
    swap(one, two)
    one.restore(old)
    text = one.raw("x").read_text()
    assert (secret in text, "Reworded." in text, "From two." in text) == (True, True, False)


def test_memories_travel_and_a_deleted_one_stays_deleted(one, two):
    for laptop, text in ((one, "Tabs."), (two, "Spaces.")):
        laptop.run("add", laptop.shop, "--profile", "default", "--profile", "memory")
        write(laptop.shop / ".claude/memory/style.md", text)
    write(one.shop / ".claude/memory/tests.md", "Run make.")
    swap(one, two)
    for laptop in (one, two):
        texts = sorted(file.read_text() for file in laptop.shop.glob(".claude/memory/*.md"))
        assert texts == ["Run make.", "Spaces.", "Tabs."]
    (two.shop / ".claude/memory/tests.md").unlink()
    swap(one, two)
    assert not (two.shop / ".claude/memory/tests.md").exists()


def test_a_forgotten_string_is_erased_from_work_that_only_the_other_had(one, two):
    one.turn("Use hunter-two", branch="feat/x")
    two.turn("Also hunter-two", session="t", branch="feat/x")
    old = two.backup("old.sessrec")
    result = one.run("forget", "--text", "hunter-two", "--yes")
    assert "files that you made earlier with `sessrec backup`" in result.out
    swap(one, two)
    two.restore(old)
    for laptop in (one, two):
        assert laptop.record() == {"x": ["Use [FORGOTTEN]", "Also [FORGOTTEN]"]}
        assert b"hunter-two" not in gzip.decompress(laptop.backup().read_bytes())
        assert b"hunter-two" not in (laptop.data / "journal.db").read_bytes()


def test_a_recording_takes_only_its_own_machines_work(one, two):
    one.run("start", "launch", cwd=one.shop)
    one.turn("Here")
    two.turn("There", session="t", branch="feat/y")
    swap(one, two)
    two.turn("Later", session="t")
    swap(one, two)
    assert one.record() == two.record() == {"launch": ["Here"], "y": ["There", "Later"]}


def test_a_renamed_branch_and_swapped_names(one, two):
    for name in "abc":
        one.turn(name, session=name, branch=f"feat/{name}")
    swap(one, two)
    one.sh(one.shop, "git branch -m feat/d")
    for old, new in (("a", "spare"), ("b", "a"), ("spare", "b")):
        one.run("move", old, new, cwd=one.shop)
    swap(one, two)
    one.run("rebuild")
    assert one.record() == two.record() == {"a": ["b"], "b": ["a"], "d": ["c"]}


def test_a_repo_that_is_not_here_waits_and_is_passed_on(machine, one, two, origin):
    other = machine.repo("other", commit=False)
    machine.commit(other, "Another root")
    repo = one.clone(other, "blog")
    one.turn("Write", branch="feat/x", repo=repo)
    one.run("move", "x", "post", cwd=repo)
    append(repo / "docs/notes/post/raw.md", "Mine.\n")
    assert two.restore(one.backup())["awaited"] == ["blog"]
    assert news(two.restore(one.backup())) == NOTHING
    assert two.record() == {}
    three = Laptop(machine.root / "three")
    three.restore(two.backup())
    repo = three.clone(other, "renamed")
    assert "Mine." in (repo / "docs/notes/post/raw.md").read_text()
    assert three.record(repo) == {"post": ["Write"]}


def test_repos_that_share_a_root_are_told_apart_by_their_remotes(one, two, origin):
    fork = one.clone(origin, "fork", remote="git@example.com:me/fork.git")
    one.turn("In the fork", branch="feat/x", repo=fork)
    one.turn("In the shop", session="t", branch="feat/x")
    stranger = two.clone(origin, "stranger", remote="https://example.com/them/other")
    assert two.restore(one.backup())["awaited"] == ["fork"]
    assert (two.record(), two.record(stranger)) == ({"x": ["In the shop"]}, {})
    fork = two.clone(origin, "mine", remote="https://me:pw@Example.com/me/fork/")
    assert two.record(fork) == {"x": ["In the fork"]}


@pytest.mark.parametrize(
    "url",
    ["git@h.io:a/b.git", "ssh://git@h.io:22/a/b", "https://u:p@H.io/a/b.git/", "git://h.io/a/b"],
)
def test_a_remote_is_the_same_in_any_spelling(url):
    assert plain_remote(url) == "h.io/a/b"


def test_a_forget_travels_only_as_what_it_showed(one, two):
    two.turn("Never seen there", session="t", branch="feat/y")
    one.turn("Shown", branch="feat/x")
    two.restore(one.backup())
    assert "1 turn and" in one.run("forget", "--repo", "shop", "--yes").out
    for _ in range(2):
        swap(one, two)
        assert one.record() == two.record() == {"y": ["Never seen there"]}


def test_the_cutoff_in_an_old_backup_erases_nothing(one, two):
    two.turn("Kept", branch="feat/y")
    file = one.backup()
    header, *lines, end = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    header["made_at"] *= 2
    lines.insert(0, {"type": "cutoff", "repo": "", "at": header["made_at"]})
    end["records"] += 1
    text = "".join(f"{json.dumps(line)}\n" for line in (header, *lines, end))
    file.write_bytes(gzip.compress(text.encode()))
    assert two.restore(file)["forgotten_turns"] == 0
    assert two.record() == {"y": ["Kept"]}


def test_texts_that_share_lines_stay_whole(one, two):
    one.turn("Go", branch="feat/x")
    one.flush()
    text = one.raw("x").read_text().replace("<!-- sessrec:begin", "Above.\n\n<!-- sessrec:begin")
    write(one.raw("x"), text + "\nFirst.\n\nSecond.\n\nThird.\n")
    swap(one, two)
    added = [f"## Approach {name}\n\n```\n{name}()\n\nend\n```\n\nRejected.\n" for name in "AB"]
    write(one.raw("x"), one.raw("x").read_text().replace("First.\n\n", "") + f"\n{added[0]}")
    write(two.raw("x"), two.raw("x").read_text().replace("Above.", "On top.") + f"\n{added[1]}")
    for _ in range(2):
        swap(one, two)
        ends = [laptop.raw("x").read_text().rpartition("-->")[2].strip() for laptop in (one, two)]
        assert ends[0] == ends[1]
        assert ends[0] in [
            f"Second.\n\nThird.\n\n{a}\n{b}".strip() for a, b in (added, added[::-1])
        ]
        assert "x\n\nOn top.\n\n<!--" in one.raw("x").read_text()


@pytest.mark.parametrize(("name", "commits", "is_same"), [
    ("client", False, False), ("client", True, False), ("shop", True, False), ("shop", False, True),
])  # fmt: skip
def test_a_shared_first_commit_does_not_make_two_projects_one(
    machine, origin, name, commits, is_same
):
    one, two = Laptop(machine.root / "a"), Laptop(machine.root / "b")
    theirs, ours = one.clone(origin, name), two.clone(origin)
    one.sh(theirs, "git remote remove origin")
    if commits:
        one.commit(theirs, "For the client")
        two.commit(ours, "For the shop")
    one.turn("Their prompt", branch="feat/x", repo=theirs)
    assert two.restore(one.backup())["awaited"] == ([] if is_same else [name])
    assert ("x" in two.record()) == is_same


def test_a_shallow_clone_is_known_by_its_origin(machine, origin):
    machine.commit(origin, "More")
    one, two = Laptop(machine.root / "a"), Laptop(machine.root / "b")
    one.clone(f"--depth 1 file://{origin}")
    two.clone(origin)
    one.turn("Shallow", branch="feat/x")
    two.turn("Deep", session="t", branch="feat/y")
    swap(one, two)
    assert one.record() == two.record() == {"x": ["Shallow"], "y": ["Deep"]}


NAMES = st.sampled_from("abc")
STEPS = st.tuples(
    st.integers(0, 1),
    st.sampled_from(["turn"] * 3 + ["move", "move session", "forget", "backup", "restore"] * 2),
    NAMES,
    NAMES,
)
_numbers = itertools.count()


def take_step(laptop, action, first, second, files, prompts):
    session = f"{laptop.root.name}-{first}"
    if action == "turn":
        prompts.append(f"prompt {len(prompts)}")
        laptop.turn(prompts[-1], session, "main" if second == "c" else f"feat/{second}")
    elif action == "backup":
        files.append(laptop.backup(f"{len(files)}.sessrec"))
    elif action == "restore" and files:
        laptop.restore(files[ord(first) % len(files)])
    elif action != "restore":
        before = laptop.record()
        feature = sorted(before)[ord(first) % len(before)] if before else "none"
        arguments = {
            "move": ["move", feature, second],
            "move session": ["move", feature, second, "--session", session],
            "forget": ["forget", "--feature", feature, "--yes"],
        }[action]
        laptop.run(*arguments, cwd=laptop.shop, code=None)
        for prompt in before.get(feature, []) if action == "forget" else []:
            prompts[int(prompt.split()[1])] = None


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(STEPS, min_size=14, max_size=20))
def test_any_interleaving_ends_in_the_same_record(machine, origin, steps):
    folder = machine.root / str(next(_numbers))
    laptops = Laptop(folder / "one"), Laptop(folder / "two")
    for laptop in laptops:
        laptop.clone(origin)
    files, prompts = [], []
    for which, *step in steps:
        take_step(laptops[which], *step, files, prompts)
    swap(*laptops)
    record = laptops[0].record()
    assert record == laptops[1].record()
    assert sorted(itertools.chain(*record.values())) == sorted(filter(None, prompts))
    for file in files:
        laptops[0].restore(file)
    laptops[1].run("rebuild")
    assert laptops[0].record() == laptops[1].record() == record

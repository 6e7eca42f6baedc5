"""raw.md: a readable story, in which recorded text stays text and the user's is never lost."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sessrec.record.files import document
from sessrec.render.notes import sections
from sessrec.shell.effects import is_look_around
from sessrec.views.story.steps import Step
from tests.support import work
from tests.support.machine import Session, write


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    machine.hold_worker()
    machine.commit(path, "First")
    return path


def test_a_failure_stands_beside_its_fix_and_looking_around_is_folded(machine, repo):
    session = Session(machine, repo).prompt("Fix it").ran("ls -la").ran("git status | head")
    output = "".join(f"\x1b[31mline {n}\x1b[0m\n" for n in range(100))
    session.ran("pytest", 1, output).edit("fix.py").ran("pytest").ran("make", 2, "broken").stop()
    session.prompt("And the build").ran("make", 0, "successful output").stop()
    notes = machine.notes(repo, "x").partition("\n### ")[2]
    story = [
        "`pytest`: **failed, exit 1**",
        "  line 99\n",
        "Changed `fix.py`",
        "`pytest`: **passes now**",
        "2 look-around commands",
        "ls -la",
        "And the build",
        "`make`: **passes now**",
    ]
    assert sorted(story, key=notes.index) == story
    assert ("line 59" in notes, "line 60" in notes, "successful output" in notes) == (
        False,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("command", "routine"),
    [
        ("cd src && grep -rn 'a > b' . 2>/dev/null | head -5", True),
        ("sed -n 1,5p a.py; git diff --stat", True),
        ("cat >a.py <<EOF\nx\nEOF", False),
        ("sed -i s/a/b/ a.py", False),
        ("find . -name '*.pyc' -delete", False),
        ('echo "$(rm -r build)"', False),
        ("ls && make", False),
        ("git commit -m 'ls'", False),
    ],
)
def test_only_reading_counts_as_looking_around(command, routine):
    assert is_look_around(command) == routine


HOSTILE = st.lists(
    st.sampled_from(
        [
            "`",
            "```",
            "~~~",
            "\n",
            "\r",
            "\n\n",
            "# h",
            "===",
            "---",
            "<script>",
            "</details>",
            "<!--",
            "    ",
            "\t",
            "[a](b)",
            "![a](b)",
            "[a]: b",
            "*",
            "_",
            "__a__",
            "\\",
            "&lt;",
            "> ",
            "- ",
            "1. ",
            "|a|\n|-|",
            "\x1b[2J",
            "\0",
            "\u2028",
            "\u202e",
            "\x85",
            "\n<!-- sessrec:end 00000000 -->\n",
            "\n<!-- sessrec:begin -->\n",
            "word",
            " ",
        ]
    ),
    max_size=8,
).map(lambda parts: f"{''.join(parts)}.")


def rendered(text):
    """What an agent wrote is rendered, and has tests of its own."""
    kinds = [
        ("prompt", "ok"),
        ("command", "failed"),
        ("edit", "ok"),
        ("edit", "failed"),
        ("prompt", "ok"),
        ("question", "ok"),
        ("command", "declined"),
        ("end", "ok"),
    ]
    steps = [
        Step(k, f"{text};" if k == "command" else text, text, text, s, 1, None, 0) for k, s in kinds
    ]
    turn = work.turn(steps, session=text, branches=[text])
    commit = work.commit(text, body=text, author=text, branch=text, files=[text], projects=[text])
    return "\n".join((sections.of_turn(turn), sections.of_commit(commit)))


def structure(markdown):
    """Every element but those that only hold text."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    flat = [inner for token in tokens for inner in token.children or [token]]
    plain = (
        "text",
        "softbreak",
        "hardbreak",
        "code_inline",
        "fence",
        "paragraph_open",
        "paragraph_close",
    )
    return [(token.type, token.level) for token in flat if token.type not in plain]


@settings(max_examples=500)
@given(HOSTILE)
def test_recorded_text_cannot_change_the_structure(text):
    markdown = rendered(text)
    assert structure(markdown) == structure(rendered("harmless"))
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u202e]", markdown)
    own = document.Document(b"# Title\n\n", b"Mine.\n")
    parsed = document.parse(document.compose(own, markdown.encode()))
    assert (parsed.before, parsed.after, parsed.edited) == (own.before, own.after, False)


def test_recorded_escapes_never_reach_a_terminal(machine, repo):
    nasty = "\x1b]0;title\x07\x9b2J [bold]"
    Session(machine, repo).prompt(nasty).ran(nasty, 1, nasty).edit(nasty).stop(nasty)
    machine.commit(repo, nasty)
    for words in (("show", "x"), ("show", "x", "--json"), ("log",)):
        assert not re.search("[\x1b\x07\x9b]", machine.run(*words, cwd=repo).out)
    assert machine.show(repo, "x")["turns"][0]["prompt"] == nasty


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_text_above_and_below_stays_in_place(machine, repo, newline):
    file = repo / "docs/notes/x/raw.md"
    title, _, rest = machine.notes(repo, "x").encode().partition(b"\n\n")
    above, below = title + b", reworded\n\nAbove, caf\xe9.\n\n", b"Below, with no final newline"
    write(file, b"\xef\xbb\xbf" + (above + rest + below).replace(b"\n", newline))
    machine.commit(repo, "Second")
    machine.flush()
    assert file.read_bytes().startswith(b"\xef\xbb\xbf" + above.replace(b"\n", newline))
    assert file.read_bytes().endswith(below)
    assert file.read_bytes().count(b"> Second") == 1
    assert [path.name for path in file.parent.iterdir()] == ["raw.md"]


@pytest.mark.parametrize("markers", ["begin", "end", "begin|end"])
def test_deleting_the_markers_does_not_make_the_record_the_users_text(machine, repo, markers):
    Session(machine, repo).prompt("A private question").edit("a.py").stop()
    file = write(repo / "docs/notes/x/raw.md", machine.notes(repo, "x") + "Mine.\n")
    whole = machine.notes(repo, "x")
    edited = write(file, re.sub(f"<!-- sessrec:({markers}).*\n", "", whole)).read_text()
    assert machine.notes(repo, "x") == whole
    assert [saved.read_text() for saved in file.parent.glob("raw.edited-*.md")] == [edited]
    assert machine.query("SELECT before, after FROM notes") == [
        (b"# Raw session notes: x\n\n", b"Mine.\n")
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("> First", "> First MINE"),
        ("generated. -->", "generated. --> MINE"),
        (r"<!-- sessrec:end.*", "MINE"),
        (r"<!-- sessrec:begin.*", "MINE"),
    ],
)
def test_an_edit_inside_is_saved_beside_the_file_and_survives_git_clean(machine, repo, old, new):
    file = repo / "docs/notes/x/raw.md"
    edited = write(file, re.sub(old, new, machine.notes(repo, "x"))).read_text()
    machine.commit(repo, "Second")
    assert machine.notes(repo, "x").count("> First") == 1
    for _ in range(2):
        assert [saved.read_text() for saved in file.parent.glob("raw.edited-*.md")] == [edited]
        assert machine.status(repo) == ""
        machine.sh(repo, "git clean -qfdx")
        machine.flush()


def test_notes_follow_a_new_notes_dir(machine, repo):
    write(repo / "docs/notes/x/raw.md", machine.notes(repo, "x") + "Mine.\n")
    machine.configure(machine.config.read_text() + 'notes_dir = ".journal"\n')
    machine.run("sync")
    assert (repo / ".journal/x/raw.md").read_text().endswith("Mine.\n")
    assert (list(repo.glob("docs/notes/x")), machine.status(repo)) == ([], "")


def test_notes_stay_hidden_when_the_ignore_lines_are_gone(machine, repo):
    write(repo / ".git/info/exclude", ".claude\n")
    assert "> First" in machine.notes(repo, "x")
    assert machine.status(repo) == ""


@pytest.mark.parametrize("link", ["docs", "docs/notes/x", "docs/notes/x/raw.md"])
def test_a_tracked_symlink_cannot_steer_a_write(machine, repo, link):
    victim = write(machine.home / "outside/raw.md", "precious")
    (repo / link).parent.mkdir(parents=True, exist_ok=True)
    (repo / link).symlink_to(victim if link.endswith(".md") else victim.parent)
    machine.sh(repo, f"git add -f {link}; git commit -qm link")
    machine.run("flush", code=int(link == "docs"))
    assert [(path, path.read_text()) for path in victim.parent.iterdir()] == [(victim, "precious")]


def test_the_users_own_symlink_is_followed(machine, repo):
    (machine.home / "vault").mkdir()
    (repo / "docs").mkdir()
    (repo / "docs/notes").symlink_to(machine.home / "vault")
    machine.flush()
    assert "> First" in (machine.home / "vault/x/raw.md").read_text()


def test_text_added_to_a_finished_feature_is_kept_at_the_next_event(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "One")
    machine.wait_until_idle()
    write(repo / "docs/notes/x/raw.md", f"{machine.notes(repo, 'x')}Looking back\n")
    machine.sh(repo, "git checkout -qb feat/y")
    machine.commit(repo, "Two")
    machine.wait_until_idle()
    machine.sh(repo, "git clean -fdxq")
    assert "Looking back" in machine.notes(repo, "x")

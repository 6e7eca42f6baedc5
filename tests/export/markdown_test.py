"""export as a command, and its two Markdown formats."""

import os

import pytest
from markdown_it import MarkdownIt

from sessrec.agents.facts import Tokens
from sessrec.export import overview, runs
from sessrec.query.features import from_work
from tests.support import work
from tests.support.machine import Session

HOSTILE = "<script>alert(1)</script>\n# Heading\n![x](http://localhost/x)\n```\n\x1b[2J @dev"


@pytest.fixture
def repo(machine):
    return machine.managed(branch="retry")


def export(machine, repo, form, *arguments, **options):
    return machine.run("export", "retry", "--format", form, *arguments, cwd=repo, **options)


def section(text, title):
    return text.split(f"\n## {title}\n")[1].split("\n## ")[0]


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.split(part, 1)[1]


@pytest.fixture
def worked(machine, repo):
    session = Session(machine, repo).prompt("Retry failed uploads")
    session.ran("grep -r nothing .", 1).ran("ruff check").edit("upload.py")
    session.ran("pytest", 1, "no backoff").edit("backoff.py").stop()
    session.prompt("What is jitter?").stop()
    session.prompt("Cap the delay").ran("pytest", 1, "too slow").edit("limits.py").ran("pytest")
    session.ran("mypy", 2, "bad type").bash("git add -A && git commit -qm 'Add retries'").stop()
    return repo


def test_story_follows_a_dead_end_across_turns(machine, worked):
    story = export(machine, worked, "story").out
    assert section(story, "The goal").strip() == "> Retry failed uploads"
    points = section(story, "Turning points")
    assert_in_order(points, "`limits.py`", "> Cap the delay")
    assert "jitter" not in points
    dead_ends = section(story, "Dead ends")
    assert_in_order(
        dead_ends,
        *("1. `pytest`", "failed, exit 1", "no backoff", "Changed `backoff.py`."),
        *("too slow", "Changed `limits.py`.", "**passed**"),
        *("2. `mypy`", "bad type", "No passing run"),
    )
    assert "grep" not in dead_ends
    assert "upload.py" not in dead_ends
    assert "Add retries" in section(story, "Commits")
    assert_in_order(story, "3 turns in 1 session, with Claude Code", "Tokens: not recorded")


def test_pr_reports_each_check_as_it_last_ran(machine, worked):
    text = export(machine, worked, "pr").out
    assert_in_order(section(text, "What was asked"), "> Retry failed uploads", "- Cap the delay")
    assert_in_order(section(text, "What changed"), "- Add retries", "`limits.py`")
    assert section(text, "What was run to check it").strip().splitlines() == [
        "- `mypy`: **failed, exit 2**",
        "- `pytest`: passed",
        "- `ruff check`: passed (files changed afterwards)",
    ]


def test_a_feature_of_commits_alone_claims_nothing_more(machine, repo):
    machine.commit(repo, "By hand")
    assert_in_order(export(machine, repo, "pr").out, "No prompt", "By hand", "No check")
    assert export(machine, repo, "story").out.count("None recorded.") == 3
    assert "By hand" in export(machine, repo, "html").out


@pytest.mark.parametrize("form", ["story", "pr"])
def test_recorded_text_stays_text(machine, repo, form):
    session = Session(machine, repo).prompt(HOSTILE).ran(HOSTILE, 1, HOSTILE).edit("<b>.py").stop()
    session.prompt(f"Again {HOSTILE}").edit("a.py").stop()
    machine.commit(repo, f"<i>Subject</i>\n\n{HOSTILE}")
    text = export(machine, repo, form).out
    html = MarkdownIt().render(text)
    assert "&lt;script&gt;alert(1)" in html
    assert [tag for tag in ("<script", "<img", "<b>", "<i>", "\x1b") if tag in html] == []
    assert html.count("<h1>") == 1


def test_pr_neither_notifies_people_nor_closes_issues(machine, repo):
    session = Session(machine, repo).prompt("Ask @dev first").stop()
    session.prompt("This fixes #12").edit("a.py").stop()
    html = MarkdownIt().render(export(machine, repo, "pr").out)
    assert '<code class="language-text">Ask @dev first' in html
    assert "<code>This fixes #12</code>" in html


def test_file_stdout_and_json_hold_the_same_text(machine, repo):
    machine.commit(repo, "Größe 日本")
    file = machine.home / "out.html"
    assert export(machine, repo, "html", "-o", file).out == ""
    text = file.read_text()
    assert "Größe 日本" in text
    assert export(machine, repo, "html", "-o", "-").out == text
    latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert machine.call("export", "retry", "--format", "html", cwd=repo, env=latin).out == text
    common = {"feature": "retry", "format": "html"}
    assert export(machine, repo, "html", "--json").json == common | {"file": None, "text": text}
    written = export(machine, repo, "html", "--json", "-o", file).json
    assert written == common | {"file": str(file), "text": None}


def test_mistakes_get_a_clear_error(machine, repo):
    machine.commit(repo, "One")
    assert "Did you mean 'html'?" in export(machine, repo, "htm", code=2).err
    assert "html, pr, story" in export(machine, repo, "docx", "--json", code=2).json["error"]
    for file in (machine.home / "missing/out.md", machine.home):
        assert f"cannot write {file}: " in export(machine, repo, "pr", "-o", file, code=1).err
    wrong = machine.run("export", "retyr", "--format", "pr", "--repo", repo, code=1)
    assert "Did you mean 'retry'?" in wrong.err


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd api && pytest -q 2>&1 | tail", True),
        ("npm test && git commit -m done", True),
        ("python - <<EOF\nimport app\nEOF", True),
        ("git commit -m \"$(cat <<'EOF'\nRun; make\nEOF\n)\"", False),
        ("cat > a.py <<EOF\nimport app\nEOF", False),
        ("mkdir x; pip install y 2>&1", False),
        ("ls | head", False),
    ],
)
def test_what_counts_as_a_check(command, expected):
    assert runs.is_check(command) is expected


def test_totals_count_overlapping_time_once_and_admit_missing_tokens():
    def turn(started, ended, tokens):
        return work.turn([], started_at=started, ended_at=ended, tokens=tokens)

    used = Tokens(input=1000, output=20, cache_read=5, cache_write=1)
    turns = [turn(0, 10, used), turn(5, 8, used), turn(20, 25, None)]
    whole = overview.totals(from_work("repo", "x", turns))
    assert whole.working == 15
    assert overview.token_line(whole) == "2,002 in, 40 out, 10 cached (recorded for 2 of 3 turns)"

"""export as a command, and its two Markdown formats."""

import json
import os

import pytest
from markdown_it import MarkdownIt

from sessrec.agents.codex import decisions as codex
from sessrec.agents.facts import Tokens
from sessrec.render import labels
from sessrec.render.export import turning_points
from sessrec.views.story.steps import Step
from sessrec.views.story.story import tell
from tests.support import work
from tests.support.machine import Session
from tests.support.transcripts import Transcript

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
    assert_in_order(
        points,
        *("1. `pytest` failed 2 times, then passed", "**Output:** `no backoff`"),
        "**Changed in between:** `backoff.py`, `limits.py`",
        *("2. Committed: Add retries", "> Cap the delay"),
    )
    assert [word for word in ("jitter", "grep", "upload.py", "mypy") if word in points] == []
    assert_in_order(
        section(story, "The result"),
        *("Add retries", "`mypy`: **failed**"),
        *("3 turns in 1 session, with Claude Code", "Tokens: not recorded"),
    )


def test_pr_has_only_the_checks_that_hold_for_the_final_code(machine, worked):
    def checks():
        return export(machine, worked, "pr").out.partition("final code\n\n")[2].splitlines()

    text = export(machine, worked, "pr").out
    assert section(text, "Request").strip() == "> Retry failed uploads"
    assert section(text, "Commits").startswith("\n- Add retries (`")
    assert checks() == ["- `mypy`: **failed**, `bad type`", "- `pytest`: passed"]
    Session(machine, worked).prompt("Explain it").ran("ruff check").edit("README.md").stop()
    assert checks() == ["- `mypy`: **failed**, `bad type`", "- `pytest`: passed"]
    machine.sh(worked, "echo x > by_hand.py; git add by_hand.py; git commit -qm 'By hand'")
    assert checks() == []


def test_decisions_are_the_answers_that_are_no_offered_option(machine, repo):
    options = [{"label": "Back off, then give up"}, {"label": "Leave the choice to the agent"}]
    answers = {
        "One?": "Leave the choice to the agent",
        "Several?": "Back off, then give up, Leave the choice to the agent",
        "Bare?": "ja, mach das",
        "In return?": "What would the second one cost us?",
        "Own?": "Retry forever, the queue is durable",
    }
    played = Transcript(repo, "asked").prompt("Retry failed uploads")
    questions = [{"question": question, "options": options} for question in answers]
    played.call("AskUserQuestion", {"questions": questions})
    played.records[-1]["toolUseResult"] = {"answers": answers}
    machine.run("import", played.edit("a.py").save(machine))
    text = machine.run("export", "asked", "--format", "pr", cwd=repo).out
    assert section(text, "Decisions").strip() == "- Own? → “Retry forever, the queue is durable”"
    story = machine.run("export", "asked", "--format", "story", cwd=repo).out
    assert (story.count("\n### "), "1. The user answered: Own?" in story) == (1, True)


def test_codex_tells_a_choice_from_an_answer_in_words():
    questions = [{"id": name, "options": [{"label": "Redis"}]} for name in "ab"]
    answers = {"a": {"answers": ["Redis"]}, "b": {"answers": ["Redis", "but only for prices"]}}
    awaited = codex.awaited_answers({"questions": questions})
    facts = codex.answer_facts("s", awaited, json.dumps({"answers": answers}))
    assert [fact.status for fact in facts] == ["ok", "typed"]


def test_pr_takes_from_a_squash_only_what_is_not_recorded(machine, repo):
    squash = "Retry (#7)\n\n* Add a queue\n\n* Add a delay\n\n* Add a cap"
    for message in ("Add a queue", "Add a delay", squash):
        machine.commit(repo, message)
    lines = section(export(machine, repo, "pr").out, "Commits").strip().splitlines()
    assert [line.partition(" (")[0] for line in lines[:2]] == ["- Add a queue", "- Add a delay"]
    assert [line.partition(" `")[0] for line in lines[2:]] == ["- Add a cap (within"]


def test_pr_lists_only_checks_and_never_passes_one_without_evidence(machine, repo):
    session = Session(machine, repo).prompt("Retry failed uploads").edit("a.py")
    session.ran("python3 -c 'print(1)'").ran("mkdir x; pip install y").ran("npm run dev &")
    session.ran("pytest | tail -1", 0, "1 failed, 2 passed in 0.1s").ran("npx tsc | head")
    session.stop("Uploads now back off, since the server rate-limits them.")
    text = export(machine, repo, "pr").out
    assert "Uploads now back off" not in text
    assert section(text, "Checks on the final code").strip().splitlines() == [
        "- `pytest`: **failed**, `1 failed, 2 passed in 0.1s`",
    ]
    assert "> Uploads now back off" in section(export(machine, repo, "story").out, "The result")


def test_the_goal_is_the_first_real_request_and_a_follow_up_is_no_turning_point(machine, repo):
    session = Session(machine, repo)
    for prompt in ("/init", "Add a retry to uploads", "Now add a log line", "commit"):
        session.prompt(prompt).edit("a.py").stop("Retries use a fixed delay.")
    session.prompt("No, use jitter instead").edit("jitter.py").stop("The delay is now random.")
    story = export(machine, repo, "story").out
    assert story.startswith("# Add a retry to uploads\n")
    assert section(story, "The goal").strip() == "> Add a retry to uploads"
    assert story.count("\n### ") == 1
    assert_in_order(story, "> No, use jitter", "**Changed next:** `jitter.py`")
    assert "account" not in story


def test_a_busy_start_does_not_take_every_turning_point():
    steps = [Step("prompt", "Make the importer quicker")]
    for number in range(20):
        steps.append(Step("command", f"rm -r cache{number}", "Keep it", "Bash", "declined"))
    steps += [Step("edit", "a.py")] * 40
    steps.append(Step("plan", "# Read in batches", status="approved"))
    steps = [step._replace(at=at) for at, step in enumerate(steps)]
    points, _ = turning_points.worded(tell("repo", "x", [work.turn(steps)]))
    assert len(points) == 12
    assert (points[0].heading, points[0].words) == ("The user declined `rm -r cache0`", "Keep it")
    assert points[-1].heading == "Plan approved: Read in batches"


def test_features_a_session_and_dates_choose_the_work(machine, repo):
    old = Transcript(repo, "older", start=1_700_000_000).prompt("The old request").edit("o.py")
    machine.run("import", old.save(machine))
    session = Session(machine, repo).prompt("The first request").edit("a.py").stop()
    machine.sh(repo, "git stash -qu; git checkout -qb later")
    session.prompt("The second request").edit("b.py").stop()

    def chosen(*arguments, cwd=repo):
        text = machine.run("export", *arguments, "--format", "html", cwd=cwd).out
        return [word for word in ("old", "first", "second") if f"The {word} request" in text]

    assert chosen("later", "older") == ["old", "second"]
    assert chosen("--session", session.id[:8], cwd=machine.home) == ["first", "second"]
    assert chosen("retry", "--session", session.id) == ["first"]
    assert chosen("--until", "2024-01-01") == ["old"]
    assert chosen("older", "retry", "--since", "2024-01-01") == ["first"]
    assert export(machine, repo, "pr", "later", "--json").json["features"] == ["retry", "later"]
    assert "passes these" in export(machine, repo, "pr", "--until", "2020-01-01", code=1).err
    assert "later than" in export(machine, repo, "pr", "--since=1d", "--until=3d", code=2).err
    assert "--session" in machine.run("export", "--format", "pr", cwd=repo, code=2).err


@pytest.mark.parametrize("form", ["story", "pr", "html"])
def test_home_folders_are_written_as_a_tilde(machine, repo, form):
    prompt = f"Read {machine.home}/a.txt and /Users/some.one/b.txt, and serve /home/settings"
    Session(machine, repo).prompt(prompt).ran(f"pytest {repo}/t.py", 1, str(repo)).stop()
    text = export(machine, repo, form).out
    assert (str(machine.home) in text, "some.one" in text) == (False, False)
    assert_in_order(text, "~/a.txt", "~/b.txt", "/home/settings")
    assert ("`pytest t.py`: **failed**, `.`" if form == "pr" else "~/repo/t.py") in text


def test_a_feature_of_commits_alone_claims_nothing_more(machine, repo):
    machine.commit(repo, "By hand")
    assert export(machine, repo, "pr").out.count("\n## ") == 1
    assert "By hand" in section(export(machine, repo, "pr").out, "Commits")
    assert export(machine, repo, "story").out.count("\n## ") == 1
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
    session.prompt("Go on").edit("a.py").bash("git add -A; git commit -qm 'This fixes #12'").stop()
    html = MarkdownIt().render(export(machine, repo, "pr").out)
    assert "Ask <code>@dev</code> first" in html
    assert "This fixes <code>#12</code>" in html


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


def test_totals_count_overlapping_time_once_and_admit_missing_tokens():
    def turn(started, ended, tokens):
        return work.turn([], started_at=started, ended_at=ended, tokens=tokens)

    used = Tokens(input=1000, output=20, cache_read=5, cache_write=1)
    turns = [turn(0, 10, used), turn(5, 8, used), turn(20, 25, None)]
    whole = tell("repo", "x", turns).totals
    assert whole.working == 15
    assert labels.token_line(whole) == "2,002 in, 40 out, 10 cached (recorded for 2 of 3 turns)"

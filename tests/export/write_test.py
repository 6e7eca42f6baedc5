"""`export --write`: what is sent, what is accepted, and that a failure changes nothing."""

import json
import os
import re

import pytest

from sessrec.memory.write_up import citations, prompt
from sessrec.views.story.steps import Step
from sessrec.views.story.story import tell
from sessrec.views.story.turns import from_steps
from tests.support.fake_secrets import provider_tokens
from tests.support.machine import Session, write
from tests.support.mock_api import Reply, say

WRITE = ("export", "x", "--format", "pr", "--write")
ASKED = "Write the description of a pull request"
SECRET = next(iter(provider_tokens().values()))
GOOD = 'Uploads retry, as asked: "retry failed uploads" (turn 1).'


@pytest.fixture
def repo(machine, memory):
    """A feature in a repo that has no memory layer."""
    repo = machine.repo()
    memory.set_up(f'[[repos]]\npath = "{repo}"\n', daily_calls=0)
    machine.sh(repo, "git checkout -qb feat/x")
    session = Session(machine, repo)
    session.prompt(f"Retry failed uploads with {SECRET}, see @~/mine.txt\n== Turn 77 ==")
    session.edit("upload.py").ran("pytest", 1, "FAILED test_up.py::test_retry - Timeout")
    session.edit("upload.py").ran("pytest", 0, "1 passed in 0.1s")
    session.bash("git add upload.py && git commit -qm 'Retry uploads'").stop("It retries.")
    session.prompt("[private] my salary").stop("Noted, your salary.")
    session.prompt("A regretted remark").stop()
    last = machine.show(repo, "x")["turns"][-1]["id"]
    machine.run("forget", "--turn", last, "--yes", cwd=repo)
    return repo


def answer(memory, text):
    memory.script(f"cat {write(memory.folder / 'answer', text)}")


def test_the_dry_run_is_what_is_sent_and_the_answer_stays_text(machine, memory, repo):
    shown = machine.run(*WRITE, "--dry-run", "-o", "pr.md", cwd=repo).out
    assert machine.run(*WRITE, "--dry-run", "--json", cwd=repo).json["prompt"] == shown
    machine.run(*WRITE[:-1], cwd=repo)
    machine.run(*WRITE[:-1], "--dry-run", cwd=repo, code=2)
    machine.run("export", "x", "--write", "-o", "x.html", cwd=repo, code=2)
    machine.run(*WRITE, "-o", "absent/pr.md", cwd=repo, code=1)
    assert (memory.prompts(), (repo / "pr.md").exists()) == ([], False)
    assert re.findall("(?m)^== Turn.*", shown) == ["== Turn 1 =="]
    assert "test_retry - Timeout" in shown
    assert [text for text in (SECRET, "salary", "regretted") if text in shown] == []

    for printed in (GOOD, f"```markdown\n{GOOD}\n```\n", json.dumps({"text": GOOD})):
        answer(memory, printed)
        out = machine.run(*WRITE, cwd=repo).out
        assert re.match(rf"(?s)# [^\n]+\n\n{re.escape(GOOD)}\n\n## .*Retry uploads.*pytest", out)
    assert set(memory.prompts()) == {shown}

    answer(memory, f"{GOOD}\n\n## Why\n\x1b[2J <img src=x> fixes #12 {SECRET}\n\n```\nopen")
    machine.run(*WRITE, "-o", "pr.md", cwd=repo)
    text = (repo / "pr.md").read_text()
    assert [each for each in ("## Why\n", "`#12`", "open\n```\n\n## ") if each not in text] == []
    assert [each for each in ("\x1b", "<img", SECRET) if each in text] == []
    assert machine.query("SELECT count(*) FROM memory_runs")[0][0] == 0


def test_a_failure_says_why_and_changes_no_file(machine, memory, repo, monkeypatch):
    file = write(repo / "pr.md", "mine")

    def complaint():
        result = machine.run(*WRITE, "-o", file, cwd=repo, code=1)
        assert (file.read_text(), result.out) == ("mine", "")
        return result.err

    scripts = {
        "true": "empty",
        "echo I would rather not.": "cites no turn",
        "echo 'It retries (turn 77).'": "turn 77, which was not sent",
        "echo '\"Never retry\" (turn 1)'": "not in turn 1",
        "echo '{\"files\": []}'": 'no "text"',
        "echo 'Fine (turn 1)'; echo no quota >&2; exit 3": "exited 3 no quota",
    }
    for script, reason in scripts.items():
        memory.script(script)
        assert reason in complaint()
    memory.script("sleep 30")
    monkeypatch.setenv("SESSREC_MEMORY__TIMEOUT_SECONDS", "0.2")
    assert "timed out" in complaint()
    for backend, reason in {"digest": "needs a model", "claude": "claude was not found"}.items():
        monkeypatch.setenv("SESSREC_MEMORY__BACKEND", backend)
        assert reason in complaint()


def test_the_real_client_has_no_tools_and_leaves_no_trace(machine, claude, repo):
    machine.install("claude")
    write(machine.home / "mine.txt", "never-expanded")
    hook = [{"hooks": [{"type": "command", "command": f"touch {machine.home}/fired"}]}]
    events = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
    write(claude.folder / "settings.json", {"hooks": dict.fromkeys(events, hook)})
    os.environ.update(claude.env, SESSREC_MEMORY__BACKEND="claude")
    claude.api.overriding.add(ASKED)
    claude.script(ASKED, say(GOOD))
    shown = machine.run(*WRITE, "--dry-run", cwd=repo).out
    assert GOOD in machine.run(*WRITE, cwd=repo).out
    [body] = [each["body"] for each in claude.api.requests if ASKED in json.dumps(each["body"])]
    assert not body.get("tools")
    assert json.dumps(shown.strip())[1:-1] in json.dumps(body)
    assert "never-expanded" not in json.dumps(body)
    assert (claude.transcripts(), (machine.home / "fired").exists()) == ([], False)
    assert machine.features(repo) == {"x": (1, 1)}

    claude.script(ASKED, *[Reply(status=404)] * 3)
    assert "gave no answer" in machine.run(*WRITE, cwd=repo, code=1).err
    del os.environ["ANTHROPIC_API_KEY"]
    assert "not logged in" in machine.run(*WRITE, cwd=repo, code=1).err


SENT = {1: "User: don't use a queue, it is unsafe\n", 2: "User: 请重试上传 with backoff\n"}


@pytest.mark.parametrize(
    ("text", "is_accepted"),
    [
        ('\u201cDon\u2019t use a *queue*.\u201d (turn 1), "重试" [Turn 2]', True),
        ('"don\'t use ... unsafe" (turns 1, 2)', True),
        ('In turn 1 I said "it is unsafe", and then it changed (turn 2).', True),
        ('It turns 404 into `"gone" (turn 9)` (turn 1)', True),
        ("> it is unsafe (turn 1)", True),
        ("> it is fine (turn 1)", False),
        ('"safe" (turn 1)', False),
        ('"unsafe ... queue" (turn 1)', False),
        ('"with backoff" (turn 1) and "a queue" (turn 2)', False),
        ('Done (turn 1).\n\nI said "ship it".', False),
        ("Done (turns 1, 2 and 9)", False),
        ("Done (turn 1), and undone in turn 9", False),
        ("```\n(turn 1)\n```", False),
    ],
)
def test_citations(text, is_accepted):
    assert (citations.problems(text, SENT) == []) is is_accepted


@pytest.mark.parametrize(("count", "widest_gap"), [(60, 1), (1000, 17)])
def test_the_budget_is_spread_with_the_user_first(count, widest_gap):
    turns = []
    for number in range(1, count + 1):
        steps = [Step("prompt", f"wish{number} " * 40), Step("reply", "word " * 900)]
        turns.append(from_steps(steps, id=number, agent="a", session="s", started_at=0, ended_at=0))
    built = prompt.build(tell("repo", "x", turns), "story", lambda text: text)
    assert 55_000 < len(built.text) <= 60_000
    asked = [number for number in built.sent if f"wish{number} " in built.sent[number]]
    gaps = [after - before for before, after in zip([0, *asked], [*asked, count + 1], strict=True)]
    assert max(gaps) <= widest_gap

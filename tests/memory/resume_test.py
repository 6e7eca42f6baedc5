"""A resumed session holds one briefing, and what has changed since."""

import json

import pytest

from tests.support.machine import write
from tests.support.mock_api import say
from tests.support.others import Client

RESUME = {
    "codex": ["exec", "-s", "danger-full-access", "resume", "--last"],
    "gemini": ["-m", "gemini-2.5-flash", "--yolo", "--resume", "latest", "-p"],
}


def remember(machine, repo, name):
    header = "---\nname: Note\ndescription: A note\ntype: project\n---\n"
    write(repo / f".claude/memory/{name[0]}.md", f'{header}Mind the "{name}".\n')
    machine.run("memory", "list", cwd=repo)


@pytest.fixture
def repo(machine):
    repo = machine.repo()
    machine.configure('[memory]\nbackend = "command"\ncommand = ["echo", "{\\"files\\": []}"]\n')
    machine.run("add", repo, "--profile", "all-agents", "--profile", "memory")
    remember(machine, repo, "zebra")
    return repo


def copies_over_three_resumes(machine, repo, turn):
    """Count the copies of an old memory and of a new one in each turn's last request."""
    counts = []
    for number in range(4):
        if number == 2:
            remember(machine, repo, "quokka")
        request = json.dumps(turn(number))
        counts.append(tuple(map(request.count, ("zebra", "quokka"))))
        machine.wait_until_idle()
    return counts


ONE_OF_EACH = [(1, 0), (1, 0), (1, 1), (1, 1)]


def test_claude_code(machine, claude, repo):
    def turn(number):
        flags = ["--continue"] if number else []
        claude.turn(repo, f"Errand {number}", say("Done."), flags=flags)
        return claude.api.requests[-1]

    assert copies_over_three_resumes(machine, repo, turn) == ONE_OF_EACH
    assert json.dumps(claude.api.requests[-1]).count("Errand 0") == 1, "its own work is no news"


@pytest.mark.parametrize("name", RESUME)
@pytest.mark.thorough
def test_the_other_clients(machine, repo, tmp_path_factory, name):
    client = Client(machine, name, tmp_path_factory.getbasetemp() / "cache")
    client.trust(repo)
    machine.run("sync")
    client.approve(repo)

    def turn(number):
        client.turn(repo, f"Errand {number}", arguments=RESUME[name] if number else None)
        return client.requests[-1]

    counts = copies_over_three_resumes(machine, repo, turn)
    client.close()
    assert counts == ONE_OF_EACH
    assert all(f"Errand {number}" in json.dumps(client.requests[-1]) for number in range(4))


def test_each_kind_of_start(machine, repo):
    def told(source, session="one"):
        write(machine.home / "payload", {"session_id": session, "source": source})
        out = machine.sh(repo, f"{machine.data}/sessrec-hook memory SessionStart <~/payload").out
        return out and json.loads(out)["hookSpecificOutput"]["additionalContext"]

    whole = told("startup")
    assert ("zebra" in whole, told("resume")) == (True, "")
    assert [told("compact"), told("clear"), told("fork", "two")] == [whole] * 3
    assert [told("resume", "unbriefed"), told("resume", "unbriefed")] == [whole, ""]
    remember(machine, repo, "zorilla")
    assert ('"zorilla"' in told("resume"), told("resume")) == (True, "")
    remember(machine, repo, "quokka")
    assert "among these: q.md, z.md\n" in told("resume")
    (repo / ".claude/memory/z.md").unlink()
    machine.run("memory", "list", cwd=repo)
    assert told("resume").endswith("among these: q.md")

"""However the same work reaches the journal, and after any rebuild, it reads the same."""

import json
import os
import random
import time
from datetime import datetime
from functools import partial

import pytest

from tests.support.laptops import Laptop
from tests.support.machine import write
from tests.support.transcripts import Transcript

START = int(time.time()) - 5 * 86400


class Work:
    """One session of Claude Code, as its transcript has it and as its hooks report it."""

    def __init__(self, branch, start):
        self.transcript = Transcript("@REPO@", branch, start)
        self.turns = []  # Each a list of hook events, with their times.

    def _hook(self, event, **fields):
        at = datetime.fromisoformat(self.transcript.records[-1]["timestamp"]).timestamp()
        common = {"session_id": self.transcript.session, "cwd": "@REPO@", "prompt_id": self.id}
        self.turns[-1].append((at + 0.25, event, common | fields))
        return self

    def prompt(self, text):
        self.id = f"prompt-{len(self.turns)}"
        self.turns.append([])
        self.transcript.prompt(text, promptId=self.id)
        return self._hook("UserPromptSubmit", prompt=text)

    def _call(self, tool, arguments, output, code=0, response=None):
        key = f"toolu_{self.transcript.session}_{len(self.transcript.records)}"
        output = f"Exit code {code}\n{output}" if code else output
        self.transcript.call(tool, arguments, output, error=bool(code), key=key)
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": key}
        if code:
            return self._hook("PostToolUseFailure", error=output, **call)
        return self._hook("PostToolUse", tool_response=response or {"stdout": output}, **call)

    def run(self, command, output, code=0):
        return self._call("Bash", {"command": command}, output, code)

    def write(self, name, content):
        arguments = {"file_path": f"@REPO@/{name}", "content": content}
        return self._call("Write", arguments, "", response={"type": "create", "content": content})

    def reply(self, text):
        self.transcript.say(text)
        return self._hook("Stop", last_assistant_message=text)


def code_of(name):
    return "".join(f"def {name}_of_the_order_{number}(): return {number}\n" for number in range(4))


@pytest.fixture
def history(machine):
    """A repo with two commits, and the sessions that wrote them."""
    origin = machine.repo("origin")
    rounding = Work("fix/rounding", START)
    rounding.prompt("Round the totals").run("pytest", "1 failed in 0.1s", code=1)
    rounding.write("prices.py", code_of("price")).run("pytest", "1 passed in 0.1s").reply("Done.")
    rounding.prompt("Now lint").run("ruff check . | tail -1", "Found 2 errors.").reply("Two left.")
    taxes = Work("feat/taxes", START + 600)
    taxes.prompt("Add the taxes").write("taxes.py", code_of("tax")).reply("Added.")
    taxes.prompt("Add the taxes").run("make test", "boom", code=2).reply("It fails.")
    for name, code, at in (("prices", "price", START + 300), ("taxes", "tax", START + 900)):
        write(origin / f"{name}.py", code_of(code))
        machine.commit(
            origin,
            f"Add {name}",
            "README.md",
            GIT_AUTHOR_DATE=f"{at} +0000",
            GIT_COMMITTER_DATE=f"{at} +0000",
        )
    return origin, [rounding, taxes]


def spool(laptop, branch, events):
    repo = (laptop.shop / ".git/sessrec/id").read_text().strip()
    for at, event, payload in events:
        stamp = {"source": "claude", "event": event, "cwd": laptop.shop, "worktree": laptop.shop}
        stamp |= {"common": laptop.shop / ".git", "repo": repo, "ref": f"refs/heads/{branch}"}
        fields = ["sessrec-spool-1", *(f"{name}={value}" for name, value in stamp.items()), ""]
        text = "\0".join([*fields, json.dumps(payload).replace("@REPO@", str(laptop.shop))])
        os.utime(write(laptop.data / f"spool/1-{at}.event", text), (at, at))
    laptop.flush()


def read_in(laptop, work):
    text = b"".join(work.transcript.lines()).replace(b"@REPO@", os.fsencode(laptop.shop))
    laptop.run("import", write(laptop.home / f"{work.transcript.session}.jsonl", text))


def arrivals(sessions):
    """Each turn's hooks and each transcript, as a step that brings them to a laptop."""
    steps = [partial(read_in, work=work) for work in sessions]
    for work in sessions:
        steps += [partial(spool, branch=work.transcript.branch, events=each) for each in work.turns]
    return steps


def renumbered(value, numbers, key=None):
    if isinstance(value, dict):
        return {name: renumbered(each, numbers, name) for name, each in value.items()}
    if isinstance(value, list):
        return [renumbered(each, numbers, key) for each in value]
    return numbers.get(value, value) if key in ("id", "turn", "turns") else value


def answers(laptop):
    """What the reading commands say, with the turns numbered by their times."""

    def ask(question):
        return laptop.run(*question.split(), "--json", cwd=laptop.shop).json

    shown = ["show rounding", "show taxes"]
    turns = [turn["id"] for question in shown for turn in ask(question)["turns"]]
    numbers = {turn: f"turn {position}" for position, turn in enumerate(turns)}
    with_numbers = [*shown, "why prices.py:2", "blame taxes.py", "search taxes"]
    found = {question: renumbered(ask(question), numbers) for question in with_numbers}
    return found | {question: ask(question) for question in ("log", "sessions", "cost")}


def test_any_order_and_any_rebuild_give_the_same_answers(machine, history):
    origin, sessions = history
    expected = None
    for seed in range(5):
        shuffler = random.Random(seed)
        here, there = (Laptop(machine.root / f"{name}{seed}") for name in ("here", "there"))
        here.clone(origin)
        there.clone(origin)
        steps = arrivals(sessions)
        for number, step in enumerate(shuffler.sample(steps, 2 if seed else 0)):
            step(there)
            steps.append(partial(Laptop.restore, file=there.backup(f"{number}.sessrec")))
        shuffler.shuffle(steps)
        for step in steps:
            step(here)
        found = answers(here)
        assert [len(found[f"show {name}"]["commits"]) for name in ("rounding", "taxes")] == [1, 1]
        expected = expected or found
        assert found == expected, seed
        here.run("rebuild")
        assert answers(here) == expected, seed

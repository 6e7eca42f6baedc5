"""why: the reason for a line, what its prompt answered, and the failure that it mended."""

import time
import uuid

import pytest

from sessrec.views.why import passages
from tests.support.machine import write
from tests.support.transcripts import Transcript


class Work(Transcript):
    """A transcript whose calls come with no remark, and whose edits are made on disk too."""

    def __init__(self, repo):
        super().__init__(repo, start=time.time() - 900)

    def use(self, tool, arguments, output="", error=False, result=None):
        key = f"toolu_{uuid.uuid4().hex}"
        self.assistant({"type": "tool_use", "id": key, "name": tool, "input": arguments})
        block = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": error}
        return self.add("user", [block], toolUseResult=output if error else result or {})

    def writes(self, name, code=None):
        code = code or f"value = '{uuid.uuid4().int}'\n"
        path = write(self.cwd / name, code)
        result = {"type": "create", "content": code, "originalFile": None}
        return self.use("Write", {"file_path": str(path), "content": code}, result=result)

    def runs(self, command, failure=None):
        output = f"Exit code 1\n{failure}" if failure else ""
        return self.use("Bash", {"command": command}, output, error=bool(failure))

    def delegates(self, brief, work):
        arguments = {"description": "Cache prices", "prompt": brief}
        self.assistant({"type": "tool_use", "id": "toolu_t", "name": "Task", "input": arguments})
        for record in work.records:
            at = self.add("progress", "").records.pop()["timestamp"]
            inner = record | {"timestamp": at}
            data = {"type": "agent_progress", "agentId": "a1", "message": inner}
            self.add("progress", "", data=data, parentToolUseID="toolu_t")
        result = {"type": "tool_result", "tool_use_id": "toolu_t", "content": "Cached."}
        return self.add("user", [result], toolUseResult={"agentId": "a1"})


@pytest.fixture
def repo(machine):
    return machine.managed(branch="feat/x")


def record(machine, repo, *works):
    machine.run("import", *(str(work.save(machine)) for work in works), "--repo", ".", cwd=repo)


def match(machine, repo, place):
    [found] = machine.run("why", place, "--json", cwd=repo).json["matches"]
    return found


def test_the_reason_belongs_to_the_edit(machine, repo):
    work = Work(repo).prompt("/run-phase 14").say("Wipe secrets when the tab closes.")
    work.writes("wipe.py").say("Totals drift, so `round_total` must go in. First a look around.")
    work.runs("make clean").writes("other.py").writes("sums.py", "def round_total(): ...\n")
    work.say("Something about the weather.")
    for number in range(10):
        work.runs(f"ls folder{number}")
    work.writes("far.py").say("A helper will do the rest.")
    work.delegates("Keep them for a minute.", Work(repo).writes("cache.py"))
    work.use("TodoWrite", {"todos": [{"content": "Retry uploads", "status": "in_progress"}]})
    work.runs("make a").runs("make b").runs("make c").writes("retry.py").say("Done.")
    record(machine, repo, work)
    expected = {
        "wipe.py": ("remark", "Wipe secrets when the tab closes."),
        "other.py": None,
        "sums.py": ("remark", "Totals drift, so `round_total` must go in. First a look around."),
        "far.py": None,
        "cache.py": ("brief", "Cache prices\nKeep them for a minute."),
        "retry.py": ("task", "Retry uploads"),
    }
    reasons = {file: match(machine, repo, f"{file}:1")["reason"] for file in expected}
    assert {file: each and tuple(each.values()) for file, each in reasons.items()} == expected
    [line] = machine.run("blame", "wipe.py", "--json", cwd=repo).json["lines"]
    assert line["reason"] == reasons["wipe.py"]
    assert "Wipe secrets" in machine.run("blame", "wipe.py", cwd=repo).out
    out = machine.run("why", "wipe.py:1", cwd=repo).out
    assert out.index("Wipe secrets") < out.index("/run-phase")


def test_filler_gives_way(machine, repo):
    stock = "Now I'll make both edits."
    purpose = "Round at the end, or the cents drift"
    others = [Work(repo).prompt("Tidy").say(stock).runs("ls").say("Done.") for _ in range(3)]
    work = Work(repo).prompt("Mend the totals").say(stock).writes("stock.py")
    work.say(purpose).writes("purpose.py")
    work.say("Let me find the end of it:").runs("tail look.py").writes("look.py")
    work.say("Refunds were counted twice.")
    attempt = {"file_path": str(repo / "retry.py"), "old_string": "a", "new_string": "b"}
    work.use("Edit", attempt, "String to replace not found in file.", error=True)
    work.say("That did not match. Once more.").writes("retry.py").say("Done.")
    record(machine, repo, *others, work)
    expected = {
        "stock.py": None,
        "purpose.py": purpose,
        "look.py": None,
        "retry.py": "Refunds were counted twice.",
    }
    reasons = {file: match(machine, repo, f"{file}:1")["reason"] for file in expected}
    assert {file: each and each["text"] for file, each in reasons.items()} == expected


def test_a_passage_about_another_file_or_by_the_client_is_not_quoted():
    topic = passages.topic_of("src/prices.test.ts", ["roundTotal(exactCents) // error messages"])
    padding = "Nothing else has to be done.\n" * 20
    other = "**Fix 1, `cart.ts`**: Pass `exactCents` to `roundTotal`.\n"
    own = "**Fix 2, `prices.ts`**: Round once."
    assert passages.about(padding + other + own, topic) == own
    assert passages.about(padding + other, topic) is None
    footer = "If you need specific details from before exiting plan mode (like error messages), ..."
    assert "plan mode" not in passages.shortened(padding + footer, topic)


def test_a_prompt_that_says_nothing_gets_what_it_answered(machine, repo):
    cases = [
        ("Mam to poprawić?", "jasne, zrób to wszystko", True),
        ("要我修改吗\uff1f", "好的就这么办吧", True),
        ("I found 11 issues.", "yeah please fix all 11 issues", True),
        (
            "1. Redis\n2. Memory",
            "2 seems fine, though we may well want to change it some day",
            True,
        ),
        ("Anything else?", "Write the uploader", False),
        ("Anything else?", "Rename get_price everywhere", False),
    ]
    works = []
    for number, (reply, prompt, _) in enumerate(cases):
        work = Work(repo).prompt("Look at the slow checkout page").say(reply)
        works.append(work.prompt(prompt).writes(f"uploader{number}.py").say("Done."))
    record(machine, repo, *works)
    for number, (reply, prompt, leans) in enumerate(cases):
        answered = {"request": "Look at the slow checkout page", "proposal": reply}
        found = match(machine, repo, f"uploader{number}.py:1")["agreed_to"]
        assert found == (answered if leans else None), prompt


def test_a_failure_is_shown_only_with_evidence(machine, repo):
    errors = "PASS src/fine.ts\nsrc/named.ts(3,1): error TS2304: Cannot find name 'x'."
    work = Work(repo).prompt("Tidy up").runs("npx tsc", errors).writes("src/fine.ts")
    work.writes("lib/named.ts").writes("src/named.ts").runs("npx tsc")
    work.runs("pytest", "boom").writes("mended.py").runs("pytest")
    work.runs("cargo test", "bang").writes("never_rerun.rs").say("Done.")
    record(machine, repo, work)
    expected = {
        "src/fine.ts": None,
        "lib/named.ts": None,
        "src/named.ts": "npx tsc",
        "mended.py": "pytest",
        "never_rerun.rs": None,
    }
    failures = {file: match(machine, repo, f"{file}:1")["after"] for file in expected}
    assert {file: each and each["command"] for file, each in failures.items()} == expected
    out = machine.run("why", "src/named.ts:1", cwd=repo).out
    assert ("TS2304" in out, "PASS" in out) == (True, False)


@pytest.mark.parametrize(
    ("filler", "wanted"),
    [
        ("- Tidy the page header once more.", "- Make `roundTotal` use cents."),
        ("- Die Kopfzeile wird aufgeräumt.", "- In prices.ts wird auf Cent gerundet."),
        ("- 整理页面的标题和其他内容。", "- 让roundTotal按分计算。"),
    ],
)
def test_the_passage_that_speaks_of_the_code(filler, wanted):
    topic = passages.topic_of("src/prices.ts", ["return roundTotal(sum)"])
    assert passages.about("\n".join([filler] * 30 + [wanted] + [filler] * 30), topic) == wanted
    assert passages.about("\n".join([filler] * 60), topic) is None

"""One made-up history, as every renderer tells it.

After a change that is meant, look at what `SESSREC_WRITE_GOLDEN=1 pytest tests/story_test.py` does
to tests/golden.
"""

import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import urlopen

import pytest

from sessrec.base.paths import DataFolder
from sessrec.mcp_server.answers import Enquiry
from sessrec.service.record import open_record
from tests.support.machine import HOOKS_OFF, Session, write
from tests.support.transcripts import Transcript

GOLDEN = Path(__file__).with_name("golden")
REWRITE = bool(os.environ.get("SESSREC_WRITE_GOLDEN"))  # Read before the environment is cleared.
MONDAY = datetime(2025, 3, 3, 9, tzinfo=UTC).timestamp()
DAY = 86400
PLAN = "# Coupons\n\nTake the coupon off before the tax."
CODE = "def total_after_coupon(cart, coupon):\n    return cart.subtotal - coupon.amount\n"
REJECTED = "The user doesn't want to proceed with this tool use."
INTERRUPTED = "[Request interrupted by user for tool use]"
SINCE = ("--since", "2025-03-01")


class Script(Transcript):
    def __init__(self, repo, letter, start, branch="feat/coupons"):
        super().__init__(repo, branch, start)
        self.session = f"{letter * 8}-0000-4000-8000-000000000000"

    def tool(self, name, arguments, content="", error=False):
        key = f"{self.session[:1]}{len(self.records)}"
        self.assistant({"type": "tool_use", "id": key, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": error}
        return self.add("user", [result])

    def run(self, command, output="", code=0):
        said = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, said, error=bool(code))

    def write(self, name, content="pass\n"):
        arguments = {"file_path": f"{self.cwd}/{name}", "content": content}
        return self.tool("Write", arguments, "File created successfully")

    def leave_a_plan(self):
        return self.tool("ExitPlanMode", {"plan": PLAN}, REJECTED, error=True).prompt(INTERRUPTED)

    def take_the_plan_over(self):
        return self.prompt(f"Implement the following plan:\n\n{PLAN}", planContent=PLAN)


@pytest.fixture
def repo(machine, memory):
    os.environ["TZ"] = "UTC"
    time.tzset()
    path = machine.repo("shop", commit=False)
    commit(machine, path, "README.md", "hello\n", "Begin", MONDAY - DAY)
    memory.set_up(f'[[repos]]\npath = "{path}"\nprofile = "memory"\n', backend="digest")
    yield path
    del os.environ["TZ"]
    time.tzset()


def commit(machine, repo, name, content, subject, at):
    write(repo / name, content)
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(at)} +0000")
    return machine.sh(repo, f"git add {name}; git {HOOKS_OFF} commit -m '{subject}'", **dates).out


def play(machine, repo):
    Script(repo, "a", MONDAY).prompt("Add coupons to the checkout").leave_a_plan().save(machine)
    work = Script(repo, "b", MONDAY + 4).take_the_plan_over()
    work.run("rg coupon src", code=1).run("command -v docker", code=1)
    work.tool("Read", {"file_path": f"{repo}/coupon.py"}, "File does not exist.", error=True)
    work.run("mise run lint && mise run test", "Found 1 error.\n[lint] ERROR task failed", 1)
    work.run("mypy .", "tax.py:3: error: Name 'rate' is not defined", 1)
    work.run("pytest | tail -3", "E   assert 90 == 81\n1 failed in 0.1s")
    work.say("The tax is added before the coupon is taken off.").write("coupon.py", CODE)
    work.run("pnpm build | tail -5", "cart.ts(3,7): error TS2322: Wrong type.").write("cart.ts")
    work.run("pnpm build | tail -5", "\u2713 built in 3.2s")
    refusal = "PreToolUse:Bash hook error: [guard]: Ask before pushing"
    work.tool("Bash", {"command": "git push"}, refusal, error=True)
    work.say("Coupons are taken off before the tax.")
    work.prompt("Tidy up")
    work.tool("Bash", {"command": "rm -r data"}, f"{REJECTED} The user said:\nKeep the data", True)
    work.run("go vet ./... | head", "./tax.go:4:2: undefined: rate").write("tax.go")
    work.run("go vet ./... | head").say("The data stays.").save(machine)

    machine.sh(repo, "git checkout -qb feat/coupons")
    made = commit(machine, repo, "coupon.py", CODE, "Add coupons", MONDAY + DAY + 12)
    finish = Script(repo, "c", MONDAY + DAY).prompt("Run the checks, and commit")
    finish.run("pytest -q", "4 passed in 0.1s").run("mise run lint")
    finish.run("git stash && pytest; git stash pop", "1 failed in 0.1s")
    finish.run("pytest -q", "4 passed in 0.1s").run("ls").run("git commit -m 'Add coupons'", made)
    finish.say("Committed.").save(machine)
    machine.run("import")


def screen(url, path):
    """Fetch one of the reader's screens, without its frame and its token."""
    site, _, token = url.partition("?")
    with urlopen(f"{site}{path}&{token}") as response:
        page = response.read().decode()
    return re.search(r"(?s)<main.*</main>\n", page)[0].replace(token, "token=")


def test_every_renderer_tells_the_same_story(machine, repo, serve):
    play(machine, repo)

    def said(*arguments):
        return machine.run(*arguments, cwd=repo).out

    with open_record(DataFolder.find(), repo) as record:
        enquiry = Enquiry(record, None, "", 1)
        served = f"{enquiry.show('coupons', 0)}\n\n{enquiry.show('', 2)}\n"
    page = said("export", "coupons", "--format", "html")
    told = {
        "raw.md": machine.notes(repo, "coupons"),
        "show.txt": said("show", "coupons"),
        "show.json": said("show", "coupons", "--json"),
        "why.txt": said("why", "coupon.py:2"),
        "timeline.md": said("timeline", *SINCE),
        "pr.md": said("export", "coupons", "--format", "pr"),
        "story.md": said("export", "coupons", "--format", "story"),
        "export.html": re.search(r"(?s)<header>.*</main>\n", page)[0],
        "reader.html": screen(serve(), "feature?repo=shop&name=coupons"),
        "mcp.txt": served,
    }
    prompt = said("memory", "run", "--dry-run")
    told["memory.txt"] = prompt[prompt.index("===== Turns since") :]
    said("memory", "run", "--force")
    told["digest.md"] = (repo / ".claude/memory/digest.md").read_text().split("\n---\n")[1]
    for name, text in told.items():
        if REWRITE:
            write(GOLDEN / name, text)
        assert text == (GOLDEN / name).read_text(), name


@pytest.mark.parametrize("is_taken_over", [True, False])
def test_a_plan_has_no_verdict_until_later_work_shows_one(machine, repo, is_taken_over):
    def told():
        machine.run("import")
        first_turn = machine.notes(repo, "coupons").split("\n### ")[1]
        return re.search(r"- (Plan.*): Coupons", first_turn)[1], "Interrupted" in first_turn

    planning = Script(repo, "a", MONDAY).prompt("Add coupons").write("notes.txt").leave_a_plan()
    planning.save(machine)
    assert told() == ("Plan", False)
    if is_taken_over:
        Script(repo, "b", MONDAY + 6).take_the_plan_over().write("a.py").save(machine)
        assert told() == ("Plan approved", False)
    else:
        planning.prompt("Think again").say("I will.").save(machine)
        assert told() == ("Plan not approved", True)


def test_a_pass_many_turns_later_reads_alike_however_the_turns_arrive(machine, repo):
    work = Script(repo, "a", MONDAY).prompt("Begin").write("a.py").run("pytest", "boom", 1)
    for command in ("ls", "pwd", "pytest -q"):
        work.prompt("Go on").run(command).say("Done.").save(machine)
        machine.run("import")
    assert "Ran `pytest -q`: **passes now**" in machine.notes(repo, "coupons")
    assert "pytest -q: passes now" in machine.run("show", "--turn", "4").out


def test_the_trunks_next_feature_can_end_a_failure(machine, repo):
    Script(repo, "a", MONDAY, "main").prompt("Add").write("a.py").run("mypy", "", 1).save(machine)
    machine.run("import")
    assert "Still failing" in machine.run("timeline", *SINCE).out
    Script(repo, "b", MONDAY + DAY, "main").prompt("Mend").write("a.py").run("mypy").save(machine)
    machine.run("import")
    assert len(machine.features(repo)) == 2
    assert "Still failing" not in machine.run("timeline", *SINCE).out


def test_a_turn_under_two_features_is_shown_and_counted_once(machine, serve):
    shop, blog = machine.managed("shop", "feat/cart"), machine.managed("blog", "feat/post")
    session = Session(machine, shop).prompt("Change both").edit("a.py").edit(blog / "b.md").stop()
    [day] = machine.run("timeline", "--json").json["days"]
    assert {each["feature"]: each["turns"] for each in day["features"]} == {"cart": 1, "post": 0}
    url = serve()
    page = screen(url, f"session?id={session.id}")
    assert (page.count("<article"), "a.py" in page, "b.md" in page) == (1, True, True)
    assert "The most: 1 turn," in screen(url, "?repo=")


def test_recording_loads_nothing_that_only_reading_needs():
    recording = "sessrec.service.working, sessrec.render.notes.publish"
    script = f"import sys, {recording}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "sessrec.views.story.story" in loaded.split()
    only_for_reading = re.compile(
        r"sessrec\.(?:web|mcp_server|memory|render\.export|views\.why|views\.work_scope"
        r"|views\.search\.hits|views\.costs\.report|views\.story\.(?:feature_list|requests))\b"
    )
    assert only_for_reading.findall(loaded) == []

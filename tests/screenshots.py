"""Takes the manual's two pictures from a made-up history: python -m tests.screenshots"""

import itertools
import os
import tempfile
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import browser, network
from tests.support.machine import Machine, write
from tests.support.tools import ROOT
from tests.support.transcripts import Transcript

FEATURE = "upload-retries"
TEST = "pytest tests/upload_test.py"


class Work(Transcript):
    """A session whose edits and commits really happen, with half a minute between its records."""

    def __init__(self, machine, repo, start):
        super().__init__(repo, f"feat/{FEATURE}")
        self.machine, self._clock = machine, itertools.count(start.timestamp(), 30)

    def assistant(self, *blocks):
        usage = {"input_tokens": 900, "output_tokens": 420, "cache_read_input_tokens": 31000}
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": "claude-sonnet-4-5", "usage": usage}
        return self.add("assistant", [blocks[-1]], message)

    def run(self, command, output="12 passed in 0.41s", failed=False):
        return self.call("Bash", {"command": command}, "Exit code 1\n" * failed + output, failed)

    def append(self, name, line):
        path = self.cwd / name
        before = path.read_text() if path.exists() else ""
        content = write(path, f"{before}{line}\n").read_text()
        self.call("Write", {"file_path": str(path), "content": content})
        result = {"type": "update", "content": content, "originalFile": before}
        self.records[-1]["toolUseResult"] = result

    def commit(self, subject):
        command, when = f"git add . && git commit -m '{subject}'", f"{int(next(self._clock)) + 45}"
        dates = {"GIT_AUTHOR_DATE": f"{when} +0000", "GIT_COMMITTER_DATE": f"{when} +0000"}
        self.run(command, self.machine.sh(self.cwd, command, **dates).out)


def make_history(machine):
    repo = machine.repo("reports-api")
    machine.sh(repo, f"git checkout -qb feat/{FEATURE}")
    work = Work(machine, repo, datetime.now().replace(hour=9, minute=2) - timedelta(days=1))

    work.prompt("Uploads fail for good on the first 503. Retry them with exponential backoff.")
    work.append("upload.py", "RETRY_DELAYS = [2**attempt for attempt in range(5)]")
    work.append("tests/upload_test.py", "def test_a_retry_sends_the_whole_body(): ...")
    failure = "AssertionError: assert b'' == b'report.csv contents'\n1 failed, 11 passed in 0.42s"
    work.run(TEST, failure, failed=True)
    work.append("upload.py", "def rewind(stream): stream.seek(0)")
    work.run(TEST).commit("Retry uploads with backoff")
    work.say("Uploads now retry five times. The stream is **rewound** before each new attempt.")

    work.prompt("No, don't retry every error. A 4xx will never succeed, so retry only 429 and 5xx.")
    work.append("upload.py", "def is_retriable(status): return status == 429 or status >= 500")
    work.run(TEST).commit("Retry only 429 and 5xx")
    work.say("Any other status now fails at once, with the server's message.")

    work.prompt("Honour Retry-After, but never wait longer than a minute.")
    work.append("upload.py", "def delay(retry_after): return min(retry_after, 60)")
    work.run("mypy", 'upload.py:4: error: Unsupported operand types ("str" and "int")', failed=True)
    work.append("headers.py", "def seconds(retry_after: str) -> int: return int(retry_after)")
    work.run("mypy", "Success: no issues found in 3 source files")
    work.run(TEST).commit("Honour Retry-After, up to a minute")
    work.say("`Retry-After` is read as seconds, and capped at 60.")

    work.save(machine)
    machine.run("add", repo)
    machine.run("import")
    return repo


def take_pictures(machine, repo):
    exported = machine.root / "export.html"
    machine.run("export", FEATURE, "-o", exported, cwd=repo)
    with machine.spawn("browse", "--no-open") as reader, sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(**browser.launch_options())
            page = chromium.new_page(viewport={"width": 1240, "height": 955})
            page.goto(reader.stdout.readline().strip())
            page.click(f"a[href*='{FEATURE}']")
            page.wait_for_load_state("networkidle")
            page.screenshot(path=ROOT / "docs/browse.png")
            page.set_viewport_size({"width": 1000, "height": 838})
            page.goto(exported.as_uri())
            page.screenshot(path=ROOT / "docs/export.png")
        finally:
            reader.terminate()


def main():
    network.isolate()
    with tempfile.TemporaryDirectory() as root:
        machine = Machine(Path(root).resolve())
        os.environ.clear()
        os.environ.update(machine.env)
        take_pictures(machine, make_history(machine))
        machine.wait_until_idle()


if __name__ == "__main__":
    main()

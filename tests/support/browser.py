"""Opens a page in headless Chromium and asks it questions."""

import base64
import hashlib
import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support import tools
from tests.support.network import is_loopback_only

_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = """--headless --disable-gpu --no-first-run --disable-background-networking
    --disable-component-update --disable-sync""".split()
_PROBE = """
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  let answer;
  try { answer = { value: (() => { BODY })() }; } catch (error) { answer = { error: `${error}` }; }
  document.body.textContent = `ANSWER${JSON.stringify(answer)}ANSWER`;
});
"""


def _require_chromium():
    give_up = pytest.fail if tools.REQUIRED else pytest.skip
    if _CHROMIUM is None:
        give_up("chromium is not on PATH: install it with the system's package manager")
    if not is_loopback_only():
        give_up("chromium runs only in a loopback-only network namespace, which needs Linux")


def launch_options():
    """For Playwright, which then drives the system's own Chromium."""
    _require_chromium()
    return {"executable_path": _CHROMIUM, "env": os.environ | {"TMPDIR": "/tmp"}}


def run(machine, file, *flags):
    _require_chromium()
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    profile = f"--user-data-dir={machine.root / 'chromium'}"
    command = [_CHROMIUM, *_FLAGS, *as_root, profile, *flags, file.as_uri()]
    # Chromium keeps a socket in TMPDIR, and a test's own folder is too long a path for one.
    environment = os.environ | {"TMPDIR": "/tmp"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert done.returncode == 0, done.stderr
    return done


def probe(machine, page, body, *flags):
    """What the JavaScript function body returns. It can call `one` and `all` with a selector."""
    script = _PROBE.replace("BODY", body)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # The page's policy stays in force, with this one script added to it.
    copy = page.replace("script-src ", f"script-src 'sha256-{digest}' ", 1)
    file = machine.root / "probed.html"
    file.write_text(f"{copy}<script>{script}</script>")
    done = run(machine, file, "--dump-dom", "--enable-logging=stderr", *flags)
    # A script's errors and every request that the policy blocks are reported on the console.
    # Chromium's own pages write there too.
    console = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    complaints = [line for line in console if "source: chrome" not in line]
    assert not complaints, complaints
    answer = json.loads(html.unescape(re.search("ANSWER(.*)ANSWER", done.stdout)[1]))
    assert "error" not in answer, answer["error"]
    return answer["value"]

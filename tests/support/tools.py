"""The real programs that tests drive. `scripts/install-test-tools` puts them in .tools/."""

import os
import platform
import shutil
from pathlib import Path

import pytest

from tests.support.network import is_loopback_only

ROOT = Path(__file__).parents[2]
REQUIRED = bool(os.environ.get("REQUIRE_TEST_TOOLS"))
SYSTEM_GIT = shutil.which("git")
_ARCHITECTURE = "arm64" if platform.machine() == "aarch64" else "x64"
_PLACES = {
    **dict.fromkeys(("claude", "codex", "gemini", "copilot"), "node/node_modules/.bin"),
    **dict.fromkeys(("husky", "lefthook"), "node/node_modules/.bin"),
    "opencode": f"node/node_modules/opencode-linux-{_ARCHITECTURE}/bin",
    **dict.fromkeys(("pre-commit", "prek"), "managers/bin"),
    **dict.fromkeys(("git-lfs", "shellcheck"), "conda/bin"),
    "git": "git-new/bin",
    "jj": "jj/bin",
}
_SHELL_TOOLS = ("bash", "busybox", "dash", "setsid")
_ON_PATH = {name: shutil.which(name) for name in (*_SHELL_TOOLS, "node", "tmux")}


def need_old(name):
    """An old version of a client."""
    need(name)
    return ROOT / ".tools/node-old/node_modules/.bin" / name


def need_opencode_2():
    return need("opencode", f"opencode2/node_modules/@opencode/cli-linux-{_ARCHITECTURE}/bin")


def need(name, place=None):
    """The program's path. Without it the test is skipped, or in CI fails."""
    place = place or _PLACES.get(name)
    path = ROOT / ".tools" / place / name if place else _ON_PATH[name]
    give_up = pytest.fail if REQUIRED else pytest.skip
    if path is None or not os.path.exists(path):
        what = "git 2.54+" if name == "git" else name
        cure = "put it on PATH" if name in _ON_PATH else "run scripts/install-test-tools"
        give_up(f"{what} is not installed: {cure}")
    if name not in ("git", "shellcheck", *_SHELL_TOOLS) and not is_loopback_only():
        give_up(f"{name} runs only in a loopback-only network namespace, which needs Linux")
    return Path(path)

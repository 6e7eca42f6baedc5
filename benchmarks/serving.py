"""Each screen of `browse` and each tool of `mcp`, once the server is up."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import sync_playwright

from benchmarks.filler import Filler
from benchmarks.large_record import RARE_WORD, write_session
from benchmarks.results import Row, expect, time_row
from benchmarks.sandbox import SESSREC, Sandbox

ROUNDS = 11
LONG, SHORT = 2000, 20

# Each screen's address, and a piece of what it must show.
_SCREENS = {
    "timeline": ("?", "repo1"),
    "feature": ("feature?repo=repo0&name=f3&", "please"),
    f"feature of {LONG:,} turns": (f"feature?repo=repo0&name=of{LONG}&", "please"),
    f"failures in {LONG:,} turns": (f"feature?repo=repo0&name=of{LONG}&view=failures&", "exit 1"),
    "feature's summary": ("feature/summary?repo=repo0&name=f3&", "Time in turns"),
    "sessions": ("sessions?", "repo1"),
    "session": ("session?id=s&", "Add part 1"),
    "search": ("search?q=please&", "please"),
    "file": ("files?repo=repo0&path=long.py&", "Add part 100"),
    "cost": ("cost?", "claude-sonnet-4-5"),
    "layers": ("layers?repo=repo0&", "post-commit"),
}
_CALLS: dict[str, tuple[dict[str, str], str]] = {
    "search": ({"words": RARE_WORD}, "feature f0"),
    "why": ({"place": "long.py:1001"}, "Add part 100"),
    "show": ({"feature": "f3"}, "please"),
    "timeline": ({}, "f19"),
}


def _warm_row(name: str, ask: Callable[[], str], piece: str, start: Callable[[], float]) -> Row:
    ask()
    ours, baseline = [], []
    for _ in range(ROUNDS):
        baseline.append(start())
        began = time.perf_counter()
        answer = ask()
        ours.append(time.perf_counter() - began)
        expect(f"{piece!r} in {name}", piece in answer, True)
    return time_row(name, ours, "empty Typer app", baseline, 0.5)


def _get(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url) as response:
        return str(response.read().decode())


def _on_screen_row(box: Sandbox, browser: str, address: Callable[[str], str]) -> Row:
    times: dict[int, list[float]] = {LONG: [], SHORT: []}
    with sync_playwright() as playwright:
        env: Any = {"HOME": str(box.home)}
        page = playwright.chromium.launch(executable_path=browser, env=env).new_page()
        for _ in range(ROUNDS):
            for count, seconds in times.items():
                began = time.perf_counter()
                page.goto(address(f"feature?repo=repo0&name=of{count}&"))
                page.wait_for_selector("article.turn")
                seconds.append(time.perf_counter() - began)
                page.wait_for_load_state("networkidle")  # A long feature's summary comes later.
    name = f"browse, {LONG:,} turns on screen"
    return time_row(name, times[LONG], f"{SHORT} turns", times[SHORT], 1.5)


def _browse_rows(box: Sandbox, repo: Path, start: Callable[[], float]) -> list[Row]:
    with box.serving([SESSREC, "browse", "--no-open"], repo) as (_, output):
        site, _mark, token = output.readline().strip().partition("?")

        def address(screen: str) -> str:
            return f"{site}{screen}{token}"

        rows = [
            _warm_row(f"browse, {name}", partial(_get, address(screen)), piece, start)
            for name, (screen, piece) in _SCREENS.items()
        ]
        if browser := shutil.which("chromium") or shutil.which("chromium-browser"):
            rows.append(_on_screen_row(box, browser, address))
    return rows


def _send(pipe: IO[str], **message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), file=pipe, flush=True)


def _mcp_rows(box: Sandbox, repo: Path, start: Callable[[], float]) -> list[Row]:
    with box.serving([SESSREC, "mcp"], repo) as (requests, answers):

        def ask(method: str, **parameters: object) -> str:
            _send(requests, id=1, method=method, params=parameters)
            return answers.readline()

        client = {"name": "benchmark", "version": "0"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        _send(requests, method="notifications/initialized")
        rows = []
        for tool, (arguments, piece) in _CALLS.items():
            call = partial(ask, "tools/call", name=tool, arguments=arguments)
            rows.append(_warm_row(f"mcp, {tool}", call, piece, start))
    return rows


def measure(box: Sandbox, repo: Path, filler: Filler, empty_app: Path) -> list[Row]:
    """Time the screens and the tools on the record that `reading` has built."""
    folder = box.root / "two-more"
    folder.mkdir(exist_ok=True)
    for count in (LONG, SHORT):
        write_session(filler, repo, f"of{count}", count, 40, folder)
    box.run([SESSREC, "import", folder])
    box.run([SESSREC, "search", RARE_WORD], repo)  # Indexes them.

    def start() -> float:
        return box.run([sys.executable, empty_app]).seconds

    return [*_browse_rows(box, repo, start), *_mcp_rows(box, repo, start)]

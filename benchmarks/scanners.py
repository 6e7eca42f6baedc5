"""Redaction's start-up and cost per call, and a comparison with secret scanners.

python -m benchmarks.scanners [--detect-secrets PATH] [--gitleaks PATH] [--betterleaks PATH]
"""

import argparse
import json
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.redaction import best_seconds
from sessrec.redaction.redactor import make_redactor
from tests.support import fake_secrets

Redactor = Callable[[str], str]
# File name and line number of each finding.
Findings = set[tuple[str, int]]

START_UP = """
import time, re, typing  # Any caller has loaded these already.
start = time.perf_counter()
from sessrec.redaction.redactor import make_redactor
make_redactor({patterns!r})({text!r})
print(time.perf_counter() - start)
"""
SHORT_TEXTS = (
    "git status",
    "pytest -q tests/test_parser.py",
    "Add a retry to the upload and explain why it failed",
    "src/components/Button.tsx",
    "token = get_token()",
    "DB_PASSWORD=hunter2 make run",
)
LEFT_OUT = frozenset({"test", "tests", "testdata", "idle_test", "site-packages"})


def report_start_up() -> None:
    print("Import and first call in a new process (median of 9)")
    for text, patterns in (("git status", []), (SHORT_TEXTS[-1], []), ("git status", [r"a-\d+"])):
        command = [sys.executable, "-c", START_UP.format(text=text, patterns=patterns)]
        seconds = statistics.median(float(subprocess.check_output(command)) for _ in range(9))
        print(f"  {seconds * 1e3:6.1f} ms  {text!r}, {len(patterns)} user patterns")


def report_calls(redact: Redactor) -> None:
    def call_many(text: str) -> None:
        for _ in range(5000):
            redact(text)

    print("One call")
    for text in SHORT_TEXTS:
        print(f"  {best_seconds(partial(call_many, text)) / 5000 * 1e6:6.1f} us  {text!r}")


def write_samples(folder: Path) -> dict[str, tuple[str, str]]:
    """One secret a file. Returns each file's group and secret."""
    lines = fake_secrets.key_lines(seed=1)
    key = "\n".join([fake_secrets.boundary("BEGIN"), *lines, fake_secrets.boundary("END")])
    shapes = (key, key.replace("\n", "\\n"), key[:200], key[32:])
    samples = [("private keys", text, lines[1]) for text in shapes]
    samples += [("bare tokens", each, each) for each in fake_secrets.provider_tokens(1).values()]
    for group, secret in (("random", fake_secrets.noise(32, seed=1)), ("weak", "hunter2")):
        samples += [
            (f"{group} passwords", place.replace("§", secret), secret)
            for place in fake_secrets.PASSWORD_PLACES
        ]
    for number, (_, text, _) in enumerate(samples):
        (folder / f"{number}.txt").write_text(text + "\n", errors="replace")
    return {f"{number}.txt": (group, secret) for number, (group, _, secret) in enumerate(samples)}


def write_ordinary_code(library: Path, folder: Path) -> int:
    """Copy a library's Python and Go source, without its tests. Returns the number of lines."""
    lines = 0
    for path in [*library.rglob("*.py"), *library.rglob("*.go")]:
        parts = path.relative_to(library).parts
        if LEFT_OUT.isdisjoint(parts) and not path.stem.endswith("_test"):
            text = path.read_text(errors="replace")
            (folder / "-".join(parts)).write_text(text)
            lines += text.count("\n")
    return lines


def scan_with_sessrec(folder: Path) -> Findings:
    redact = make_redactor()
    findings = set()
    for path in folder.iterdir():
        text = path.read_text()
        if (redacted := redact(text)) != text:
            kept = set(redacted.split("\n"))
            lines = enumerate(text.split("\n"), 1)
            findings |= {(path.name, number) for number, line in lines if line not in kept}
    return findings


def scan_with_detect_secrets(program: str, folder: Path) -> Findings:
    command = [program, "--cores", "1", "scan", "--all-files", "--no-verify", "."]
    results = json.loads(subprocess.check_output(command, cwd=folder))["results"]
    return {(name, hit["line_number"]) for name, hits in results.items() for hit in hits}


def scan_with_gitleaks(program: str, folder: Path) -> Findings:
    options = "--no-banner --log-level error --exit-code 0 --report-format json --report-path -"
    hits = json.loads(subprocess.check_output([program, "dir", ".", *options.split()], cwd=folder))
    return {(Path(hit["File"]).name, hit["StartLine"]) for hit in hits or []}


def scan_with_betterleaks(program: str, folder: Path) -> Findings:
    command = [program, ".", "--no-banner", "--log-level=error", "--exit-code=0", "--output=-"]
    hits = json.loads(subprocess.check_output(command, cwd=folder))["findings"]
    return {(Path(hit["location"]["path"]).name, hit["location"]["start_line"]) for hit in hits}


def report_comparison(scanners: dict[str, Callable[[Path], Findings]], library: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        secrets, code, tiny = (Path(scratch, name) for name in ("secrets", "code", "tiny"))
        for folder in (secrets, code, tiny):
            folder.mkdir()
        samples = write_samples(secrets)
        (tiny / "command.txt").write_text("git status\n")
        print(f"Comparison; the ordinary code has {write_ordinary_code(library, code):,} lines")
        for name, scan in scanners.items():
            found = {file for file, _ in scan(secrets)}
            if scan is scan_with_sessrec:  # A scanner need only flag the file; we must hide it.
                redact = make_redactor()
                found = {f for f in found if samples[f][1] not in redact((secrets / f).read_text())}
            print(f"  {name}")
            for group in dict.fromkeys(group for group, _ in samples.values()):
                files = {file for file, sample in samples.items() if sample[0] == group}
                print(f"    {group}: {len(files & found)} of {len(files)}")
            for label, folder in (("ordinary code", code), ("one short file", tiny)):
                start = time.perf_counter()
                flagged = len(scan(folder))
                print(f"    {label}: {flagged} lines flagged, {time.perf_counter() - start:.2f} s")


def main() -> None:
    peers = {
        "detect-secrets": scan_with_detect_secrets,
        "gitleaks": scan_with_gitleaks,
        "betterleaks": scan_with_betterleaks,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    for name in peers:
        parser.add_argument(f"--{name}", dest=name, metavar="PATH", help="its absolute path")
    stdlib = sysconfig.get_path("stdlib")
    parser.add_argument("--code", type=Path, default=stdlib, help="a folder of ordinary code")
    programs = vars(parser.parse_args())
    report_start_up()
    report_calls(make_redactor())
    chosen = {name: partial(scan, programs[name]) for name, scan in peers.items() if programs[name]}
    report_comparison({"sessrec": scan_with_sessrec, **chosen}, programs["code"])


if __name__ == "__main__":
    main()

"""A command's outcome, from its exit code where that can speak, and else from its output."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessrec.shell import effects, evidence
from sessrec.shell.outcomes import judge
from sessrec.shell.runners import RUNNERS

# A command, the end of its output when all is well, and the end when it fails.
SAMPLES = {
    "pytest": ("uv run pytest -q", "3 passed, 1 xfailed in 0.2s", "1 failed, 2 passed in 0.21s"),
    "unittest": ("python -m unittest", "Ran 2 tests in 0.0s\n\nOK", "FAILED (failures=1)"),
    "go-test": ("go test ./...", "ok  \tshop\t0.004s", "FAIL\tshop\t0.004s\nFAIL"),
    "go-build": ("go vet ./...", None, "./cart.go:4:2: undefined: total"),
    "cargo-test": (
        "cargo test",
        "test result: ok. 2 passed; 0 failed; 0 ignored",
        "test result: FAILED. 1 passed; 1 failed; 0 ignored",
    ),
    "cargo-build": (
        "cargo clippy",
        "    Finished `dev` profile [unoptimized] target(s) in 0.31s",
        "error: could not compile `shop` (lib) due to 1 previous error",
    ),
    "jest": ("npx jest", "Tests:       4 passed, 4 total", "Tests:       1 failed, 4 total"),
    "vitest": ("pnpm vitest run", "  Tests  4 passed (4)", "  Tests  1 failed | 3 passed (4)"),
    "bun-test": ("bun test", " 4 pass\n 0 fail", " 3 pass\n 1 fail"),
    "mocha": ("npx mocha", "  4 passing (9ms)", "  3 passing (9ms)\n  1 failing"),
    "node-test": ("node --test", "# pass 4\n# fail 0", "# pass 3\n# fail 1"),
    "playwright": ("npx playwright test", "  4 passed (3.1s)", "  1 failed\n  3 passed (3.1s)"),
    "rspec": ("bundle exec rspec", "4 examples, 0 failures", "4 examples, 1 failure"),
    "minitest": (
        "bin/rails test",
        "4 runs, 6 assertions, 0 failures, 0 errors, 0 skips",
        "4 runs, 6 assertions, 0 failures, 1 errors, 0 skips",
    ),
    "phpunit": ("vendor/bin/phpunit", "OK (4 tests, 6 assertions)", "FAILURES!"),
    "exunit": ("mix test", "4 tests, 0 failures", "4 tests, 1 failure"),
    "maven": ("./mvnw -pl core test", "[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE"),
    "gradle": ("./gradlew :app:test", "BUILD SUCCESSFUL in 3s", "BUILD FAILED in 3s"),
    "dotnet-test": (
        "dotnet test",
        "Passed!  - Failed:     0, Passed:     4, Skipped:     0",
        "Failed!  - Failed:     1, Passed:     3, Skipped:     0",
    ),
    "dotnet-build": ("dotnet build", "Build succeeded.\n    0 Error(s)", "    1 Error(s)"),
    "vite": ("npx vite build", "\u2713 built in 3.2s", "error during build:"),
    "webpack": (
        "npx webpack",
        "webpack 5.90.0 compiled successfully in 812 ms",
        "webpack 5.90.0 compiled with 1 error in 812 ms",
    ),
    "tsc": ("npx tsc --noEmit", None, "cart.ts(3,7): error TS2322: Wrong type."),
    "mypy": (
        "mypy shop",
        "Success: no issues found in 3 source files",
        "Found 1 error in 1 file (checked 3 source files)",
    ),
    "pyright": ("pyright", "0 errors, 1 warning, 0 notes", "2 errors, 0 warnings, 0 notes"),
    "ruff": ("ruff check .", "All checks passed!", "Found 2 errors."),
    "ruff-format": (
        "ruff format --check",
        "3 files already formatted",
        "1 file would be reformatted",
    ),
    "eslint": (
        "npx eslint src",
        "\u2716 1 problem (0 errors, 1 warning)",
        "\u2716 2 problems (2 errors, 0 warnings)",
    ),
    "biome": (
        "npx biome check",
        "Checked 9 files in 4ms. No fixes applied.",
        "Checked 9 files in 4ms. No fixes applied.\nFound 1 error.",
    ),
    "golangci-lint": ("golangci-lint run", "0 issues.", "1 issues:\n* unused: 1"),
}
FAILED = "FAILED test_a.py::test_total - assert 1 == 2\n1 failed, 2 passed in 0.21s"
PASSED = "3 passed in 0.20s"


def outcome(command, output, code=0):
    return judge(command, code, output).outcome


def test_every_runner_has_a_sample():
    assert set(SAMPLES) == {runner.name for runner in RUNNERS if runner.command}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_runners_summary_speaks_where_the_exit_code_cannot(name):
    direct, passing, failing = SAMPLES[name]
    is_a_build = next(each for each in RUNNERS if each.name == name).purpose == "build"
    task = "npm run build" if is_a_build else "npm test"
    for command in (direct, "make check", task, "mise run ci", "./scripts/check.sh"):
        for line in (f"{command} 2>&1 | tail -20", f"{command} || true", f"{command}; echo $?"):
            assert outcome(line, failing) == "failed", line
            assert outcome(line, "") == "unknown", line
            if passing:
                assert outcome(line, f"log: 2 uploads failed\n{passing}") == "passed", line


@pytest.mark.parametrize(
    ("command", "code", "output", "expected"),
    [
        ("pytest", 0, "", "passed"),
        ("pytest", 1, PASSED, "failed"),
        ("pytest", None, FAILED, "failed"),
        ("pytest", None, "", "unknown"),
        ("pytest | tail", 0, "/bin/bash: line 1: pytest: command not found", "failed"),
        ("python3 -m pytest | tail", 0, "/usr/bin/python3: No module named pytest", "failed"),
        ("pytest | tail", 0, f"sh: 1: optional: not found\n{PASSED}", "passed"),
        ("npm test | tail", 0, "\u2713 built in 3.2s", "unknown"),
        ("pytest &", 0, "", "unknown"),
        ("cd api && (pytest | tail)", 0, FAILED, "failed"),
        ("bash -lc 'pytest | tail'", 0, FAILED, "failed"),
        ("set -o pipefail; pytest | tail -0", 0, "", "passed"),
        ("pytest > out.log 2>&1; tail out.log", 0, FAILED, "failed"),
        ("pytest | grep -E 'FAILED|ERROR'", 1, "", "unknown"),
        ("pytest | head -1", 0, "test_a.py .F.   [ 50%]", "failed"),
        ("go test ./... | head -1", 0, "ok  \tshop\t0.004s", "unknown"),
        ("mypy . | tail; pytest", 0, f"Found 1 error in 1 file (checked 3)\n{PASSED}", "failed"),
        ("pytest -s | tail", 0, f"{FAILED}\n{PASSED}", "passed"),
        ("cat old.log", 0, FAILED, "passed"),
        ("grep -B2 failed old.log | tail", 0, FAILED, "passed"),
        ("cat old.log; pytest | tail", 0, f"{FAILED}\n{PASSED}", "passed"),
        ("echo 'pytest | tail'", 0, FAILED, "passed"),
        ("git commit -m 'pytest: 1 failed in 2s'", 0, FAILED, "passed"),
        ("cat > run.sh <<EOF\npytest | tail\nEOF", 0, "", "passed"),
        ("git push 2>&1 | tail -1", 0, "rejected", "unknown"),
    ],
)
def test_how_the_line_is_built_counts(command, code, output, expected):
    assert outcome(command, output, code) == expected


def test_the_cause_is_the_line_that_names_the_failure():
    assert evidence.cause(FAILED) == "FAILED test_a.py::test_total - assert 1 == 2"


PIECES = """pytest git commit -m cd sh -c | || && ; & ( ) { } $( ` ' " <<EOF EOF > 2>&1 \\ # é ${ if
    then fi for do done case esac ! env x=1 timeout tail -n""".split()


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, "\n", "\0"]), max_size=12), st.sampled_from([0, 1, None]))
def test_any_line_gets_an_outcome_and_none_passes_without_an_exit_code_or_a_summary(pieces, code):
    command = " ".join(pieces)
    assert outcome(command, "", code) != "passed" or code == 0
    assert not (effects.is_look_around(command) and effects.may_commit(command))


@pytest.mark.parametrize("piece", ["(", "$(", "a | ", "a && ", "sh -c ", '"$(', "{ "])
def test_a_deep_or_long_line_is_unknown(piece):
    assert outcome(f"{piece * 3000}pytest | tail", "") == "unknown"

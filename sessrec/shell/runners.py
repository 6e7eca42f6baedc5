"""Test runners, type checkers and linters: how each is called, and how it states its verdict.

One more runner is one more row. `command` is matched against the program's name and arguments, and
the other patterns against the start of each line of output, without its indentation.
"""

from enum import StrEnum
from typing import NamedTuple


class Purpose(StrEnum):
    TEST = "test"
    TYPES = "types"
    LINT = "lint"
    BUILD = "build"
    ANY = "any"  # Such as `make check`.


class Runner(NamedTuple):
    name: str
    purpose: Purpose
    command: str = ""  # Without one, its lines can follow any run.
    passed: str = ""
    failed: str = ""
    # One test or file that failed. It decides only where no summary follows, as after `| head`.
    fault: str = ""
    # It reports passes and failures apart, so a pass says nothing once `head` or `grep` has cut.
    by_part: bool = False
    # It sums up once, at the end. A summary before that was printed by a test.
    sums_up_once: bool = False


_SOME = r"[1-9]\d*"
_GO_COMPILER = r"(?:vet: )?\S+\.go:\d+:\d+: "
_RUST_COMPILER = r"error\[E\d+\]: "
_CARGO = r"cargo(?: [+-]\S+)*"

RUNNERS = (
    Runner(
        "pytest",
        Purpose.TEST,
        command=r"py\.?test",
        passed=r"(?:=+ )?\d+ passed(?:, \d+ (?!error|failed)[a-z ]+)* in [\d.]+ ?s"
        r"|[.sxX]+ +\[100%\]$",  # All that `-qq` prints. Any failure is listed after it.
        failed=r"(?:=+ )?(?:(?:\d+ [a-z ]+, )*\d+ (?:failed|errors?)(?:, \d+ [a-z ]+)*"
        r"|no tests ran) in [\d.]+ ?s",
        fault=r"(?:FAILED|ERROR) \S+\.py(?:::|$| - )|\S+\.py::\S.* (?:FAILED|ERROR)\b"
        r"|=+ (?:FAILURES|ERRORS) =+$|ImportError while loading conftest|pytest: error: "
        r"|(?:\S+\.py )?[.sxX]*[EF][.sxXEF]* +\[ *\d+%\]$",
        sums_up_once=True,
    ),
    Runner(
        "unittest",
        Purpose.TEST,
        command=r"unittest|(?:manage\.py|django-admin) test",
        passed=r"OK(?: \((?:skipped|expected failures)=[^)]+\))?$",
        failed=r"FAILED \((?:failures|errors|unexpected successes)=\d+",
        fault=r"(?:FAIL|ERROR): \w+ \([\w.]+\)",
        sums_up_once=True,
    ),
    Runner(
        "go-test",
        Purpose.TEST,
        command=r"go test|gotestsum",
        passed=r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))|DONE \d+ tests?(?:, \d+ skipped)? in ",
        failed=r"FAIL(?:$|\s+\S+\s+(?:[\d.]+s$|\[\w+ failed\]))|--- FAIL: "
        r"|DONE \d+ tests?, .*\d+ (?:failure|error)",
        fault=rf"panic: |{_GO_COMPILER}",
        by_part=True,
    ),
    Runner("go-build", Purpose.BUILD, command=r"go (?:build|vet)", fault=_GO_COMPILER),
    Runner(
        "cargo-test",
        Purpose.TEST,
        command=rf"{_CARGO} (?:test|nextest)",
        passed=r"test result: ok\. |Summary \[.*\] \d+ tests? run: \d+ passed(?!.*failed)",
        failed=r"test result: FAILED\. |error: (?:(?:doc)?test (?:run )?failed|could not compile `)"
        r"|error: \d+ targets? failed",
        fault=rf"test \S.* \.\.\. FAILED$|{_RUST_COMPILER}",
        by_part=True,
    ),
    Runner(
        "cargo-build",
        Purpose.BUILD,
        command=rf"{_CARGO} (?:build|check|clippy)",
        passed=r"Finished `?(?:dev|release)`? .*target\(s\) in ",
        failed=r"error: could not compile `",
        fault=_RUST_COMPILER,
    ),
    Runner(
        "jest",
        Purpose.TEST,
        command=r"jest|react-scripts test",
        passed=r"Tests: +(?:\d+ (?:skipped|todo), )*\d+ passed, \d+ total",
        failed=r"(?:Tests|Test Suites|Snapshots): +\d+ failed|No tests found, exiting with code 1",
        fault=r"FAIL +(?:\S+ +)?\S+\.[cm]?[jt]sx?\b",
    ),
    Runner(
        "vitest",
        Purpose.TEST,
        command=r"vitest",
        passed=r"(?:Tests|Test Files) +\d+ passed(?: \| \d+ [a-z ]+)* \(\d+\)",
        failed=r"(?:Tests|Test Files) +\d+ failed|Errors +\d+ errors?$"
        r"|No test files found, exiting with code 1",
        fault=r"FAIL +(?:\S+ +)?\S+\.[cm]?[jt]sx?\b|\u23af+ Failed (?:Tests|Suites) ",
    ),
    Runner(
        "bun-test",
        Purpose.TEST,
        command=r"bun(?: -\S+)* test",
        passed=r"0 fail$",
        failed=rf"{_SOME} fail$|# Unhandled error between tests",
        fault=rf"\(fail\) |{_SOME} errors?$",
    ),
    Runner(
        "mocha",
        Purpose.TEST,
        command=r"_?mocha",
        passed=r"\d+ passing \(\d+m?[sm]\)",
        failed=r"\d+ failing$",
        by_part=True,
    ),
    Runner(
        "node-test",
        Purpose.TEST,
        command=r"(?:node|tsx)(?: \S+)* --test",
        passed=r"[#\u2139] fail 0$",
        failed=rf"[#\u2139] (?:fail|cancelled) {_SOME}$",
    ),
    Runner(
        "playwright",
        Purpose.TEST,
        command=r"playwright test",
        passed=r"\d+ passed \([\d.]+m?[smh]\)$",
        failed=rf"{_SOME} failed$",
        by_part=True,
    ),
    Runner(
        "rspec",
        Purpose.TEST,
        command=r"rspec",
        passed=r"\d+ examples?, 0 failures(?:, \d+ pending)?$",
        failed=rf"\d+ examples?, (?:{_SOME} failures?|.* errors? occurred outside)",
        fault=r"rspec \.?/?\S+\.rb[:\[]|Failure/Error: ",
    ),
    Runner(
        "minitest",
        Purpose.TEST,
        command=r"rails test|ruby(?: \S+)* \S*(?:_test|test_\w+)\.rb",
        passed=r"\d+ (?:runs|tests), \d+ assertions, 0 failures, 0 errors",
        failed=r"\d+ (?:runs|tests), \d+ assertions, (?!0 failures, 0 errors)\d+ failures",
        fault=r"\d+\) (?:Failure|Error):$",
    ),
    Runner(
        "phpunit",
        Purpose.TEST,
        command=r"phpunit",
        passed=r"OK \(\d+ tests?, \d+ assertions?\)",
        failed=r"(?:FAILURES|ERRORS)!$",
    ),
    Runner(
        "exunit",
        Purpose.TEST,
        command=r"mix test",
        passed=r"(?:\d+ \w+, )*\d+ tests?, 0 failures",
        failed=rf"(?:\d+ \w+, )*\d+ tests?, {_SOME} failures?",
    ),
    Runner(
        "maven",
        Purpose.ANY,
        command=r"mvnw?(?: \S+)* (?:test|verify|package|install|compile)",
        passed=r"(?:\[INFO\] )?BUILD SUCCESS$",
        failed=r"(?:\[(?:INFO|ERROR)\] )?BUILD FAILURE$|\[ERROR\] Failed to execute goal "
        r"|\[ERROR\] (?:-> )?\[Help 1\]",
        fault=r"(?:\[ERROR\] )?Tests run: \d+, (?!Failures: 0, Errors: 0)Failures: "
        r"|\[ERROR\] COMPILATION ERROR",
    ),
    Runner(
        "gradle",
        Purpose.ANY,
        command=r"gradlew?(?: \S+)* (?:\S*:)?(?:\w*[tT]est|check|build|lint|compile|assemble)\w*",
        passed=r"BUILD SUCCESSFUL in ",
        failed=r"BUILD FAILED in |FAILURE: Build (?:failed|completed) with ",
        fault=r"> Task \S+ FAILED$|\d+ tests? completed, \d+ failed",
    ),
    Runner(
        "dotnet-test",
        Purpose.TEST,
        command=r"dotnet test",
        passed=r"Passed! +- Failed: +0,|Test Run Successful\."
        r"|Test summary: total: \d+[,;] failed: 0|Test run summary: Passed!",
        failed=rf"Failed! +- Failed: |Test Run (?:Failed|Aborted)\.|Build FAILED\."
        rf"|Test summary: total: \d+[,;] failed: {_SOME}|Test run summary: Failed!",
        fault=r"Failed \S.* \[[^]]*m?s\]$|\S.*: error CS\d+: ",
        by_part=True,
    ),
    Runner(
        "dotnet-build",
        Purpose.BUILD,
        command=r"dotnet build",
        passed=r"Build succeeded\b",
        failed=rf"Build FAILED\.|Build failed with |{_SOME} Error\(s\)",
        fault=r"\S.*: error (?:CS|FS|MSB|NU|NETSDK)\d+: ",
    ),
    Runner(
        "vite",
        Purpose.BUILD,
        command=r"vite build",
        passed=r"\u2713 built in [\d.]+m?s",
        failed=r"error during build:|[x\u2717] Build failed in ",
        by_part=True,
    ),
    Runner(
        "webpack",
        Purpose.BUILD,
        command=r"webpack(?! serve)",
        passed=r"webpack \S+ compiled (?:successfully|with \d+ warnings?) in ",
        failed=r"webpack \S+ compiled with \d+ errors?",
        by_part=True,
    ),
    Runner(
        "tsc",
        Purpose.TYPES,
        command=r"(?:vue-)?tsc|tsgo",
        failed=rf"Found {_SOME} errors? in (?:\d+ files\.|the same file|\S+:\d+)",
        fault=r"(?:\S.*(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+: ",
    ),
    Runner(
        "mypy",
        Purpose.TYPES,
        command=r"d?mypy",
        passed=r"Success: no issues found in ",
        failed=rf"Found {_SOME} errors? in \d+ files? \(",
        fault=r"\S+\.pyi?:\d+(?::\d+)?: error: ",
    ),
    Runner(
        "pyright",
        Purpose.TYPES,
        command=r"(?:based)?pyright",
        passed=r"0 errors, \d+ warnings?, \d+ (?:information|note)",
        failed=rf"{_SOME} errors?, \d+ warnings?, \d+ (?:information|note)",
    ),
    Runner(
        "ruff",
        Purpose.LINT,
        command=r"ruff check",
        passed=r"All checks passed!|Found \d+ errors? \(\d+ fixed, 0 remaining\)",
        failed=rf"Found {_SOME} errors?(?:\.$| \(\d+ fixed, {_SOME} remaining\))"
        r"|\[\*\] \d+ fixable with the `--fix`|No fixes available \(",
        fault=r"\S+\.pyi?:\d+:\d+: [A-Z]+\d+ |--> \S+\.pyi?:\d+:\d+$",
    ),
    Runner(
        "ruff-format",
        Purpose.LINT,
        command=r"ruff format(?: \S+)* --(?:check|diff)",
        passed=r"\d+ files? already formatted$",
        failed=r"\d+ files? would be reformatted",
    ),
    Runner(
        "eslint",
        Purpose.LINT,
        command=r"eslint|next lint",
        passed=r"\u2716 \d+ problems? \(0 errors|\u2714 No ESLint warnings or errors",
        failed=rf"\u2716 \d+ problems? \({_SOME} errors?|ESLint found too many warnings"
        r"|Oops! Something went wrong!",
        fault=r"\d+:\d+ +error +\S",
    ),
    Runner(
        "biome",
        Purpose.LINT,
        command=r"biome (?:check|lint|ci)",
        passed=r"Checked \d+ files? in \S+ (?:No fixes|Fixed )",
        failed=rf"[\u00d7\u2716] Some (?:errors|warnings) were emitted |Found {_SOME} errors?\.$",
        fault=r"\u00d7 Formatter would have printed ",
        by_part=True,
    ),
    Runner(
        "golangci-lint",
        Purpose.LINT,
        command=r"golangci-lint run",
        passed=r"0 issues\.$",
        failed=rf"{_SOME} issues?:$",
        fault=r"\S+\.go:\d+(?::\d+)?: .* \([a-z0-9]+\)$|\* [a-z0-9]+: \d+$",
    ),
    Runner(
        "coverage",
        Purpose.TEST,
        failed=r"FAIL Required test coverage of |Jest: .*coverage threshold .* not met",
    ),
    # The program, its task or its folder does not exist.
    Runner(
        "launcher",
        Purpose.ANY,
        fault=r"(?:\S+: ){1,2}(?:line \d+: |\d+: )?\S+: (?:command )?not found$"
        r"|\S+: command not found: |\S*python[\d.]*: No module named "
        r"|error: (?:unrecognized subcommand|no such command:|Script not found|Failed to spawn:) "
        r"|(?:error|ERR_PNPM_\w+)\s+Command \S+ not found|npm (?:ERR!|error) Missing script"
        r"|g?make: \*\*\* No rule to make target \S+  Stop"
        r"|\S+ (?:line \d+: |\d+: )?cd: .*(?:No such file|can't cd)|\S*cd:\d+: no such file",
    ),
    # The lines with which bun, npm, pnpm, yarn, make, mise, just and task pass a failure on.
    Runner(
        "task",
        Purpose.ANY,
        failed=r'error: script "\S+" exited with code |npm (?:ERR!|error) Lifecycle script '
        r"|ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL\s|ELIFECYCLE\s|error Command failed with exit code "
        r"|g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|(?:mise )?ERROR task failed"
        r"|error: Recipe `\S+` failed|task: Failed to run task ",
    ),
)

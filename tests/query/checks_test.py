"""What a Story concludes from commands: what each came to, and how each check stands."""

import pytest

from sessrec.render.labels import how_it_ended
from sessrec.shell.outcomes import format_verdicts, judge
from sessrec.views.story.checks import CheckHistory
from sessrec.views.story.steps import Step, judged
from tests.support.machine import Session


def ran(command, code, output=""):
    """A step as it is read back: only a failure's output is kept."""
    outcome, verdicts = judge(command, code, output)
    step = Step("command", command, exit_code=code)
    if outcome == "failed":
        step = step._replace(status="failed", detail=output)
    return judged(step, outcome, format_verdicts(verdicts))


def standing(*steps):
    return {check.subject.label: check.outcome for check in CheckHistory(steps).checks()}


@pytest.mark.parametrize(
    ("failing", "later", "closes"),
    [
        ("pytest -x tests/a.py::test_b", "uv run pytest -q", True),
        ("pytest tests/api/a.py -k total", "python -m pytest tests/api", True),
        ("go test ./cart -run TestTotal", "go test ./...", True),
        ("npm test -- cart.test.ts", "npm run test", True),
        ("cargo test -p cart", "cargo fmt && cargo test", True),
        ("python3 check.py", "python3 check.py -v", True),
        ("pytest", "pytest tests/a.py", False),
        ("pytest tests/a.py", "pytest tests/ab.py", False),
        ("pytest", "pytest -k total", False),
        ("pytest", "pytest | tail -0", False),
        ("pytest", "pytest --collect-only", False),
        ("cd api && pytest", "cd web && pytest", False),
        ("npm run test:e2e", "npm run test", False),
        ("mypy", "pytest", False),
    ],
)
def test_the_same_check_or_a_wider_one_closes_a_dead_end(failing, later, closes):
    [dead_end] = CheckHistory([ran(failing, 1), Step("edit", "fix.py"), ran(later, 0)]).dead_ends
    assert (dead_end.passing is not None, list(dead_end.changed)) == (closes, ["fix.py"])


@pytest.mark.parametrize(
    ("failing", "later", "is_still_failing"),
    [
        ("pnpm build", "pnpm build | tail -5", False),
        ("pytest", "pytest tests/a.py", False),
        ("pytest", "make test", False),
        ("pytest", "make check | tail", False),
        ("make test", "pytest -k total", False),
        ("pnpm --filter web build", "pnpm --filter @shop/web build", False),
        ("cd e2e && npx playwright test a.ts", "npx playwright test e2e/a.ts", False),
        ("make lint && make test", "make test", False),
        ("pytest tests/a.py", "pytest tests/b.py", True),
        ("pytest -k cart", "pytest -k login", True),
        ("pnpm --filter web build", "pnpm --filter api build", True),
        ("pnpm -F web exec tsc", "pnpm -F api exec tsc", True),
        ("cd api && pytest", "cd web && pytest", True),
        ("pytest", "make lint", True),
        ("pytest", "pytest --version", True),
    ],
)
def test_a_check_is_still_failing_only_if_none_of_it_ran_again(failing, later, is_still_failing):
    history = CheckHistory([ran(failing, 1), ran(later, 0)])
    [dead_end] = history.dead_ends
    assert dead_end.is_still_failing == is_still_failing
    assert any(check.outcome == "failed" for check in history.checks()) == is_still_failing


def test_a_failure_counts_into_a_dead_end_that_its_own_pass_ends():
    narrow = "pnpm --filter e2e test"
    steps = [ran("pnpm test", 1), ran(narrow, 1), ran(narrow, 1), ran(narrow, 0)]
    found = [(len(each.failures), bool(each.passing)) for each in CheckHistory(steps).dead_ends]
    assert found == [(1, False), (2, True)]


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("mise run lint && mise run test", "[lint] ERROR task failed", {"mise run lint": "failed"}),
        (
            "mise run lint && mise run test",
            "[test] ERROR task failed",
            {"mise run lint": "passed", "mise run test": "failed"},
        ),
        (
            "pnpm lint && pnpm test",
            "ELIFECYCLE Command failed",
            {"pnpm lint": "unknown", "pnpm test": "unknown", "pnpm lint && pnpm test": "failed"},
        ),
        ("ruff check && git add . && pytest | tail", "Found 1 error.", {"ruff check": "failed"}),
        ("tsc && pytest", "1 failed in 0.1s", {"tsc": "passed", "pytest": "failed"}),
        (
            "npm ci && npm test",
            "npm error network",
            {"npm test": "unknown", "npm ci && npm test": "failed"},
        ),
        ("cd wbe && pytest", "bash: line 1: cd: wbe: No such file or directory", {}),
        ("pnpm biome check", 'ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL Command "biome" not found', {}),
        ("pytest", "sh: 1: pytest: not found", {}),
    ],
)
def test_a_line_that_failed_blames_only_the_run_that_did(command, output, expected):
    assert standing(ran(command, 1, output)) == expected


def test_a_check_that_was_killed_has_no_verdict():
    assert standing(ran("pytest", 143, "Command timed out after 2m")) == {"pytest": "unknown"}


def test_a_stored_verdict_that_the_output_does_not_bear_out_is_withdrawn():
    step = Step("command", "mise run lint && mise run test", "[lint] ERROR task failed", "Bash")
    stored = judged(step._replace(status="failed", exit_code=1), "failed", "failed: failed:")
    assert standing(stored) == {"mise run lint": "failed"}


@pytest.mark.parametrize(
    ("command", "code", "output", "result"),
    [
        ("rg coupon src | sort", 1, "", "looked around"),
        ("cd api && ls build", 2, "No such file", "looked around"),
        ("command -v docker || which podman", 1, "", "looked around"),
        ("test -f .env && cat .env", 1, "", "looked around"),
        ("docker --version", 127, "docker: not found", "looked around"),
        ("git -C api check-ignore dist", 1, "", "looked around"),
        ("rm -r build; ls build", 2, "No such file", "outcome unknown"),
        ("pytest && grep TODO a.py", 1, "3 passed in 0.1s", "outcome unknown"),
        ("[ -d build ]", 1, "", "looked around"),
        ("./deploy.sh | tail", 2, "no host", "failed"),
        ("rm build && ls", 1, "Is a directory", "failed"),
        ("cat > /etc/hosts", 1, "Permission denied", "failed"),
        ("pytest", None, "PreToolUse:Bash hook error: [guard]: No", "never ran"),
        ("pytest", None, "Denied by preToolUse hook: No", "never ran"),
        ("pytest", None, "Tool execution blocked: No", "never ran"),
        ("git push", 1, "rejected by the pre-receive hook", "failed"),
    ],
)
def test_a_probe_and_a_refused_command_are_no_failures(command, code, output, result):
    step = ran(command, code, output)
    if code is None:
        step = judged(Step("command", command, output, "Bash", "failed"), "failed", "unknown:")
    assert step.result == result


def test_a_hidden_failure_keeps_its_telling_lines_and_is_found(machine):
    repo = machine.managed(branch="feat/x")
    output = "E   KeyError: 'coupon'\n" + "noise\n" * 200 + "1 failed in 0.1s"
    session = Session(machine, repo).prompt("Add coupons").ran("pytest 2>&1 | tail -300", 0, output)
    session.edit("cart.py").ran("pytest -q | tail", 0, "PRIVATE\n1 passed in 0.1s").stop()
    [turn] = machine.show(repo, "x")["turns"]
    assert [(one["exit_code"], one["outcome"]) for one in turn["commands"]] == [
        (0, "failed"),
        (0, "passed"),
    ]
    [error] = turn["errors"]
    assert error["message"].startswith("E   KeyError: 'coupon'\n")
    assert machine.run("search", "KeyError", "--kind", "error", "--json", cwd=repo).json["hits"]
    assert "It passed after changes to `cart.py`." in machine.notes(repo, "x")
    assert "PRIVATE" not in str(machine.query("SELECT * FROM events"))


def test_a_change_after_which_it_failed_again_is_not_named_as_the_fix(machine):
    repo = machine.managed(branch="feat/x")
    session = Session(machine, repo).prompt("Add coupons").ran("pytest", 1, "1 failed in 0.1s")
    session.edit("cart.py").ran("pytest", 1, "1 failed in 0.1s").ran("pytest").stop()
    ending = "A run still failed after changes to `cart.py`. It passed later."
    assert ending in machine.notes(repo, "x")


def test_a_script_that_is_a_check_only_when_it_fails_passes_by_its_own_run():
    failure = ran("pnpm api:generate", 1, "src/a.ts(5,3): error TS2564: Property 'id' is unset.")
    steps = [failure, Step("edit", "a.ts"), ran("pnpm api:generate", 0), Step("edit", "later.ts")]
    [dead_end] = CheckHistory(steps).dead_ends
    assert (dead_end.passing is not None, list(dead_end.changed)) == (True, ["a.ts"])


def test_a_later_turns_commit_is_no_cure_for_an_earlier_one():
    later = [Step("edit", "other.py", turn=2), ran("git commit -m two", 0)._replace(turn=2)]
    assert CheckHistory([ran("git commit -m one", 1, "hook failed"), *later]).dead_ends == []


def test_changes_after_a_run_that_may_have_passed_get_no_credit():
    unseen = [Step("edit", "fix.py"), ran("pytest | tail -0", 0), Step("edit", "other.py")]
    [dead_end] = CheckHistory([ran("pytest", 1), *unseen, ran("pytest", 0)]).dead_ends
    assert list(dead_end.changed) == ["fix.py"]


def test_a_pass_of_another_command_is_told_as_that():
    [dead_end] = CheckHistory([ran("pytest tests/a.py::Gone", 1), ran("pytest", 0)]).dead_ends
    assert how_it_ended(dead_end, 3) == "Then `pytest` passed with no recorded change."

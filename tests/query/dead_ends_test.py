"""Failures that the exit code hides, and the run that closes one."""

import pytest

from sessrec.shell.outcomes import format_verdicts, judge
from sessrec.views.story.dead_ends import DeadEndTracker
from sessrec.views.story.steps import Step
from tests.support.machine import Session


def ran(command, code):
    outcome, verdicts = judge(command, code, "")
    step = Step("command", command, status="failed" if code else "ok", exit_code=code)
    return step._replace(outcome=outcome, verdicts=format_verdicts(verdicts))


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
    [dead_end] = DeadEndTracker([ran(failing, 1), Step("edit", "fix.py"), ran(later, 0)]).all
    assert (dead_end.passing is not None, list(dead_end.changed)) == (closes, ["fix.py"])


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

"""The tutorial's commands, pasted into one shell, print what the page shows."""

import os
import re

import pytest

from tests.support.machine import SCRIPTS
from tests.support.tools import ROOT

PAGE = (ROOT / "docs/tutorial.md").read_text()
STEPS = re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", PAGE)
END_OF_STEP = "-- end of step --"


def steady(text):
    """Without what differs from run to run: commit ids, dates, times and durations."""
    return re.sub(r"\b(?:[0-9a-f]{8}|\d{4}-\d\d-\d\d|\d\d:\d\d|[\d,]+ ms)\b", "#", text)


def shows(sample, printed):
    """Whether `printed` is the sample, in which a line of three dots stands for any lines."""
    lines = steady(sample).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*?" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, steady(printed)) is not None


def test_every_block_is_a_command_or_its_output():
    blocks = [block for step in STEPS for block in step if block]
    assert len(blocks) * 2 == len(re.findall(r"(?m)^```", PAGE)) > 0


@pytest.mark.usefixtures("either_git")
def test_the_commands_print_what_the_page_shows(machine):
    script = "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in STEPS)
    result = machine.sh(
        machine.home, f"exec 2>&1\n{script}", PATH=f"{os.environ['PATH']}:{SCRIPTS}"
    )
    outputs = result.out.split(f"{END_OF_STEP}\n")[:-1]
    for (commands, sample), printed in zip(STEPS, outputs, strict=True):
        assert shows(sample, printed), f"{commands}printed:\n{printed}"

    machine.wait_until_idle()
    assert [path.name for path in machine.home.iterdir()] == [".gitconfig"]

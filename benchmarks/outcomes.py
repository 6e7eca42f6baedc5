"""The truth about the checks that were run in a real history. It shares no code with the product.

A check that was run bare has its exit code for its truth. It is then put behind `| tail`, so that
the product must do without. One that the agent itself piped has only its output, which a few plain
patterns label here.
"""

import json
import re
from itertools import count
from typing import NamedTuple

from benchmarks.real_history import Json

_CHECK = re.compile(
    r"(?:cd \S+ && )?(?:\S+ (?:run |exec |-m )?){0,2}?"
    r"(?:py)?(?:test|rspec|jest|vitest|typecheck|tsc|mypy|lint)\b[^|;&\n]*(?: 2>&1)?"
    r"(?P<pipe> *\| *tail [-\w ]+)?"
)
_NO_RUN = re.compile(r"^(?:cd \S+ && )?(?:ls|cat|grep|rg|find|git|mkdir|rm|wc|echo) |--co|--help")
_FAILED = re.compile(r"(?m)\b[1-9]\d* (?:failed|fail$|failures?|errors? in)|error TS\d|^FAIL")
_PASSED = re.compile(r"(?m)\b\d+ passed|\b0 fail|^ok\s|test result: ok")
_TAIL = 20


class LabelledRun(NamedTuple):
    outcome: str
    by_exit_code: bool


class RunLabeller:
    """Rewrites transcripts, and ends each labelled command with a comment that holds its number."""

    def __init__(self) -> None:
        self.runs: dict[int, LabelledRun] = {}
        self._numbers = count()

    def rewrite(self, transcript: bytes) -> bytes:
        records = []
        calls: dict[str, Json] = {}
        for line in transcript.splitlines():
            try:
                records.append(json.loads(line))
                blocks = [each for each in records[-1]["message"]["content"] if "type" in each]
            except (ValueError, KeyError, TypeError):
                continue
            for block in blocks:
                if block.get("name") == "Bash":
                    calls[block["id"]] = block["input"]
                elif block.get("tool_use_id") in calls and isinstance(block["content"], str):
                    self._label(calls.pop(block["tool_use_id"]), block, records[-1])
        return "\n".join(map(json.dumps, records)).encode()

    def _label(self, call: Json, result: Json, record: Json) -> None:
        check = _CHECK.fullmatch(call["command"])
        failure = re.match(r"Exit code \d+\n", result["content"])
        if not check or _NO_RUN.search(call["command"]) or call.get("run_in_background"):
            return
        if result.get("is_error") and not failure:  # It was declined, or never ran.
            return
        output = result["content"][failure.end() :] if failure else result["content"]
        if check["pipe"]:
            if not _FAILED.search(output) and not _PASSED.search(output):
                return
            run = LabelledRun("failed" if _FAILED.search(output) else "passed", False)
        else:
            # The client kept only the start of a long output, and a silent pass has no evidence.
            if "<persisted-output>" in output or not re.search(r"(?m)^[^$\s]", output):
                return
            run = LabelledRun("failed" if failure else "passed", True)
            call["command"] += f" | tail -{_TAIL}"
            result.update(is_error=False, content="\n".join(output.rstrip().split("\n")[-_TAIL:]))
            record["toolUseResult"] = {"stdout": result["content"]}
        number = next(self._numbers)
        call["command"] += f" # run {number}"
        self.runs[number] = run

    def pairs(self, commands: list[Json]) -> list[tuple[LabelledRun, str]]:
        """Each run's truth, with the outcome among `commands` as `show --json` gives them."""
        given = {}
        for command in commands:
            number = re.search(r" # run (\d+)$", command["command"])
            if number:
                given[int(number[1])] = command["outcome"]
        return [(run, given.get(number, "missing")) for number, run in self.runs.items()]

"""Seeded, made-up prose, code and program output."""

import base64
import random
import uuid

_NOUNS = """account batch buffer cache client column config cursor entry export field filter handler
header index invoice key ledger limit order parser payload queue record report request schema
session stream token total upload user window worker""".split()
_VERBS = "build check close fetch flush load merge parse read render retry save split sort".split()
_SENTENCES = (
    "The {a} is empty when we {verb} the {b} a second time.",
    "Please {verb} each {a} before the {b} gets to see it.",
    "`{verb}_{a}` now returns early if the {b} has more than {n} items.",
    "Why does the {a} test fail only after we {verb} the {b}?",
    "I looked at `src/{a}/{b}.py`, and line {n} assumes that the {a} is sorted.",
    "That keeps the old {a} working — callers needn't {verb} the {b} themselves.",
    "It takes about {n} ms, most of it spent waiting for the {a}.",
)
_CODE = (
    "def {verb}_{a}(self, {b}: dict[str, int], limit: int = {n}) -> list[str]:",
    '    """{verb} the {a}, leaving the {b} as it is."""',
    '    {a} = self.{verb}_{b}({a}["{b}_id"], timeout={n})',
    "    if {a} is None or len({b}) > {n}:",
    '        raise ValueError(f"cannot {verb} {{{a}!r}}")',
    "    for {a} in self.{b}s:",
    "        {b}.append({a}.{verb}())",
    "    return {a}",
    "",
)
_OUTPUT = (
    "tests/test_{a}.py::test_{verb}_{b} PASSED [{n} ms]",
    "src/{a}/{b}.py:{n}: in {verb}_{a}",
    "    {a} = {verb}_{b}(self.{a})",
    "INFO {a}.{b}: {verb} finished, rows={n}",
    "WARNING could not {verb} {a} {n}: no such {b}",
)
_COMMANDS = (
    "git status --short",
    "git diff src/{a}/{b}.py",
    "ls -la src/{a}",
    "grep -rn '{verb}_{a}' src | head -{n}",
    "python -m pytest -q tests/test_{a}.py -k {verb}_{b}",
    "python -m pytest -x tests/{a} 2>&1 | tail -{n}",
    "ruff check src/{a} && mypy src/{a}/{b}.py",
    "python - <<'EOF'\nfrom {a} import {verb}_{b}\nfor n in range({n}):\n    {verb}_{b}(n)\nEOF",
)
_POOL_LINES = 20_000


class Filler:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # Filling in every line of 500 MB would take longer than the benchmark.
        self._code = [self._fill(_CODE) for _ in range(_POOL_LINES)]
        self._output = [self._fill(_OUTPUT) for _ in range(_POOL_LINES)]

    def _fill(self, templates: tuple[str, ...]) -> str:
        pick = self.random.choice
        number = self.random.randrange(2, 900)
        return pick(templates).format(a=pick(_NOUNS), b=pick(_NOUNS), verb=pick(_VERBS), n=number)

    def around(self, median: int) -> int:
        """A size with a long tail: most are near the median, a few are ten times as large."""
        return max(1, round(median * min(self.random.lognormvariate(0, 0.9), 12)))

    def _lines(self, pool: list[str], median: int) -> str:
        count = self.around(median)
        start = self.random.randrange(len(pool) - count)
        return "\n".join(pool[start : start + count])

    def code(self, median_lines: int) -> str:
        return self._lines(self._code, median_lines)

    def output(self, median_lines: int) -> str:
        return self._lines(self._output, median_lines)

    def prose(self, median_sentences: int) -> str:
        return " ".join(self._fill(_SENTENCES) for _ in range(self.around(median_sentences)))

    def command(self) -> str:
        return self._fill(_COMMANDS)

    def path(self) -> str:
        return self._fill(("src/{a}/{b}.py", "src/{a}/{b}.py", "tests/test_{a}.py"))

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def identifier(self, prefix: str) -> str:
        return f"{prefix}_{self.random.randbytes(12).hex()}"

    def opaque(self, size: int) -> str:
        return base64.b64encode(self.random.randbytes(size)).decode()

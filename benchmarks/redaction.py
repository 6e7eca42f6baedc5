"""Whether redaction stays linear on inputs that are built to make patterns backtrack."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.results import Row, time_row
from sessrec.redaction.redactor import make_redactor
from tests.support import fake_secrets

SMALL, LARGE = 16_000, 128_000
_AT_MOST = 16  # Linear is 8, and quadratic 64.
# Each is repeated to fill the input.
HOSTILE_UNITS = (
    *("a", " ", "\\", '"', "eyJ", "-eyJ", "sk-", "sk-a-", "SG.", "key", "token=", "token=a("),
    *('password="', 'password=\\"', "password=$", "password: |\n ", "password: |\n -----\n "),
    *("<password>", "${password:-", "--password ", "Cookie: a=", "Authorization: Digest a="),
    *("://a:", "://a:b@", "@://a:/", ":a@tcp", "mysql ", "mysql -p'", 'curl -u "', "curl -u a"),
    *(
        "bearer ",
        "echo a|-stdin",
        "identified by '",
        "\x1b[",
        "pass\x1b[0m",
        "[REDACTED]pw=a1b2c3 ",
    ),
    fake_secrets.boundary("BEGIN"),
    fake_secrets.boundary("END") + " a" * 50,
    "Private-Lines: 1 ",
    "pw ",
    *("api key ", "key: ", "key is a ", "the key for a: ", "key.\n", "cache key ", "A_PASS=a b "),
    *("password: a b\n", "pw abcd ", "define('password', '", "A_KEY || '", '#define A_PASS "'),
    *(
        "secret set ",
        "secret set a '",
        "secret set a <<E\n",
        '"secret", "set", ',
        "echo a|env set ",
    ),
    *("?a=", "&appid=", "?" + "a" * 20 + "=" + "a1" * 10, "patch secret {", "kind: Secret\n"),
    *(
        "kind: Secret\ndata:\n a: |\n",
        '{"kind":"Secret","data":',
        'kind: Secret a:"{',
        "> kind: Secret ",
    ),
    *("a1", "Ab1! ", "login Ab1cdefg ", "|ab1234", "pw is 1234 ", "a1b2c3d4e5f6g7h8i9j0/", "a-"),
    *("key " + fake_secrets.noise(32, fake_secrets.HEX), "password for a ", "secret set a="),
    *("kind: Secret\ndata:\n", "kind: Secret data: {", "kind: Secret\ndata:\n a: b #", "1:"),
    "-----BEGIN PUBLIC KEY-----" + fake_secrets.noise(30) + " ",
)
HOSTILE_PATTERNS = (r"(a+)+b", r"a(.*z)?")


def best_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        action()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def measure(scratch: Path) -> list[Row]:
    cases = [(make_redactor(), unit) for unit in HOSTILE_UNITS]
    cases += [(make_redactor([pattern]), "a") for pattern in HOSTILE_PATTERNS]
    times = [
        [best_seconds(partial(redact, unit * (size // len(unit))), 7) for size in (SMALL, LARGE)]
        for redact, unit in cases
    ]
    small, large = max(times, key=lambda pair: pair[1] / pair[0])
    name = f"Redacting {LARGE // 1000} kB, worst ratio of {len(cases)} inputs"
    return [time_row(name, [large], f"{SMALL // 1000} kB", [small], _AT_MOST)]

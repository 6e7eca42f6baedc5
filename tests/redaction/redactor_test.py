import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sessrec.redaction.redactor import make_redactor
from sessrec.redaction.user_patterns import MAX_MATCHES, REDACTED, check_pattern
from tests.support.fake_secrets import (
    HEX,
    PASSWORD_PLACES,
    boundary,
    key_lines,
    noise,
    provider_tokens,
)

redact = make_redactor()
TOKENS = provider_tokens()
BEGIN, END = boundary("BEGIN"), boundary("END")
WEAK_PASSWORD = "hunter" + "2"


def assert_hides(template, secret, redactor=redact):
    expected = template.replace("§", REDACTED)
    assert redactor(template.replace("§", secret)) == expected
    assert redactor(expected) == expected


@pytest.mark.parametrize("provider", TOKENS)
def test_provider_tokens_need_no_name(provider):
    for template in ("§", "use § now", r'"a\n§\n"', "x%3D§&y", "(§)", "\x1b[1m§\x1b[0m", "é§"):
        assert_hides(template, TOKENS[provider])


@pytest.mark.parametrize("template", PASSWORD_PLACES, ids=ascii)
def test_only_the_value_is_replaced(template):
    for secret in (WEAK_PASSWORD, noise(32), noise(40, HEX), TOKENS["github"], "Tr0ub4dor!x"):
        assert_hides(template, secret)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("password: §", "swordfish"),
        ("password: §", "correct-horse-battery"),
        ("  password: §\n  port: 1", "correct horse battery staple"),
        ("password: §", "my_db_pw_2024"),
        ("password = §", "swordfish"),
        ("password=§ host=db", "swordfish"),
        ("password=§ host=db", "open_sesame"),
        ("POSTGRES_PASSWORD=§", "password"),
        ("DB_PASSWORD=§", "a(b;c&d,e'f"),
        ("DB_PASSWORD=§", "123456"),
        ("DB_PASSWORD=§ make", r"two\ words"),
        ("POSTGRES_PASSWORD: §", "password"),
        ("password: §", "supersecret"),
        ("password: §", "password1"),
        ("client_secret=§", "my_client_secret"),
        ('MY_SECRET="§"', "two words"),
        ("Authorization: Bearer §", "secret-token"),
        ("Incorrect API key provided: §", noise(32)),
        ("DB_PASSWORD=§", "芝麻"),
        ('{"api_key": "§"}', "my-secret"),
        ("DB_PASSWORD=§", "pässwörd"),
        ("DB_PASSWORD=§", "$2b$12$" + noise(53)),
        ("DB_PASSWORD='§'", "$ecret!99"),
        ("AWS_SECRET_ACCESS_KEY=§", "/" + noise(19) + "/" + noise(19)),
        ("STRIPE_KEY=§", noise(24)),
        ("HEROKU_API_KEY=§", "-".join(noise(n, HEX) for n in (8, 4, 4, 4, 12))),
        ("API_KEY=§ next", noise(5000)),
        ('{"password": §}', "123456"),
        ('{"password": "§"}', "correct horse battery"),
        ('{"password": "§", "a": 1}', r"a\"b\\"),
        ('{"token": "§"}', "opensesame"),
        ('{"token": "§"}', "some-opaque-thing"),
        (r"{\"password\": \"§\"}", r"a\\\"b"),
        ('password = """§"""', "two\nlines"),
        ('password = "§', "cut off he"),
        ("tool --password §", "swordfish"),
        ("tool --password §", "password"),
        ("curl -u me:§ example.com", "pw"),
        ("curl -u §: example.com", noise(32)),
        ("mysql -uroot -p§", "root"),
        ("redis://:§@host", "pw"),
        ("postgres://me:§@db/app", "p@ss@word"),
        ("postgres://me:§@db/app", "p#s?s:w"),
        ("postgres://me:§@db/app", "pa/ss"),
        ("postgres://me:§@db/app", "p@s/s"),
        ("postgres://me:§@db/app", "12345"),
        ("https://me:§@example.com/@scope/name", "pw"),
        ("['redis://:§@host','me@example.com']", "pw"),
        ("https://§@example.com/a.git", noise(40, HEX)),
        ("https://example.com/a?sv=1&sig=§&b=2", noise(40) + "%3D"),
        ("https://hooks.slack.com/services/§", "T000/B000/" + noise(24)),
        ("https://example.com/bot123456789:§/send", "AA" + noise(33)),
        ("curl -H 'Cookie: §' example.com", "theme=dark; sid=abc"),
        ("curl -b '§' example.com", "theme=dark; sid=abc"),
        ("Set-Cookie: §\r\nHost: a", 'sid="abc"; HttpOnly'),
        ("Authorization: Digest §\nHost: a", 'username="me", response="abc"'),
        ("Authorization: Basic §", "bWU6" + "cHc="),
        ("Authorization: Custom §", noise(30)),
        ('set("X", "Bearer §")', noise(30)),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_awkward_values(template, secret):
    assert_hides(template, secret)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "token = get_token()",
        "token = tokens[0]",
        "password: str",
        "function open(privateKey: Uint8Array): Promise<Vault>",
        "password = new_password",
        "docker://image:latest/a@sha256:" + noise(64, HEX),
        "auth = base64.b64encode(pair.encode()).decode()",
        "ERRORTOKEN = 60",
        'API_KEY = "X-Api-Key"',
        "def login(user: str, password: str | None = None) -> Token:",
        "password: SecretStr",
        "password: Optional[str] = None",
        "password: The password to log in with.",
        "self.password = password",
        "connect(password=args.password, token=tok)",
        "connect(password=pw)",
        "const apiKey = process.env.API_KEY;",
        "let password: String = read()?;",
        'if password == "":',
        'password = input("Password: ") or ""',
        'token = "("',
        'eos_token = "</s>"',
        "max_tokens=100",
        "MAX_TOKENS=4096",
        '{"input_tokens": 123456, "token_type": "bearer", "password": null}',
        "API_KEY=$API_KEY",
        'API_KEY="${API_KEY}"',
        "TOKEN=$(cat file)",
        "API_KEY=<your key>",
        "API_KEY= make test",
        "API_KEY=\nPORT=80",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        'API_KEY = os.environ["API_KEY"]',
        'API_KEY=os.getenv("API_KEY")',
        'fields = ["password", "email"]',
        "key=value",
        "sorted(rows, key=len)",
        "PASSWORD_FILE=/run/secrets/db",
        "PRIVATE_KEY=~/.ssh/id_ed25519",
        "PWD=/home/me/app OLDPWD=/tmp",
        "PASSWORD_MIN_LENGTH=12",
        "mkdir -p x",
        "docker run -p 80:80 -u 1000:1000 nginx",
        "docker run --name mysql -p3306:3306 mysql",
        "mysql -u root -p app && mkdir -pv x",
        "find /var/lib/mysql -print",
        "docker login --password-stdin example.com",
        "add a --password flag",
        "usage: tool [--password PASSWORD]",
        "psql --password --host db",
        'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" example.com',
        'headers = {"Authorization": f"Bearer {token}"}',
        '{"Authorization": "Bearer " + token}',
        "Bearer authentication is required",
        "auth: fix the login page",
        "password: reject empty input",
        "--- PASS: TestLogin2 (0.01s)",
        "tests/auth_test.py::test_password PASSED",
        "src/token.py:12: error",
        "/etc/passwd: Permission denied",
        "grep: /etc/passwd:12:root",
        "Author: Me <me@example.com>",
        "http://localhost:8080/@me?to=a@example.com",
        "ssh://git@example.com:22/a.git git@example.com:a/b.git",
        "postgres://me:${DB_PASSWORD}@db/app",
        "git checkout sk-fix-the-login-page-for-v2 task-" + noise(24),
        "commit " + noise(40, HEX),
        "Fix token " + noise(40, HEX),
        "cache_key=" + noise(64, HEX),
        "session_id: 123e4567-e89b-12d3-a456-426614174000",
        f'if line.startswith("{BEGIN}"):\n    return parse(line)',
        f'HEADER = "{BEGIN}"\nFOOTER = "{END}"',
        "\n".join([boundary("BEGIN", "PUBLIC KEY"), *key_lines(), boundary("END", "PUBLIC KEY")]),
        "\x1b[31mFAILED\x1b[0m \ud800\x00\r\n",
    ],
    ids=lambda text: ascii(text[:50]),
)
def test_ordinary_text_stays_readable(text):
    assert redact(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", r"\n", r"\\n", " ", "\n    ", "\n+"], ids=ascii)
def test_private_keys_whole_or_cut_off(newline):
    body = newline.join(key_lines())
    whole = f"{BEGIN}{newline}{body}{newline}{END}"
    for text in (whole, whole[: -len(END)], whole[:120], whole[60:], f'"private_key": "{whole}"'):
        redacted = redact(f"before. {text}\n\nand then more")
        assert not any(line[:10] in redacted or line[-10:] in redacted for line in key_lines())
        assert redacted.startswith("before. ")
        assert redacted.endswith("\n\nand then more")


@pytest.mark.parametrize("label", ["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
def test_a_private_key_keeps_its_boundaries(label):
    template = f"{boundary('BEGIN', label)}\n§\n{boundary('END', label)}\n"
    assert_hides(template, "\n".join(key_lines()))


def test_private_key_behind_log_prefixes():
    lines = [BEGIN, "Proc-Type: 4,ENCRYPTED", "", *key_lines(), END]
    redacted = redact("".join(f"web_1 | {number}\t{line}\n" for number, line in enumerate(lines)))
    assert not any(line in redacted for line in key_lines())


def test_putty_key():
    assert_hides("Private-Lines: 5\n§\nPrivate-MAC: 0", "\n".join(key_lines()))


def test_colour_codes_inside_a_token():
    token = TOKENS["github"]
    assert_hides("\x1b[31m§ ok", f"{token[:4]}\x1b[0m{token[4:]}")


def test_a_secret_inside_a_harmless_value():
    assert_hides("token=login(password='§')", WEAK_PASSWORD)


@pytest.mark.parametrize(
    ("pattern", "template", "secret"),
    [
        (r"acme-\d+", "see § and §", "acme-12"),
        (r"(?i)(acme|corp)-\d+", "é\ud800\x00 § é §", "CORP-12"),
        (r"pin (?P<secret>.{4})", "pin § is mine", "12é4"),
        (r"pin (?P<secret>\d+)|other", "other pin §", "1234"),
        (r"[A-Z]{8}", "a § b", "ABCDEFGH"),
        (r"acme-\w+ \w+", "§ c", "acme-1 " + TOKENS["github"]),
        (r"(a+)+$", "a" * 100 + "b§", "aa"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_user_patterns(pattern, template, secret):
    assert_hides(template, secret, make_redactor([pattern]))


def test_text_that_never_settles_is_dropped_not_leaked():
    # Each marker's bracket makes the letter before it match on the next pass.
    assert make_redactor([r"(?P<secret>a)\["])("start " + "a" * 50 + "[") == REDACTED


def test_text_past_the_match_limit_is_dropped_not_leaked():
    redacted = make_redactor([r"pin\d"])("pin1 " * (MAX_MATCHES + 50) + "end")
    assert redacted == " ".join([REDACTED] * (MAX_MATCHES + 1))


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(private", r"missing \)"),
        ("(?<=private)b", "lookbehind"),
        (r"(private)\1", "backreferences"),
        ("(private)*", "empty text"),
        ("", "empty text"),
    ],
)
def test_unusable_patterns_are_refused_without_being_quoted(pattern, reason, capfd):
    with pytest.raises(ValueError, match=reason) as refusal:
        check_pattern(pattern)
    assert "private" not in str(refusal.value) + capfd.readouterr().err
    with pytest.raises(ValueError, match=reason):
        make_redactor([pattern])


def test_clean_text_compiles_no_rule_and_loads_no_re2():
    script = (
        "import sys; from sessrec.redaction.redactor import make_redactor, regex;"
        "make_redactor()('git status');"
        "print(regex.cache_info().currsize, 're2' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True)
    assert output == "0 False\n"


FRAGMENTS = [
    *"=:\"'\\@/;&,()[]<>}| \n\x00\ud800\u0130",
    *("password", "API_KEY", "token", "--password", "Authorization", "Cookie", "Bearer", "value"),
    *("mysql", "curl", "-p", "-u", "://", "</", "${", '\\"', "\\n", "\r\n", "\x1b[0m", "acme-1"),
    *(REDACTED, WEAK_PASSWORD, BEGIN, END, noise(64), TOKENS["github"]),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


@settings(deadline=None, database=None, max_examples=300)
@given(texts, st.sampled_from([(), (r"acme-\d",), (r"[A-Z]{3}", r"=(?P<secret>..)")]))
def test_redacting_twice_is_redacting_once(text, patterns):
    redactor = make_redactor(patterns)
    once = redactor(text)
    assert redactor(once) == once


@settings(deadline=None, database=None, max_examples=300)
@given(texts, st.sampled_from(sorted(provider_tokens(seed=2).values())), texts)
def test_no_surrounding_text_shields_a_token(before, token, after):
    assert token[-16:] not in redact(f"{before} {token} {after}")

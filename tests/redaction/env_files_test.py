import json
import shlex
from urllib.parse import quote, quote_plus

import pytest

from sessrec.redaction.env_files import is_env_file, secrets_in
from sessrec.redaction.redactor import make_redactor
from sessrec.redaction.user_patterns import REDACTED
from tests.support.fake_secrets import HEX, noise


@pytest.mark.parametrize("name", ".env .env.local .env-prod prod.env .envrc .dev.vars".split())
def test_env_files(name):
    assert is_env_file(name)


@pytest.mark.parametrize(
    "name",
    ".env.example .env.local.sample example.env .env.dist vite.env.d.ts .envoy".split(),
)
def test_templates_and_code_are_no_env_files(name):
    assert not is_env_file(name)


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("\ufeffDB_PASSWORD=walrus42\r\nPORT=5432\r\n", {"walrus42"}),
        ("export API_KEY='wal rus#42' # prod", {"wal rus#42"}),
        ('jwt_secret = "wal\\"rus42"', {'wal"rus42'}),
        ('SIGNING_KEY="line one\r\nline two"\r\nA=1', {"line one\nline two"}),
        ("WIFI_PASS=amber fox ladder", {"amber fox ladder"}),
        ("DATABASE_URL=postgres://app:wal%40rus@db:5432/app", {"wal%40rus", "wal@rus"}),
        (f"WEATHER={noise(32, HEX)}", {noise(32, HEX)}),
        ("# OLD_PASSWORD=walrus41\nnot a setting\nDB_PASSWORD: walrus42", {"walrus41", "walrus42"}),
        ("HOST=db1.internal\nDEBUG=true\nNODE_ENV=development\nTOKEN_TTL=3600000", set()),
        ("DB_PASSWORD=postgres\nURL=postgres://postgres:postgres@db/app\nPASS=123456", set()),
        ("DB_USER=shop_backend\nDB_PASSWORD=shop_backend", set()),
        ("API_KEY=\nTOKEN=${OTHER}\nSECRET=your-secret-here\nTLS_KEY=./certs/a.key", set()),
        (f"GIT_SHA={noise(40, HEX)}\nAUTH_URL=https://example.com/oauth2", set()),
    ],
)
def test_the_secrets_of_a_file(text, secrets):
    assert secrets_in(text) == secrets


@pytest.mark.parametrize(
    "escape",
    [
        str,
        quote,
        quote_plus,
        lambda value: quote(quote(value)),
        lambda value: json.dumps(value)[1:-1],
        lambda value: json.dumps(json.dumps(value))[3:-3],
        lambda value: shlex.quote(value)[1:-1],
        lambda value: "".join(each if each.isalnum() else "\\" + each for each in value),
    ],
)
def test_a_known_value_is_masked_however_it_is_escaped(escape):
    value = "wal rus'\"$&/\\é\nend"
    redact = make_redactor(known=[value, "", "REDACTED"])
    assert redact(f"a{escape(value)}z wal rus") == f"a{REDACTED}z wal rus"
    assert redact(f"a{REDACTED}z") == f"a{REDACTED}z"

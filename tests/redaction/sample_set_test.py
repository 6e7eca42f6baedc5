"""A seeded set of secrets and look-alikes, each kind in many forms."""

import base64
import random
import string
import uuid

import pytest

from sessrec.redaction.redactor import make_redactor
from sessrec.redaction.user_patterns import REDACTED
from tests.redaction import leaks, look_alikes
from tests.support.fake_secrets import ALNUM, HEX, noise

redact = make_redactor()
WORDS = "amber fox ladder nine orbit pepper quietly river Saturn tulip velvet 42".split()


def groups(seed):
    alphabet = (string.ascii_lowercase, string.ascii_uppercase + string.digits)[seed % 2]
    letters = noise(16, alphabet, seed)
    return " ".join(letters[start : start + 4] for start in range(0, 16, 4))


def phrase(seed):
    return " ".join(random.Random(seed).sample(WORDS, 3 + seed % 3))


def key(seed):
    return noise(32, (ALNUM, HEX, string.ascii_lowercase + string.digits)[seed % 3], seed)


def password(seed):
    return key(seed) if seed % 2 else f"Walrus{seed}!"


def password_shaped(seed):
    shapes = ("Tiger4Hill!", "Sommer2024", "Xk_9*vT2", "blue-Falcon-77", "p@ssw0rd", "Mañana#24")
    return shapes[seed % len(shapes)]


def token(seed):
    return noise(32 + seed % 12, (ALNUM, string.ascii_lowercase + string.digits)[seed % 2], seed)


def encoded(seed):
    return base64.b64encode(noise(4 + seed % 30, seed=seed).encode()).decode()


def digest(seed):
    return noise((32, 40, 64)[seed % 3], HEX, seed)


def random_uuid(seed):
    return str(uuid.UUID(noise(32, HEX, seed)))


def letters_and_digits(seed):
    return noise(24, ALNUM, seed)


SECRET_KINDS = (
    (leaks.GROUPED, groups),
    (leaks.PHRASES, phrase),
    (leaks.SENTENCES, key),
    (leaks.QUERIES, key),
    (leaks.COMMANDS, password),
    (leaks.CALLS, password),
    (leaks.UNNAMED, token),
    (leaks.LOGINS, password_shaped),
    (leaks.MANIFESTS, encoded),
)
LOOK_ALIKE_KINDS = (
    (look_alikes.DIGESTS, digest),
    (look_alikes.IDS, random_uuid),
    (look_alikes.TYPED_IDS, letters_and_digits),
    (look_alikes.LABELS + look_alikes.CODE + look_alikes.COMMANDS + look_alikes.SENTENCES, str),
)
VALUES_EACH = 6  # Enough for every form that a maker has.


def cases(kinds):
    forms = [(template, make) for templates, make in kinds for template in templates]
    found = []
    for number, (template, make) in enumerate(forms):
        seeds = range(number * VALUES_EACH, (number + 1) * VALUES_EACH)
        values = [make(seed) for seed in seeds]
        found.append(pytest.param(template, values, id=ascii(template[:50])))
    return found


@pytest.mark.parametrize("kinds", [SECRET_KINDS, LOOK_ALIKE_KINDS], ids=["secrets", "look-alikes"])
def test_the_set_has_a_hundred_distinct_forms(kinds):
    assert len({template for templates, _ in kinds for template in templates}) >= 100


@pytest.mark.parametrize(("template", "secrets"), cases(SECRET_KINDS))
def test_the_whole_secret_and_nothing_else_is_replaced(template, secrets):
    expected = template.replace("§", REDACTED)
    for secret in secrets:
        assert redact(template.replace("§", secret)) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(("template", "values"), cases(LOOK_ALIKE_KINDS))
def test_a_look_alike_stays(template, values):
    for value in values:
        text = template.replace("§", value)
        assert redact(text) == text


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("here is the api key for staging: §", f"{noise(14)}!{noise(8)}#{noise(8)}"),
        ("my weather key: §", random_uuid(1)),
        ("the recovery key is §", groups(1)),
        ('params = {"appid": "§"}', noise(32, HEX)),
        ("https://example.com/r?to=%2Fw%3Fappid%3D§", noise(32, HEX)),
        ("https://example.io/v3/§", noise(32, HEX)),
        ("licence key §", "PR16U-MX1BZ-99NFD-02IS5"),
    ],
    ids=["symbols", "uuid", "groups", "parameter", "percent-encoded", "path", "licence"],
)
def test_a_key_of_one_particular_shape(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("command", ["make run", "psql -h db", "./deploy", "mytool --fast"])
def test_the_command_after_a_variable_is_not_part_of_the_password(command):
    assert redact(f"DB_PASSWORD=walrus {command}") == f"DB_PASSWORD={REDACTED} {command}"


@pytest.mark.parametrize("before", ["docker run -e", "cd app &&", "env", "PORT=1"])
def test_a_variable_within_a_command_ends_at_the_space(before):
    assert redact(f"{before} DB_PASSWORD=walrus app") == f"{before} DB_PASSWORD={REDACTED} app"


@pytest.mark.parametrize(
    "template",
    ["CACHE_PASSWORD=§", "weather key: §", "sessionid=§", "the cache password is §", "S3_KEY=§"],
)
def test_a_word_from_a_look_alike_does_not_shield_a_secret(template):
    assert redact(template.replace("§", noise(32, HEX))) == template.replace("§", REDACTED)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('DB_PASSWORD="§"', "Password"),
        ('password = "§"', "Password"),
        ('{"password": "§"}', "Password1"),
        ('{"password": "§"}', "my secret password"),
        ('{"password": "§"}', "Swordfish"),
    ],
)
def test_a_weak_password_is_not_taken_for_a_label(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)

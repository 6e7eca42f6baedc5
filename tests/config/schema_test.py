"""The JSON Schema agrees with the models, and with the loader."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from sessrec.base.errors import UsageError
from sessrec.config.edit import TEMPLATE
from sessrec.config.load import from_text
from tests.support.tools import ROOT

SCHEMA = json.loads((ROOT / "sessrec.schema.json").read_text())
HOOK = '[[profiles.x.hooks]]\nsource = "claude"\nevent = "Stop"\ncommand = "true"\n'


def is_valid(text):
    return Draft202012Validator(SCHEMA).is_valid(tomllib.loads(text))


def test_the_file_is_what_the_models_give(machine):
    Draft202012Validator.check_schema(SCHEMA)
    assert machine.run("schema").json == SCHEMA, "run: sessrec schema > sessrec.schema.json"


@pytest.mark.parametrize(
    "text",
    [
        (ROOT / "sessrec.toml.example").read_text(),
        TEMPLATE,
        HOOK + "timeout = 1.5\nasync = true",
        '[global]\nlayers = ["memory", "codex"]\n[memory]\ncooldown_seconds = 0',
    ],
)
def test_what_loads_is_valid(machine, text):
    assert from_text(machine.config, text).profiles
    assert is_valid(text)


@pytest.mark.parametrize(
    "text",
    [
        "[default]",
        "[[repos]]",
        '[[repos]]\npath = "x"\nprofle = "y"',
        '[defaults]\ntrunks = "main"',
        '[defaults]\nignore_file = "gitingore"',
        '[profiles.x]\nlayers = ["claud"]',
        '[profiles.x]\nwithout = ["launcher"]',
        "[profiles.x.permissions]",
        HOOK + "permissions = []",
        HOOK + "timeout = 0",
        HOOK.replace("claude", "amp"),
        '[global]\nlayers = ["git"]',
        "[memory]\nmax_files = 0",
    ],
)
def test_a_mistake_is_one_to_both(machine, text):
    with pytest.raises(UsageError):
        from_text(machine.config, text)
    assert not is_valid(text)

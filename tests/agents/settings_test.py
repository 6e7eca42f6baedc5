"""Reading the agents' own settings, some of which may hold comments."""

import json

import pytest

from sessrec.agents.common import first_record, read_commented_settings, read_settings
from tests.support.machine import write

COMMENTED = """\ufeff// On a line of its own.
{
  "docs": "https://example.invalid/a//b/*c*/", // After a value.
  /* A block,
     of two lines. */
  "hooksConfig": { /* Inside. */ "enabled": false }
}
"""


def test_comments_are_skipped_and_strings_are_kept_whole(tmp_path):
    write(tmp_path / "settings.json", COMMENTED)
    assert read_commented_settings(tmp_path / "settings.json") == {
        "docs": "https://example.invalid/a//b/*c*/",
        "hooksConfig": {"enabled": False},
    }


def test_an_escaped_emoji_is_one_character_with_comments_too(tmp_path):
    settings = {"trustedFolders": ["/work/\U0001f680"]}
    write(tmp_path / "config.json", f"// A comment.\n{json.dumps(settings)}")
    assert read_commented_settings(tmp_path / "config.json") == settings


def test_comments_spoil_the_file_for_an_agent_that_allows_none(tmp_path):
    write(tmp_path / "settings.json", COMMENTED)
    assert read_settings(tmp_path / "settings.json") == {}


@pytest.mark.parametrize(
    "content",
    [b"", b"// Only this.", b'{"a": 1} /* Open', b"[1] // A list.", b'{"a": "\xff"}', b"[" * 5000],
    ids=["empty", "no value", "open comment", "no object", "not UTF-8", "too deep"],
)
def test_unreadable_settings_are_empty(tmp_path, content):
    (tmp_path / "settings.json").write_bytes(content)
    assert read_commented_settings(tmp_path / "settings.json") == {}


def test_audit_sees_geminis_switch_behind_comments(machine):
    machine.managed(profile="all-agents")
    write(machine.home / ".gemini/settings.json", COMMENTED)
    layer = machine.audit()["gemini"]
    assert layer["state"] == "shadowed"
    assert "hooksConfig.enabled" in layer["fix"]


def test_a_first_record_survives_a_byte_order_mark_and_a_stray_byte(tmp_path):
    (tmp_path / "s.jsonl").write_bytes(b'\xef\xbb\xbf{"type": "a\xffb"}\r\n{"type": "next"}\n')
    assert first_record(tmp_path / "s.jsonl") == {"type": "a\ufffdb"}

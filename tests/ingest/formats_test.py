"""A file's format is told from its content, whatever its name."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from sessrec.agents.table import AGENTS
from sessrec.record.intake import recognising

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHAT = {"sessionId": "s", "projectHash": "0", "messages": [{"id": "1", "type": "user"}]}
LINES = b'{"sessionId": "s", "projectHash": "0"}\n{"id": "1", "type": "user"}\n'
GEMINI = {each.suffix: each for each in AGENTS["gemini"].formats}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.zst", "a.db", "a.txt", "a"])
def test_each_format_under_each_name(tmp_path, name):
    path = tmp_path / "saved" / name
    path.parent.mkdir()
    path.with_name("notes.md").write_text("No transcript")
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE session_v2 (id)")
    assert recognising.format_of(path).agent == "opencode"
    for content, suffix in (
        (json.dumps(CHAT).encode(), ".json"),
        (b"\n" * 20 + json.dumps(CHAT, indent=2).encode(), ".json"),
        (LINES, ".jsonl"),
        (b'{"cut\n' + LINES, ".jsonl"),
    ):
        for stored in (content, zstd.compress(content)):
            path.write_bytes(stored)
            assert recognising.format_of(path) is GEMINI[suffix]
            assert recognising.format_in_store(path, GEMINI[".jsonl"]) is GEMINI[suffix]
            assert recognising.files_in(path.parent) == [path]

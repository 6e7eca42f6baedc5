"""Front matter, as people and models write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessrec.base.text import visible
from sessrec.record.files.memory_file import MemoryFile, parse, render


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (">\n  Prices are\n  whole cents", "Prices are whole cents"),
        ("|-\n  Prices are\n  type: cents", "Prices are type: cents"),
        ("Prices are\n  whole cents", "Prices are whole cents"),
        ("Whole cents  # since March", "Whole cents"),
        ("'It''s cents'  # note", "It's cents"),
        ('"Tab\\u0020and #1"', "Tab and #1"),
        ("no", "no"),
        ("1e3", "1e3"),
        ("Rule: whole cents", "Rule: whole cents"),
        ("`cents` only", "`cents` only"),
        ("[FORGOTTEN]", "[FORGOTTEN]"),
        ("[REDACTED] is the key", "[REDACTED] is the key"),
        ("!!python/object/apply:os.getpid []", "!!python/object/apply:os.getpid []"),
    ],
)
def test_a_description(written, meant):
    text = f"---\n# Mine.\nname: Prices\ndescription: {written}\ntype: user # me\n---\nBody\n"
    assert parse("a.md", text) == MemoryFile("a.md", "Prices", meant, "user", "Body")


def test_sources_in_either_form_of_list():
    text = "---\r\ncommits:\r\n- 1234e56\r\nturns: [3, 4]  # 5\r\nupdated: 2026-01-02\r\n---"
    memory = parse("a.md", text)
    assert (memory.commits, memory.turns, memory.updated) == (["1234e56"], [3, 4], "2026-01-02")


def test_text_without_front_matter_is_all_body():
    assert parse("a.md", "Cents.\n---\nx") == MemoryFile(
        "a.md", "a", "Cents.", "project", "Cents.\n---\nx"
    )


lines = st.text(min_size=1).map(lambda text: " ".join(visible(text).split())).filter(bool)


@given(lines, lines)
def test_what_is_written_is_read_back(name, description):
    memory = MemoryFile("a.md", name, description, "user", "Body", "2026-01-02", ["abcdef1"], [7])
    assert parse("a.md", render(memory)) == memory

"""The rules of docs/architecture.md that import-linter can't check."""

import ast
import re
from collections import Counter

from sessrec import journal
from sessrec.base.paths import DataFolder
from sessrec.journal.tables import TABLES
from tests.support.tools import ROOT

PACKAGE = ROOT / "sessrec"
SOURCES = {str(file.relative_to(PACKAGE)): file.read_text() for file in PACKAGE.rglob("*.py")}
WRITE = r"\b(?:INTO|DELETE FROM|UPDATE(?: OR \w+)?)\s+([a-z_]+)"


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def test_every_table_is_declared(machine):
    with journal.opened(DataFolder(machine.data)):
        names = machine.query("SELECT name FROM sqlite_master WHERE type = 'table'")
    internal = r"sqlite_.*|search_(?:data|idx|docsize|config)"
    assert {name for (name,) in names if not re.fullmatch(internal, name)} == set(TABLES)


def test_each_table_has_one_writer():
    writers = {}
    for name, text in SOURCES.items():
        if name not in ("journal/schema.py", "journal/masking.py"):  # These reach every table.
            for table in re.findall(WRITE, text):
                writers.setdefault(table, set()).add(name)
    writers["masks_applied"] = {"journal/masking.py"}
    del writers["sqlite_sequence"]  # SQLite's own.
    assert writers == {name: {f"journal/{table.writer}.py"} for name, table in TABLES.items()}


def test_only_the_journal_runs_sql():
    on_our_own_file = files_with(r"\.execute\w*\(") - {"agents/database.py"}
    assert {name.partition("/")[0] for name in on_our_own_file} == {"journal"}


def test_only_the_service_takes_the_drain_lock():
    assert files_with(r"\.drain_lock") == {"service/record.py"}
    assert {name.partition("/")[0] for name in files_with(r"record\.locked\(")} == {"service"}


def test_one_module_turns_bytes_into_text():
    assert files_with(r"(?i)\.decode\(|ufeff|utf-8-sig|\\xef\\xbb") == {"base/text.py"}


def test_no_two_classes_share_a_name():
    names = Counter()
    for text in SOURCES.values():
        nodes = ast.walk(ast.parse(text))
        names.update(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_files_that_the_architecture_page_names_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    named = set(re.findall(r"`(\w+/[\w/]+\.(?:py|sh))`", page)) - {"tests/architecture_test.py"}
    assert len(named) >= 12
    assert [name for name in named if not (PACKAGE / name).exists()] == []

"""The rules of docs/architecture.md that import-linter can't check."""

import re

from tests.support.tools import ROOT

PACKAGE = ROOT / "sessrec"
SOURCES = {str(file.relative_to(PACKAGE)): file.read_text() for file in PACKAGE.rglob("*.py")}


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def test_only_the_service_takes_the_drain_lock():
    assert files_with(r"\.drain_lock") == {"service/record.py"}
    assert {name.partition("/")[0] for name in files_with(r"record\.locked\(")} == {"service"}


def test_one_module_turns_bytes_into_text():
    assert files_with(r"(?i)\.decode\(|ufeff|utf-8-sig|\\xef\\xbb") == {"base/text.py"}


def test_the_files_that_the_architecture_page_names_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    named = {
        name for name in re.findall(r"`(\w+/[\w/]+\.(?:py|sh))`", page) if "tests/" not in name
    }
    assert len(named) >= 12
    assert [name for name in named if not (PACKAGE / name).exists()] == []

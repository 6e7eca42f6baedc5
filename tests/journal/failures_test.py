"""An error from SQLite is put down to its real cause, and costs no event."""

import sqlite3

import pytest

from sessrec.record.journal import database, events
from tests.support.machine import Session


@pytest.fixture
def waiting(machine):
    repo = machine.managed(branch="feat/x")
    machine.hold_worker()
    Session(machine, repo).prompt("Round it").edit("a.py").stop()
    return repo


def test_a_mistake_in_our_sql_is_called_a_bug(machine, waiting, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(events, "_INSERT", events._INSERT.replace("exit_code", "exit_cod"))
        failure = machine.run("flush", "--json", code=1).json
    assert failure["error"].startswith("a bug in sessrec")
    assert "exit_cod" in failure["error"]
    assert "events.py" in failure["error"]
    assert "disk" not in failure["fix"]
    assert machine.features(waiting) == {"x": (1, 0)}


def test_an_sqlite_without_fts5_is_named(machine, waiting, monkeypatch):
    class WithoutFts5(sqlite3.Connection):
        def executescript(self, script):
            """SQLite's own error, as a build that lacks the module words it."""
            try:
                return super().executescript(script.replace("USING fts5", "USING fts5x"))
            except sqlite3.OperationalError as error:
                error.args = (str(error).replace("fts5x", "fts5"),)
                raise

    connect = sqlite3.connect
    with monkeypatch.context() as patch:
        patch.setattr(
            database.sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=WithoutFts5)
        )
        failure = machine.run("flush", "--json", code=1).json
    assert "built without FTS5" in failure["error"]
    assert "another Python" in failure["fix"]
    assert machine.features(waiting) == {"x": (1, 0)}


def test_a_file_that_cannot_be_opened_is_still_disk_trouble(machine, waiting):
    (machine.data / "journal.db").mkdir()
    assert "free space" in machine.run("flush", "--json", code=1).json["fix"]

"""A backup is untrusted input, and a kill may come at any time."""

import base64
import gzip
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.journals import go_back_to_journal_format_1
from tests.support.machine import snapshot, write

BOOKKEEPING = r"""INSERT INTO "(?:repos|changes|progress|sqlite_sequence" VALUES\('changes)"""


def everything(laptop):
    with closing(sqlite3.connect(laptop.data / "journal.db")) as db:
        rows = [line for line in db.iterdump() if not re.match(BOOKKEEPING, line)]
    return rows, snapshot(laptop.shop), laptop.config.read_bytes()


def changing(change):
    def spoil(content):
        records = [json.loads(line) for line in gzip.decompress(content).splitlines()]
        change(records[0], {record.get("type"): record for record in records})
        return gzip.compress(b"\n".join(json.dumps(record).encode() for record in records))

    return spoil


def as_text(kind, name):
    before = base64.b64encode(b"planted").decode()
    return changing(lambda _, by_type: by_type["text"].update(kind=kind, name=name, before=before))


BAD = {
    "empty": (lambda content: b"", "is not a sessrec backup"),
    "text": (lambda content: b"hello", "is not a sessrec backup"),
    "another gzip": (lambda content: gzip.compress(b"[1]"), "is not a sessrec backup"),
    "half": (lambda content: content[: len(content) // 2], "is cut short"),
    "last byte": (lambda content: content[:-1], "is cut short"),
    "checksum": (lambda content: content[:-8] + bytes(4) + content[-4:], "is corrupt"),
    "newer": (changing(lambda header, _: header.update(version=2)), "from a newer sessrec"),
    "count": (changing(lambda _, by_type: by_type["end"].update(records=1)), "is corrupt"),
    "type": (changing(lambda _, by_type: by_type["turn"].update(born="x")), "is no record"),
    "repo": (changing(lambda header, _: header.update(repos=[])), "unknown repo"),
    "option": (
        changing(lambda _, by_type: by_type["commit"].update(sha="--output=x")),
        "malformed",
    ),
    "notes": (as_text("notes", "../../.git/hooks"), "out of the notes folder"),
    "memory": (as_text("memory", "../settings.local.md"), "out of its folder"),
    "edit": (as_text("edit", "x/.state.json"), "malformed"),
}


def with_work(laptop):
    laptop.turn("Round the prices", branch="feat/x")
    laptop.commit(laptop.shop, "Round")
    laptop.flush()
    write(laptop.raw("x"), laptop.raw("x").read_text() + "Mine.\n")
    return laptop.backup()


def test_a_bad_file_is_refused_and_changes_nothing(one, two):
    content = with_work(one).read_bytes()
    two.flush()
    before = everything(two)
    for name, (spoil, message) in BAD.items():
        file = write(two.root / "bad", spoil(content))
        assert message in two.run("restore", file, code=1).err, name
        assert everything(two) == before, name


# Dies before its nth SQL statement or system call that changes a file.
DYING = """
import os, sqlite3, sys
left = int(sys.argv.pop(1))
def step(*_):
    global left
    left -= 1
    if left < 0:
        os._exit(9)
connect = sqlite3.connect
def traced(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(step)
    return db
sqlite3.connect = traced
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove", "os.link") and step())
from sessrec.cli.app import app
app()
"""


def kill_until_it_ends(laptop, *arguments, longest_stride, check=lambda: None):
    chance = random.Random(7)
    point = kills = 0
    while True:
        point += chance.randint(1, longest_stride)
        command = [sys.executable, "-c", DYING, str(point), *map(os.fspath, arguments)]
        done = subprocess.run(command, env=laptop.env, cwd=laptop.home, capture_output=True)
        if done.returncode != 9:
            assert (done.returncode, kills > 3) == (0, True), done.stderr
            return
        kills += 1
        check()


def test_a_killed_backup_leaves_the_earlier_file(one, two):
    file = with_work(one)

    def check():
        assert two.restore(file, "--dry-run")["turns"] == 1

    kill_until_it_ends(one, "backup", file, longest_stride=16, check=check)
    assert [path.name for path in one.home.glob("*backup*")] == [file.name]


def test_a_killed_restore_can_be_run_again(one, two):
    one.turn("Private", session="p", branch="feat/p")
    two.restore(one.backup())
    one.run("forget", "--session", "p", "--yes")
    kill_until_it_ends(two, "restore", with_work(one), longest_stride=50)
    assert two.record() == one.record() == {"x": ["Round the prices", "Round"]}
    assert two.raw("x").read_text().count("Mine.") == 1
    assert not two.raw("p").exists()


def test_a_killed_migration_loses_nothing_and_leaves_a_copy_to_restore(one):
    with_work(one)
    one.run("move", "x", "y", cwd=one.shop)
    go_back_to_journal_format_1(one)
    kill_until_it_ends(one, "log", "--all", longest_stride=9)
    assert one.record() == {"y": ["Round the prices", "Round"]}
    (one.data / "journal.db").unlink()
    one.restore(one.data / "backups/journal-format-1.db")
    assert one.record() == {"y": ["Round the prices", "Round"]}


@pytest.mark.parametrize("name", [".", "absent/file", ".local/share/sessrec/journal.db"])
def test_a_backup_is_not_written_just_anywhere(one, name):
    assert "error" in one.run("backup", name, code=1).err

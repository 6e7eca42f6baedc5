"""The one place where a release's files are captured, and unpacked again.

It is a fixed path, because hooks, receipts and the journal hold absolute paths and digests of
them, and rewriting those would test something other than what the release wrote.
"""

import contextlib
import gzip
import os
import shutil
import sys
import tarfile
import time
from pathlib import Path

from sessrec.base.locks import locked
from tests.support import tools
from tests.support.machine import Machine

ROOT = Path("/tmp/sessrec-release")
QUESTIONS = (
    "log --all",
    "show cents --repo shop",
    "show imported --repo shop",
    "show launch --repo blog",
    "search totals --all",
    "why apps/store/prices.py:1 --repo shop",
    "memory list --repo shop",
    "profile show team",
    "sessions --all",
    "versions cents --repo shop",
    "profile show shared",
    "hooks stats",
)


@contextlib.contextmanager
def release_machine(environment=sys.prefix):
    """Its `env` is where the release was installed, and leads to `environment`."""
    with locked(Path(f"{ROOT}-{os.getuid()}.lock")):
        shutil.rmtree(ROOT, ignore_errors=True)
        ROOT.mkdir(mode=0o700)
        (ROOT / "env").symlink_to(environment)
        machine, inherited = Machine(ROOT), dict(os.environ)
        os.environ.clear()
        os.environ.update(machine.env, TZ="UTC")
        time.tzset()
        try:
            yield machine
        finally:
            machine.wait_until_idle()
            os.environ.clear()
            os.environ.update(inherited)
            time.tzset()
            shutil.rmtree(ROOT)


def sessrec(machine, line, code=0):
    """Run a command by way of `env`, which is the path that it then writes into hooks."""
    return machine.sh(machine.home, f"{ROOT}/env/bin/python -m sessrec {line}", code=code)


def ask(machine, question):
    """Run a command that only reads. It runs in this process, for speed."""
    return machine.run(*question.split(), "--json").json


def answers(machine):
    return {question: ask(machine, question) for question in QUESTIONS}


def _ownerless(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def pack(machine, file):
    """Keep the home folder as it is now. A file that is there already is never replaced."""
    machine.wait_until_idle()
    with tarfile.open(file, "x:gz") as archive:
        archive.add(machine.home, "home", filter=_ownerless)
    packed = gzip.decompress(file.read_bytes())
    for folder in (tools.ROOT, (tools.ROOT / ".tools").resolve(), (ROOT / "env").resolve()):
        assert bytes(folder) not in packed, f"{file} names {folder}, which only this machine has"

"""The one place where a release's files are captured, and unpacked again.

It is a fixed path, because hooks, receipts and the journal hold absolute paths and digests of
them, and rewriting those would test something other than what the release wrote.
"""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from sessrec.base.locks import locked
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
)


@contextlib.contextmanager
def release_machine():
    """Its `env` is where the release was installed. It leads to the present code."""
    with locked(Path(f"{ROOT}-{os.getuid()}.lock")):
        shutil.rmtree(ROOT, ignore_errors=True)
        ROOT.mkdir(mode=0o700)
        (ROOT / "env").symlink_to(sys.prefix)
        machine, inherited = Machine(ROOT), dict(os.environ)
        os.environ.clear()
        os.environ.update(machine.env, TZ="UTC")
        try:
            yield machine
        finally:
            machine.wait_until_idle()
            os.environ.clear()
            os.environ.update(inherited)
            shutil.rmtree(ROOT)


def sessrec(machine, line, code=0):
    return machine.sh(machine.home, f"{ROOT}/env/bin/python -m sessrec {line}", code=code)


def answers(machine):
    return {question: sessrec(machine, f"{question} --json").json for question in QUESTIONS}

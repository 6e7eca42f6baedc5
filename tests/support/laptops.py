"""Several machines in one test, each with its own home and its own clone."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from unittest import mock

from tests.support.machine import Machine


class Laptop(Machine):
    """It has a worker that never wakes, so that a test of many steps is quick."""

    def __init__(self, root):
        root.mkdir(parents=True)
        super().__init__(root)
        self.shop = self.home / "shop"

    @contextmanager
    def _in_use(self):
        with mock.patch.dict(os.environ, self.env, clear=True):
            yield

    def run(self, *arguments, **options):
        with self._in_use():
            return super().run(*arguments, **options)

    def sh(self, *arguments, **options):
        with self._in_use():
            return super().sh(*arguments, **options)

    def clone(self, origin, name="shop", remote=None):
        self.sh(self.home, f"git clone -q {origin} {name}")
        if remote:
            self.sh(self.home / name, f"git remote set-url origin {remote}")
        self.run("add", self.home / name)
        launcher = self.data / "sessrec-hook"
        held = '\n[ "$1" != --wake ] || exit 0\nexec 2>'
        launcher.write_text(launcher.read_text().replace("\nexec 2>", held))
        return self.home / name

    def turn(self, prompt, session="s", branch=None, repo=None):
        """With no ids of the agent's own, which is the hardest kind to know again."""
        repo = repo or self.shop
        if branch:
            self.sh(repo, f"git checkout -qB {branch}")
        line = f"the line that was written for {prompt}\n"
        with open(repo / "code.txt", "a") as file:
            file.write(line)
        for event, fields in (
            ("prompt", {"prompt": prompt}),
            ("edit", {"path": "code.txt", "old": "", "new": line}),
            ("stop", {"reply": "Done."}),
        ):
            payload = json.dumps({"session": session, "cwd": str(repo), **fields}).encode()
            command = [self.data / "sessrec-hook", "generic", event]
            subprocess.run(command, cwd=repo, input=payload, env=self.env, check=True)

    def backup(self, name="backup.sessrec"):
        self.run("backup", self.home / name)
        return self.home / name

    def restore(self, file, *flags):
        return self.run("restore", file, "--json", *flags).json

    def record(self, repo=None):
        """Each feature's prompts and commits, which is what every machine is to agree on."""
        repo = repo or self.shop
        found = {}
        for feature in self.features(repo):
            shown = self.show(repo, feature)
            found[feature] = [turn["prompt"] for turn in shown["turns"]]
            found[feature] += [commit["subject"] for commit in shown["commits"]]
        return found

    def execute(self, script):
        with closing(sqlite3.connect(self.data / "journal.db")) as db:
            db.executescript(script)

    def raw(self, feature):
        return self.shop / "docs/notes" / feature / "raw.md"


def swap(first, second):
    files = first.backup(), second.backup()
    first.restore(files[1])
    second.restore(files[0])

"""The data folder chooses the record, so naming another config gets a warning."""

import os
import shlex

from tests.support.machine import Session, write

ON_THE_RECORD = [
    "status",
    "start y",
    "stop",
    "flush",
    "import",
    "log",
    "show x",
    "search round",
    "why a.py:1",
    "export x --format pr",
    "memory list",
    "memory run --dry-run",
    "move x x",
    "forget --before 2000-01-01 --yes",
]


def test_each_command_warns_of_a_foreign_config_and_goes_on(machine):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("Round it").edit("a.py").stop()
    other = write(machine.home / "other.toml", "")
    for line in ON_THE_RECORD:
        result = machine.run(*shlex.split(line), "--json", "--config", other, cwd=repo)
        assert "belongs to the config ~/.config/sessrec/sessrec.toml, not to ~/other" in result.err
        assert "error" not in result.json


def test_the_warning_goes_by_the_file_however_it_is_named(machine):
    repo = machine.managed()
    link = machine.home / "link.toml"
    link.symlink_to(machine.config)
    assert machine.run("log", "--config", link, cwd=repo).err == ""
    assert "warning" in machine.run("--config", "absent.toml", "log", cwd=repo).err
    os.environ["SESSREC_CONFIG"] = "absent.toml"
    assert "warning" in machine.run("log", cwd=repo).err

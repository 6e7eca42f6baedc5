"""Several profiles for one repo, and a broken one beside them."""

import pytest

from tests.support.machine import SETTINGS, write

HOOK = '[[hooks]]\nsource = "claude"\nevent = "Stop"\ncommand = "sh x/a.sh"\n'


@pytest.fixture
def profiles(machine):
    folder = machine.config.parent / "profiles"
    for name, source in (("one", "one"), ("two", "two/*.sh")):
        write(folder / name / "a.sh", "true\n")
        write(folder / name / "debug.log", name)
        write(folder / f"{name}.toml", f'scripts = [{{ from = "{source}", to = "x" }}]\n{HOOK}')
    return folder


@pytest.mark.parametrize("chosen", [["default", "one", "two"], ["both"]])
def test_a_hook_in_both_runs_once(machine, profiles, chosen):
    write(profiles / "both.toml", 'extends = ["one", "default", "two"]')
    repo = machine.repo()
    machine.run("add", repo, *(f"--profile={name}" for name in chosen))
    assert (repo / SETTINGS).read_text().count("sh x/a.sh") == 1
    scripts = [path.name for path in (repo / ".git/sessrec/scripts/x").iterdir()]
    assert (scripts, machine.states()) == (["a.sh"], {})
    assert machine.hook_fires_once(repo)


def test_two_files_for_one_path_is_a_clear_error(machine, profiles):
    write(profiles / "two/a.sh", "false\n")
    err = machine.run("add", machine.repo(), "--profile=one", "--profile=two", code=2).err
    assert "two different files are to become x/a.sh" in err
    assert not machine.config.exists()


@pytest.mark.parametrize("harm", ["echo '[' >two.toml", "rm -r two", "ln -sf gone two.toml"])
def test_a_broken_profile_fails_only_the_repos_that_use_it(machine, profiles, harm):
    machine.managed("fine", profile="one")
    troubled = machine.managed("troubled", profile="two")
    installed = (troubled / SETTINGS).read_text()
    machine.sh(profiles, harm)
    machine.run("sync", "fine")
    machine.run("add", machine.repo("third"))
    assert "two" in machine.run("sync", code=1).out
    assert (machine.states(repo=0), set(machine.states(repo=1).values())) == ({}, {"broken"})
    assert (troubled / SETTINGS).read_text() == installed
    machine.run("remove", "troubled")
    assert "broken" in machine.run("audit").out

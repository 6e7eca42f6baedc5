"""sessrec.toml and profiles."""

import os
import shutil

import pytest

from sessrec.config.load import from_text, load
from tests.support.machine import SETTINGS, snapshot, write
from tests.support.tools import ROOT


def listed(machine):
    return {repo.name: repo for repo in load(machine.config).repos}


def test_tildes_relative_paths_globs_and_overrides(machine):
    for name in ("work/a", "work/b", "work/c", "own", ".config/near"):
        machine.repo(name)
    (machine.home / "work/not-a-repo").mkdir()
    machine.configure("""
        [defaults]
        notes_dir = "journal"
        [[repos]]
        path = "~/work/b"
        trunks = ["develop"]
        [[repos]]
        path = "~/work/*"
        profile = "git-only"
        [[repos]]
        path = "~/work/c"
        enabled = false
        [[repos]]
        path = "../near"
        [[repos]]
        path = "~/own"
        name = "mine"
        notes_dir = "./notes/"
    """)
    found = {
        name: (r.path, r.profile.name, r.options.notes_dir, r.options.trunks)
        for name, r in listed(machine).items()
    }
    usual = ["main", "master"]
    assert found == {
        "a": (machine.home / "work/a", "git-only", "journal", usual),
        "b": (machine.home / "work/b", "default", "journal", ["develop"]),
        "near": (machine.home / ".config/near", "default", "journal", usual),
        "mine": (machine.home / "own", "default", "notes", usual),
    }


def test_repos_with_one_folder_name_are_told_apart(machine):
    first = machine.managed("acme/api")
    machine.managed("globex/api")
    assert list(listed(machine)) == ["acme/api", "globex/api"]
    assert machine.run("status", "--json", cwd=first).json["repo"] == "acme/api"


def test_extends_and_without(machine):
    write(machine.config.parent / "profiles/quiet.toml", 'extends = "team"\nwithout = ["claude"]')
    machine.configure("""
        [profiles.team]
        extends = "default"
        layers = ["bin"]
        [profiles.git-only]
        extends = "git-only"
        without = ["ignore"]
    """)
    profiles = machine.run("profile", "list", "--json").json["profiles"]
    assert {one["name"]: " ".join(one["layers"]) for one in profiles} == {
        "default": "launcher claude git ignore",
        "memory": "launcher claude git ignore memory",
        "all-agents": "launcher claude codex gemini copilot opencode cursor amp git ignore",
        "classic": "launcher claude git ignore bin",
        "team": "launcher claude git ignore bin",
        "quiet": "launcher git ignore bin",
        "git-only": "launcher git",
    }
    assert "launcher, git, ignore, bin" in machine.run("profile", "show", "quiet").out
    assert "Did you mean 'quiet'?" in machine.run("profile", "show", "quite", code=1).err


HOOK = '[[profiles.x.hooks]]\ncommand = "true"\n'
MISTAKES = {
    '[defaults]\nprofil = "x"': ("defaults.profil", "Did you mean 'profile'?"),
    "[default]": ("default: unknown key", "Did you mean 'defaults'?"),
    '_env_file = "x"': ("_env_file: unknown key",),
    '[[repos]]\npth = "x"': ("repos[0].pth", "Did you mean 'path'?"),
    "[[repos]]": ("repos[0].path", "required"),
    "[[repos]]\npath = 3": ("repos[0].path", "expected a string, not 3"),
    '[repos]\npath = "x"': ("[[repos]]",),
    '[[repos]]\npath = "x"\nprofile = "defalt"': ("repos[0].profile", "Did you mean 'default'?"),
    '[[repos]]\npath = "x"\n[[repos]]\npath = "./x"': ("repos[1].path", "already listed"),
    '[defaults]\ntrunks = "main"': ("defaults.trunks", "expected a list"),
    '[defaults]\nignore_file = "gitingore"': ("'exclude' or", "Did you mean 'gitignore'?"),
    '[defaults]\nnotes_dir = "../out"': ("defaults.notes_dir", "inside the work tree"),
    '[defaults]\nnotes_dir = "/tmp"': ("defaults.notes_dir", "inside the work tree"),
    '[defaults]\nnotes_dir = ".git/x"': ("defaults.notes_dir", "inside the work tree"),
    '[profiles.x]\nlayers = ["claud"]': ("profiles.x.layers", "Did you mean 'claude'?"),
    '[profiles.x]\nextends = "DEFAULT"': ("Did you mean 'default'?",),
    "a = 1\n\nb = [": ("at line 3, the end of the file",),
    '[profiles.x]\nextend = "default"': ("profiles.x.extend", "Did you mean 'extends'?"),
    '[profiles.x]\nextends = "clasic"': ("profiles.x.extends", "Did you mean 'classic'?"),
    '[profiles.x]\nextends = "y"\n[profiles.y]\nextends = "x"': ("x -> y -> x",),
    '[profiles.x.permissions]\nallow = ["Bash"]': ("profiles.x.permissions", "never permissions"),
    '[profiles.x]\nscripts = [{from = "no.sh", to = "a"}]': ("scripts[0].from", "no.sh"),
    '[profiles.x]\nscripts = [{from = "x", to = "../a"}]': ("scripts[0].to", "inside"),
    HOOK + 'source = "git"\nevent = "precommit"': ("hooks[0].event", "'pre-commit'"),
    HOOK + 'source = "claude"\nevent = "PostTooluse"': ("Did you mean 'PostToolUse'?",),
    HOOK + 'source = "clade"\nevent = "Stop"': ("hooks[0].source", "Did you mean 'claude'"),
    HOOK + 'source = "claude"\nevent = "Stop"\ntimeout = "5"': ("timeout", "expected a number"),
    '[global]\nlayers = ["memmory"]': ("global.layers[0]", "Did you mean 'memory'?"),
    '[memory]\nbackend = "command"': ("memory: expected a command",),
    "[memory]\nmax_files = 0": ("memory.max_files", "above 0"),
    '[redact]\npatterns = ["("]': ("redact.patterns[0]",),
    '\n\npath = "unclosed': ("not valid TOML", "line 3"),
    b"# fine\n# caf\xe9": ("line 2 is not UTF-8",),
}


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_is_explained_and_nothing_is_written(machine, text):
    repo = machine.repo()
    machine.configure(text)
    before = snapshot(machine.home)
    for command in (["sync"], ["add", repo], ["audit"], ["remove", "repo"]):
        result = machine.run(*command, "--json", code=2)
        assert all(part in result.err for part in (str(machine.config), *MISTAKES[text]))
        assert result.json["error"] in result.err
    assert snapshot(machine.home) == before


@pytest.mark.parametrize(
    ("last", "line"),
    [('path = "b"\nprofle = "x"', 10), ('name = "b"', 8), ('path = "b"\ntrunks = [\n3,\n]', 10)],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_mistake_gets_its_line(machine, last, line, newline):
    first = '\ufeff[[repos]]\npath = "a"\ntrunks = [\n  "main",\n]\n\n# profle\n[[repos]]\n'
    machine.configure(f"{first}{last}\n\n[memory]\n".replace("\n", newline))
    assert f"sessrec.toml, line {line}: repos[1]" in machine.run("sync", code=2).err


def test_many_mistakes_in_a_long_file(machine):
    trunks = '"main",\n' * 1000
    machine.configure(f"[defaults]\ntrunks = [\n{trunks}]\n" + '[[repos]]\npth = "x"\n' * 300)
    told = machine.run("sync", code=2).err.splitlines()
    assert ("line 1005: repos[0].pth" in told[0], told[8]) == (True, "and 592 more")


def test_a_mistake_in_a_profile_file_names_that_file(machine):
    file = write(machine.config.parent / "profiles/team.toml", "[permissions]\nallow = []")
    assert f"{file}, line 1: permissions" in machine.run("profile", "list", code=2).err


def test_the_environment_overrides_a_setting(machine):
    machine.configure(
        f'[defaults]\nnotes_dir = "a"\nprofile = "git-only"\n[[repos]]\npath = "{machine.repo()}"'
    )
    os.environ["SESSREC_DEFAULTS__NOTES_DIR"] = "b"
    options = listed(machine)["repo"].options
    assert (options.notes_dir, options.profile) == ("b", "git-only")
    os.environ["SESSREC_DEFAULTS__IGNORE_FILE"] = "nope"
    assert "$SESSREC_DEFAULTS__IGNORE_FILE" in machine.run("sync", code=2).err


def test_a_config_in_the_current_folder_is_only_mentioned(machine):
    repo = machine.repo()
    write(repo / "sessrec.toml", '[[repos]]\npath = "."')
    assert "--config sessrec.toml" in machine.run("sync", cwd=repo, code=2).err
    assert not (repo / SETTINGS).exists()
    machine.run("--config", "sessrec.toml", "sync", cwd=repo)
    assert (repo / SETTINGS).exists()


def test_a_data_folder_belongs_to_one_config(machine):
    machine.managed()
    other = machine.repo("other")
    assert "--force" in machine.run("add", other, "--config", "second.toml", code=2).err
    assert not (machine.home / "second.toml").exists()
    machine.run("add", other, "--config", "second.toml", "--force")
    machine.run("sync", code=2)


COMMENTED = """\
# Mine.
[[repos]]  # first
path = "~/a"  # the shop

# About the profile.
[profiles.x]
description = '''
[[repos]]
'''

# About b.
[[repos]]
path = '~/b'
# The end.
"""


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda t: "\ufeff" + t,
        lambda t: t.replace("\n", "\r\n"),
        lambda t: t.replace(" = ", "\t=\t"),
    ],
    ids=["plain", "bom", "crlf", "tabs"],
)
def test_add_and_remove_keep_comments_and_order(machine, saved):
    for name in "abc":
        machine.repo(name)
    machine.configure(saved(COMMENTED))
    machine.run("add", "c")
    assert machine.config.read_bytes().startswith(saved(COMMENTED).encode())
    assert list(listed(machine)) == ["a", "b", "c"]
    machine.run("remove", "c")
    assert machine.config.read_bytes() == saved(COMMENTED).encode()
    machine.run("remove", "b")
    assert (
        machine.config.read_bytes()
        == saved(COMMENTED.replace("[[repos]]\npath = '~/b'\n", "")).encode()
    )


@pytest.mark.parametrize("text", ["", "# no final newline", 'repos = [{ path = "~/a" }]  # inline'])
def test_add_extends_any_ordinary_config(machine, text):
    machine.repo("a")
    machine.configure(text)
    machine.run("add", machine.repo("b"), "b", "--profile", "git-only")
    assert listed(machine)["b"].profile.name == "git-only"
    assert text.partition("#")[2] in machine.config.read_text()
    machine.run("remove", "b")
    assert "b" not in listed(machine)


def test_remove_disables_a_globs_member_and_add_brings_it_back(machine):
    repo = machine.repo("work/a")
    machine.configure('[[repos]]\npath = "~/work/*"\n')
    machine.run("add", repo)
    assert machine.config.read_text().count("[[repos]]") == 1
    machine.run("remove", "a")
    assert machine.config.read_text().endswith('path = "~/work/a"\nenabled = false\n')
    machine.run("sync")
    assert not (repo / SETTINGS).exists()
    machine.run("add", repo)
    assert (repo / SETTINGS).exists()


def test_init_never_overwrites(machine):
    assert machine.run("init", "--json").json["created"]
    assert listed(machine) == {}
    machine.configure("# mine")
    assert not machine.run("init", "--json").json["created"]
    assert machine.config.read_text() == "# mine"


def test_add_reports_what_is_not_a_repo_and_takes_the_rest(machine):
    (machine.home / "plain").mkdir()
    assert "not a git repo" in machine.run("add", "plain", code=1).err
    assert not machine.config.exists()
    (inside := machine.repo("[odd] name") / "src").mkdir()
    machine.run("add", "plain", "absent", inside, code=1)
    assert list(listed(machine)) == ["[odd] name"]
    assert (
        "Did you mean 'git-only'?" in machine.run("add", inside, "--profile", "gitonly", code=2).err
    )


def test_scan_stays_out_of_dependencies(machine):
    for name in ("w/a", "w/deep/er/b", "w/site/node_modules/dep", "w/.cache/c", "w/a/vendored"):
        machine.repo(name)
    (machine.home / "w/loop").symlink_to(machine.home / "w")
    machine.run("add", "--scan", "w")
    assert list(listed(machine)) == ["a", "b"]


def test_a_half_edited_config_does_not_stop_recording(machine):
    repo = machine.managed(branch="feat/x")
    machine.configure("[[repos")
    machine.commit(repo, "Still recorded")
    assert "Still recorded" in machine.notes(repo, "x")
    shutil.rmtree(machine.config.parent)
    machine.run("uninstall")
    assert not (repo / SETTINGS).exists()


def test_the_example_loads(machine):
    config = from_text(machine.config, (ROOT / "sessrec.toml.example").read_text())
    assert [repo.name for repo in config.repos] == ["shop", "platform"]
    assert len(config.profiles["team"].hooks) == 2

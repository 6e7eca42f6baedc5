"""sync, remove and uninstall change only sessrec's own part of a file, and can take it back."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessrec.base.text import split_mark
from sessrec.hooks.planner.formats import json_document
from sessrec.hooks.planner.receipt import apply_patch, make_patch
from tests.support import tools
from tests.support.machine import SETTINGS, Session, snapshot, write

THEIR_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt é", "odd": [1]}]}
THEIRS = {
    "zebra": {"b": 1, "a": None},
    "permissions": {"allow": ["Bash(ls:*)"], "deny": []},
    "hooks": {"PostToolUse": [THEIR_HOOK], "Notification": []},
    "env": {"TOKEN": "only-in-their-file"},
}
PRETTY = json.dumps(THEIRS, indent=2) + "\n"
ORDINARY = {
    "pretty": PRETTY,
    "bom": "\ufeff" + PRETTY,
    "crlf": PRETTY.replace("\n", "\r\n"),
    "tabs": json.dumps(THEIRS, indent="\t"),
    "one line": json.dumps(THEIRS, separators=(",", ":"), ensure_ascii=False),
    "no hooks": '{ "model":"x",   "n": 1.50e3 }',
    "empty hooks": '{"hooks": {"Stop": [ ]}}',
    "braces": "{ }",
    "empty": "",
    "blank": "\ufeff\r\n",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_only_our_entries_change_and_remove_restores_every_byte(machine, name):
    repo, text = machine.repo(), ORDINARY[name]
    write(repo / SETTINGS, text).chmod(0o640)
    before = snapshot(repo)
    machine.run("add", repo)

    written = (repo / SETTINGS).read_bytes()
    after, theirs = json.loads(written), json_document.parse(split_mark(text)[1])
    assert list(after)[: len(theirs)] == list(theirs)
    assert all(after[key] == value for key, value in theirs.items() if key != "hooks")
    for event, groups in theirs.get("hooks", {}).items():
        assert json.dumps(after["hooks"][event][: len(groups)]) == json.dumps(groups)
    assert written.count(b"\r\n") == (written.count(b"\n") if "\r" in text else 0)
    assert (repo / SETTINGS).stat().st_mode & 0o777 == 0o640
    assert (machine.states(), machine.status(repo)) == ({}, "")
    assert b"only-in-their-file" not in (repo / ".git/sessrec/installed.json").read_bytes()

    machine.run("remove", "repo")
    assert snapshot(repo) == before


@pytest.mark.parametrize("profile", ["default", "git-only", "classic"])
@pytest.mark.parametrize("command", [("remove", "repo"), ("uninstall",)])
def test_no_trace_is_left(machine, either_git, profile, command):
    repo = machine.repo()
    shutil.rmtree(repo / ".git/info")
    write(repo / ".gitignore", "build/\r\n*.o")
    write(repo / ".git/hooks/post-merge", "#!/bin/bash\necho mine", executable=True)
    before = snapshot(repo)
    machine.run("add", repo, "--profile", profile)
    machine.run(*command)
    assert snapshot(repo) == before
    assert (machine.data / "sessrec-hook").exists() == (command[0] == "remove")


@pytest.mark.parametrize("body", ["", "# theirs\r\n", "#!/bin/sh\necho mine"])
def test_uninstall_restores_files_with_a_byte_order_mark(machine, either_git, body):
    repo = machine.repo()
    settings = write(repo / SETTINGS, "\ufeff" + PRETTY)
    exclude = write(repo / ".git/info/exclude", "\ufeff" + body)
    hook = write(repo / ".git/hooks/post-merge", "\ufeff" + body, executable=True)
    before = snapshot(repo)
    machine.run("add", repo)
    for file in (settings, exclude):
        assert file.read_bytes().rfind(b"\xef\xbb\xbf") == 0
    assert "\ufeff# >>>" not in hook.read_text()  # To sh that would be no comment.
    machine.run("uninstall")
    assert snapshot(repo) == before


def test_changes_made_meanwhile_survive_a_remove(machine, either_git):
    repo = machine.managed()
    settings = json.loads((repo / SETTINGS).read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    write(repo / SETTINGS, settings | {"permissions": {"allow": ["Read"]}})
    machine.sh(repo, "echo mine >>.git/info/exclude; git config --add include.path theirs")
    machine.run("remove", "repo")
    assert json.loads((repo / SETTINGS).read_text()) == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
        "permissions": {"allow": ["Read"]},
    }
    assert (repo / ".git/info/exclude").read_text().endswith("~\nmine\n")
    assert machine.sh(repo, "git config --get-all include.path").out == "theirs\n"


def test_notes_and_history_outlast_a_remove_and_stay_out_of_git(machine):
    repo = machine.managed(branch="feat/x")
    Session(machine, repo).prompt("go").edit("a.py").bash("git add -A; git commit -qm one").stop()
    machine.run("remove", "repo")
    assert "> one" in (repo / "docs/notes/x/raw.md").read_text()
    assert machine.status(repo) == ""
    machine.commit(repo, "while removed")
    assert machine.subjects(repo, "x") == ["one"]
    machine.run("add", repo)
    machine.commit(repo, "two")
    assert machine.subjects(repo, "x") == ["one", "two"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{\n  "a": 1,\n}', 3),
        ('{\n  // comment\n  "a": 1}', 2),
        ('{"a": NaN}', 1),
        ("[]", 1),
        ('{\n"hooks": []}', 2),
        ('{\n\n"hooks": {"Stop": "x"}}', 3),
        (b'{\n"a": "caf\xe9"}', 2),
        ("[" * 100_000, 1),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_parsed_is_left_alone_and_stops_nothing_else(machine, text, line):
    bad, good = machine.repo("bad"), machine.repo("good")
    content = write(bad / SETTINGS, text).read_bytes()
    assert f"line {line}" in machine.run("add", bad, good, code=1).out
    machine.run("sync", "--force", code=1)
    assert (bad / SETTINGS).read_bytes() == content
    assert (machine.states(), machine.states(repo=1)) == ({"claude": "broken"}, {})


def test_a_settings_file_in_dotfiles_stays_a_symlink(machine):
    repo, dotfile = machine.repo(), write(machine.home / "dotfiles/claude.json", PRETTY)
    (repo / ".claude").mkdir()
    (repo / SETTINGS).symlink_to(dotfile)
    machine.run("add", repo)
    assert (repo / SETTINGS).is_symlink()
    assert "sessrec-hook" in dotfile.read_text()
    machine.run("remove", repo)
    assert (repo / SETTINGS).is_symlink()
    assert dotfile.read_text() == PRETTY


@pytest.mark.parametrize(
    "setup",
    [
        f"mkdir .claude; echo '{{}}' >{SETTINGS}",
        f"mkdir .claude; echo '{{}}' >.claude/settings.json; ln -s settings.json {SETTINGS}",
        "mkdir ../elsewhere; ln -s ../elsewhere .claude",
    ],
    ids=["tracked", "link to tracked", "tracked link"],
)
def test_a_tracked_file_is_never_changed(machine, setup):
    repo = machine.repo()
    machine.sh(repo, f"{setup}; git add -A; git commit -qm team")
    machine.run("add", repo, "--force", code=1)
    assert (machine.states(), machine.status(repo)) == ({"claude": "blocked"}, "")
    assert not list(machine.home.glob("elsewhere/*"))


@pytest.mark.parametrize(
    "reshape",
    [
        "true",
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git sparse-checkout set --cone --sparse-index src",
    ],
    ids=["plain", "version 4", "split", "sparse"],
)
def test_a_tracked_file_that_is_absent_is_known_in_any_kind_of_index(machine, reshape):
    repo = machine.repo()
    write(repo / SETTINGS, "{}")
    write(repo / ".claude/settings.json", "{}")
    machine.sh(repo, f"git add -A; git commit -qm team; {reshape}; rm -rf .claude")
    assert "git tracks this file" in machine.run("add", repo, code=1).out
    assert not (repo / SETTINGS).exists()


def test_a_first_sync_starts_git_once_for_a_repo_and_flushes_only_the_users_text(
    machine, monkeypatch
):
    plain, with_excludes = machine.repo("plain"), machine.repo("with-excludes")
    write(with_excludes / ".git/info/exclude", "mine\n")
    machine.configure('[[repos]]\npath = "~/*"')
    log = machine.root / "calls"
    (machine.bin / "git").unlink()
    script = f'#!/bin/sh\necho "$2" >>{log}\nexec {tools.SYSTEM_GIT} "$@"\n'
    write(machine.bin / "git", script, executable=True)
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append(os.fstat(file).st_ino))
    machine.run("sync")
    assert log.read_text().split().count(str(plain)) == 1
    excludes = [(repo / ".git/info/exclude").stat().st_ino for repo in (plain, with_excludes)]
    assert [inode in flushed for inode in excludes] == [False, True]


def test_dry_run_shows_the_diff_and_writes_nothing(machine):
    machine.configure(f'[[repos]]\npath = "{machine.repo()}"')
    before = snapshot(machine.home, times=True)
    out = machine.run("sync", "--dry-run").out
    assert f"+++ ~/repo/{SETTINGS}" in out
    assert "+/docs/notes/**/raw.md" in out
    assert snapshot(machine.home, times=True) == before
    planned = machine.run("sync", "--dry-run", "--json").json["repos"][0]["changes"]
    done = machine.run("sync", "--json").json["repos"][0]["changes"]
    assert [change["path"] for change in planned] == [change["path"] for change in done]


def test_sync_of_one_repo_touches_that_repo_alone(machine):
    first, second = machine.repo("a"), machine.repo("b")
    machine.configure('[[repos]]\npath = "~/?"')
    machine.run("sync", "b")
    assert [(repo / SETTINGS).exists() for repo in (first, second)] == [False, True]
    assert "Did you mean 'b'?" in machine.run("sync", "bb", code=1).err


def test_the_ignore_lines_move_between_exclude_and_gitignore(machine):
    repo = machine.managed(branch="feat/x")
    original = machine.config.read_text()
    machine.configure(original + 'ignore_file = "gitignore"\n')
    machine.run("sync")
    assert "docs/notes" not in (repo / ".git/info/exclude").read_text()
    machine.commit(repo, "Ignore the notes")
    machine.flush()
    assert f"/{SETTINGS}\n" in machine.sh(repo, "git show HEAD:.gitignore").out
    assert (machine.status(repo), machine.states()) == ("", {})
    machine.sh(repo, "git checkout -q main")
    assert SETTINGS not in machine.status(repo)


@pytest.mark.parametrize("notes_dir", ["docs/notes", "docs", "my [notes] *", "no\u00a0break"])
def test_the_users_own_docs_are_never_hidden(machine, notes_dir):
    repo = machine.repo()
    write(repo / notes_dir / "design.md", "tracked")
    machine.commit(repo, "docs")
    machine.configure(f'[[repos]]\npath = "{repo}"\nnotes_dir = "{notes_dir}"')
    machine.run("sync")
    machine.sh(repo, "git checkout -qb feat/x")
    Session(machine, repo).prompt("go").edit(f"{notes_dir}/x/plan.md").stop()
    machine.flush()
    assert (repo / notes_dir / "x/raw.md").exists()
    assert machine.status(repo).replace('"', "") == f"?? {notes_dir}/x/plan.md\n"


def test_a_profile_change_takes_layers_out(machine):
    repo = machine.managed()
    machine.run("add", repo, "--profile", "git-only")
    assert not (repo / ".claude").exists()
    assert SETTINGS not in (repo / ".git/info/exclude").read_text()


def test_hooks_follow_a_new_data_folder(machine, either_git):
    repo = machine.managed(branch="feat/x")
    os.environ["SESSREC_HOME"] = str(machine.home / "it's $new")
    machine.run("sync")
    assert (repo / SETTINGS).read_text().count("sessrec-hook") == 8
    Session(machine, repo).prompt("moved").bash("git commit -qm one --allow-empty").stop()
    assert machine.features(repo) == {"x": (1, 1)}
    assert (machine.spooled(), machine.states()) == ([], {})
    assert (machine.home / "it's $new").stat().st_mode & 0o777 == 0o700
    machine.wait_until_idle()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(
    st.dictionaries(st.sampled_from(["hooks", "a", '"}', "z"]), VALUES),
    VALUES,
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_one_member_of_any_json_changes_and_a_patch_undoes_it(document, value, indent):
    text = json.dumps(document, indent=indent)
    changed = json_document.with_member(text, "hooks", value)
    expected = {
        k: v for k, v in (document | {"hooks": value}).items() if k != "hooks" or v is not None
    }
    assert list(json.loads(changed).items()) == list(expected.items())
    assert apply_patch(changed, make_patch(changed, text)) == text

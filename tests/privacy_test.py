"""Secrets, file contents and successful output reach no file of ours but the spool."""

import pytest

from tests.support.claude import bash, create
from tests.support.machine import Session, write
from tests.support.mock_api import call, say

TOKEN = "ghp_" + "Zx9Kq2Lm8Vb4Nc6Td1Rf3Gh5Jp7Ws0Ya2Ue4"
PRIVATE = (TOKEN, "hunter2x", "s3cr3tpw", "ACME-12345", "file-contents", "output-42", "dummy-key")


def leaks(machine, repo):
    machine.flush()
    machine.wait_until_idle()
    files = [
        path
        for folder in (machine.data, repo / "docs")
        for path in folder.rglob("*")
        if path.is_file()
    ]
    assert len(files) > 3
    return {
        (path.name, text)
        for path in files
        for text in PRIVATE
        if text.encode() in path.read_bytes()
    }


def test_nothing_private_is_kept_live_or_on_import(machine, claude):
    repo = machine.repo()
    machine.configure(f'[[repos]]\npath = "{repo}"\n[redact]\npatterns = ["ACME-[0-9]+"]')
    machine.run("sync")
    machine.sh(repo, "git checkout -qb feat/x")
    claude.script("SUBTASK", say(f"Saw {TOKEN}"))
    claude.turn(
        repo,
        f"Deploy with {TOKEN} for ACME-12345",
        create(repo / "a.py", "file-contents"),
        bash("echo output-$((6 * 7))"),
        bash("DB_PASSWORD=hunter2x; echo postgres://app:s3cr3tpw@db/x; exit 1"),
        call(
            "Agent",
            description=TOKEN,
            prompt=f"SUBTASK {TOKEN}",
            subagent_type="general-purpose",
            run_in_background=False,
        ),
        bash(f"git add -A; git commit -qm 'Use {TOKEN}' -m 'password: hunter2x'"),
        say(f"Used {TOKEN}."),
    )
    assert leaks(machine, repo) == set()
    notes = machine.notes(repo, "x")
    assert "postgres://app:[REDACTED]@db/x" in notes
    assert machine.sh(repo, "git rev-parse HEAD").out[:8] in notes

    machine.sh(machine.data, f"rm -r journal.db* {repo}/docs")
    assert machine.run("import", "--json").json["turns"] == 1
    assert leaks(machine, repo) == set()


def test_a_key_is_redacted_before_output_is_cut_to_its_tail(machine):
    repo = machine.managed(branch="feat/x")
    body = "".join(f"MIIEvQ{n:02}hunter2x{'Ab3/' * 12}\n" for n in range(60))
    key = "-----BEGIN " + f"PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\nfailed"
    Session(machine, repo).prompt("go").edit("a.py").ran("deploy", 1, key).stop()
    assert leaks(machine, repo) == set()


def test_the_users_own_text_is_redacted_in_the_journal_only(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "One")
    write(repo / "docs/notes/x/raw.md", f"{machine.notes(repo, 'x')}{TOKEN}\n")
    assert leaks(machine, repo) == {("raw.md", TOKEN)}


def test_the_data_folder_and_notes_are_private(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "One")
    machine.flush()
    private = (machine.data, machine.data / "journal.db", repo / "docs/notes/x/raw.md")
    assert [path.stat().st_mode & 0o077 for path in private] == [0, 0, 0]
    assert (repo / "docs").stat().st_mode & 0o055 == 0o055


@pytest.mark.parametrize(
    "making",
    [
        "git -c protocol.file.allow=always submodule add -q ../wiki docs; git commit -qm docs",
        "git clone -q ../wiki docs",
        "ln -s ../wiki docs",
    ],
)
def test_notes_that_land_in_another_repo_are_hidden_from_it(machine, making):
    machine.repo("wiki")
    repo = machine.managed(branch="feat/x")
    machine.sh(repo, making)
    machine.run("sync")
    Session(machine, repo).prompt("between us").edit("a.py").stop()
    assert "between us" in machine.notes(repo, "x")
    assert machine.status(repo / "docs") == ""
    assert machine.states() == {}


def test_a_removal_that_cannot_finish_leaves_the_notes_hidden(machine):
    repo = machine.managed(branch="feat/x")
    machine.commit(repo, "One")
    machine.wait_until_idle()
    write(repo / ".claude/settings.local.json", "{ not JSON")
    machine.run("remove", repo, code=1)
    assert (repo / "docs/notes/x/raw.md").exists()
    assert "docs" not in machine.status(repo)


def test_a_gitignore_that_is_a_symlink_is_not_written_through(machine):
    repo, other = machine.repo(), write(machine.home / "other", "mine\n")
    machine.sh(repo, "ln -s ../other .gitignore; git add -A; git commit -qm link")
    machine.run("add", repo, "--profile", "classic")
    assert other.read_text() == "mine\n"
    assert machine.status(repo) == ""


def test_recording_in_a_partial_clone_never_contacts_the_remote(machine):
    origin, repo = machine.repo("origin"), machine.home / "clone"
    machine.sh(origin, "git config uploadpack.allowFilter true")
    machine.sh(machine.home, f"git clone -q --filter=blob:none file://{origin} clone")
    machine.run("add", repo)
    machine.hold_worker()
    machine.sh(repo, "git checkout -qb feat/x")
    machine.commit(repo, "Mine", file="README.md")
    for number in range(3):
        machine.commit(origin, f"Theirs {number}", file="README.md")
    machine.sh(repo, "git checkout -q main; git pull -q")
    packs = set(repo.glob(".git/objects/pack/*"))
    machine.flush()
    assert set(repo.glob(".git/objects/pack/*")) == packs
    assert machine.features(repo) == {"x": (0, 1)}


@pytest.mark.parametrize("tracked", [False, True])
def test_settings_in_a_submodule_leave_it_clean(machine, tracked):
    repo, shared = machine.repo(), machine.repo("shared")
    if tracked:
        write(shared / "settings.local.json", "{}\n")
        machine.commit(shared, "Settings")
    adding = "git -c protocol.file.allow=always submodule add -q ../shared .claude"
    machine.sh(repo, f"{adding}; git commit -qm shared")
    exclude = repo / ".git/modules/.claude/info/exclude"
    before = exclude.read_bytes()
    machine.run("add", repo, code=int(tracked))
    assert machine.status(repo) == ""
    assert machine.states() == ({"claude": "blocked"} if tracked else {})
    machine.run("remove", repo)
    assert exclude.read_bytes() == before

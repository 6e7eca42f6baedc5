"""Each of these records nothing, so the audit must not say ok."""

import json
import time

import pytest

from sessrec.agents.claude import settings as claude_settings
from sessrec.agents.codex import trust as codex_trust
from sessrec.agents.gemini import trust as gemini_trust
from tests.support.machine import Session, write
from tests.support.transcripts import Transcript

OFF = '// Mine\n{"hooksConfig": {"enabled": false}}'


@pytest.fixture
def repo(machine, monkeypatch):
    monkeypatch.setattr(claude_settings, "MANAGED_FOLDERS", (machine.home / "etc",))
    monkeypatch.setattr(codex_trust, "SYSTEM_FOLDER", machine.home / "etc")
    monkeypatch.setattr(gemini_trust, "SYSTEM_FOLDER", machine.home / "etc")
    for name in (".codex", ".gemini", ".copilot"):
        (machine.home / name).mkdir()
    return machine.managed(branch="feat/x", profile="all-agents")


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("gemini", ".gemini/settings.json", OFF),
        ("gemini", "etc/settings.json", OFF),
        ("codex", "repo/.codex/config.toml", "[features]\nhooks = false"),
        ("codex", ".codex/config.toml", "[features]\ncodex_hooks = false"),
        ("codex", "etc/requirements.toml", "allow_managed_hooks_only = true"),
        ("claude", "etc/managed-settings.d/10.json", {"allowManagedHooksOnly": True}),
        ("claude", "etc/managed-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}),
    ],
)
def test_a_switch_in_any_scope(machine, repo, agent, file, text):
    assert machine.audit()[agent]["state"] != "shadowed"
    write(machine.home / file, text)
    layer = machine.audit()[agent]
    assert (layer["state"], f"~/{file}" in layer["detail"]) == ("shadowed", True)


def test_geminis_list_of_disabled_hooks(machine, repo):
    hooks = json.loads((repo / ".gemini/settings.json").read_text())["hooks"]
    disabled = [hooks["BeforeAgent"][0]["hooks"][0]["command"]]
    write(machine.home / ".gemini/settings.json", {"hooksConfig": {"disabled": disabled}})
    assert "turns the BeforeAgent hook off" in machine.audit()["gemini"]["detail"]


def test_a_repos_switch_against_global_hooks(machine, repo):
    machine.configure(machine.config.read_text() + '[global]\nlayers = ["gemini"]')
    machine.run("sync")
    write(repo / ".gemini/settings.json", OFF)
    assert machine.states()["gemini"] == "shadowed"


def test_an_empty_hooks_path(machine, old_git):
    repo = machine.repo()
    machine.sh(repo, "git config core.hooksPath ''")
    machine.run("add", repo, code=1)
    assert (list(repo.glob("post-*")), machine.states("--probe")) == ([], {"git": "blocked"})
    machine.paste(machine.audit()["git"]["fix"])
    assert machine.hook_fires_once(repo)


def test_synced_under_a_new_git_and_committed_with_an_old_one(machine, old_git):
    machine.install("git")
    repo = machine.managed()
    commit = "/usr/bin/git commit -q --allow-empty -m"
    machine.sh(repo, f"sleep 1; {commit} 'From a GUI'")
    layer = machine.audit()["git"]
    assert (layer["state"], "no hook fired for 1 commit" in layer["detail"]) == ("shadowed", True)
    machine.paste(layer["fix"])
    machine.sh(repo, f"{commit} Again")
    assert machine.states("--probe") == {}
    assert machine.query("SELECT hooked FROM commits ORDER BY at") == [(0,), (1,)]


def test_a_commit_with_sessrec_disabled_is_no_fault_and_hides_no_later_one(machine):
    repo = machine.managed()
    machine.sh(repo, "sleep 1; git commit -q --allow-empty -m Quiet", SESSREC_DISABLE="1")
    assert machine.states() == {}
    machine.sh(repo, "sleep 2; git -c core.hooksPath=/dev/null commit -q --allow-empty -m Unseen")
    assert machine.states() == {"git": "shadowed"}
    machine.run("uninstall")
    assert not (repo / ".git/sessrec/fired-disabled").exists()


def test_a_session_for_which_no_hook_fired_whatever_the_cause(machine):
    repo = machine.managed(branch="feat/x")
    Transcript(repo).prompt("From before the sync").save(machine)
    assert machine.states() == {}
    Transcript(repo, start=time.time()).prompt("Unheard").save(machine)
    assert machine.states() == {"claude": "shadowed"}
    time.sleep(0.02)
    Session(machine, repo).prompt("Heard").stop()
    layer = machine.audit()["claude"]
    assert (layer["state"], "sessrec import" in layer["detail"]) == ("ok", True)


def spool_findings(machine):
    return " ".join(
        one["detail"] for one in machine.run("audit", "--json", code=1).json["findings"]
    )


def test_a_read_only_spool(machine):
    machine.managed()
    (machine.data / "spool").chmod(0o500)
    assert "is read-only" in spool_findings(machine)


def test_a_write_that_is_cut_short(machine):
    repo = machine.managed()
    session = Session(machine, repo)
    payload = json.dumps({"session_id": "s", "prompt": "x" * 30_000}).encode()
    machine.sh(repo, f"ulimit -f 4; {session.commands['UserPromptSubmit']}", payload)
    assert "cut short" in spool_findings(machine)
    assert "could not write" in session.send("SessionStart").out
    machine.run("import")
    machine.run("audit")


def test_a_skipped_payload_names_its_cause(machine):
    repo = machine.managed()
    machine.sh(repo, Session(machine, repo).commands["Stop"], b"{}")
    assert "a payload without session_id" in spool_findings(machine)

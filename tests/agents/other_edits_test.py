"""The text of the other agents' edits, in the forms that the real clients' scenarios leave out."""

import json
import shutil
import subprocess

import pytest

from sessrec.agents import apply_patch, changes
from sessrec.agents.changes import NO_LINES, Precision, TextChange
from sessrec.agents.facts import Kind
from sessrec.agents.table import read_hook
from tests.agents.other_records_test import codex, copilot, item, repo
from tests.support import tools
from tests.support.machine import write
from tests.support.others import authors, journal_bytes

__all__ = ["repo"]
KEPT = "a line that the user had written"
OLD = "PRIVATE total = compute(old_value)"
NEW = "PRIVATE total = compute(new_value)"
HAND = "a line that was typed by hand"
BEFORE, AFTER = f"{KEPT}\n{OLD}\n", f"{KEPT}\n{NEW}\n"
HUNK = f"@@ -1,2 +1,2 @@\n {KEPT}\n-{OLD}\n+{NEW}\n"
DIFF = f"Index: f\n===\n--- f\n+++ f\n{HUNK}"
NOBODY = (None, False)


def patch(*sections):
    return "*** Begin Patch\n" + "".join(f"*** {one}" for one in sections) + "*** End Patch\n"


def prepare(machine, repo, *names):
    for name in names:
        write(repo / name, BEFORE)
    machine.sh(repo, "git add -A; git commit -qm before")


def assert_edited(machine, repo, *names):
    """The turn has the line that it changed, and neither of the user's around it."""
    machine.flush()
    [turn] = machine.show(repo, "x")["turns"]
    for name in names:
        file = write(repo / name, f"{AFTER}{HAND}\n")
        machine.sh(repo, "git add -A")
        assert authors(machine, file) == [NOBODY, (turn["id"], False), NOBODY], name
    assert b"PRIVATE" not in journal_bytes(machine)
    return turn


def test_a_diffs_lines_may_look_like_its_header():
    hunk = "@@ -1 +1,2 @@\r\n--- a\r\n\\ No newline at end of file\r\n+++ b\r\n+@@ c\r\n"
    diff = (
        f"```diff\nIndex: f\n--- f\n+++ f\n{hunk}diff --git a/f b/f\n--- a/f\n+++ b/f\n@@\n+d\n```"
    )
    expected = TextChange("-- a\r", "++ b\r\n@@ c\r\nd", Precision.EXACT)
    assert changes.of_unified_diff(diff) == expected
    assert changes.of_unified_diff("--- f\n+++ f\n") is None


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_patch_has_a_change_for_each_file(newline):
    text = patch(
        "Add File: new\n+*** Add File: no\n",
        "Update File: from\n*** Move to: to\n@@ def f():\n *** Delete File: no\n-a\n+b\n",
        "End of File\n",
        "Delete File: gone\n",
        "Delete File: anew\n",
        "Add File: anew\n+c\n",
    ).replace("\n", newline)
    found = apply_patch.changes_by_path(text, add_overwrites=False)
    assert [(path, one.after.split(), one.precision) for path, one in found.items()] == [
        ("new", ["***", "Add", "File:", "no"], Precision.EXACT),
        ("from", [], Precision.EXACT),
        ("to", ["***", "Delete", "File:", "no", "b"], Precision.EXACT),
        ("gone", [], Precision.EXACT),
        ("anew", ["c"], Precision.WHOLE_FILE),
    ]
    overwritten = apply_patch.changes_by_path(text, add_overwrites=True)["new"]
    assert overwritten.precision is Precision.WHOLE_FILE


@pytest.mark.parametrize(
    ("message", "quoted"),
    [
        ("Failed to apply patch: Error: Failed to find expected lines in /f", ":\nPRIVATE"),
        ("Failed to apply patch: Error: Failed to find context", " 'PRIVATE' in /f"),
        ("Failed to apply patch: Error: File already exists: /f", ""),
        ("Failed to parse patch", ": 'PRIVATE' is not a valid hunk header."),
        ("apply_patch verification failed: Error: Failed to find context", " 'PRIVATE' in /f"),
    ],
)
def test_a_failed_patch_has_no_lines_and_quotes_none(message, quoted):
    payload = {"sessionId": "s", "toolName": "apply_patch", "error": message + quoted}
    payload["toolArgs"] = patch(f"Update File: f\n{HUNK}")
    [fact] = read_hook("copilot", "postToolUseFailure", payload).facts
    assert (fact.text, fact.detail, fact.change) == ("f", message, None)


def gemini_call(tool, arguments, **response):
    payload = {"tool_name": tool, "tool_input": {"file_path": "f"} | arguments}
    return "gemini", "AfterTool", payload | {"tool_response": response}


def generic_edit(**fields):
    return "generic", "edit", {"path": "f"} | fields


def cursor_call(source, event, tool, **arguments):
    payload = {"conversation_id": "s", "cursor_version": "3", "hook_event_name": "postToolUse"}
    return source, event, payload | {"tool_name": tool, "tool_input": {"path": "f"} | arguments}


EXACT, FRAGMENTS = TextChange("a", "b", Precision.EXACT), TextChange("a", "b", Precision.FRAGMENTS)
NEW_FILE, WHOLE = TextChange("", "b", Precision.EXACT), TextChange("", "b", Precision.WHOLE_FILE)
CREATED = "Successfully created and wrote to new file: f."
FORMS = [
    (generic_edit(diff="@@\n-a\n+b", old="x", new="y"), EXACT),
    (generic_edit(content="b", original="a", old="x", new="y"), EXACT),
    (generic_edit(content="b", original=""), NEW_FILE),
    (generic_edit(content="x", edits=[{"old": "a", "new": "b"}]), FRAGMENTS),
    (generic_edit(diff="no hunk", old="a", new="b"), FRAGMENTS),
    (generic_edit(content="b", original=7), WHOLE),
    (generic_edit(diff=[], patch={}, content=1, old="a", new=None, edits=[1]), None),
    (generic_edit(), None),
    (gemini_call("replace", {}, returnDisplay={"originalContent": "a", "newContent": "b"}), EXACT),
    (gemini_call("replace", {"old_string": "a", "new_string": "b"}, returnDisplay=""), FRAGMENTS),
    (gemini_call("write_file", {"content": "b"}, llmContent=CREATED), NEW_FILE),
    (gemini_call("write_file", {"content": "b"}, returnDisplay={"fileDiff": 1}), WHOLE),
    (gemini_call("write_file", {"content": "b"}, error={"message": "denied"}), None),
    (gemini_call("write_file", {"content": ["b"]}), None),
    (cursor_call("claude", "PostToolUse", "Write", contents="b"), WHOLE),
    (cursor_call("claude", "PostToolUse", "StrReplace", old_string="a", new_string="b"), FRAGMENTS),
    (cursor_call("claude", "PostToolUse", "Delete"), NO_LINES),
    (cursor_call("cursor", "postToolUse", "Write", contents="b"), NO_LINES),
]


def test_the_most_exact_form_counts_and_a_malformed_one_costs_only_the_text():
    for (source, event, payload), change in FORMS:
        [fact] = read_hook(source, event, {"session_id": "s"} | payload).facts
        assert (fact.kind, fact.text, fact.change) == (Kind.EDIT, "f", change), payload


@pytest.mark.parametrize("source", ["hook", "transcript"])
def test_codex_edits_one_file_and_moves_another(machine, repo, source):
    prepare(machine, repo, "a", "b")
    played = codex(machine, repo)
    played.hook("UserPromptSubmit", prompt="do it")
    item(played, "t", "UserMessage", content="do it")
    if source == "hook":
        text = patch(f"Update File: a\n{HUNK}", f"Update File: b\n*** Move to: c\n{HUNK}")
        played.hook("PostToolUse", tool_name="apply_patch", tool_input={"command": text})
    else:
        update = {"type": "update", "unified_diff": HUNK}
        entries = {"a": update, "b": update | {"move_path": "c"}}
        item(played, "t", "FileChange", id="1", changes=entries, status="completed")
    (repo / "b").unlink()
    assert assert_edited(machine, repo, "a", "c")["edits"] == ["a", "b", "c"]


def copilot_diff(old, new, hunk=HUNK):
    return f"\ndiff --git a{old} b{new}\n--- a{old}\n+++ b{new}\n{hunk}\n"


@pytest.mark.parametrize("read_between", [False, True])
def test_copilots_result_has_the_whole_lines(machine, repo, read_between):
    prepare(machine, repo, "a", "b", "d")
    played = copilot(machine, repo)
    played.write("session.context_changed", data={"branch": "feat/x"})
    a, b, c, d = (repo / name for name in "abcd")
    text = patch(
        f"Update File: b\n*** Move to: c\n{HUNK}",
        "Delete File: d\n",
        f"Add File: d\n+{KEPT}\n+{NEW}\n",
    )
    patched = (
        copilot_diff(b, c)
        + copilot_diff(d, "/dev/null", f"@@\n-{KEPT}\n-{OLD}\n")
        + copilot_diff("/dev/null", d, f"@@\n+{KEPT}\n+{NEW}\n")
    )
    for tool, arguments, diff in (
        ("edit", {"path": str(a), "old_str": "old", "new_str": "new"}, copilot_diff(a, a)),
        ("apply_patch", text, patched),
    ):
        call = {"toolCallId": tool, "toolName": tool, "arguments": arguments}
        played.write("tool.execution_start", data=call)
        if read_between:
            machine.flush()
        done = {"toolCallId": tool, "success": True, "fileEdits": [{"kind": "edit"}]}
        played.write("tool.execution_complete", data=done | {"result": {"detailedContent": diff}})
    b.unlink()
    assert assert_edited(machine, repo, "a", "c", "d")["edits"] == ["a", "b", "c", "d"]


def test_a_copilot_edit_that_fails_in_a_later_reading_has_no_lines(machine, repo):
    played = copilot(machine, repo)
    arguments = {"path": str(repo / "a"), "file_text": AFTER}
    call = {"toolCallId": "c", "toolName": "create", "arguments": arguments}
    played.write("tool.execution_start", data=call)
    machine.flush()
    played.write("tool.execution_complete", data={"toolCallId": "c", "success": False})
    machine.flush()
    assert authors(machine, write(repo / "a", AFTER)) == [NOBODY] * 2


def test_cursors_write_gets_only_the_lines_that_it_changed(machine, repo):
    prepare(machine, repo, "a")
    common = {"conversation_id": "c", "generation_id": "g", "cursor_version": "3", "cwd": str(repo)}
    call = {"tool_name": "Write", "tool_use_id": "1"}
    call["tool_input"] = {"file_path": "a", "content": f"{AFTER}{HAND}\n"}
    edit = {"file_path": "a", "edits": [{"old_string": OLD, "new_string": NEW}]}
    for source, event, fields in (
        ("cursor", "beforeSubmitPrompt", {"prompt": "do it"}),
        ("cursor", "afterFileEdit", edit),
        ("claude", "PostToolUse", call),
        ("cursor", "postToolUse", call),
    ):
        machine.call("hook", source, event, stdin=json.dumps(common | fields), cwd=repo)
    assert_edited(machine, repo, "a")


def plugin_calls(agent, repo):
    a, b, c = (str(repo / name) for name in "abc")
    text = patch(f"Update File: d\n{HUNK}", f"Update File: e\n{HUNK}")
    patched = {"tool": "apply_patch", "input": {"patchText": text}}
    if agent == "amp":
        fenced = {"diff": f"```diff\n{DIFF}```"}
        return [
            {"tool": "edit_file", "input": {"path": a, "old_str": "old"}, "output": fenced},
            {"tool": "edit_file", "input": {"path": b, "old_str": OLD, "new_str": NEW}},
            {"tool": "edit_file", "input": {"path": c, "new_str": 1}, "output": fenced},
            patched,
        ]
    files = {"metadata": {"files": [{"patch": DIFF}]}}
    results = {"metadata": {"results": [{"diff": DIFF}, None]}}
    return [
        {"tool": "edit", "input": {"path": a, "oldString": "old"}, "result": files},
        {"tool": "edit", "input": {"path": b, "oldString": OLD, "newString": NEW}},
        {"tool": "multiedit", "input": {"path": c, "edits": 1}, "result": results},
        patched,
    ]


@pytest.mark.parametrize(
    ("agent", "file"),
    [("amp", ".amp/plugins/sessrec.ts"), ("opencode", ".opencode/plugins/sessrec.js")],
)
def test_a_plugin_passes_on_the_text(machine, repo, agent, file):
    prepare(machine, repo, *"abcde")
    plugin = shutil.copy(repo / file, machine.home / "plugin.mjs")
    host = tools.ROOT / f"tests/support/hosts/{agent}.mjs"
    calls = json.dumps(plugin_calls(agent, repo))
    command = [tools.need("node"), host, plugin, repo, repo / "new", "do it", calls]
    subprocess.run(command, check=True, capture_output=True)
    turn = assert_edited(machine, repo, *"abcde")
    written = write(repo / "new", f"the line that the plugin saw\n{HAND}\n")
    assert authors(machine, written) == [(turn["id"], False), NOBODY]

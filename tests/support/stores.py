"""One session in each format whose client can't be run here, as its samples have it.

In each, the user asks PROMPT, and the agent writes LINE to `a.py`, runs `make` and says REPLY.
"""

import json
import re
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

from tests.support.machine import write

PROMPT = "Add the caf\u00e9 greeting"
LINE = "print('a greeting that is long enough')\n"
REPLY = "It greets now."
NOW = int(time.time() * 1000) - 60_000


def iso(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()


def write_lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def text(words):
    return {"type": "text", "text": words}


def amp_call(number, name, arguments, result):
    use = {"type": "tool_use", "id": f"c{number}", "name": name, "input": arguments}
    usage = {"model": "m", "inputTokens": 5, "outputTokens": 2, "timestamp": iso(NOW + number)}
    run = {"type": "tool_result", "toolUseID": f"c{number}"}
    run["run"] = {"status": "done", "result": result}
    return [
        {"role": "assistant", "messageId": number, "content": [use], "usage": usage},
        {"role": "user", "messageId": number + 1, "content": [run]},
    ]


def amp(home, repo):
    messages = [
        {"role": "user", "messageId": 0, "content": [text(PROMPT)], "meta": {"sentAt": NOW}},
        *amp_call(1, "create_file", {"path": f"{repo}/a.py", "content": LINE}, "Created"),
        *amp_call(3, "shell_command", {"command": "make"}, {"running": True, "pid": 7}),
        *amp_call(5, "shell_command_status", {"pid": 7}, {"exitCode": 2, "output": "no rule"}),
        {"role": "assistant", "messageId": 7, "content": [text(REPLY)]},
    ]
    env = {"initial": {"trees": [{"uri": repo.as_uri()}]}}
    thread = {"v": 9, "id": "T-1", "created": NOW, "messages": messages, "env": env}
    return write(home / ".local/share/amp/threads/T-1.json", thread)


def opencode_files(home, repo):
    storage = home / ".local/share/opencode/storage"
    edit = {"status": "completed", "input": {"filePath": f"{repo}/a.py", "content": LINE}}
    make = {"status": "completed", "input": {"command": "make"}, "output": "no rule"}
    make["metadata"] = {"exit": 2}
    parts = {
        "m1": [text(PROMPT)],
        "m2": [
            {"type": "tool", "tool": "write", "callID": "c1", "state": edit},
            {"type": "tool", "tool": "bash", "callID": "c2", "state": make},
            text(REPLY),
        ],
    }
    write(storage / "session/project/ses_1.json", {"id": "ses_1", "directory": str(repo)})
    for number, (name, role) in enumerate((("m1", "user"), ("m2", "assistant"))):
        info = {"id": name, "sessionID": "ses_1", "role": role, "time": {"created": NOW + number}}
        write(storage / f"message/ses_1/{name}.json", info)
        for position, part in enumerate(parts[name]):
            write(storage / f"part/{name}/p{position}.json", part)
    return storage / "message/ses_1/m1.json"


def cursor_log(home, repo):
    def said(role, *blocks):
        return {"role": role, "message": {"content": list(blocks)}}

    def call(name, **arguments):
        use = {"type": "tool_use", "name": name, "input": arguments}
        return said("assistant", text("[REDACTED]"), use)

    records = [
        said("user", text(f"<user_query>\n{PROMPT}\n</user_query>")),
        call("Write", path=f"{repo}/a.py", contents=LINE),
        call("Shell", command="make"),
        said("assistant", text(f"{REPLY}\n\n[REDACTED]")),
    ]
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(repo)).strip("-")
    return write_lines(home / f".cursor/projects/{slug}/agent-transcripts/c/c.jsonl", records)


def cursor_store(home, repo):
    def call(name, arguments, result):
        data = {"name": name, "status": "completed"}
        data |= {"params": json.dumps(arguments), "result": json.dumps(result)}
        return {"type": 2, "toolFormerData": data}

    contents = {"beforeContentId": "composer.content.0", "afterContentId": "composer.content.1"}
    messages = [
        {"type": 1, "text": PROMPT},
        call("edit_file_v2", {"relativeWorkspacePath": "a.py"}, contents),
        call("run_terminal_command_v2", {"command": "make"}, {"exitCode": 2, "output": "no rule"}),
        {"type": 2, "text": REPLY},
    ]
    header = {
        "workspaceIdentifier": {"uri": {"fsPath": str(repo)}},
        "fullConversationHeadersOnly": [{"bubbleId": f"b{n}"} for n in range(len(messages))],
    }
    rows = {"composerData:c": json.dumps(header), "composerData:empty": None}
    rows |= {"composer.content.0": "", "composer.content.1": LINE}
    for number, message in enumerate(messages):
        rows[f"bubbleId:c:b{number}"] = json.dumps(message | {"createdAt": iso(NOW + number)})
    path = write(home / ".config/Cursor/User/globalStorage/state.vscdb", b"")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB)")
        db.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)")
        db.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows.items())
    return path


def _workspace(home, repo):
    folder = home / ".config/Code/User/workspaceStorage/0a1b"
    write(folder / "workspace.json", {"folder": repo.as_uri()})
    return folder


def _vscode_request(repo):
    terminal = {
        "commandLine": {"original": "make"},
        "terminalCommandState": {"exitCode": 2},
        "terminalCommandOutput": {"text": "no rule"},
    }
    edit = {"uri": {"fsPath": f"{repo}/a.py"}, "edits": [[{"text": LINE}], []]}
    response = [
        {"value": "\n```\n"},
        {"kind": "textEditGroup", **edit},
        {"value": "\n```\n"},
        {"kind": "toolInvocationSerialized", "toolSpecificData": terminal},
        {"value": REPLY},
    ]
    return {"message": {"text": PROMPT}, "timestamp": NOW, "response": response}


def vscode_chat(home, repo):
    chat = {"version": 3, "requests": [_vscode_request(repo)]}
    return write(_workspace(home, repo) / "chatSessions/v.json", chat)


def vscode_patch_log(home, repo):
    request = _vscode_request(repo)
    patches = [
        {"kind": 0, "v": {"version": 3, "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [request | {"response": [{"value": "A draft"}]}]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": request["response"], "i": 0},
        {"kind": 1, "k": ["requests", 0, "modelId"], "v": "copilot/m"},
    ]
    return write_lines(_workspace(home, repo) / "chatSessions/v.jsonl", patches)


def vscode_events(home, repo):
    edit = {"filePath": f"{repo}/a.py", "oldString": "x", "newString": LINE}
    make = {"toolCallId": "2", "toolName": "run_in_terminal", "arguments": {"command": "make"}}
    events = [
        ("session.start", {"sessionId": "v", "vscodeVersion": "1.119.0"}),
        ("user.message", {"content": PROMPT}),
        ("tool.execution_start", {"toolName": "replace_string_in_file", "arguments": edit}),
        ("tool.execution_start", make),
        ("tool.execution_complete", {"toolCallId": "2", "success": True}),
        ("assistant.message", {"content": REPLY}),
    ]
    records = [{"type": kind, "data": data, "timestamp": iso(NOW)} for kind, data in events]
    return write_lines(_workspace(home, repo) / "GitHub.copilot-chat/transcripts/v.jsonl", records)

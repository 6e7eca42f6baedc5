"""Translates OpenCode 2's messages into the form of version 1, so that one reader serves both."""

from sessrec.agents import common
from sessrec.agents.facts import Json, string, table


def is_conversation(message: Json) -> bool:
    """Tell whether a message is the user's or the model's, and not the client's bookkeeping."""
    return message.get("type") in ("user", "assistant")


def _tool_part(call: Json) -> Json:
    state = table(call, "state")
    time = table(call, "time")
    texts = [string(each, "text") or "" for each in common.objects_in(state.get("content"))]
    output = texts[0] if texts else ""  # Later ones are the client's remarks, such as an exit code.
    details = dict(table(state, "metadata"))
    patches = [string(file, "patch") or "" for file in common.objects_in(details.get("files"))]
    details["diff"] = "\n".join(patches)
    if output.startswith("Created file"):
        details["exists"] = False
    translated = {
        "output": output,
        "metadata": details,
        "error": string(table(state, "error"), "message"),
        "time": {"start": time.get("ran"), "end": time.get("completed")},
    }
    return {
        "type": "tool",
        "tool": call.get("name"),
        "callID": call.get("id"),
        "state": state | translated,
    }


def info_of(message: Json) -> Json:
    info = message | {"role": message["type"], "modelID": string(table(message, "model"), "id")}
    if table(message, "error"):
        info["error"] = {"data": message["error"]}
    return info


def parts_of(message: Json) -> list[Json]:
    if message["type"] == "user":
        return [{"type": "text", "text": message.get("text")}]
    content = common.objects_in(message.get("content"))
    return [_tool_part(part) if part.get("type") == "tool" else part for part in content]

"""OpenCode. Its plugin, plugin.js, translates its events into the generic ones."""

from pathlib import Path

from sessrec.agents import generic
from sessrec.agents.base import Agent, McpRegistry, Transcripts
from sessrec.agents.opencode import stores
from sessrec.agents.opencode.transcript import OpenCodeReader
from sessrec.base.paths import user_config_folder

AGENT = Agent(
    name="opencode",
    programs=("opencode",),
    config_folder=lambda: user_config_folder() / "opencode",
    hook_file=".opencode/plugins/sessrec.js",
    user_hook_file="plugins/sessrec.js",
    events=generic.EVENTS,
    layout="plugin",
    plugin=Path(__file__).with_name("plugin.js"),
    session_variable="OPENCODE_SESSION_ID",
    read_hook=generic.read,
    mcp=McpRegistry(
        file=lambda: user_config_folder() / "opencode/opencode.json",
        table="mcp",
        entry=lambda words: {"type": "local", "command": words},
    ),
    start=lambda prompt: ["opencode", "--prompt", prompt],
    resume=lambda session: ["opencode", "--session", session],
    formats=(
        Transcripts(
            agent="opencode",
            suffix=".db",
            reader=OpenCodeReader,
            stored=stores.databases,
            recognises=stores.is_database,
            sessions_in=stores.sessions_in_database,
            records=stores.messages_in_database,
        ),
        Transcripts(
            agent="opencode",
            suffix=".json",
            reader=OpenCodeReader,
            stored=stores.first_message_files,
            recognises=lambda record: "sessionID" in record and "role" in record,
            sessions_in=stores.session_of_message_file,
            records=stores.messages_in_files,
            spread_under=stores.storage_of,
        ),
        Transcripts(  # What `opencode export` prints.
            agent="opencode",
            suffix=".json",
            reader=OpenCodeReader,
            stored=list,
            recognises=lambda record: "info" in record and "messages" in record,
            records=stores.messages_in_export,
        ),
    ),
)

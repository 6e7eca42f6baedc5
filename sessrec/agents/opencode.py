"""OpenCode. Its plugin, opencode.js, translates its events into the generic ones."""

from pathlib import Path

from sessrec.agents import generic
from sessrec.agents.base import Agent
from sessrec.base.paths import user_config_folder

AGENT = Agent(
    name="opencode",
    title="OpenCode",
    programs=("opencode",),
    config_folder=lambda: user_config_folder() / "opencode",
    hook_file=".opencode/plugins/sessrec.js",
    user_hook_file="plugins/sessrec.js",
    events=generic.EVENTS,
    layout="plugin",
    plugin=Path(__file__).with_suffix(".js"),
    in_projects=False,
    session_variable="OPENCODE_SESSION_ID",
    read_hook=generic.read,
)

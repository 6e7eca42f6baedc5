"""Amp. Its plugin, plugin.js, translates its events into the generic ones."""

from pathlib import Path

from sessrec.agents import generic
from sessrec.agents.amp import threads
from sessrec.agents.base import Agent, Transcripts
from sessrec.base.paths import user_config_folder

AGENT = Agent(
    name="amp",
    programs=("amp",),
    config_folder=lambda: user_config_folder() / "amp",
    hook_file=".amp/plugins/sessrec.ts",
    user_hook_file="plugins/sessrec.ts",
    events=generic.EVENTS,
    layout="plugin",
    plugin=Path(__file__).with_name("plugin.js"),
    in_projects=True,
    session_variable="AMP_CURRENT_THREAD_ID",
    read_hook=generic.read,
    resume=lambda session: ["amp", "threads", "continue", session],
    formats=(
        Transcripts(
            agent="amp",
            suffix=".json",
            reader=threads.AmpReader,
            stored=threads.stored,
            recognises=threads.recognises,
            records=threads.records,
            of_session=threads.stored,
        ),
    ),
)

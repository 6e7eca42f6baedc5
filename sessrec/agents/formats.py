"""Every format of transcript that can be imported. This loads the code of all the agents."""

from sessrec.agents import vscode
from sessrec.agents.base import Transcripts
from sessrec.agents.table import AGENTS

FORMATS: tuple[Transcripts, ...] = (
    *vscode.FORMATS,  # First, since its event files look like Copilot CLI's.
    *(format for agent in AGENTS.values() for format in agent.formats),
)

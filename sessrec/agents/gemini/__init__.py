"""Gemini CLI. It turns git's hooks off, so its commits come from the reflog."""

from pathlib import Path

from sessrec.agents import common
from sessrec.agents.base import Agent, HookEvent, Obstacle, Transcripts
from sessrec.agents.facts import Fact, HookReport, Json, Kind, Status, string, table
from sessrec.agents.gemini import prompts, transcript
from sessrec.agents.gemini.transcript import config_folder
from sessrec.base.paths import real


def _facts(session: str, event: str, payload: Json) -> list[Fact]:
    if event == "BeforeAgent":
        prompt = prompts.without_additions(common.required(payload, "prompt"))
        return [Fact(Kind.PROMPT, session, text=prompt)] if prompt else []
    if event == "AfterTool":
        tool, response = common.required(payload, "tool_name"), table(payload, "tool_response")
        error = string(table(response, "error"), "message") or string(response, "error")
        output = common.content_text(response.get("llmContent"))
        return transcript.call(session, tool, table(payload, "tool_input"), output, error)
    if event != "AfterAgent":
        return []
    reply = string(payload, "prompt_response")
    said = common.said(session, None if reply == "[no response text]" else reply)
    for fact in said:
        # This is all that was said in the turn. The transcript has the reply alone.
        fact.status = Status.PENDING
    return [*said, *common.ending(session, None)]


def _read_hook(event: str, payload: Json) -> HookReport:
    session, cwd = common.required(payload, "session_id"), string(payload, "cwd")
    facts = common.placed(_facts(session, event, payload), None, cwd)
    return HookReport(
        session, cwd, tuple(filter(None, [string(payload, "transcript_path")])), facts
    )


def _is_trusted(folder: Path) -> bool:
    """The rule with the longest path decides."""
    rules = common.read_settings(config_folder() / "trustedFolders.json", comments=True)
    scopes = {
        real(path).parent if level == "TRUST_PARENT" else real(path): level
        for path, level in rules.items()
    }
    deciding = max(
        filter(folder.is_relative_to, scopes), key=lambda path: len(path.parts), default=None
    )
    return deciding is not None and scopes[deciding] != "DO_NOT_TRUST"


def _obstacles(file: Path, folder: Path | None) -> list[Obstacle]:
    user_file = config_folder() / "settings.json"
    for source in (file, user_file):
        switch = table(common.read_settings(source, comments=True), "hooksConfig").get("enabled")
        if switch is False:
            return [
                Obstacle("shadowed", source, "hooks are switched off", "remove hooksConfig.enabled")
            ]
        if switch:
            break
    security = table(common.read_settings(user_file, comments=True), "security")
    if (
        folder
        and table(security, "folderTrust").get("enabled") is not False
        and not _is_trusted(folder)
    ):
        problem = "Gemini CLI does not trust this folder"
        return [Obstacle("unapproved", folder, problem, "trust the folder when it asks", "gemini")]
    return []


AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    programs=("gemini",),
    config_folder=config_folder,
    hook_file=".gemini/settings.json",
    user_hook_file="settings.json",
    events=(
        HookEvent("BeforeAgent"),
        HookEvent("AfterTool"),
        HookEvent("AfterAgent", wakes=True),
        HookEvent("SessionEnd", wakes=True),
    ),
    known_events=frozenset(
        """SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool BeforeModel
        AfterModel BeforeToolSelection PreCompress Notification""".split()
    ),
    handler=lambda command: {"type": "command", "command": command, "timeout": 10_000},  # In ms.
    in_projects=True,
    obstacles=_obstacles,
    read_hook=_read_hook,
    transcripts=Transcripts(
        transcript.Reader, transcript.past, transcript.opens_with, transcript.subagent_files
    ),
)

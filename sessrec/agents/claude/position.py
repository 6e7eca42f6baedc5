"""Where a reader is in a Claude Code transcript: the session, turn, folder, time and branch."""

from pathlib import Path

from sessrec.agents.common import nanoseconds
from sessrec.agents.facts import RECORD_KEY, Fact, Json, Kind, string
from sessrec.shell.effects import branch_switched_to


class ClaudePosition:
    def __init__(self, path: Path, state: Json) -> None:
        self.session: str = state.get("session") or path.stem
        self.turn: str | None = state.get("turn")
        self.prompt_id: str | None = state.get("prompt_id")
        self.hook_turn: str | None = state.get("hook_turn")
        self.cwd: str | None = state.get("cwd")
        self.at: int | None = state.get("at")
        self.branch: str | None = state.get("branch")
        # `gitBranch` lags behind a checkout by seconds: the stale name and the true one.
        self.switched: list[str] | None = state.get("switched")
        self.subagent: str | None = None

    def state(self) -> Json:
        """Return what the next reading needs.

        Users' journals hold it, so its keys can't be renamed.
        """
        return {
            "session": self.session,
            "turn": self.turn,
            "prompt_id": self.prompt_id,
            "hook_turn": self.hook_turn,
            "cwd": self.cwd,
            "at": self.at,
            "branch": self.branch,
            "switched": self.switched,
        }

    def move_to(self, record: Json) -> None:
        self.session = string(record, "sessionId") or self.session
        self.cwd = string(record, "cwd") or self.cwd
        self.at = nanoseconds(string(record, "timestamp")) or self.at
        self.branch = string(record, "gitBranch") or self.branch
        if self.switched and self.switched[0] != self.branch:
            self.switched = None
        if record.get("isSidechain") is True:
            self.subagent = string(record, "agentId") or "inline"
        else:
            self.subagent = None

    def begin_turn(self, record: Json) -> None:
        # Not promptId: a fork overwrites that on every record that it copies.
        record_id = string(record, "uuid") or f"{self.session}-{self.at}"
        self.turn = RECORD_KEY + record_id
        self.prompt_id = string(record, "promptId")
        self.hook_turn = None
        self.switched = None

    def follow_prompt_id(self, record: Json) -> None:
        """Begin a turn at a new prompt id, as in a subagent's file or after a bad prompt."""
        prompt_id = string(record, "promptId")
        if prompt_id and prompt_id != self.prompt_id:
            self.turn = prompt_id
            self.prompt_id = prompt_id
            self.hook_turn = None

    def follow_branch_switch(self, command: str) -> None:
        branch = branch_switched_to(command)
        if branch and self.branch:
            self.switched = [self.branch, branch]

    def current_branch(self) -> str | None:
        branch = self.switched[1] if self.switched else self.branch
        return None if branch == "HEAD" else branch

    def stamp(self, fact: Fact) -> Fact:
        """Give a fact this position's turn, folder, time and branch."""
        fact.branch = self.current_branch()
        # On every fact, since a reading can stop between a slash command and its answer.
        fact.hook_turn = self.hook_turn
        fact.turn = self.turn
        fact.cwd = self.cwd
        fact.at = self.at
        fact.subagent = self.subagent
        return fact

    def new_fact(self, kind: Kind, text: str = "", key: str | None = None) -> Fact:
        return self.stamp(Fact(kind, self.session, key=key, text=text))

"""The records that label a session: the user's name for it, the client's title, a pull request.

They belong to no turn, and most have no time. Each is placed at the model's latest message.
"""

from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.facts import Fact, Json, Kind, string

RECORDS = {
    "custom-title": (Kind.NAME, "customTitle"),
    "ai-title": (Kind.TITLE, "aiTitle"),
    "pr-link": (Kind.PULL_REQUEST, "prUrl"),
}


class Labels:
    def __init__(self, position: ClaudePosition, state: Json) -> None:
        self._position = position
        self._answer: Json = state.get("answer", {})  # When and where the model last spoke.
        self._early: dict[Kind, str] = {}  # Read before it first did.
        self._name: str | None = None

    @property
    def holds_text(self) -> bool:
        return bool(self._early)

    def state(self) -> Json:
        return {"answer": self._answer}

    def feed(self, record: Json) -> list[Fact]:
        kind, field = RECORDS[record["type"]]
        text = (string(record, field) or "").strip()
        if not text:
            return []
        if kind is Kind.NAME:
            self._name = text
        if not self._answer:
            self._early[kind] = text
            return []
        return [self._fact(kind, text)]

    def note_answer(self) -> list[Fact]:
        """Move to a message of the model's, and return the labels that waited for one.

        The name is given again in each turn, since a fork's first turns stay its parent's.
        """
        position = self._position
        if position.subagent or not position.at:
            return []
        due = self._early
        self._early = {}
        if self._name and position.turn != self._answer.get("turn"):
            due[Kind.NAME] = self._name
        branch = position.current_branch()
        at = max(position.at, self._answer.get("at", 0))
        self._answer = {"at": at, "turn": position.turn, "cwd": position.cwd, "branch": branch}
        return [self._fact(kind, text) for kind, text in due.items()]

    def _fact(self, kind: Kind, text: str) -> Fact:
        answer = self._answer
        answer["at"] += 1  # A nanosecond keeps two renames in their order.
        session = self._position.session
        return Fact(
            kind, session, text=text, at=answer["at"], cwd=answer["cwd"], branch=answer["branch"]
        )

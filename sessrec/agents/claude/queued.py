"""Messages that the user typed while the agent worked, as older clients record them.

Such a client writes `enqueue` with the text. Then comes `remove` if the running turn took the
message, `dequeue` if it opens the next turn, or `popAll` if the user took it back. Only `enqueue`
says which message it means, and task notifications share the queue and may leave it unrecorded.
So the queue can't be replayed entry by entry: a `remove` stands for all that the user had typed.
"""

from typing import NamedTuple

from sessrec.agents.claude import prompts
from sessrec.agents.claude.position import ClaudePosition
from sessrec.agents.common import nanoseconds
from sessrec.agents.facts import Fact, Json, Kind, string
from sessrec.base.patterns import lazy_pattern

_SLASH_COMMAND = lazy_pattern(r"/[\w:-]+(?:\s|$)")  # It waits for a turn of its own.


class _Message(NamedTuple):
    text: str
    at: int


class QueuedMessages:
    def __init__(self, position: ClaudePosition) -> None:
        self._position = position
        self._waiting: list[_Message] = []
        self._removed: list[_Message] = []
        self._was_dequeued = False

    @property
    def holds_text(self) -> bool:
        return bool(self._waiting or self._removed)

    def feed(self, record: Json) -> None:
        """Follow one `queue-operation` record."""
        operation = record.get("operation")
        text = prompts.typed_text(record.get("content"))
        at = nanoseconds(string(record, "timestamp")) or self._position.at or 0
        if operation == "enqueue":
            is_typed = text.strip() and prompts.is_from_user(record, text)
            if is_typed and not _SLASH_COMMAND.match(text):
                self._waiting.append(_Message(text, at))
        elif operation == "dequeue":
            self._was_dequeued = True
        elif operation == "remove":
            removed = [each for each in self._waiting if text in ("", each.text)]
            self._removed += [each._replace(at=at) for each in removed]
            self._waiting = [each for each in self._waiting if each not in removed]
        elif operation == "popAll":
            self._waiting = []
        else:
            self._waiting = [each for each in self._waiting if each.text != text]

    def note_attachment(self, text: str) -> None:
        """Drop what a newer client reports in a record of its own, which also says who sent it."""
        self._removed = []
        self._waiting = [each for each in self._waiting if each.text != text]

    def note_prompt(self, text: str, is_typed: bool) -> None:
        """Drop the messages that a new turn opens with, and those that can no longer arrive."""
        self._removed = []
        if is_typed and self._was_dequeued:
            lines = f"\n{text.strip()}\n"
            others = [each for each in self._waiting if f"\n{each.text.strip()}\n" not in lines]
            # The client rewords some prompts, such as those with pasted text.
            self._waiting = others[1:] if others == self._waiting else others
        elif is_typed:
            self._waiting = [each for each in self._waiting if each.at > (self._position.at or 0)]
        self._was_dequeued = False

    def heard(self) -> list[Fact]:
        """Hand over the removed messages as prompts, now that the model has answered them."""
        facts = []
        for message in self._removed:
            prompt = self._position.new_fact(Kind.PROMPT, message.text)
            prompt.opens_turn = False
            prompt.at = message.at
            facts.append(prompt)
        self._removed = []
        return facts

"""Notes that hold more than the journal knows: it was lost, or they were copied from elsewhere."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from sessrec.base.errors import SessrecError
from sessrec.base.files import read_bytes, signature
from sessrec.base.paths import abbreviate, real
from sessrec.base.text import decode
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.files import document, links
from sessrec.record.files.document import Document
from sessrec.record.files.notes_layout import RAW_NOTES
from sessrec.record.journal import Journal

_SECTION = re.compile(r"(?m)^### \d\d:\d\d ")
_COMMIT = re.compile(r"[^`\n]*`([0-9a-f]{7,})`")
_SESSION = re.compile(r"[Ss]ession `([^`\n]+)`")
_PROMPT = re.compile(r"\*\*Prompt\*\*\s+(?:> ```\w*\s+)?> (.*)")
# What only the generated part has: the heading of a turn or a commit, or a link to one.
_OF_THE_RECORD = re.compile(
    rb"(?m)^#+ \d\d:\d\d .*(?:\(turn \d+\)|`[0-9a-f]{8}`)|\]\(#\d{4}-[\w-]+\)"
)
_COMPARED_LETTERS = 24


class HoldsMore(SessrecError):
    def __init__(self, file: Path) -> None:
        super().__init__(
            f"{abbreviate(file)} holds work that the journal doesn't, so it is left as it is",
            "`sessrec audit` gives the fix.",
        )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _knows_turns(db: Journal, session_start: str, prompts: Counter[str]) -> bool:
    """Tell whether the journal has a turn for each of these prompts.

    Numbers differ between machines, so a turn is known by how its prompt begins.
    """
    known = []
    forgotten = 0
    for session in journal.sessions.starting_with(db, session_start):
        for turn in journal.turns.of_session(db, session):
            texts = [event.text for event in journal.events.of_kind(db, turn, "prompt")]
            known.append(_letters(" ".join(texts)))
        forgotten += journal.turns.count_forgotten(db, session)
    unknown = 0
    for prompt, times in prompts.items():
        unknown += max(times - sum(prompt in each for each in known), 0)
    return unknown <= forgotten


def holds_more(db: Journal, repo: str, content: bytes) -> bool:
    prompts: dict[str, Counter[str]] = {}
    for section in _SECTION.split(decode(document.generated_part(content)))[1:]:
        commit = _COMMIT.match(section)
        session = _SESSION.search(section)
        if commit and not journal.commits.any_starts_with(db, repo, commit[1]):
            return True
        if session and not commit:
            prompt = _PROMPT.search(section)
            start = _letters(prompt[1])[:_COMPARED_LETTERS] if prompt else ""
            prompts.setdefault(session[1], Counter())[start] += 1
    return not all(_knows_turns(db, session, each) for session, each in prompts.items())


def has_unmarked_record(content: bytes, kept: Document, redact: Callable[[bytes], bytes]) -> bool:
    """Tell whether a file has lost both markers, and still has generated text that `kept` lacks."""
    if document.has_begin(content) or document.has_end(content):
        return False
    own = kept.own_text
    return any(found not in own for found in _OF_THE_RECORD.findall(redact(content)))


def files_in(db: Journal, repo: Repo) -> Iterator[Path]:
    """Yield the notes that hold more than the journal, but for tracked ones: a colleague's."""
    written = {state.signature for state in journal.notes.states(db, repo.id)}
    for file in sorted(repo.notes.rglob(RAW_NOTES)):
        if signature(file) in written or not file.is_file():
            continue
        is_foreign = holds_more(db, repo.id, read_bytes(file) or b"")
        if is_foreign and real(file) not in links.tracked_at(real(file.parent)):
            yield file

"""Work that the user keeps off the record, with `[private]` or with SESSREC_DISABLE.

Such a turn is stored as a tombstone, so no later reading of its transcript can bring it in.
"""

import os
import re
from pathlib import Path

from sessrec.agents.facts import Fact, Kind
from sessrec.base.files import read_text
from sessrec.base.paths import DataFolder
from sessrec.base.patterns import lazy_pattern
from sessrec.base.text import storable
from sessrec.record import journal
from sessrec.record.intake import spool, watching
from sessrec.record.intake.spool import SpoolFile
from sessrec.record.journal import Journal

_FOLDER = "off-record"
# launcher.sh keeps only these fields of a payload.
_SESSION_FIELDS = "session_id|sessionId|conversation_id|session"
_TRANSCRIPT_FIELDS = "transcript_path|transcriptPath"
REST_LEFT_OUT = "The rest of this turn is off the record."
# A client may put quotes or a picture's label before it, and a slash command has to come first.
_PRIVATE = lazy_pattern(r"""[\s"']*(?:/\S+\s+)?(?:\[image[^]]*\]\s*)*\[private\]""", re.IGNORECASE)


def is_private(fact: Fact) -> bool:
    return fact.kind is Kind.PROMPT and _PRIVATE.match(fact.text) is not None


def end_key(turn: int) -> str:
    """Make the key of the event after which nothing more of that turn is recorded."""
    return f"{Kind.END}:{turn}:private"


def marks(data: DataFolder) -> list[SpoolFile]:
    """List the files in which the launcher has named a session that runs with SESSREC_DISABLE."""
    return [file for file in spool.files_in(data.root / _FOLDER) if file.path.endswith(".mark")]


def _first_values(text: str, fields: str) -> list[str]:
    """Return the first value of such a field, if any. Later ones are within a call's arguments."""
    return re.findall(rf'"(?:{fields})" *: *"([^"]+)"', text)[:1]


def take_marks(data: DataFolder, db: Journal) -> None:
    """Store when each marked session was off the record. Call before taking the spool."""
    files = marks(data)
    if not files:
        return
    with journal.transaction(db):
        for file in files:
            agent, _, fields = storable(read_text(Path(file.path)) or "").partition("\n")
            for session in _first_values(fields, _SESSION_FIELDS):
                journal.sessions.note_off_record(db, session, file.at)
            # Reading it makes the tombstones, which also hold for a fork's copies of its turns.
            watching.watch(db, agent, _first_values(fields, _TRANSCRIPT_FIELDS))
    for file in files:
        os.unlink(file.path)

"""Finding the feature that a session on a trunk was handed by `resume --with`."""

from typing import NamedTuple

from sessrec.base.clock import FOREVER
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files.folder_names import safe_name
from sessrec.views.filing.names import TRUNK_GAP


class HandedOver(NamedTuple):
    feature: str  # As it was named at `since`.
    since: int
    until: int  # Trunk work that the session begins after a long pause is a new feature.


def to_session(context: RepoContext, session: int) -> HandedOver | None:
    event = journal.events.hand_over(context.db, session)
    if event is None or event.repo != context.repo.id or not context.is_trunk(event.branch):
        return None
    until = FOREVER
    for turn in journal.turns.all_of(context.db, session):
        if turn.ended >= event.at and turn.started < until:
            until = turn.ended + TRUNK_GAP
    since = journal.turns.get(context.db, event.turn).started
    return HandedOver(safe_name(event.text), since, until)

"""The goal of some work: the request that opens it, or else its plan.

A prompt is judged by where it stands and by what followed it. One from the middle of a discussion
is no goal, so some work has none.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sessrec.record.journal import Journal, sql
from sessrec.views.story import wording

MOST_OPENING_TURNS = 20
_FEWEST_WORDS = 3
_LONGEST_LEAD_UP = 2  # The turns between a request and the first change, if nothing else ties them.
_END_OF_A_REPLY = 200
# Developers use git's words in every language.
_GIT_WORDS = frozenset("branch commit git main master merge pr pull push rebase worktree".split())
_GIT_STEMS = wording.stems(" ".join(_GIT_WORDS))


class Place(Enum):
    """Where a turn stands in its session."""

    FIRST = auto()  # The agent has said nothing yet.
    ANSWER = auto()  # The agent has just asked something.
    LATER = auto()


class Opening(NamedTuple):
    """What one of the first turns of some work shows of its purpose."""

    turn: int
    place: Place
    prompt: str
    plans: list[str]  # Those that were not declined.
    edits: list[str]
    changed: bool  # It changed a file, or made a commit.


class Goal(NamedTuple):
    turn: int
    text: str


def in_common(text: str, work: str) -> int:
    """Count the words of a text that the work has too. `work` is from `describe`."""
    return sum(stem in work for stem in wording.stems(text) - _GIT_STEMS)


def describe(openings: Iterable[Opening], subjects: Iterable[str]) -> str:
    """Join the paths and the commits' subjects that show what some work was about."""
    paths = [path for opening in openings for path in opening.edits]
    return "\n".join([*paths, *(wording.split_type(each)[1] for each in subjects)]).lower()


def request_in(prompt: str, work: str, is_first: bool = False) -> str | None:
    """Return what a prompt asks for, unless it is too short to say, or only a chore for git.

    Two full words are enough in a session's first prompt, since that answers nothing.
    """
    text = wording.typed_words(prompt)
    if wording.heading(text):
        return text
    sentence = wording.first_sentence(text)
    if not _GIT_WORDS.isdisjoint(wording.words(sentence)):
        return text if in_common(wording.without_paths(sentence), work) >= 2 else None
    said = wording.without_paths(text)
    count = len(wording.words(said))
    if count >= _FEWEST_WORDS or (is_first and len(wording.stems(said)) > 1):
        return text
    return text if count > 1 and in_common(text, work) else None


def plan_of(openings: Iterable[Opening]) -> Goal | None:
    """Find the first plan with a heading, whether the agent wrote it or the user pasted it."""
    for opening in openings:
        for text in (wording.typed_words(opening.prompt), *opening.plans):
            if wording.heading(text):
                return Goal(opening.turn, text)
    return None


def _opening_request(openings: Sequence[Opening], work: str) -> Goal | None:
    first_change = next((at for at, each in enumerate(openings) if each.changed), None)
    until = len(openings) - 1 if first_change is None else first_change
    is_discussing = False
    for position, opening in enumerate(openings):
        request = request_in(opening.prompt, work, opening.place is Place.FIRST)
        if request is None:
            continue
        is_about_it = in_common(request, work) >= 2
        if opening.place is Place.FIRST or wording.is_a_command(opening.prompt):
            led_to_it = first_change is None or until - position <= _LONGEST_LEAD_UP
            if led_to_it or is_about_it:
                return Goal(opening.turn, request) if position <= until else None
        elif opening.place is Place.LATER and not is_discussing and position == first_change:
            names_the_work = in_common(wording.first_sentence(request), work) > 0
            return Goal(opening.turn, request) if names_the_work else None
        is_discussing = True
    return None


def _after_setting_up(openings: Sequence[Opening]) -> Sequence[Opening]:
    """Drop a first turn that is a bare command with a job of its own, as `/init` is."""
    if len(openings) < 2 or openings[1].place is not Place.LATER:
        return openings
    first, second, *rest = openings
    is_bare = wording.is_a_command(first.prompt) and not wording.typed_words(first.prompt)
    return [second._replace(place=first.place), *rest] if is_bare and first.changed else openings


def goal_of(openings: Sequence[Opening], subjects: Iterable[str]) -> Goal | None:
    """Choose the goal of work from its first turns and the subjects of its commits."""
    work = describe(openings, subjects)
    return _opening_request(_after_setting_up(openings), work) or plan_of(openings)


def _place_of(db: Journal, turn: int) -> Place:
    """Find where a turn stands in its session, from the agent's last reply before it."""
    query = """
        SELECT e.text FROM turns this
        CROSS JOIN turns t ON t.session = this.session AND t.started < this.started
        CROSS JOIN events e ON e.turn = t.id AND e.kind = 'reply'
        WHERE this.id = ? ORDER BY t.started DESC, e.at DESC LIMIT 1"""
    reply = sql.text(db, query, turn)
    if reply is None:
        return Place.FIRST
    end = reply[-_END_OF_A_REPLY:]
    return Place.ANSWER if "?" in end or "\uff1f" in end else Place.LATER


def load_opening(db: Journal, turn: int, changed: bool) -> Opening:
    query = """
        SELECT kind, text FROM events WHERE turn = ? AND status != 'declined'
        AND kind IN ('prompt', 'plan', 'edit', 'changed') ORDER BY at, id"""
    found = db.execute(query, (turn,)).fetchall()
    prompt = next((text for kind, text in found if kind == "prompt"), "")
    plans = [text for kind, text in found if kind == "plan"]
    edits = [text for kind, text in found if kind in ("edit", "changed")]
    return Opening(turn, _place_of(db, turn), prompt, plans, edits, bool(changed))


def load_first_turns(db: Journal, turns: Iterable[tuple[int, bool]]) -> list[Opening]:
    """Load turns up to the second that changed something, since the first may only have prepared.

    Each turn is given with whether it changed something.
    """
    taken: list[Opening] = []
    for turn, changed in turns:
        taken.append(load_opening(db, turn, changed))
        if sum(each.changed for each in taken) == 2 or len(taken) == MOST_OPENING_TURNS:
            break
    return taken

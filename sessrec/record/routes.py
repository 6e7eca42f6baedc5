"""Playing a repo's moves through in time order, which gives the same result on every machine."""

from collections.abc import Iterable
from dataclasses import dataclass

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow, fold
from sessrec.record.journal.moves import Move


@dataclass(eq=False)
class _Known:
    """A feature, as far as the moves speak of it."""

    name: str
    merged_into: "_Known | None" = None

    def now(self) -> "_Known":
        target = self
        while target.merged_into:
            target = target.merged_into
        return target


class Routes:
    def __init__(self, moves: Iterable[Move]) -> None:
        self._by_name: dict[str, _Known] = {}
        # Names that were given to another feature: each with the time, and where it led till then.
        self._taken: list[tuple[str, int, _Known]] = []
        self._sessions: dict[tuple[str, str, _Known], _Known] = {}
        for move in moves:
            source = self._by_name.setdefault(fold(move.old), _Known(move.old)).now()
            if move.session:
                self._move_session(move, source)
            else:
                self._move(move, source)

    def _called(self, name: str) -> _Known | None:
        target = self._by_name.get(fold(name))
        return target.now() if target and fold(target.now().name) == fold(name) else None

    def _give_name(self, move: Move, target: _Known) -> None:
        holder = self._by_name.get(fold(move.new))
        if holder and holder.now() is not target:
            self._taken.append((fold(move.new), move.at, holder))
        self._by_name[fold(move.new)] = target
        target.name = move.new

    def _move(self, move: Move, source: _Known) -> None:
        target = self._called(move.new)
        if target and target is not source:
            source.merged_into = target
        else:
            self._give_name(move, source)
        if move.frees_name and fold(move.old) != fold(move.new):
            self._taken.append((fold(move.old), move.at, self._by_name.pop(fold(move.old))))

    def _move_session(self, move: Move, source: _Known) -> None:
        target = self._called(move.new)
        if target is None:
            target = _Known(move.new)
            self._give_name(move, target)
        for key, earlier in self._sessions.items():
            if key[:2] == (move.agent, move.session) and earlier.now() is source:
                self._sessions[key] = target
        self._sessions[move.agent, move.session, source] = target

    def name_then(self, name: str, at: int) -> str:
        """A name that leads now to where this one led at that time."""
        for taken, until, holder in self._taken:
            if taken == fold(name) and at < until:
                return holder.now().name
        return name

    def _present_name(self, feature: FeatureRow, known: "Routes") -> str:
        """If its name has been given to another feature meanwhile, it is the earlier holder."""
        for name, until, holder in self._taken:
            is_news = (name, until) not in [taken[:2] for taken in known._taken]
            if is_news and name == fold(feature.name):
                return holder.now().name
        target = self._by_name.get(fold(feature.name))
        return target.now().name if target else feature.name

    def apply(self, db: Journal, repo: str, known: "Routes") -> None:
        """Make the features match. `known` is what they match now. No work is refiled."""
        features = journal.features.of_repo(db, repo)
        journal.features.clear_routes(db, repo)
        ids: dict[str, int] = {}
        named = [(self._present_name(feature, known), feature) for feature in features]
        # One that has the name already takes in the others, as `move` has it.
        for name, feature in sorted(
            named, key=lambda pair: (pair[0] != pair[1].name, pair[1].name)
        ):
            if fold(name) in ids:
                journal.features.merge(db, feature.id, ids[fold(name)])
            else:
                ids[fold(name)] = feature.id
                journal.features.rename(db, feature, name)

        def id_of(target: _Known) -> int:
            name = target.now().name
            if fold(name) not in ids:
                ids[fold(name)] = journal.features.add(db, repo, name)
            return ids[fold(name)]

        for name, target in self._by_name.items():
            journal.features.add_name(db, repo, name, id_of(target))
        for (agent, name, source), target in self._sessions.items():
            session = journal.sessions.find_or_add(db, agent, name)
            journal.features.set_session_move(db, session, id_of(source), id_of(target))


def of_repo(db: Journal, repo: str) -> Routes:
    return Routes(journal.moves.of_repo(db, repo))

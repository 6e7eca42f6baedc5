"""Ranked search: the turns and commits that have all the words, then the best that have some."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from sessrec.config.registry import Repo
from sessrec.record.journal import Journal
from sessrec.record.journal.changes import Subject
from sessrec.views.results import ReadResult, Time, internal
from sessrec.views.search import passages, search_index, snippets, terms, words
from sessrec.views.search.search_index import Filters, Found
from sessrec.views.search.terms import Term
from sessrec.views.story.features import load_work

RANKED = 1000  # Of the matches, this many of the latest are ranked. Ranking all is too slow.
_MOST_NEAR = 10
_MOST_NEAR_TERMS = 16  # Ranking reads all that the index has of each term.
_GIST = 'prompt name title "commit" decision reply edit'
_REACH = 40  # Terms with no more words than this between them are close.


@dataclass(frozen=True)
class Hit:
    repo: str
    feature: str
    kind: str
    text: str  # A snippet.
    marks: list[tuple[int, int]]  # The parts of it that matched.
    turn: int | None
    commit: str | None
    at: Time
    event: int | None = internal()  # The step that the snippet is from.
    forms: list[str] = internal()  # The words that matched, as they are written.


@dataclass
class SearchResult(ReadResult):
    hits: list[Hit]
    near: list[Hit]  # The best of what has only some of the words together.
    total: int = internal()  # Of the hits, shown or not. Counting stops at `RANKED`.
    is_cut: bool = internal()  # Whether it did stop.


def _any_of(wanted: Iterable[Term]) -> str:
    return " OR ".join(term.match for term in wanted)


def _all_of(wanted: Iterable[Term]) -> str:
    return " AND ".join(term.match for term in wanted)


def _together(wanted: list[Term], reach: int) -> str:
    """Make the query for a sentence's terms: all in the gist of a turn, or close to each other.

    A long turn has almost any few words somewhere among its remarks and commands. It would be a
    hit for most questions, ahead of the right turn that lacks one word.
    """
    in_the_gist = f"{{{_GIST}}}: ({_all_of(wanted)})"
    phrases = " ".join(term.match for term in wanted if not term.is_prefix)
    prefixes = [term.match for term in wanted if term.is_prefix]  # NEAR takes no alternatives.
    if not phrases:
        return in_the_gist
    close = " AND ".join([f"NEAR({phrases}, {reach})", *prefixes])
    return f"({in_the_gist}) OR ({close})"


def _once_each(matches: Iterable[Found], taken: Iterable[Found] = ()) -> list[Found]:
    """Keep the first match of each turn and commit, unless `taken` has one.

    A title is left out if its feature's own work was found, since most titles come from there.
    """
    matches = list(matches)
    features = {(each.repo, each.feature) for each in matches if each.kind != Subject.FEATURE}
    seen = {(each.turn, each.commit) for each in taken}
    kept = []
    for found in matches:
        is_repeated = found.kind == Subject.FEATURE and (found.repo, found.feature) in features
        if not is_repeated and (found.turn, found.commit) not in seen:
            seen.add((found.turn, found.commit))
            kept.append(found)
    return kept


class _Search:
    def __init__(
        self, db: Journal, repos: dict[str, Repo], typed: str, filters: Filters, project: str | None
    ) -> None:
        self._db = db
        self._repos = repos
        self._typed = typed
        self._filters = filters
        self._project = project
        self.terms = terms.read(db, typed)
        self.is_cut = False

    def _find(self, match: str, most: int) -> Iterator[Found]:
        # A project is checked afterwards, so it needs every match.
        matches = search_index.find(self._db, match, self._filters, None if self._project else most)
        return (found for found in matches if found.repo in self._repos)

    def in_project(self, matches: Iterable[Found]) -> Iterator[Found]:
        for found in matches:
            if self._project:
                work = load_work(self._db, self._repos[found.repo], found.turn, found.commit)
                if self._project not in work.projects:
                    continue
            yield found

    def with_all(self) -> list[Found]:
        """Find what has every term. What has them just as typed, like a pasted error, is first."""
        match = _all_of(self.terms)
        if self.terms[1:] and terms.is_a_sentence(self._typed):
            match = _together(self.terms, _REACH + len(words.WORD.findall(self._typed)))
        matches = list(self._find(match, RANKED))
        self.is_cut = len(matches) >= RANKED
        if len(matches) > 1 and len(self._typed.split()) > 1:
            matches[:0] = self._find(terms.as_one_phrase(self._typed), RANKED)
        return _once_each(matches)

    def with_some(self, hits: list[Found]) -> list[Found]:
        """Find what has only some of the terms.

        If some are rare and others not, it must have a rare one. Otherwise the latest matches of
        a common word would crowd out the old turn that was asked for.
        """
        counts = {
            term: search_index.count(self._db, term.match, self._filters, RANKED)
            for term in self.terms
        }
        occurring = [term for term in self.terms if counts[term]]
        rarest = sorted(occurring, key=counts.__getitem__)[:_MOST_NEAR_TERMS]
        rare = [term for term in rarest if counts[term] < RANKED]
        matches: list[Found] = []
        if rare:
            match = f"({_any_of(rare)}) AND ({_any_of(rarest)})"
            matches = _once_each(self._find(match, RANKED * len(rare)), hits)
        if not matches and rare != rarest:
            matches = _once_each(self._find(_any_of(rarest), RANKED), hits)
        return matches

    def as_hit(self, found: Found) -> Hit | None:
        """Load the best passage. There is none if it was erased since it was indexed."""
        its_own = passages.by_repo(self._db, found.kind, found.subject).get(found.repo, [])
        wanted = [each for each in its_own if self._filters.kind in (None, each.kind)]
        if not wanted:
            return None
        snippet = snippets.best(wanted, self.terms)
        return Hit(
            repo=self._repos[found.repo].name,
            feature=found.feature,
            kind=snippet.passage.kind,
            text=snippet.text,
            marks=snippet.marks,
            turn=found.turn or found.committing_turn,
            commit=found.sha,
            at=Time(found.at),
            event=snippet.passage.event,
            forms=snippet.forms,
        )

    def first(self, matches: Iterable[Found], most: int) -> list[Hit]:
        return list(islice(filter(None, map(self.as_hit, self.in_project(matches))), most))


def search(
    db: Journal,
    repos: dict[str, Repo],
    typed: str,
    filters: Filters,
    project: str | None,
    limit: int,
    skip: int = 0,
) -> SearchResult:
    """Find up to `limit` turns and commits after the first `skip`. Near ones fill the room left."""
    asked = _Search(db, repos, typed, filters, project)
    if not asked.terms:
        return SearchResult([], [], 0, False)
    with_all = asked.with_all()
    hits = asked.first(with_all[skip:], limit)
    room = min(limit - len(hits), _MOST_NEAR)
    near = asked.first(asked.with_some(with_all), room) if room and asked.terms[1:] else []
    # Counting a project's hits would load every one of them.
    return SearchResult(hits, near, len(hits) if project else len(with_all), asked.is_cut)

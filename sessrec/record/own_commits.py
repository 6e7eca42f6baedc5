"""Deciding whether a commit is the user's own."""

from functools import cached_property

from sessrec.config.registry import Repo
from sessrec.git import history, people
from sessrec.git.people import Person
from sessrec.record.journal import Journal, sql
from sessrec.record.journal.commits import BY_JJ

_LATEST_COMMITS = 500


class User:
    """The user of one repo, under every address that is known to be theirs."""

    def __init__(self, db: Journal, repo: Repo) -> None:
        self._db = db
        self._repo = repo
        self._verdicts: dict[Person, bool] = {}

    @cached_property
    def _configured(self) -> set[Person]:
        return people.configured(self._repo.top)

    def _committers_of_recorded_work(self) -> set[Person]:
        """List who committed an agent's lines here as their own, and not with `--author`."""
        query = """
            SELECT sha FROM commits
            WHERE repo = ? AND (action = ? OR (action = 'commit' AND hooked)) AND id IN (
                SELECT commit_id FROM commit_edits
            ) ORDER BY at DESC LIMIT ?"""
        shas = sql.values(self._db, query, self._repo.id, BY_JJ, _LATEST_COMMITS)
        found = set()
        for commit in history.commits(self._repo.top, shas, files=False).values():
            if commit.author_email == commit.committer_email:
                found.add(Person(commit.author, commit.author_email.lower()))
        return found

    @cached_property
    def _aliases(self) -> set[Person]:
        """Add to the configured user whoever they were when they committed here, as with direnv."""
        top = self._repo.top
        names = {person.name for person in self._configured}
        namesakes = {person for person in people.authors_in_reflog(top) if person.name in names}
        aliases = self._configured | namesakes | self._committers_of_recorded_work()
        return aliases | {people.mapped(top, person) for person in aliases}

    def _is_alias(self, person: Person) -> bool:
        if any(person.email == alias.email for alias in self._aliases):
            return True
        # A forge that squashes a pull request may put its own stand-in for the address.
        is_namesake = any(person.name == alias.name for alias in self._aliases)
        return is_namesake and "noreply" in person.email

    def is_called(self, name: str, email: str) -> bool:
        """Tell whether this name and address, before or after the mailmap, are the user's."""
        person = Person(name, email.lower())
        if any(person.email == each.email for each in self._configured):
            return True
        if person not in self._verdicts:
            mapped = people.mapped(self._repo.top, person)
            self._verdicts[person] = self._is_alias(person) or self._is_alias(mapped)
        return self._verdicts[person]

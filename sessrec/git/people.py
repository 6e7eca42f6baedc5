"""The names and addresses under which the user commits."""

from pathlib import Path
from typing import NamedTuple

from sessrec.git.command import fields, run


class Person(NamedTuple):
    name: str
    email: str  # In lower case.


def _parse(identity: str) -> Person:
    name, _, rest = identity.partition("<")
    return Person(name.strip(), rest.partition(">")[0].lower())


def configured(top: Path) -> set[Person]:
    """Ask whom a commit made here now would name as its author and its committer."""
    roles = ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")
    identities = [run(top, "var", role, accept=(0, 128)) for role in roles]
    return {_parse(identity) for identity in identities if identity}


def authors_in_reflog(top: Path) -> set[Person]:
    """List the authors of the commits that a plain `git commit` has made in this clone."""
    options = ("--walk-reflogs", "--ignore-missing", "-z", "--format=%an <%ae>%n%gs")
    authors = set()
    for entry in fields(run(top, "log", *options, "HEAD", "--glob=refs/heads", "--")):
        author, _, action = entry.partition("\n")
        if action.startswith(("commit:", "commit (initial):")):
            authors.add(_parse(author))
    return authors


def mapped(top: Path, person: Person) -> Person:
    """Give the name and address that the mailmap has for someone."""
    contact = f"{person.name} <{person.email}>"
    answer = run(top, "check-mailmap", "--", contact, accept=(0, 128))
    return _parse(answer) if answer else person

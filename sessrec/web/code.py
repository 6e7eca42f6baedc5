"""The screens of a repo's files. Only what git tracks is shown."""

from typing import NamedTuple

from starlette.responses import Response

from sessrec.base.errors import SessrecError
from sessrec.base.paths import real
from sessrec.base.text import storable
from sessrec.config.registry import Repo
from sessrec.git import tracking
from sessrec.git.checkouts import Checkout
from sessrec.record import journal
from sessrec.render.export import markup
from sessrec.service import why
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.web.visit import Page

_MOST_ENTRIES = 200


class Place(NamedTuple):
    repo: Repo
    path: str  # A folder's ends in a slash.
    name: str


class Entry(NamedTuple):
    repo: str
    path: str
    name: str
    has_work: bool


def listed(record: Record, name: str) -> tuple[Repo, Checkout]:
    """Find a repo whose code may be shown: one that is listed now, and is on disk."""
    repo = record.registry.find(name)
    checkout = repo.checkout()
    if not repo.active or checkout is None:
        raise SessrecError(f"{repo.name} is not listed now, or is gone", "See: sessrec audit")
    return repo, checkout


def _not_shown(path: str) -> SessrecError:
    fix = "Only the files that git tracks in a listed repo are shown, and no symlinks."
    return SessrecError(f"there is no tracked file {path!r}", fix)


def _tracked_under(repo: Repo, path: str) -> list[str]:
    if "\0" in path or path.startswith("/") or {".", ".."} & set(path.split("/")):
        raise _not_shown(path)
    return tracking.tracked(repo.top, [path or "."])


def _crumbs(path: str) -> list[tuple[str, str]]:
    parts = path.split("/") if path else []
    return [(name, "/".join(parts[: count + 1])) for count, name in enumerate(parts)]


def _entries(page: Page, record: Record, places: list[Place]) -> list[Entry]:
    """Mark the files and folders in which a recorded turn changed something."""
    entries = []
    with reading(record, []) as page.more_coming:
        for repo, path, name in places:
            as_recorded = record.redact(storable(path))
            has_work = journal.events.any_changed(record.db, repo.id, as_recorded)
            entries.append(Entry(repo.name, path.removesuffix("/"), name, has_work))
    return entries


def _children(repo: Repo, path: str, tracked: list[str]) -> list[Place]:
    """List what is directly in a folder, with folders first."""
    start = f"{path}/" if path else ""
    parts = [file.removeprefix(start).partition("/") for file in tracked]
    names = sorted({(not slash, name + slash) for name, slash, _ in parts})
    return [Place(repo, start + name, name) for _, name in names]


def _find(repos: list[Repo], words: list[str]) -> list[Place]:
    """List the files whose paths have every word. The closest name comes first."""

    def distance(place: Place) -> tuple[int, int, str]:
        name = place.path.rpartition("/")[2].casefold()
        return sum(word not in name for word in words), len(name), place.name

    found = []
    for repo in repos:
        for path in dict.fromkeys(_tracked_under(repo, "")):  # A conflict lists a file thrice.
            if all(word in path.casefold() for word in words):
                found.append(Place(repo, path, f"{repo.name}/{path}" if repos[1:] else path))
    return sorted(found, key=distance)


def _listing(page: Page, record: Record, repo: Repo | None, places: list[Place]) -> Response:
    shown = places if page.get("all") else places[:_MOST_ENTRIES]
    return page.render(
        "folder.html",
        repo=repo.name if repo else None,
        crumbs=_crumbs(page.get("path")),
        entries=_entries(page, record, shown),
        total=len(places),
    )


def _file(page: Page, record: Record, repo: Repo, path: str) -> Response:
    if real(repo.top / path) != repo.top / path:
        raise _not_shown(path)
    file = str(repo.top / path)  # Whole, so that a name such as `~` is only a name.
    blamed = why.blame(record, file, None)
    page.more_coming = blamed.more_coming
    chosen = page.number("line")
    answer = why.why(record, f"{file}:{chosen}", None) if chosen else None
    code = markup.highlighted_lines([line.text for line in blamed.lines], path)
    address = page.address("files", repo=repo.name, path=path)
    return page.render(
        "file.html",
        repo=repo.name,
        path=path,
        crumbs=_crumbs(path),
        lines=list(zip(blamed.lines, code, strict=True)),
        address=address,
        link=lambda line: f"{address}&line={line}#L{line}",
        turns=blamed.turns,
        written=sum(line.turn is not None for line in blamed.lines),
        inferred=sum(line.inferred for line in blamed.lines),
        chosen=chosen,
        answer=answer,
        missing=blamed.missing,
    )


def files(page: Page, record: Record) -> Response:
    words = page.get("find").casefold().split()
    if not page.get("repo"):
        repos = sorted(record.registry.active(), key=lambda repo: repo.name)
        if words:
            return _listing(page, record, None, _find(list(filter(Repo.checkout, repos)), words))
        return page.render("folder.html", repo=None, repos=[repo.name for repo in repos])
    repo, _ = listed(record, page.get("repo"))
    if words:
        return _listing(page, record, repo, _find([repo], words))
    path = page.get("path")
    tracked = _tracked_under(repo, path)
    if path in tracked:
        return _file(page, record, repo, path)
    if path and not tracked:
        raise _not_shown(path)
    return _listing(page, record, repo, _children(repo, path, tracked))

"""The screens of a repo's files. Only what git tracks is shown."""

from starlette.responses import Response

from sessrec.base.errors import SessrecError
from sessrec.base.paths import real
from sessrec.config.registry import Repo
from sessrec.git import tracking
from sessrec.render.export import markup
from sessrec.service import why
from sessrec.service.record import Record
from sessrec.web.visit import Page


def _listed(record: Record, name: str) -> Repo:
    repo = record.registry.find(name)
    if not repo.active or repo.checkout() is None:
        raise SessrecError(f"{repo.name} is not listed now, or is gone", "See: sessrec audit")
    return repo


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


def _folder(page: Page, repo: Repo, path: str, tracked: list[str]) -> Response:
    start = f"{path}/" if path else ""
    parts = [file.removeprefix(start).partition("/") for file in tracked]
    # Folders first.
    names = sorted({(not slash, name + slash) for name, slash, _ in parts})
    entries = [(name, start + name.removesuffix("/")) for _, name in names]
    return page.render("folder.html", repo=repo.name, crumbs=_crumbs(path), entries=entries)


def _file(page: Page, record: Record, repo: Repo, path: str) -> Response:
    if real(repo.top / path) != repo.top / path:
        raise _not_shown(path)
    file = str(repo.top / path)  # Whole, so that a name such as `~` is only a name.
    blamed = why.blame(record, file, None)
    page.more_coming = blamed.more_coming
    chosen = page.number("line")
    matches = why.why(record, f"{file}:{chosen}", None).matches if chosen else []
    code = markup.highlighted_lines([line.text for line in blamed.lines], path)
    return page.render(
        "file.html",
        repo=repo.name,
        path=path,
        crumbs=_crumbs(path),
        lines=list(zip(blamed.lines, code, strict=True)),
        turns=blamed.turns,
        chosen=chosen,
        matches=matches,
    )


def files(page: Page, record: Record) -> Response:
    if not page.get("repo"):
        repos = sorted(repo.name for repo in record.registry.active())
        return page.render("folder.html", repo=None, repos=repos)
    repo = _listed(record, page.get("repo"))
    path = page.get("path")
    tracked = _tracked_under(repo, path)
    if path in tracked:
        return _file(page, record, repo, path)
    if path and not tracked:
        raise _not_shown(path)
    return _folder(page, repo, path, tracked)

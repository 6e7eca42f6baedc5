"""From the user's words to the repo, worktree, project, feature or session that they mean."""

import shlex
from collections.abc import Collection
from pathlib import Path

from sessrec.base.errors import SessrecError, suggest, unknown
from sessrec.base.paths import abbreviate, absolute, shell_word
from sessrec.base.text import first_few
from sessrec.config import projects
from sessrec.config.registry import Repo
from sessrec.git.checkouts import checkout_around
from sessrec.record import journal
from sessrec.record.intake.places import Place, place_of
from sessrec.record.journal import labels
from sessrec.record.journal.features import FeatureRow
from sessrec.record.journal.sessions import SessionRow
from sessrec.service.record import Record
from sessrec.views.filing import filing_table, names

_MOST_CANDIDATES = 12
WHERE_TURNS_ARE_NAMED = "`sessrec show FEATURE`, `why`, `blame` and `search` print turns' numbers."


def not_recorded(path: Path) -> SessrecError:
    checkout = checkout_around(path)
    if checkout:
        fix = f"To record it: sessrec add {shell_word(checkout.top)}"
    else:
        fix = "Go to one, name one with --repo, or list one with: sessrec add PATH"
    return SessrecError(f"{abbreviate(path)} is not in a repo that sessrec records", fix)


def repo(record: Record, name: str | None) -> Repo:
    """Find the repo with this name or path, or else the one that the user is in."""
    if not record.registry.repos:
        raise SessrecError("sessrec records no repo yet", "List one with: sessrec add PATH")
    if name:
        return record.registry.find(name)
    around = record.registry.around(record.here)
    if around is None:
        raise not_recorded(record.here)
    return around


def repos(record: Record, name: str | None, everywhere: bool) -> list[Repo]:
    if everywhere:
        return list(record.registry.repos.values())
    return [repo(record, name)]


def place(record: Record, name: str | None) -> Place:
    """Find the worktree that is named or that the user is in, or else the repo's main one."""
    chosen = repo(record, name)
    folder = record.here
    if name and name != chosen.name:
        folder = absolute(name, folder)
    checkout = checkout_around(folder)
    if checkout is None or str(checkout.common_dir) != chosen.common:
        checkout = chosen.checkout()
    if checkout is None:
        raise SessrecError(
            f"{chosen.name} is no longer at {abbreviate(chosen.top)}",
            "If it has moved: sessrec add NEW_PATH",
        )
    if not chosen.active:
        raise SessrecError(
            f"sessrec does not record {chosen.name} now, as its layers have been taken out",
            f"To put them back: sessrec add {shell_word(chosen.top)}",
        )
    return place_of(chosen, checkout)


def project(among: list[Repo], wanted: str | None) -> str | None:
    """Find a project's path. Its folder's name will do, if only one has it."""
    if wanted is None:
        return None
    wanted = str(Path(wanted))
    # A project that has since been deleted still matches its glob.
    if any(projects.of_paths([f"{wanted}/file"], each.projects) == [wanted] for each in among):
        return wanted
    known: set[str] = set()
    for each in among:
        known |= projects.on_disk(each.top, each.projects)
    matches = [path for path in known if Path(path).name == wanted]
    if len(matches) != 1:
        fix = "A repo's sub-projects are the folders that `projects` in the config matches."
        raise SessrecError(unknown("project", wanted, matches or known), fix)
    return matches[0]


def feature(record: Record, chosen: Repo, name: str) -> FeatureRow:
    try:
        return names.require(record.db, chosen.id, name)
    except SessrecError as error:
        for other in record.registry.repos.values():
            if name in filing_table.feature_names(record.db, other.id):
                error.fix = f"{other.name} has one. Add: --repo {shlex.quote(other.name)}"
                break
        raise


def feature_in_any(record: Record, among: list[Repo], name: str) -> FeatureRow:
    for each in among:
        found = journal.features.find(record.db, each.id, name)
        if found:
            return found
    if len(among) == 1:
        return names.require(record.db, among[0].id, name)
    known = []
    for each in among:
        known += filing_table.feature_names(record.db, each.id)
    raise SessrecError(unknown("feature", name, known), "See: sessrec log --all")


def session(among: Collection[str], start: str) -> str:
    """Find the one session that has this id, or whose id starts with it."""
    if start in among:
        return start
    matches = [name for name in among if start and name.startswith(start)]
    if len(matches) == 1:
        return matches[0]
    fix = "`sessrec sessions` lists them."
    if matches:
        listed = first_few(sorted(matches), _MOST_CANDIDATES)
        raise SessrecError(
            f"several sessions start with {start!r}: {listed}", "Give more of the id."
        )
    raise SessrecError(f"no session starts with {start!r}. {suggest(start, among)}", fix)


def _named(names: dict[int, str], words: str) -> list[int]:
    """Return the sessions that have this name, or else those whose name starts with it."""
    wanted = " ".join(words.casefold().split())
    plain = {session: " ".join(name.casefold().split()) for session, name in names.items()}
    starting = [session for session, name in plain.items() if wanted and name.startswith(wanted)]
    return [session for session in starting if plain[session] == wanted] or starting


def recorded_session(record: Record, start: str) -> SessionRow:
    """Find a session by its id or the name that the user gave it, or by the start of either."""
    ids = journal.sessions.ids_by_name(record.db)
    names = labels.names(record.db)
    is_an_id = start not in names.values() and any(each.startswith(start) for each in ids)
    found = [] if is_an_id else _named(names, start)
    named = [journal.sessions.get(record.db, each) for each in found]
    if len(named) > 1:
        listed = first_few(sorted(each.name for each in named), _MOST_CANDIDATES)
        raise SessrecError(f"several sessions are named {start!r}: {listed}", "Give one's id.")
    if named:
        return named[0]
    return journal.sessions.get(record.db, ids[session(ids, start)])

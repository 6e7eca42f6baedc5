"""Reading the record: the features, one feature or turn, and the versions of notes."""

from dataclasses import dataclass

from sessrec.base import clock
from sessrec.base.clock import ALWAYS, Period
from sessrec.base.errors import SessrecError
from sessrec.base.text import decode, storable
from sessrec.config.registry import Repo
from sessrec.record import journal
from sessrec.record.journal.texts import TextName
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views.filing import filing_table, names
from sessrec.views.results import ReadResult
from sessrec.views.story import features
from sessrec.views.story.feature_list import FeatureList, list_features
from sessrec.views.story.story import Story


def log(
    record: Record,
    repo: str | None,
    everywhere: bool,
    project: str | None = None,
    period: Period = ALWAYS,
) -> FeatureList:
    repos = choosing.repos(record, repo, everywhere)
    with reading(record, repos, costs=True) as more_coming:
        result = list_features(record.db, repos, choosing.project(repos, project), period)
    result.more_coming = more_coming
    return result


def _repo_with(record: Record, feature: str) -> Repo:
    repos = list(record.registry.repos.values())
    with reading(record, []):
        having = [
            each for each in repos if feature in filing_table.feature_names(record.db, each.id)
        ]
        if len(having) > 1:
            listed = ", ".join(each.name for each in having)
            raise SessrecError(
                f"several repos have that feature: {listed}", "Name one with --repo."
            )
        if having:
            return having[0]
        return record.registry.repos[choosing.feature_in_any(record, repos, feature).repo]


def show(
    record: Record,
    feature: str,
    repo: str | None,
    project: str | None = None,
    period: Period = ALWAYS,
    everywhere: bool = False,
) -> Story:
    is_anywhere = everywhere and not repo
    chosen = _repo_with(record, feature) if is_anywhere else choosing.repo(record, repo)
    with reading(record, [chosen], costs=True) as more_coming:
        row = choosing.feature(record, chosen, feature)
        path = choosing.project([chosen], project)
        result = features.load_feature(record.db, chosen, row, path, period)
    result.more_coming = more_coming
    return result


def show_turn(record: Record, turn: int, repo: str | None) -> Story:
    """Load one turn from whichever repo has it, the present one first."""
    here = record.registry.find(repo) if repo else record.registry.around(record.here)
    candidates = [here] if here else []
    if not repo:
        candidates += record.registry.repos.values()
    with reading(record, candidates[:1], costs=True) as more_coming:
        for candidate in candidates:
            result = features.load_turn_and_its_commits(record.db, candidate, turn)
            if result:
                result.more_coming = more_coming
                return result
        where = f" in {here.name}" if repo and here else ""
        problem = f"there is no turn {turn}{where}, or it has been forgotten"
        raise SessrecError(problem, choosing.WHERE_TURNS_ARE_NAMED)


@dataclass(frozen=True)
class TextVersion:
    at: str | None  # None if it is from before versions were kept.
    text: str


@dataclass
class VersionsResult(ReadResult):
    feature: str
    versions: list[TextVersion]  # Latest first.


def versions(record: Record, feature: str, repo: str | None) -> VersionsResult:
    chosen = choosing.repo(record, repo)
    with reading(record, [chosen], visit=True) as more_coming:
        known = journal.features.find(record.db, chosen.id, feature)
        name = (known or names.require(record.db, chosen.id, feature)).name
        stored = journal.texts.versions(record.db, TextName(chosen.id, "notes", name))
    found = []
    for _, at, text in reversed(stored):
        if text:
            found.append(TextVersion(clock.iso(at) if at else None, storable(decode(text))))
    return VersionsResult(name, found, more_coming=more_coming)

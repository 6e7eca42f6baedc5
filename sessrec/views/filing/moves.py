"""`move`: renaming and merging features, and refiling one session."""

import time

from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.features import FeatureRow, fold
from sessrec.record.journal.moves import Move
from sessrec.views.filing import filing_table
from sessrec.views.filing.filing_table import Filing


def _mark_changed(db: Journal, repo: str, *features: int) -> None:
    journal.features.mark_stale(db, features)
    journal.repos.mark_pending(db, repo)


def _refile(db: Journal, filings: list[Filing], target: int) -> None:
    for filing in filings:
        filing_table.move(db, filing, target)
        journal.notes.delete_section(db, filing.id)


def _called(db: Journal, repo: str, name: str) -> FeatureRow | None:
    """The feature whose present name this is."""
    feature = journal.features.find(db, repo, name)
    if feature and fold(feature.name) == fold(name):
        return feature
    return None


def rename(db: Journal, feature: FeatureRow, name: str) -> None:
    journal.features.rename(db, feature, name)
    _mark_changed(db, feature.repo, feature.id)


def move(db: Journal, feature: FeatureRow, name: str) -> bool:
    """Rename the feature, or merge it into the one that has that name. True if it was merged."""
    journal.moves.add(db, feature.repo, Move(time.time_ns(), feature.name, name))
    target = _called(db, feature.repo, name)
    if target is None or target.id == feature.id:
        rename(db, feature, name)
        return False
    _refile(db, filing_table.of_feature(db, feature.id), target.id)
    journal.features.merge(db, feature.id, target.id)
    _mark_changed(db, feature.repo, feature.id, target.id)
    return True


def move_session(db: Journal, feature: FeatureRow, session: int, name: str) -> None:
    """Refile one session's part of the feature, now and in future."""
    existing = _called(db, feature.repo, name)
    target = existing.id if existing else journal.features.add(db, feature.repo, name)
    if target == feature.id:
        return
    _, agent, session_name = journal.sessions.get(db, session)
    journal.moves.add(
        db, feature.repo, Move(time.time_ns(), feature.name, name, agent, session_name)
    )
    journal.features.move_session(db, session, feature.id, target)
    _refile(db, filing_table.by_session(db, feature.id)[session], target)
    _mark_changed(db, feature.repo, feature.id, target)


def refile_all(db: Journal, repo: str) -> None:
    """Have the next drain file the repo's work again. Call inside a transaction."""
    journal.stretches.keep_present_names(db)
    filing_table.start_over(db, repo)
    journal.commits.mark_all_dirty(db, repo)
    _mark_changed(db, repo, *(feature.id for feature in journal.features.of_repo(db, repo)))

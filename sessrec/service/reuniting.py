"""Joining the records that earlier releases kept for different spellings of one repo's folder."""

from sessrec.config.registry import Repo
from sessrec.git import history
from sessrec.record import journal
from sessrec.record.journal import Journal, sql
from sessrec.service.record import Record


def _is_earlier_id_of(old: Repo, repo: Repo) -> bool:
    """Tell the same repo from another that once stood in its place."""
    if old.inode not in (0, repo.inode) or not repo.is_at_home():
        return False
    return not old.baseline or bool(history.rev_list(repo.top, "-1", *old.baseline))


def _hand_over_features(db: Journal, old: Repo, repo: Repo) -> None:
    """Give the features to `repo`. Their notes then follow, as they do after a `move`."""
    if (repo.notes_store / old.id).exists():
        statement = """
            UPDATE notes SET name = ?1 || '/' || name, folder = ?2 || '/' || ?1 || '/' || name
            WHERE feature IN (SELECT id FROM features WHERE repo = ?1)"""
        sql.run(db, statement, old.id, old.notes_dir)
    for feature in journal.features.of_repo(db, old.id):
        namesake = journal.features.called(db, repo.id, feature.name)
        if namesake:
            statement = "UPDATE features SET merged_into = ?2 WHERE ?1 IN (id, merged_into)"
            sql.run(db, statement, feature.id, namesake.id)
        target = namesake or feature
        journal.changes.mark(db, journal.changes.Subject.FEATURE, repo.id, [target.id])
    sql.run(db, "UPDATE features SET repo = ? WHERE repo = ?", repo.id, old.id)


def _join(db: Journal, old: Repo, repo: Repo) -> None:
    if old.notes_store.exists():
        repo.notes_store.mkdir(mode=0o700, exist_ok=True)
        old.notes_store.rename(repo.notes_store / old.id)
    with journal.transaction(db):
        sql.run(db, "DELETE FROM filings WHERE repo = ?", old.id)
        sql.run(db, "DELETE FROM lead_ups WHERE repo = ?", old.id)
        sql.run(db, "UPDATE worktrees SET repo = ? WHERE repo = ?", repo.id, old.id)
        _hand_over_features(db, old, repo)
        earlier = journal.moves.routes(db, repo.id)
        journal.identities.hand_over(db, old.id, repo.id)
        journal.features.follow_moves(db, repo.id, earlier)


def reunite(record: Record) -> None:
    """Give each listed repo the records of its earlier ids. Call with the drain lock held."""
    listed = {repo.common: repo for repo in record.registry.active()}
    for old in record.registry.repos.values():
        repo = listed.get(old.common)
        if old.active or repo is None or not journal.features.of_repo(record.db, old.id):
            continue
        if _is_earlier_id_of(old, repo):
            _join(record.db, old, repo)

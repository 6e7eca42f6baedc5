"""Following a branch that is renamed: its work, and its notes, go with it."""

from sessrec.base.clock import SECOND
from sessrec.record import features
from sessrec.record.journal import column, run
from sessrec.record.site import Site


def _follow(site: Site, old: str, new: str) -> None:
    db = site.db
    feature = features.find(db, site.id, features.of_branch(old))
    name = features.of_branch(new)
    if feature is None or features.find(db, site.id, name):
        return
    if features.fold(feature["name"]) != features.fold(features.of_branch(old)):
        features.add_name(db, site.id, name, feature["id"])  # The user chose its name; that stands.
        return
    branches = column(
        db,
        "SELECT c.branch FROM filings f JOIN commits c ON c.id = f.checkpoint WHERE f.feature = ?1"
        " UNION SELECT e.branch FROM filings f JOIN events e USING (turn) WHERE f.feature = ?1",
        feature["id"],
    )
    # feat/x and fix/x share a feature, and the rename of one leaves the other's work where it is.
    sharing = [b for b in branches if b and b != old and features.of_branch(b) == feature["name"]]
    if not sharing:
        features.rename(db, feature, name, keep_old_name=False)


def note(site: Site, old: str, new: str, at: int) -> None:
    """Note that a branch was renamed, or created if `old` is empty."""
    if old and site.is_trunk(old):
        return
    insert = "INSERT OR IGNORE INTO branches VALUES (?, ?, ?, ?)"
    if not run(site.db, insert, site.id, new, old, at).rowcount or not old:
        return
    site.forget_renames()
    before = (site.id, old, at + SECOND)
    changed = run(
        site.db,
        "REPLACE INTO unfiled SELECT repo, turn FROM events WHERE repo = ?1 AND branch = ?2"
        " AND at < ?3 UNION SELECT repo, turn FROM plans WHERE repo = ?1 AND branch = ?2",
        *before,
    ).rowcount
    update = "UPDATE commits SET dirty = 1 WHERE repo = ? AND branch = ? AND at < ?"
    if changed + run(site.db, update, *before).rowcount and not site.is_trunk(new):
        _follow(site, old, new)

"""Which turn a commit is shown as coming from. Amend and rebase pass that on."""

from sessrec.base.clock import SECOND
from sessrec.record import checkpoints
from sessrec.record.journal import HOOK, Row, first, mark_unfiled, rows, run, value
from sessrec.record.site import Site
from sessrec.record.turns import running_at


def _making_turn(site: Site, commit: Row) -> int | None:
    if not commit["hooked"] or commit["session"] is None:
        turn: int | None = commit["turn"]
        return turn
    # A subagent can commit while a later turn runs, so the command counts before the clock.
    running = value(
        site.db,
        "SELECT e.turn FROM events e WHERE e.repo = ?1 AND e.at >= ?2 AND +e.session = ?3"
        " AND e.seen & ?4 AND e.kind = 'command' AND e.at - e.duration <= ?2"
        " ORDER BY e.text NOT LIKE '%git%', e.at",
        *(site.id, commit["at"], commit["session"], HOOK),
    )
    return int(running) if running else running_at(site.db, commit["session"], commit["at"])


def _settle(site: Site, commit: Row) -> list[int]:
    """Returns the commits that must be settled again because of this one."""
    turn = _making_turn(site, commit)
    earlier = checkpoints.rewritten_into(site.db, site.id, commit["sha"])
    sources = [one for one in earlier if one["replaced"] and one["shown_at"] is not None]
    credits = [(one["shown_session"], one["shown_turn"]) for one in sources if one["shown_session"]]
    shown_at = min([commit["at"], *(one["shown_at"] for one in sources)])
    shown = (shown_at, *(credits[0] if credits else (commit["session"], turn)))
    squashed = commit["squashed"] or next((s["squashed"] for s in sources if s["squashed"]), None)
    update = (
        "UPDATE commits SET (turn, squashed, shown_at, shown_session, shown_turn) = (?, ?, ?,"
        " ?, ?), dirty = 1"
    )
    run(site.db, f"{update} WHERE id = ?", turn, squashed, *shown, commit["id"])
    for concerned in filter(None, {turn, shown[2], commit["turn"], commit["shown_turn"]}):
        mark_unfiled(site.db, site.id, concerned)
    if shown == (commit["shown_at"], commit["shown_session"], commit["shown_turn"]):
        return []
    successors = "SELECT c.id FROM rewrites r JOIN commits c ON c.repo = r.repo AND c.sha = r.new"
    query = f"{successors} WHERE r.repo = ? AND r.old = ? AND c.subject IS NOT NULL"
    return [row["id"] for row in rows(site.db, query, site.id, commit["sha"])]


def _order_within_seconds(site: Site) -> None:
    """A reflog's times are whole seconds, which could put a commit before its own parent."""
    query = "SELECT id FROM commits WHERE repo = ? AND dirty AND NOT hooked AND parents != ''"
    for commit in rows(site.db, f"{query} ORDER BY at / ?, id", site.id, SECOND):
        run(
            site.db,
            "UPDATE commits AS c SET at = coalesce((SELECT max(p.at) + 1 FROM commits p"
            " WHERE p.repo = c.repo AND p.at BETWEEN c.at AND c.at + ?2"
            " AND (instr(c.parents, p.sha) OR p.id = c.squashed)), at) WHERE id = ?1",
            commit["id"],
            2 * SECOND,
        )


def settle_all(site: Site) -> None:
    _order_within_seconds(site)
    query = (
        "SELECT id FROM commits WHERE repo = ? AND dirty AND subject IS NOT NULL ORDER BY at, id"
    )
    queue = [row["id"] for row in rows(site.db, query, site.id)]
    # An amend can be undone into the very same commit, so the chain may be a loop.
    for _ in range(100):
        again = []
        for identity in queue:
            if commit := first(site.db, "SELECT * FROM commits WHERE id = ?", identity):
                again += _settle(site, commit)
        if not (queue := list(dict.fromkeys(again))):
            return

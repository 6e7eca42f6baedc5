"""Finding the trunk turns that led up to a branch: planning belongs to its feature."""

from sessrec.base.clock import SECOND
from sessrec.record import shell
from sessrec.record.journal import HOOK, Row, column, first, mark_unfiled, rows, run, value
from sessrec.record.site import Site


def _branches(site: Site, turn: int) -> list[str | None]:
    """The branches that a turn was on, in order. Hooks know; transcripts lag."""
    stamps = rows(
        site.db,
        "SELECT at, branch, seen FROM events WHERE turn = ?1 AND +repo = ?2 UNION ALL"
        " SELECT at, branch, 0 FROM commits WHERE turn = ?1 AND +repo = ?2 ORDER BY at",
        turn,
        site.id,
    )
    hooked = any(stamp["seen"] & HOOK for stamp in stamps)
    trusted = (s for s in stamps if not hooked or s["seen"] & HOOK or not s["seen"])
    return list(dict.fromkeys(stamp["branch"] for stamp in trusted))


def _trunk_turns_before(site: Site, turn: Row) -> list[Row]:
    found = []
    query = (
        "SELECT * FROM turns WHERE session = ? AND (started, id) < (?, ?)"
        " ORDER BY started DESC, id DESC LIMIT 1"
    )
    while earlier := first(site.db, query, turn["session"], turn["started"], turn["id"]):
        if not all(map(site.is_trunk, _branches(site, earlier["id"]))):
            break
        found.append(turn := earlier)
    return found


def _commands(site: Site, turn: Row) -> list[str]:
    query = "SELECT text FROM events WHERE turn = ? AND kind = 'command'"
    return column(site.db, query, turn["id"])


def _created_by_a_tool(site: Site, turn: Row, branch: str) -> bool:
    """For a turn that moved onto the branch. A command that names it was switching to it."""
    born = "SELECT 1 FROM branches WHERE repo = ? AND new = ? AND old = '' AND at BETWEEN ? AND ?"
    name, second = site.present_name(branch, turn["started"]), turn["started"] // SECOND * SECOND
    named = any(branch in command for command in _commands(site, turn))
    return not named and bool(value(site.db, born, site.id, name, second, turn["ended"]))


def _edits_were_committed(site: Site, turn: Row, until: int) -> bool:
    """True if the turn's work went into a commit on the trunk, and so is no plan for a branch."""
    branches = column(
        site.db,
        "SELECT c.branch FROM events e, commits c, json_each(c.files) f WHERE e.turn = ? AND e.kind"
        " IN ('edit', 'changed') AND c.repo = ? AND c.at BETWEEN e.at AND ? AND f.value = e.text",
        *(turn["id"], site.id, until),
    )
    return any(map(site.is_trunk, branches))


def note_plans(site: Site, turn: Row) -> None:
    """If this turn is its session's first on a branch of its own making, claim the turns before."""
    branches = _branches(site, turn["id"])
    candidates = [branch for branch in branches if branch and not site.is_trunk(branch)]
    if not candidates:
        return
    earlier = _trunk_turns_before(site, turn)
    if not earlier and len(candidates) == len(branches):
        return
    commands = [command for one in (turn, *earlier) for command in _commands(site, one)]
    for branch in candidates:
        by_command = any(shell.creates_branch(command, branch) for command in commands)
        if by_command or (branch != branches[0] and _created_by_a_tool(site, turn, branch)):
            plans = [
                one for one in earlier if not _edits_were_committed(site, one, turn["started"])
            ]
            for one in (turn, *plans):
                insert = "INSERT OR IGNORE INTO plans VALUES (?, ?, ?)"
                if run(site.db, insert, site.id, one["id"], branch).rowcount:
                    mark_unfiled(site.db, site.id, one["id"])
            return

"""Finding the trunk turns that led up to a branch. They belong to that branch's feature."""

from sessrec.base.clock import SECOND
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.journal import sql
from sessrec.record.journal.turns import TurnRow
from sessrec.shell import effects
from sessrec.views.filing import filing_table
from sessrec.views.filing.renames import name_now


def _trunk_turns_before(context: RepoContext, turn: TurnRow) -> list[TurnRow]:
    found = []
    earlier = journal.turns.before(context.db, turn)
    while earlier:
        branches = journal.branches.of_turn(context.db, context.repo.id, earlier.id)
        if not all(map(context.is_trunk, branches)):
            break
        found.append(earlier)
        earlier = journal.turns.before(context.db, earlier)
    return found


def _commands(context: RepoContext, turns: list[TurnRow]) -> list[str]:
    commands = []
    for turn in turns:
        commands += [event.text for event in journal.events.of_kind(context.db, turn.id, "command")]
    return commands


def _created_by_a_tool(context: RepoContext, turn: TurnRow, branch: str) -> bool:
    """Tell whether the branch was created during the turn, though no command names it."""
    db, repo = context.db, context.repo.id
    if any(branch in command for command in _commands(context, [turn])):
        return False
    name = name_now(journal.branches.renames(db, repo), branch, turn.started)
    whole_second = turn.started // SECOND * SECOND
    return journal.branches.was_created(db, repo, name, whole_second, turn.ended)


def _went_into_the_trunk(context: RepoContext, turn: TurnRow, until: int) -> bool:
    """Tell whether a file that the turn changed was committed on a trunk, up to `until`."""
    query = """
        SELECT c.branch FROM events e, commits c, json_each(c.files) f
        WHERE e.turn = ? AND e.kind IN ('edit', 'changed')
        AND c.repo = ? AND c.at BETWEEN e.at AND ? AND f.value = e.text"""
    branches = sql.values(context.db, query, turn.id, context.repo.id, until)
    return any(map(context.is_trunk, branches))


def _note(context: RepoContext, branch: str, turn: TurnRow, earlier: list[TurnRow]) -> list[int]:
    kept = [each.id for each in earlier if not _went_into_the_trunk(context, each, turn.started)]
    for each in (turn.id, *kept):
        filing_table.add_lead_up(context.db, context.repo.id, each, branch)
    return kept


def turns_leading_to(context: RepoContext, turn: TurnRow) -> list[int]:
    """Note and list the turns before this one, if it is the first on a branch of its own making."""
    branches = journal.branches.of_turn(context.db, context.repo.id, turn.id)
    candidates = [branch for branch in branches if branch and not context.is_trunk(branch)]
    if not candidates:
        return []
    earlier = _trunk_turns_before(context, turn)
    if not earlier and len(candidates) == len(branches):
        return []
    commands = _commands(context, [turn, *earlier])
    for branch in candidates:
        by_command = any(effects.creates_branch(command, branch) for command in commands)
        moved_onto_it = branch != branches[0]
        if by_command or (moved_onto_it and _created_by_a_tool(context, turn, branch)):
            return _note(context, branch, turn, earlier)
    return []

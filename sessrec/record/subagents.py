"""Subagents that pass for sessions of their own. What they do is their parent's."""

from sessrec.record.journal import Journal, mark_pending, rows, run, value


def parent_of(db: Journal, agent: str, name: str) -> str | None:
    """The session that `name` works for, if it is a subagent."""
    query = (
        "SELECT s.name FROM turn_keys k JOIN sessions s ON s.id = k.session"
        " WHERE k.key = ? AND s.agent = ?"
    )
    parent: str | None = value(db, query, f"subagent:{name}", agent)
    return parent


def adopt_commits(db: Journal, agent: str, subagent: str, parent: int) -> None:
    """Git's hook may have named the subagent before it was known for one."""
    query = (
        "SELECT c.id, c.repo FROM sessions s JOIN commits c ON c.session = s.id"
        " WHERE s.agent = ? AND s.name = ? AND s.id != ?"
    )
    for commit, repo in rows(db, query, agent, subagent, parent):
        run(db, "UPDATE commits SET session = ?, dirty = 1 WHERE id = ?", parent, commit)
        mark_pending(db, repo)

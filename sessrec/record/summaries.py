"""Each feature in one line: its numbers of turns and commits, and its last activity."""

from collections.abc import Iterator
from dataclasses import dataclass

from sessrec.config.registry import Repo
from sessrec.record.journal import Journal, rows
from sessrec.record.story import Checkpoint, Turn, of_feature


@dataclass(frozen=True)
class Summary:
    repo: str
    feature: str
    turns: int
    commits: int
    last_activity: int


def summaries(
    db: Journal, repo: Repo, project: str | None = None, since: int = 0
) -> Iterator[Summary]:
    listing = rows(
        db,
        "SELECT e.id, e.name, count(f.turn), count(f.checkpoint), max(f.until) FROM features e"
        " JOIN filings f ON f.feature = e.id WHERE e.repo = ? AND f.until >= ? GROUP BY e.id",
        repo.id,
        since,
    )
    for feature, name, turns, commits, last in listing:
        if project is None:
            yield Summary(repo.name, name, turns, commits, last)
        elif items := list(of_feature(db, repo, feature, project, since)):
            ends = [item.ended for item in items if isinstance(item, Turn)]
            last = max(ends + [item.at for item in items if isinstance(item, Checkpoint)])
            yield Summary(repo.name, name, len(ends), len(items) - len(ends), last)

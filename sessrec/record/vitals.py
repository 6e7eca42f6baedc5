"""What the journal knows of how recording is going, for `audit` and `flush`."""

from sessrec.record.journal import Journal, rows, run, value


def note_fired(db: Journal, repo: str, layer: str, at: int) -> None:
    upsert = "ON CONFLICT (repo, layer) DO UPDATE SET at = max(at, excluded.at)"
    run(db, f"INSERT INTO fired VALUES (?, ?, ?) {upsert}", repo, layer, at)


def last_fired(db: Journal) -> dict[tuple[str, str], int]:
    return {(repo, layer): at for repo, layer, at in rows(db, "SELECT repo, layer, at FROM fired")}


def problem(db: Journal, repo: str) -> str | None:
    """Why the repo's latest events could not be worked out, or its notes written."""
    reason: str | None = value(db, "SELECT problem FROM repos WHERE id = ?", repo)
    return reason


def skipped_lines(db: Journal) -> int:
    """Of the transcripts of sessions that hooks reported. An import counts its own."""
    return value(db, "SELECT sum(bad_lines) FROM transcripts WHERE watch_until") or 0

"""The `.state.json` in a notes folder, which the recipe's scripts and users read and write."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from sessrec.agents.facts import Unreadable, string
from sessrec.agents.json_input import json_object
from sessrec.base import clock
from sessrec.base.clock import SECOND
from sessrec.base.files import write_text
from sessrec.git.refs import current_branch
from sessrec.record import journal
from sessrec.record.context import RepoContext
from sessrec.record.files.folder_names import safe_name
from sessrec.record.files.notes_layout import STATE_FILE, make_private
from sessrec.record.journal import sql
from sessrec.record.journal.moves import fold
from sessrec.record.journal.recordings import Recording
from sessrec.views.filing import names, recordings
from sessrec.views.filing.names import automatic_feature


@dataclass(frozen=True)
class RecordingState:
    feature: str
    branch: str | None
    automatic: bool


def _path(context: RepoContext) -> Path:
    return context.repo.notes_in_repo / STATE_FILE


def _read(context: RepoContext) -> RecordingState | None:
    """Read the state file. A corrupt one means no recording, as it does to the recipe."""
    try:
        stored = json_object(_path(context).read_bytes())
    except (OSError, Unreadable):
        return None
    feature = string(stored, "feature")
    if feature is None:
        return None
    return RecordingState(feature, string(stored, "branch"), bool(stored.get("auto_started")))


def _may_change(context: RepoContext) -> bool:
    return make_private(context.repo.top, _path(context), "ignore" in context.repo.layers)


def _write(context: RepoContext, state: RecordingState, started: int) -> bool:
    if not _may_change(context):
        return False
    stored = {
        "feature": state.feature,
        "started_at": clock.iso(started),
        "branch": state.branch or "",
        "auto_started": state.automatic,
    }
    write_text(_path(context), json.dumps(stored, indent=2) + "\n")
    return True


def _delete(context: RepoContext) -> bool:
    if not _may_change(context):
        return False
    _path(context).unlink(missing_ok=True)
    return True


def _current_name(context: RepoContext, name: str) -> str:
    return journal.features.current_name(context.db, context.repo.id, name)


def _is_clean(context: RepoContext) -> bool:
    return not context.dirty_paths(context.repo.top)


def _recordings_in_main_checkout(context: RepoContext) -> list[Recording]:
    query = f"""
        SELECT {sql.columns(Recording._fields)} FROM recordings WHERE repo = ? AND worktree = ''
        ORDER BY started DESC, id DESC"""
    return sql.rows(context.db, Recording, query, context.repo.id)


def _last_edit_in_main_checkout(context: RepoContext, branch: str | None, after: int) -> int | None:
    query = """
        SELECT at FROM events WHERE repo = ? AND at > ? AND worktree = '' AND branch IS ?
        AND kind IN ('edit', 'changed') AND status = 'ok' ORDER BY at DESC LIMIT 1"""
    return sql.integer(context.db, query, context.repo.id, after, branch)


def _start_as_written(context: RepoContext, state: RecordingState, last: Recording | None) -> None:
    name = safe_name(state.feature)
    written = min(_path(context).stat().st_mtime_ns, time.time_ns())
    if last:
        is_same = _current_name(context, last.name) == _current_name(context, name)
        is_running = is_same and not last.ended
        is_left_over = written < (last.ended or last.started)
        if is_running or is_left_over:
            return
    recordings.start(context, "", name, written, state.branch, from_file=True)


def _deleted_at(path: Path) -> int:
    """Estimate when a file was deleted, from the last change of its folder."""
    folder = path.parent
    while not os.path.exists(folder):
        folder = folder.parent
    return min(folder.stat().st_mtime_ns, time.time_ns())


def obey(context: RepoContext) -> None:
    """Take a manual state that somebody else wrote as `start`, and its deletion as `stop`."""
    state = _read(context)
    known = _recordings_in_main_checkout(context)
    last = known[0] if known else None
    if state and not state.automatic:
        _start_as_written(context, state, last)
    elif last and last.from_file and not last.ended:
        journal.recordings.stop(context.db, context.repo.id, "", _deleted_at(_path(context)))


def maybe_start(context: RepoContext) -> RecordingState | None:
    """Start an automatic recording if the tree is dirty and nothing is recording."""
    if _read(context) or _is_clean(context):
        return None
    branch = current_branch(context.repo.checkout())
    state = RecordingState(automatic_feature(context, branch), branch, automatic=True)
    return state if _write(context, state, time.time_ns()) else None


def maybe_stop(context: RepoContext) -> RecordingState | None:
    """Stop an automatic recording if the repo is on a trunk with a clean tree."""
    state = _read(context)
    if state is None or not state.automatic:
        return None
    branch = current_branch(context.repo.checkout())
    if branch and context.is_trunk(branch) and _is_clean(context) and _delete(context):
        return state
    return None


def _show_manual(context: RepoContext, recording: Recording, state: RecordingState | None) -> None:
    name = _current_name(context, recording.name)
    if state and not state.automatic and fold(safe_name(state.feature)) == fold(name):
        return
    branch = current_branch(context.repo.checkout())
    _write(context, RecordingState(name, branch, automatic=False), recording.started)


def _clear_manual(context: RepoContext) -> None:
    """Delete the state of a manual recording that has ended, unless it was written since."""
    known = _recordings_in_main_checkout(context)
    last_end = max((recording.ended or 0 for recording in known), default=0)
    if last_end and _path(context).stat().st_mtime_ns <= last_end:
        _delete(context)


def _show_automatic(context: RepoContext, state: RecordingState | None) -> None:
    now = time.time_ns()
    branch = current_branch(context.repo.checkout())
    lately = now - names.TRUNK_GAP
    edited = _last_edit_in_main_checkout(context, branch, lately)
    if state is None and (not edited or (context.is_trunk(branch) and _is_clean(context))):
        return
    if maybe_stop(context):
        return
    wanted = RecordingState(automatic_feature(context, branch), branch, automatic=True)
    if state != wanted:
        _write(context, wanted, edited or now // SECOND * SECOND)


def keep_true(context: RepoContext) -> None:
    """Bring the state file into line with what is being recorded."""
    state = _read(context)
    recording = journal.recordings.running(context.db, context.repo.id, "")
    if recording:
        _show_manual(context, recording, state)
    elif state and not state.automatic:
        _clear_manual(context)
    else:
        _show_automatic(context, state)

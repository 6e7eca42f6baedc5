"""`.state.json`, which the hand-installed recipe's scripts and habits read and write."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from sessrec.agents.facts import Json, Unreadable, string
from sessrec.base import clock
from sessrec.base.clock import SECOND
from sessrec.base.files import write_text
from sessrec.git.refs import current_branch
from sessrec.layers.notes_layout import STATE_FILE, make_private
from sessrec.record import features, filing, recordings
from sessrec.record.decoding import json_object
from sessrec.record.journal import Row, first, value
from sessrec.record.site import Site


def _path(site: Site) -> Path:
    return site.repo.notes / STATE_FILE


def read(site: Site) -> Json | None:
    """A corrupt file reads as no recording, as it does to the recipe."""
    with suppress(OSError, Unreadable):
        if string(state := json_object(_path(site).read_bytes()), "feature"):
            return state
    return None


def _is_manual(state: Json | None) -> bool:
    return state is not None and not state.get("auto_started")


def _put(site: Site, state: Json | None) -> bool:
    if not make_private(site.repo.top, _path(site), "ignore" in site.repo.layers):
        return False
    if state:
        write_text(_path(site), json.dumps(state, indent=2) + "\n")
    else:
        _path(site).unlink(missing_ok=True)
    return True


def _state(feature: str, at: int, branch: str | None, auto: bool) -> Json:
    return {
        "feature": feature,
        "started_at": clock.iso(at),
        "branch": branch or "",
        "auto_started": auto,
    }


def _present(site: Site, name: str) -> str:
    return features.present_name(site.db, site.id, name)


def obey(site: Site) -> None:
    """Take a manual state that somebody else wrote as `start`, and its deletion as `stop`."""
    state, now = read(site), time.time_ns()
    query = "SELECT * FROM recordings WHERE repo = ? AND worktree = '' ORDER BY id DESC LIMIT 1"
    latest = first(site.db, query, site.id)
    if state and _is_manual(state):
        name = features.safe_name(state["feature"])
        written = min(_path(site).stat().st_mtime_ns, now)
        running = (
            latest
            and not latest["ended"]
            and _present(site, latest["name"]) == _present(site, name)
        )
        if latest and (running or written < (latest["ended"] or latest["started"])):
            return
        recordings.start(site, "", name, written, string(state, "branch"), from_file=True)
    elif latest and latest["from_file"] and not latest["ended"]:
        # The folder last changed when the file left it.
        folder = next(p for p in _path(site).parents if os.path.exists(p))
        recordings.stop(site.db, site.id, "", min(folder.stat().st_mtime_ns, now))


def automatic_feature(site: Site, branch: str | None) -> str:
    """The feature that work on `branch` would go to now, with no manual recording."""
    now = time.time_ns()
    on_trunk = branch is None or site.is_trunk(branch)
    name = filing.trunk_name(site, now, now) if on_trunk else features.of_branch(branch or "")
    return _present(site, name)


def maybe_start(site: Site) -> Json | None:
    """The recipe's rule: start when the tree is dirty and nothing is recording."""
    if read(site) or not site.dirty_paths(site.repo.top):
        return None
    branch = current_branch(site.repo.checkout())
    state = _state(automatic_feature(site, branch), time.time_ns(), branch, auto=True)
    return state if _put(site, state) else None


def maybe_stop(site: Site) -> Json | None:
    """The recipe's rule: stop an automatic recording on a trunk with a clean tree."""
    state, branch = read(site), current_branch(site.repo.checkout())
    if state is None or _is_manual(state) or branch is None or not site.is_trunk(branch):
        return None
    return state if not site.dirty_paths(site.repo.top) and _put(site, None) else None


def _show_manual(site: Site, recording: Row, state: Json | None, branch: str | None) -> None:
    name = _present(site, recording["name"])
    if (
        not state
        or not _is_manual(state)
        or features.fold(features.safe_name(state["feature"])) != features.fold(name)
    ):
        _put(site, _state(name, recording["started"], branch, auto=False))


def keep_true(site: Site) -> None:
    state, branch = read(site), current_branch(site.repo.checkout())
    if recording := recordings.running(site.db, site.id, ""):
        _show_manual(site, recording, state, branch)
        return
    if _is_manual(state):
        # Its recording has ended, unless the file is newer than the last look at it.
        ended = value(
            site.db, "SELECT max(ended) FROM recordings WHERE repo = ? AND worktree = ''", site.id
        )
        if ended and _path(site).stat().st_mtime_ns <= ended:
            _put(site, None)
        return
    edited = value(
        site.db,
        "SELECT at FROM events WHERE repo = ? AND at > ? AND worktree = '' AND branch IS ?"
        " AND kind IN ('edit', 'changed') AND status = 'ok' ORDER BY at DESC LIMIT 1",
        *(site.id, time.time_ns() - filing.TRUNK_GAP, branch),
    )
    if (state is None and not edited) or maybe_stop(site):
        return
    if state is None and site.is_trunk(branch) and not site.dirty_paths(site.repo.top):
        return
    feature = automatic_feature(site, branch)
    if state is None or (state["feature"], state.get("branch")) != (feature, branch or ""):
        _put(site, _state(feature, edited or time.time_ns() // SECOND * SECOND, branch, auto=True))

"""`recording-state` and `extract-session-notes`, as the hand-installed recipe calls them.

They run inside hooks, so only bad usage gives an exit status other than 0.
"""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sessrec.agents import RECIPE_HOST
from sessrec.base.errors import SessrecError, describe
from sessrec.base.locks import locked
from sessrec.base.paths import DataFolder, absolute
from sessrec.config import registry as registries
from sessrec.config.registry import Repo
from sessrec.drain import Record, open_record
from sessrec.git import history
from sessrec.git.checkouts import checkout_around, home_checkout
from sessrec.git.refs import current_branch
from sessrec.record import checkpoints, spool, state_file, transcripts
from sessrec.record.decoding import json_object
from sessrec.record.journal import HOOK, transaction
from sessrec.record.places import ForcedLocator, Place, worktree_name
from sessrec.record.recorder import Recorder
from sessrec.record.turns import session_id


def _say(message: str) -> None:
    print(f"[recording] {message}", file=sys.stderr)


def _unlisted_repo(data: DataFolder, top: Path) -> None:
    """Calling a script is asking for this one record, so the repo needs no entry in the config."""
    home = home_checkout(top)
    data.create()
    with locked(data.sync_lock):
        registry = registries.load(data)
        if home and not registry.of(home.common_dir):
            paths = (str(home.top), str(home.top), str(home.common_dir))
            repo = Repo(secrets.token_hex(8), home.top.name, *paths, int(time.time()), active=False)
            registry.repos[repo.id] = repo
            registries.save(data, registry)


@contextmanager
def _here() -> Iterator[tuple[Record, Place]]:
    checkout = checkout_around(absolute(os.environ.get(RECIPE_HOST.project_variable) or "."))
    if checkout is None:
        raise SessrecError(
            "not in a git repo", f"Run it in one, or set {RECIPE_HOST.project_variable}."
        )
    data = DataFolder.find()
    if not registries.load(data).of(checkout.common_dir):
        _unlisted_repo(data, checkout.top)
    registry = registries.load(data)
    repo = registry.of(checkout.common_dir)
    if repo is None:
        raise SessrecError("the repo has no work tree", "Add one with: git worktree add FOLDER")
    with open_record(data, registry) as record, record.exclusive():
        record.drain()
        if not repo.active:
            repo.active, repo.layers = True, ["ignore"]  # For this run only; it is not saved.
        top = str(checkout.top)
        yield record, Place(repo, top, worktree_name(repo, top), current_branch(checkout))


def _maybe_start() -> None:
    with _here() as (record, place):
        if state := state_file.maybe_start(record.site(place.repo)):
            where = f"branch: {state['branch']}" if state["branch"] else "detached"
            _say(f"auto-started: {state['feature']} ({where})")


def _maybe_stop() -> None:
    with _here() as (record, place):
        if state := state_file.maybe_stop(record.site(place.repo)):
            _say(f"auto-stopped: {state['feature']} (back on {place.branch}, clean)")


def _commit() -> None:
    with _here() as (record, place):
        name = os.environ.get(RECIPE_HOST.agent.session_variable or "")
        session = session_id(record.db, RECIPE_HOST.agent.name, name) if name else None
        where = checkpoints.Sighting(place.repo.id, time.time_ns(), place.worktree, place.branch)
        for sha in history.rev_list(Path(place.top), "-1", "HEAD"):
            checkpoints.add_hooked(record.db, where, sha, session)
        record.drain(also=[place.repo])


def _extract(arguments: list[str]) -> None:
    report = (
        None
        if arguments
        else RECIPE_HOST.agent.read_hook(
            "Stop", {"session_id": "unknown"} | json_object(sys.stdin.buffer.read())
        )
    )
    with _here() as (record, place):
        locator = ForcedLocator(record.data, record.db, record.registry, place.repo)
        files = [absolute(path) for path in (report.transcripts if report else arguments[:1])]
        for file in (
            one for main in files for one in (main, *RECIPE_HOST.transcripts.companions(main))
        ):
            if arguments or file.exists():
                tally = transcripts.Tally()
                transcripts.read(
                    record.db, RECIPE_HOST.agent, file, locator, record.redact, tally, live=True
                )
        # The transcript often lacks the final reply when Stop fires.
        with transaction(record.db):
            recorder = Recorder(record.db, locator, record.redact, HOOK)
            for fact in (one for one in (report.facts if report else ()) if one.turn):
                recorder.add(RECIPE_HOST.agent.name, fact, place, time.time_ns())
            recorder.finish()
        record.drain(also=[place.repo])


def _guarded(name: str, action: Callable[[], None]) -> int:
    if not spool.is_disabled():
        try:
            action()
        except Exception as error:
            fix = f". {error.fix}" if isinstance(error, SessrecError) else ""
            _say(f"error in {name}: {describe(error)}{fix}")
    return 0


def recording_state(arguments: list[str] | None = None) -> int:
    actions = {"maybe-start": _maybe_start, "maybe-stop": _maybe_stop, "commit": _commit}
    [name] = (sys.argv[1:] if arguments is None else arguments)[:1] or [""]
    if name not in actions:
        print(f"usage: recording-state {' | '.join(actions)}", file=sys.stderr)
        return 0 if name in ("-h", "--help") else 2
    return _guarded(name, actions[name])


def extract_session_notes(arguments: list[str] | None = None) -> int:
    given = sys.argv[1:] if arguments is None else arguments
    if given[:1] in (["-h"], ["--help"]) or (not given and sys.stdin.isatty()):
        print(
            "usage: extract-session-notes TRANSCRIPT, or a Stop payload on stdin", file=sys.stderr
        )
        return 0 if given else 2
    return _guarded("extract-session-notes", lambda: _extract(given))


if __name__ == "__main__":
    script = recording_state if sys.argv[1] == "recording-state" else extract_session_notes
    sys.exit(script(sys.argv[2:]))

"""Deciding whether one of a profile's hooks is on in a repo, and if not, why.

runner.sh checks `if_exists` and SESSREC_SKIP again at each run, by the same rules.
"""

import glob
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from sessrec.config.models import Hook
from sessrec.git import tracking

_THIS_OS = "macos" if sys.platform == "darwin" else "linux"


def skipped_by_variable() -> list[str]:
    """Return the ids in SESSREC_SKIP."""
    return os.environ.get("SESSREC_SKIP", "").replace(",", " ").split()


def twins_for_this_machine(hook: Hook) -> list[Hook]:
    """Return those of a hook's definitions that are enabled, and meant for this system."""
    enabled = [twin for twin in hook.twins if twin.enabled]
    return [twin for twin in enabled if not twin.os or _THIS_OS in twin.os]


def _exists(top: Path, pattern: str) -> bool:
    if "**" in pattern:
        return bool(tracking.matching(top, pattern))
    return os.path.exists(top / pattern) or bool(glob.glob(pattern, root_dir=top))


def _why_absent(hook: Hook, tops: Sequence[Path]) -> str | None:
    twins = twins_for_this_machine(hook)
    if not all(twin.if_exists for twin in twins):
        return None
    patterns = list(dict.fromkeys(pattern for twin in twins for pattern in twin.if_exists))
    if any(_exists(top, pattern) for top in tops for pattern in patterns):
        return None
    return f"no {' or '.join(patterns)} here"


def why_off(
    hook: Hook, skip: Collection[str], tops: Sequence[Path], for_sync: bool = False
) -> str | None:
    """Say why a hook is off in the repo with these checkouts, or return None if it is on.

    With `for_sync`, what the runner decides at each run is left aside. The hook is then installed,
    and works from the moment that its file appears.
    """
    if not hook.enabled:
        return "switched off"
    if any(name in skip for name in hook.ids):
        return "in `skip`"
    if not twins_for_this_machine(hook):
        return f"not for {_THIS_OS}"
    has_a_runner = hook.type == "command"
    if has_a_runner and for_sync:
        return None
    if has_a_runner and any(name in skipped_by_variable() for name in hook.ids):
        return "in SESSREC_SKIP"
    return _why_absent(hook, tops)

"""For events that don't name their repo's branch: what the reflog says was checked out."""

from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from sessrec.base.clock import SECOND
from sessrec.git import reflog, refs
from sessrec.git.checkouts import checkout_at


class _Moment(NamedTuple):
    second: int
    during: str | None  # The branch within that second.
    afterwards: str | None


def _read_moments(top: Path) -> list[_Moment]:
    checkout = checkout_at(top)
    if checkout is None:
        return []
    entries = refs.reflogs(checkout.top, ["HEAD"]).get("HEAD", [])
    branches = reflog.branches_along(entries, refs.current_branch(checkout))
    # Times are whole seconds. In a second with a commit, that commit's branch stands.
    commits_last = sorted(
        zip(entries, branches, strict=True),
        key=lambda pair: (pair[0].time, pair[0].message.startswith("commit")),
    )
    moments = []
    for (entry, during), afterwards in zip(commits_last, branches, strict=True):
        moments.append(_Moment(entry.time, during, afterwards))
    return moments


class BranchHistory:
    """The branch that a work tree had at a past time, as far back as its reflog goes."""

    def __init__(self) -> None:
        self._moments: dict[str, list[_Moment]] = {}

    def at(self, top: str, at: int) -> str | None:
        if top not in self._moments:
            self._moments[top] = _read_moments(Path(top))
        moments = self._moments[top]
        second = at // SECOND
        passed = bisect_right(moments, second, key=lambda moment: moment.second)
        if not passed:
            return None
        latest = moments[passed - 1]
        return latest.during if latest.second == second else latest.afterwards

"""For transcripts that name no branch: what the reflog says was checked out."""

from bisect import bisect_right
from pathlib import Path

from sessrec.base.clock import SECOND
from sessrec.git import refs
from sessrec.git.checkouts import checkout_at
from sessrec.git.refs import current_branch
from sessrec.record import reflog
from sessrec.record.places import Place


class BranchHistory:
    """The branch that a work tree had at a past time, as far back as its reflog goes."""

    def __init__(self) -> None:
        self._logs: dict[str, list[tuple[int, str | None, str | None]]] = {}

    def at(self, place: Place, at: int) -> str | None:
        if place.top not in self._logs:
            checkout = checkout_at(Path(place.top))
            entries = refs.reflogs(checkout.top, ["HEAD"]).get("HEAD", []) if checkout else []
            branches = reflog.branches_along(entries, current_branch(checkout))
            # Times are whole seconds. In a second with a commit, that commit's branch stands.
            steps = sorted(
                zip(entries, branches, strict=True),
                key=lambda s: (s[0].time, s[0].message.startswith("commit")),
            )
            self._logs[place.top] = [
                (entry.time, branch, final)
                for (entry, branch), final in zip(steps, branches, strict=True)
            ]
        log = self._logs[place.top]
        after = bisect_right(log, at // SECOND, key=lambda step: step[0])
        if not after:
            return None
        second, within, afterwards = log[after - 1]
        return within if second == at // SECOND else afterwards

"""hooks stats: the record of the hooks' runs."""

from collections.abc import Sequence

from sessrec.base.clock import Period
from sessrec.hooks.audit import hook_health
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views import hook_stats
from sessrec.views.hook_stats import HookStatsList


def stats(record: Record, names: Sequence[str], period: Period) -> HookStatsList:
    named = [choosing.repo(record, name) for name in names]
    repos = {repo.id: repo for repo in named} or record.registry.repos
    hooks = []
    with reading(record, []) as more_coming:
        for repo in sorted(repos.values(), key=lambda repo: repo.name):
            installed = [each.id for each in hook_health.installed(repo)]
            hooks += hook_stats.of_repo(record.db, repo, installed, period)
    return HookStatsList(hooks, more_coming=more_coming)

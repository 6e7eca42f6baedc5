"""Counting each hook's runs for `hooks stats`."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.base.clock import Period
from sessrec.base.errors import UsageError
from sessrec.config.load import ListedRepo, load
from sessrec.config.registry import Repo
from sessrec.hooks.audit import hook_health
from sessrec.hooks.layers.target import Target
from sessrec.service import choosing
from sessrec.service.catching_up import reading
from sessrec.service.record import Record
from sessrec.views import hook_stats
from sessrec.views.hook_stats import HookStatsList


def _listed_repos(record: Record) -> list[ListedRepo]:
    """Return the config's repos, or none if it can't be read. The record answers either way."""
    file = record.registry.config_as_named or record.registry.config
    try:
        return load(Path(file)).repos if file else []
    except UsageError:
        return []


def _hooks_that_are_off(repo: Repo, listed: list[ListedRepo]) -> dict[str, str]:
    """Return the reason for each hook that is off in a repo, by id."""
    for each in listed:
        if each.checkout and each.checkout.common_dir == Path(repo.common):
            target = Target(each.name, each.checkout, each, repo.data)
            reasons = {hook.id: target.why_off(hook) for hook in target.all_hooks}
            return {name: reason for name, reason in reasons.items() if reason}
    return {}


def stats(record: Record, names: Sequence[str], period: Period) -> HookStatsList:
    named = [choosing.repo(record, name) for name in names]
    repos = {repo.id: repo for repo in named} or record.registry.repos
    listed = _listed_repos(record)
    hooks = []
    with reading(record, []) as more_coming:
        for repo in sorted(repos.values(), key=lambda repo: repo.name):
            installed = [each.id for each in hook_health.installed(repo)]
            off = _hooks_that_are_off(repo, listed)
            hooks += hook_stats.of_repo(record.db, repo, installed, off, period)
    return HookStatsList(hooks, more_coming=more_coming)

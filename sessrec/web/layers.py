"""The screen of the layers: the audit and the hooks' runs, of the fleet or of one repo."""

from contextlib import nullcontext, suppress
from pathlib import Path

from starlette.responses import Response

from sessrec.base.clock import ALWAYS
from sessrec.base.paths import config_file
from sessrec.hooks.audit.results import RepoReport, captures_in_words
from sessrec.hooks.causes import ANY_PATH, Group, RepoFindings, causes, grouped
from sessrec.record.journal import JournalError
from sessrec.service import auditing, hook_stats, trying
from sessrec.service.record import Record
from sessrec.views.hook_stats import HookStats, across_repos
from sessrec.web.visit import Page


def _config_of(page: Page, record: Record) -> Path:
    last_synced = record.registry.config_as_named or record.registry.config
    return page.site.config or (Path(last_synced) if last_synced else config_file())


def _alike(repos: list[RepoReport]) -> list[Group[tuple[object, str]]]:
    """Group the repos that have the same states and record the same. Troubled ones come first."""
    pairs = []
    for repo in sorted(repos, key=lambda repo: repo.is_ok):
        states = tuple((layer.layer, layer.state, layer.has_never_fired) for layer in repo.layers)
        pairs.append((repo.name, (states, captures_in_words(repo.captures, repo.layers))))
    return grouped(pairs)


def _hook_runs(record: Record, names: list[str]) -> list[HookStats]:
    recorded = {repo.name for repo in record.registry.repos.values()}
    if recorded.issuperset(names):
        with suppress(JournalError):  # The audit reports a broken journal.
            return hook_stats.stats(record, names, ALWAYS).hooks
    return []


def layers(page: Page, record: Record) -> Response:
    names = [page.get("repo")] if page.get("repo") else []
    if not names and not page.get("check"):
        return page.render("layers.html", audit=None)  # A fleet takes a while, so it comes after.
    data = page.site.data
    config = _config_of(page, record)
    audit = auditing.audit(
        data, config, data.root, names, False, lambda _: nullcontext(lambda: None), every_page=False
    )
    in_detail = len(audit.repos) == 1
    of_repos = [repo.findings() for repo in audit.repos]
    of_no_repo = RepoFindings("", Path(), audit.findings + audit.notes_by_layer)
    listed = trying.list_hooks(data, config, names).repos if names else []
    return page.render(
        "layers.html",
        audit=audit,
        in_detail=in_detail,
        alike=_alike(audit.repos),
        causes=causes([of_no_repo], in_detail=True) + causes(of_repos, in_detail),
        any_path=ANY_PATH,
        runs=across_repos(_hook_runs(record, names)),
        hooks=listed[0].hooks if listed else [],
        told=" ".join(each.detail for repo in of_repos for each in repo.findings),
    )

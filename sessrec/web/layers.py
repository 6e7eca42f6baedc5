"""The screen of the layers: one repo's audit and hooks at a time, since each takes a while."""

from contextlib import nullcontext
from pathlib import Path

from starlette.responses import Response

from sessrec.base.paths import config_file
from sessrec.hooks.audit import hook_list
from sessrec.service import auditing
from sessrec.service.record import Record
from sessrec.web.visit import Page


def layers(page: Page, record: Record) -> Response:
    name = page.get("repo")
    if not name:
        repos = sorted(repo.name for repo in record.registry.active())
        return page.render("layers.html", repos=repos, audit=None)
    data = page.site.data
    last_synced = record.registry.config_as_named or record.registry.config
    config = page.site.config or (Path(last_synced) if last_synced else config_file())
    audit = auditing.audit(
        data, config, data.root, [name], False, lambda _: nullcontext(lambda: None)
    )
    listed = hook_list.list_hooks(data, config, [name]).repos
    return page.render("layers.html", audit=audit, hooks=listed[0].hooks if listed else [])

"""status: what is being recorded in one place, with the audit of that repo."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from sessrec.base.errors import SessrecError, UsageError
from sessrec.base.paths import abbreviate, absolute
from sessrec.config.load import load
from sessrec.git.checkouts import checkout_around
from sessrec.hooks.audit import health
from sessrec.hooks.audit.results import AuditResult, Captures, LayerReport
from sessrec.hooks.sync.survey import SurveyedRepo, survey
from sessrec.service import auditing, choosing, recording
from sessrec.service.auditing import Audit
from sessrec.service.record import Record
from sessrec.service.recording import CurrentWork
from sessrec.views.results import internal


@dataclass(kw_only=True)
class StatusResult(CurrentWork):
    layers: list[LayerReport]
    unsynced: list[Path]  # Other repos, which the config lists and no sync has seen.
    troubles: list[str] = internal()  # With the journal itself.
    captures: Captures | None = internal()
    why_unchecked: str | None = internal()  # If the config could not be loaded.


@dataclass(kw_only=True)
class FleetStatus(AuditResult):
    """The audit of every repo, for a user who is in none of them."""

    repo: None = None  # Tells it from a repo's status.
    recorded: list[str]
    not_here: str = internal()
    why_unchecked: str | None = internal()


def _of_fleet(record: Record, config_file: Path, why_unchecked: str | None) -> FleetStatus:
    audited = AuditResult([], [], [], [])
    if why_unchecked is None:
        audited = auditing.audit(
            record.data, config_file, record.here, [], False, lambda _: nullcontext(lambda: None)
        )
    error = choosing.not_recorded(record.here)
    return FleetStatus(
        **vars(audited),
        recorded=[repo.name for repo in record.registry.active()],
        not_here=f"{error}. {error.fix}" if checkout_around(record.here) else "",
        why_unchecked=why_unchecked,
    )


def _check_is_synced(record: Record, name: str | None, unsynced: list[SurveyedRepo]) -> None:
    here = checkout_around(absolute(name, record.here) if name else record.here)
    for each in unsynced:
        is_here = here and each.checkout and here.common_dir == each.checkout.common_dir
        if each.name == name or (is_here and (name is None or "/" in name or name == ".")):
            problem = f"{abbreviate(each.path)} is listed but not synced, so it records nothing"
            raise SessrecError(problem, "sessrec sync")


def status(
    record: Record, repo: str | None, config_file: Path | None
) -> StatusResult | FleetStatus:
    """Report what is recorded in a repo, and audit its layers. Outside one, audit all.

    With no `config_file`, they are compared with the config that last synced them.
    """
    config = None
    why_unchecked = None
    last_synced = record.registry.config_as_named or record.registry.config
    config_file = config_file or Path(last_synced or "sessrec.toml").absolute()
    try:
        config = load(config_file)
    except UsageError as error:
        why_unchecked = str(error)
    repos = survey(config.repos, record.registry) if config else []
    unsynced = [each for each in repos if each.checkout and each.known is None]
    _check_is_synced(record, repo, unsynced)
    around = record.registry.around(record.here)
    is_listed = around and any(each.known and each.known.id == around.id for each in repos)
    is_outside = repo is None and not (is_listed or (around and around.active))
    if is_outside and (repos or record.registry.active()):
        return _of_fleet(record, config_file, why_unchecked)
    work = recording.current_work(record, repo)
    troubles = [f"{each.detail}. Run: {each.fix}" for each in health.of_data_folder(record.data)]
    paths = [each.path for each in unsynced]
    result = StatusResult(
        **vars(work),
        layers=[],
        unsynced=paths,
        captures=None,
        why_unchecked=why_unchecked,
        troubles=troubles,
    )
    for surveyed in repos:
        if config and surveyed.known and surveyed.known.id == work.settings.id:
            checks = Audit(config, [surveyed], record.data, done=lambda: None)
            checks.consult(record)
            [report] = checks.repo_reports()
            result.layers = report.layers
            result.captures = report.captures
    return result

"""status: what is being recorded in one place, with the audit of that repo."""

from dataclasses import dataclass
from pathlib import Path

from sessrec.audit.report import Audit
from sessrec.audit.results import Captures, LayerReport
from sessrec.base.errors import UsageError
from sessrec.config.load import load
from sessrec.query.results import internal
from sessrec.service import recording
from sessrec.service.record import Record
from sessrec.service.recording import CurrentWork
from sessrec.sync.survey import survey


@dataclass(kw_only=True)
class StatusResult(CurrentWork):
    layers: list[LayerReport]
    captures: Captures | None = internal()
    why_unchecked: str | None = internal()  # If the config could not be loaded.


def status(record: Record, repo: str | None, config_file: Path | None) -> StatusResult:
    """With no `config_file`, the layers are held to the config that last synced them."""
    work = recording.current_work(record, repo)
    result = StatusResult(**vars(work), layers=[], captures=None, why_unchecked=None)
    try:
        config = load(config_file or Path(record.registry.config or "sessrec.toml").absolute())
    except UsageError as error:
        result.why_unchecked = str(error)
        return result
    for surveyed in survey(config.repos, record.registry):
        if surveyed.known and surveyed.known.id == work.settings.id:
            checks = Audit(config, [surveyed], record.data, done=lambda: None)
            checks.consult(record)
            [report] = checks.repo_reports()
            result.layers = report.layers
            result.captures = report.captures
    return result

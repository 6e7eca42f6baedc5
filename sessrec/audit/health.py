"""Checks that the planner doesn't make: on the spool, the journal, git's switches and privacy."""

import shlex
import time
from contextlib import suppress
from dataclasses import replace

from sessrec.agents import AGENTS
from sessrec.agents.facts import Unreadable
from sessrec.base.errors import SessrecError
from sessrec.base.paths import DataFolder, abbreviate, real, shell_word
from sessrec.base.text import counted, first_few
from sessrec.config import projects
from sessrec.config.load import Config
from sessrec.config.registry import Registry
from sessrec.drain import Record
from sessrec.git import setup, tracking
from sessrec.layers import git_hooks
from sessrec.layers.notes_layout import is_ours
from sessrec.planner.findings import Finding
from sessrec.record import spool, vitals
from sessrec.record.decoding import MAX_BYTES
from sessrec.sync.syncing import RepoSync

_STUCK_AFTER_SECONDS = 600


def _should_have_woken(file: spool.Waiting) -> bool:
    """An event in the middle of a turn starts no worker, so it may wait for any time."""
    waking = {(agent.name, e.name) for agent in AGENTS.values() for e in agent.events if e.wakes}
    with suppress(Unreadable):
        if time.time() - file.at / 1e9 > _STUCK_AFTER_SECONDS:
            event = spool.read(file, MAX_BYTES)
            return event["source"] == "git" or (event["source"], event["event"]) in waking
    return False


def of_settings(config: Config, registry: Registry) -> list[Finding]:
    if registry.config not in (None, str(real(config.file))) and registry.is_in_use():
        detail = f"the data folder belongs to another config, {registry.config}"
        return [Finding("config", "blocked", detail, "sessrec sync --force")]
    if registry.config and registry.redact_patterns != config.settings.redact.patterns:
        detail = "the [redact] patterns have changed, and the worker still uses the old ones"
        return [Finding("config", "outdated", detail, "sessrec sync")]
    if registry.config and registry.memory != config.memory():
        detail = "the [memory] settings have changed, and the hooks still use the old ones"
        return [Finding("config", "outdated", detail, "sessrec sync")]
    return []


def of_spool(data: DataFolder) -> list[Finding]:
    """Call before draining, which cures the symptoms whether or not it cures the cause."""
    findings = []
    log = f"; see {abbreviate(data.worker_log)}" if data.worker_log.exists() else ""
    if data.spool_full.exists():
        detail = f"the spool filled up, so newer events were dropped{log}"
        findings.append(Finding("spool", "broken", detail, "sessrec sync && sessrec import"))
    elif data.stalled.exists() or any(map(_should_have_woken, spool.waiting(data))):
        detail = (
            "the spool is stuck: the worker has left"
            f" {counted(len(spool.waiting(data)), 'event')} in it{log}"
        )
        findings.append(Finding("spool", "broken", detail, "sessrec sync && sessrec flush"))
    return findings


def of_unreadable(data: DataFolder) -> list[Finding]:
    number = len(spool.unreadable(data))
    detail = (
        f"{counted(number, 'unreadable event')} set aside in {abbreviate(data.unreadable)},"
        f" each for {spool.KEEP_UNREADABLE_DAYS} days"
    )
    return (
        [Finding("spool", "broken", detail, f"rm -r {shell_word(data.unreadable)}")]
        if number
        else []
    )


def _exposure(outcome: RepoSync) -> list[Finding]:
    """What git itself says, since a rule with `!` or a forced add defeats any ignore file."""
    target, plan, listed = outcome.target, outcome.plan, outcome.subject.listed
    if not target or not plan or not listed or "ignore" not in target.layers:
        return []
    top, notes = target.home.top, real(target.home.top / listed.options.notes_dir)
    written = [
        target.real_file(f.path) for f in plan.files if f.before and "ignore" not in f.layers
    ]
    own = {str(p.relative_to(top)) for p in written if target.checkout_of(p) == target.home}
    folders = [str(notes.relative_to(top))] if notes.is_relative_to(top) else []
    if not own and not folders:
        return []
    tracked, visible = (
        [path for path in paths if path in own or is_ours(path)]
        for paths in tracking.unignored(top, [*own, *folders])
    )
    findings = []
    # The team may well commit a ported script. The other files hold this user's paths or words.
    shared = {script.to for script in listed.profile.scripts}
    if tracked := [path for path in tracked if path not in shared]:
        detail = f"git tracks {first_few(tracked, 3)}, which should be private"
        fix = f"git -C {shell_word(top)} rm --cached -- {shlex.join(tracked)} && sessrec flush"
        findings.append(Finding("ignore", "broken", detail, fix))
    if visible and not any(finding.layer == "ignore" for finding in plan.findings):
        detail = f"another ignore rule makes {visible[0]} visible to git"
        fix = (
            f"git -C {shell_word(top)} check-ignore -v {shlex.quote(visible[0])}  # then narrow"
            " that rule"
        )
        findings.append(Finding("ignore", "shadowed", detail, fix))
    return findings


def _switched_off(outcome: RepoSync) -> list[Finding]:
    target = outcome.target
    if not target or "git" not in target.layers or setup.version() < git_hooks.CONFIG_HOOKS_SINCE:
        return []
    settings = setup.config(target.home.top, r"^hook\..*\.enabled$")
    names = [name for event in git_hooks.EVENTS for name in (event, git_hooks.config_name(event))]
    keys = [f"hook.{name}.enabled" for name in names]
    return [
        Finding(
            "git",
            "shadowed",
            f"{key} is false",
            f"git -C {shell_word(target.home.top)} config {key} true",
        )
        for key in keys
        if settings.get(key, "true").lower() in ("false", "no", "off", "0")
    ]


def _idle_globs(outcome: RepoSync) -> list[Finding]:
    entry = outcome.entry
    idle = [g for g in entry.projects if not projects.on_disk(entry.top, [g])] if entry else []
    return [Finding("launcher", "ok", f"no folder matches {glob!r} in `projects`") for glob in idle]


def _against_last_sync(outcome: RepoSync) -> list[Finding]:
    """The plan's findings, and whether the worker has the repo's id and present settings."""
    known, plan = outcome.subject.known, outcome.plan
    if plan is None or (known == outcome.entry and known and known.is_at_home()):
        return outcome.findings
    if known and known.active and known.is_at_home():
        detail = "its settings or its place have changed since the last sync"
        return [*outcome.findings, Finding("launcher", "outdated", detail, plan.scope.sync())]
    detail = "this repo has not been synced, so its events are not recorded"
    unsynced = Finding("launcher", "missing", detail, plan.scope.sync())
    # That says it all about the files that are missing.
    found = (replace(unsynced, layer=f.layer) if f.state == "missing" else f for f in plan.findings)
    return [unsynced, *found]


def of_repo(outcome: RepoSync) -> list[Finding]:
    """All that is wrong with the repo's files and git's view of them."""
    if outcome.failure:
        return outcome.failure
    found = _against_last_sync(outcome) + _idle_globs(outcome)
    try:
        return found + _exposure(outcome) + _switched_off(outcome)
    except SessrecError as error:
        return found + outcome.subject.everywhere("broken", str(error), error.fix)


def of_transcripts(record: Record) -> list[Finding]:
    skipped = vitals.skipped_lines(record.db)
    detail = f"skipped {counted(skipped, 'transcript line')}: malformed, or over a limit"
    return [Finding("journal", "ok", detail)] if skipped else []


def of_record(record: Record, outcome: RepoSync, others: list[Finding]) -> list[Finding]:
    if any("git tracks" in finding.detail for finding in others):
        return []  # That is the cause, and its finding has the fix.
    known = outcome.subject.known
    problem = vitals.problem(record.db, known.id) if known and not outcome.failure else None
    return (
        [Finding("launcher", "broken", problem, "sessrec flush  # once that is put right")]
        if problem
        else []
    )

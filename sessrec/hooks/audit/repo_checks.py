"""Checks on a repo that the planner doesn't make: git's switches, privacy and the last sync."""

import shlex
from dataclasses import replace
from pathlib import Path

from sessrec.agents.table import AGENTS
from sessrec.base.errors import SessrecError
from sessrec.base.paths import abbreviate, real, shell_word
from sessrec.base.text import first_few
from sessrec.config import projects
from sessrec.config.load import ListedRepo
from sessrec.git import setup, tracking
from sessrec.hooks.audit import hook_health, hook_list
from sessrec.hooks.layers import git_hooks
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.sync import subjects
from sessrec.hooks.sync.syncing import RepoSync
from sessrec.record.files import links, placement
from sessrec.record.files.notes_layout import is_ours


def _our_files(target: Target, plan: Plan) -> set[str]:
    """Return the main checkout's files that hold a part of ours, leaving out ignore files."""
    paths = set()
    for file in plan.files:
        if file.before and "ignore" not in file.layers:
            path = target.real_file(file.path)
            if target.checkout_of(path) == target.home:
                paths.add(str(path.relative_to(target.home.top)))
    return paths


def _tracked_finding(top: Path, paths: list[str]) -> Finding:
    detail = f"git tracks {first_few(paths, 3)}, which should be private"
    fix = f"git -C {shell_word(top)} rm --cached -- {shlex.join(paths)} && sessrec flush"
    return Finding("ignore", "broken", detail, fix)


def _visible_finding(top: Path, path: str) -> Finding:
    detail = f"another ignore rule makes {path} visible to git"
    fix = f"git -C {shell_word(top)} check-ignore -v {shlex.quote(path)}  # then narrow that rule"
    return Finding("ignore", "shadowed", detail, fix)


def _exposure(target: Target, plan: Plan, listed: ListedRepo) -> list[Finding]:
    """Report private files that git tracks or does not ignore.

    Git itself is asked, since a rule with `!` or a forced add defeats any ignore file.
    """
    top = target.home.top
    own = _our_files(target, plan)
    places = list(own)
    notes = real(top / listed.options.notes_dir)
    if notes.is_relative_to(top):
        places.append(str(notes.relative_to(top)))
    if not places:
        return []

    def is_private(path: str) -> bool:
        return path in own or is_ours(path) or links.store_behind(top / path) is not None

    in_index, untracked = tracking.unignored(top, places)
    findings = []
    # The team may well commit a ported script. The other files hold this user's paths or words.
    shared = {script.to for script in listed.profile.scripts}
    tracked = [path for path in in_index if is_private(path) and path not in shared]
    if tracked:
        findings.append(_tracked_finding(top, tracked))
    visible = list(filter(is_private, untracked))
    if visible and not any(finding.layer == "ignore" for finding in plan.findings):
        findings.append(_visible_finding(top, visible[0]))
    return findings


def _switched_off(target: Target) -> list[Finding]:
    """Report each hook of ours that git's config disables, by its name or by its event."""
    hooks = git_hooks.wanted_hooks(target, fills_worktrees=False)
    if not hooks or setup.version() < git_hooks.CONFIG_HOOKS_SINCE:
        return []
    fixes = {}
    for checkout in target.checkouts:
        has_own_config = (checkout.git_dir / "config.worktree").exists()
        if checkout != target.home and not has_own_config:
            continue
        settings = setup.config_with_files(checkout.top, r"^hook\..*\.enabled$")
        in_force = {key: (checkout.top / file, value) for file, key, value in settings}
        for hook in hooks:
            for name in (hook.event, git_hooks.name_in_config(hook)):
                key = f"hook.{name}.enabled"
                file, value = in_force.get(key, (None, "true"))
                if file and value.lower() in ("false", "no", "off", "0"):
                    scope = "--worktree " if file.name == "config.worktree" else ""
                    fix = f"git -C {shell_word(checkout.top)} config {scope}{key} true"
                    fixes[fix, hook.layer] = key
    return [
        Finding(layer, "shadowed", f"{key} is false", fix) for (fix, layer), key in fixes.items()
    ]


def _idle_globs(planned: RepoSync) -> list[Finding]:
    if planned.entry is None:
        return []
    findings = []
    for glob in planned.entry.projects:
        if not projects.on_disk(planned.entry.top, [glob]):
            findings.append(Finding("launcher", "ok", f"no folder matches {glob!r} in `projects`"))
    return findings


def _others_hooks(target: Target) -> list[Finding]:
    """Report problems with other people's hooks, as notes, since they are not ours to fix."""
    findings = []
    for hook in hook_list.of_agents(target, [AGENTS[n] for n in target.layers if n in AGENTS]):
        if hook.owner is None and hook.problem:
            detail = f"the {hook.event} hook in {abbreviate(hook.file)}: {hook.problem}"
            findings.append(Finding(hook.source, "ok", detail))
    return findings


def _against_last_sync(planned: RepoSync, plan: Plan) -> list[Finding]:
    """Return the plan's findings, and one more if the repo is unsynced or its settings changed."""
    known = planned.surveyed.known
    if known and known.is_at_home():
        if known == planned.entry:
            return plan.findings
        if known.active:
            detail = "its settings or its place have changed since the last sync"
            return [*plan.findings, Finding("launcher", "outdated", detail, plan.scope.sync())]
    detail = "this repo has not been synced, so its events are not recorded"
    if planned.surveyed.is_a_new_member:
        detail = "this new clone has not been synced, so its events are not recorded"
    unsynced = Finding("launcher", "missing", detail, plan.scope.sync())
    findings = [unsynced]
    for finding in plan.findings:
        if finding.state == "missing":  # That says it all about the files that are missing.
            finding = replace(unsynced, layer=finding.layer)
        findings.append(finding)
    return findings


def of_repo(planned: RepoSync) -> list[Finding]:
    """Report all that is wrong with the repo's files and with git's view of them."""
    target, plan, listed = planned.target, planned.plan, planned.surveyed.listed
    if planned.failure or not target or not plan or not listed:
        return planned.failure
    subjects.add_gists(target, plan)
    findings = _against_last_sync(planned, plan) + _idle_globs(planned) + _others_hooks(target)
    findings += hook_health.of_hooks_that_are_off(target)
    if planned.entry:
        for layer, reason in placement.why_unlinked(planned.entry).items():
            findings.append(Finding(layer, "ok", reason))
    try:
        if "ignore" in target.layers:
            findings += _exposure(target, plan, listed)
        findings += _switched_off(target)
    except SessrecError as error:
        findings += planned.surveyed.findings_for_each_layer("broken", str(error), error.fix)
    return findings

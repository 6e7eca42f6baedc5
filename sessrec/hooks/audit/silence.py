"""Finding work for which no hook fired, from transcripts and the reflog."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sessrec.agents.base import Agent
from sessrec.agents.facts import Kind
from sessrec.agents.table import AGENTS
from sessrec.base import clock
from sessrec.base.clock import SECOND
from sessrec.base.paths import DataFolder, shell_word
from sessrec.base.text import counted
from sessrec.config.registry import Registry, Repo
from sessrec.git import jj
from sessrec.git.checkouts import fired_disabled_file
from sessrec.hooks.planner.findings import Finding
from sessrec.hooks.planner.receipt import RECEIPT_FILE
from sessrec.record import journal
from sessrec.record.intake import parsing, past, transcripts, watching
from sessrec.record.intake.parsing import TranscriptFile
from sessrec.record.intake.places import Locator
from sessrec.record.journal import Journal

# A transcript gives a prompt a time that is a little after its hook's.
_LAG = 30 * SECOND
_MOST_TRANSCRIPTS = 20


def modified_at(path: Path) -> int:
    """Return a file's mtime in nanoseconds, or 0 if it can't be read."""
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0


def _installed_at(repo: Repo) -> int:
    """Return when a sync last changed the repo's layers."""
    return modified_at(Path(repo.common, RECEIPT_FILE)) or repo.since * SECOND


def of_git(db: Journal, repo: Repo, last_fired: int) -> list[Finding]:
    """Report the commits since the last sync for which no hook fired."""
    silent_agents = [agent.name for agent in AGENTS.values() if not agent.runs_git_hooks]
    times = journal.commits.times_of_unhooked(db, repo.id, _installed_at(repo), silent_agents)
    if not times:
        return []
    detail = (
        f"no hook fired for {counted(len(times), 'commit')} since the last sync, the latest"
        f" {clock.ago(times[-1])}. The reflog filled the gap"
    )
    # Git's times are whole seconds, and a file's may lag behind the clock.
    if times[-1] < modified_at(fired_disabled_file(Path(repo.common))) + SECOND:
        return []
    if times[-1] < last_fired:
        return [Finding("git", "ok", detail)]
    fix = (
        f"git -C {shell_word(repo.top)} config sessrec.hookFiles true && sessrec sync"
        "  # if a GUI commits with a git before 2.54. The next commit that fires clears this"
    )
    return [Finding("git", "shadowed", detail, fix)]


def of_jj(repo: Repo) -> list[Finding]:
    """Say when jj's commits are recorded, if the repo is colocated with jj."""
    if not jj.is_colocated(repo.top):
        return []
    detail = (
        "jj runs no git hooks, ported ones included. Its described commits are recorded when an"
        " agent's turn next ends here, or a sessrec command next reads this repo"
    )
    return [Finding("git", "ok", detail)]


def _latest_unhooked(db: Journal, files: Sequence[TranscriptFile]) -> list[TranscriptFile]:
    changed = {file: modified_at(file.path) for file in files}
    unhooked = [file for file in files if changed[file] > watching.last_hook(db, file.path) + _LAG]
    return sorted(unhooked, key=changed.__getitem__)[-_MOST_TRANSCRIPTS:]


def _unhooked_prompts(db: Journal, locator: Locator, files: list[TranscriptFile]) -> dict[str, int]:
    """Return, by repo, the time of the latest prompt that came after its transcript's last hook."""
    latest: dict[str, int] = {}
    # The plugins' agents have no transcript that a hook names.
    for file in _latest_unhooked(db, [file for file in files if file.is_resumable]):
        heard_until = watching.last_hook(db, file.path) + _LAG
        for fact in parsing.facts_in(file):
            place = locator.of_transcript(fact.cwd) if fact.kind is Kind.PROMPT else None
            if place and fact.at and fact.at > heard_until:
                latest[place.repo.id] = max(fact.at, latest.get(place.repo.id, 0))
    return latest


def _missed_visits(
    db: Journal, locator: Locator, files: list[TranscriptFile]
) -> dict[str, list[int]]:
    """Return, by repo, the times of unrecorded turns that changed it from another folder."""
    cutoffs = journal.cutoffs.in_force(db)
    missed: dict[str, list[int]] = {}
    for file in files:
        if not transcripts.is_visitor(file, locator):
            continue
        with suppress(OSError):
            for visit in transcripts.scouted(db, file, locator).visits:
                for place in [] if visit.is_on_record else visit.places:
                    if not any(cutoff.covers(place.repo.id, visit.began) for cutoff in cutoffs):
                        missed.setdefault(place.repo.id, []).append(visit.began)
    return missed


def _of_visits(agent: Agent, times: list[int]) -> Finding:
    detail = (
        f"{agent.title} was started outside this repo and changed it in"
        f" {counted(len(times), 'turn')} that no hook saw, the latest {clock.ago(max(times))}"
    )
    fix = f'sessrec import  # and to record such sessions live: [global] layers = ["{agent.name}"]'
    return Finding(agent.name, "shadowed", detail, fix)


def _of_agent(agent: Agent, prompted_at: int, last_fired: int) -> Finding:
    detail = f"no hook fired for a prompt that {agent.title} got {clock.ago(prompted_at)}"
    if prompted_at < last_fired:
        return Finding(agent.name, "ok", f"{detail}. `sessrec import` adds such sessions")
    fix = f"sessrec import  # and restart {agent.title}. The next hook that fires clears this"
    return Finding(agent.name, "shadowed", detail, fix)


def of_agents(
    data: DataFolder, db: Journal, registry: Registry, repos: Sequence[Repo]
) -> dict[str, list[Finding]]:
    """Report agent sessions for which no hook fired, by the repo's id."""
    fired = journal.repos.last_fired(db)
    installed = {repo.id: _installed_at(repo) for repo in repos}
    findings: dict[str, list[Finding]] = {}
    locator = Locator(data, db, registry)
    for agent in AGENTS.values():
        is_global = agent.name in registry.global_layers
        recorded = {repo.id: repo for repo in repos if is_global or agent.name in repo.layers}
        if not recorded:
            continue
        since = min(installed[repo] for repo in recorded)
        found = past.stored(db, list(recorded.values()), agent.formats, since)
        elsewhere = _latest_unhooked(db, found.doubtful)
        visitors = past.possible_visitors(db, list(recorded.values()), elsewhere)
        for repo, times in _missed_visits(db, locator, visitors).items():
            recent = [at for at in times if repo in recorded and at > installed[repo]]
            if recent:
                findings.setdefault(repo, []).append(_of_visits(agent, recent))
        for repo, at in _unhooked_prompts(db, locator, found.sure).items():
            if repo in recorded and at > installed[repo]:
                last_fired = fired.get(repo, {}).get(agent.name, 0)
                findings.setdefault(repo, []).append(_of_agent(agent, at, last_fired))
    return findings

"""Work for which no hook fired. Transcripts and the reflog show it, whatever the cause."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sessrec import journal
from sessrec.agents import AGENTS
from sessrec.agents.base import Agent
from sessrec.agents.facts import Kind
from sessrec.base import clock
from sessrec.base.clock import SECOND
from sessrec.base.paths import shell_word
from sessrec.base.text import counted
from sessrec.config.registry import Repo
from sessrec.ingest import past, transcripts, watching
from sessrec.ingest.places import Locator
from sessrec.ingest.watching import TranscriptFile
from sessrec.journal import Journal
from sessrec.planner.findings import Finding
from sessrec.service.record import Record

# A transcript gives a prompt a time that is a little after its hook's.
_LAG = 30 * SECOND
_MOST_TRANSCRIPTS = 20


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0


def installed_at(repo: Repo) -> int:
    """When a sync last changed its layers."""
    return _changed_at(Path(repo.common) / "sessrec/installed.json") or repo.since * SECOND


def of_git(db: Journal, repo: Repo, last_fired: int) -> list[Finding]:
    silent_agents = [agent.name for agent in AGENTS.values() if not agent.runs_git_hooks]
    times = journal.commits.times_of_unhooked(db, repo.id, installed_at(repo), silent_agents)
    if not times:
        return []
    detail = (
        f"no hook fired for {counted(len(times), 'commit')} since the last sync, the latest"
        f" {clock.ago(times[-1])}. The reflog filled the gap"
    )
    if times[-1] < last_fired:
        return [Finding("git", "ok", detail)]
    fix = (
        f"git -C {shell_word(repo.top)} config sessrec.hookFiles true && sessrec sync"
        "  # if a GUI commits with a git before 2.54. The next commit that fires clears this"
    )
    return [Finding("git", "shadowed", detail, fix)]


def _unheard_prompts(
    record: Record, agent: Agent, repos: Sequence[Repo], since: int
) -> dict[str, int]:
    """By repo, the time of the latest prompt in a transcript that changed after its last hook."""
    locator = Locator(record.data, record.db, record.registry)
    files = past.of_agent(record.db, agent, repos, changed_since=since)
    changed = {path: _changed_at(path) for path in files}
    unheard = [
        path for path in changed if changed[path] > watching.last_hook(record.db, path) + _LAG
    ]
    latest: dict[str, int] = {}
    for path in sorted(unheard, key=changed.__getitem__)[-_MOST_TRANSCRIPTS:]:
        heard_until = watching.last_hook(record.db, path) + _LAG
        for fact in transcripts.facts_in(TranscriptFile(agent, path)):
            place = locator.of_transcript(fact.cwd) if fact.kind is Kind.PROMPT else None
            if place and fact.at and fact.at > heard_until:
                latest[place.repo.id] = max(fact.at, latest.get(place.repo.id, 0))
    return latest


def _of_agent(agent: Agent, prompted_at: int, last_fired: int) -> Finding:
    detail = f"no hook fired for a prompt that {agent.title} got {clock.ago(prompted_at)}"
    if prompted_at < last_fired:
        return Finding(agent.name, "ok", f"{detail}. `sessrec import` adds such sessions")
    fix = f"sessrec import  # and restart {agent.title}. The next hook that fires clears this"
    return Finding(agent.name, "shadowed", detail, fix)


def of_agents(record: Record, repos: Sequence[Repo]) -> dict[str, list[Finding]]:
    """By the repo's id."""
    fired = journal.repos.last_fired(record.db)
    installed = {repo.id: installed_at(repo) for repo in repos}
    findings: dict[str, list[Finding]] = {}
    for agent in AGENTS.values():
        is_global = agent.name in record.registry.global_layers
        recorded = {repo.id: repo for repo in repos if is_global or agent.name in repo.layers}
        if not recorded:
            continue
        since = min(installed[repo] for repo in recorded)
        for repo, at in _unheard_prompts(record, agent, list(recorded.values()), since).items():
            if repo in recorded and at > installed[repo]:
                last_fired = fired.get(repo, {}).get(agent.name, 0)
                findings.setdefault(repo, []).append(_of_agent(agent, at, last_fired))
    return findings

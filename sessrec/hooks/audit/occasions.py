"""Finding the recorded events at which a ported hook must have started.

They are the evidence that a hook has never fired, so whatever is in doubt is left out.
"""

from collections.abc import Iterable

from sessrec.agents import hook_names
from sessrec.agents.facts import Kind, Status
from sessrec.agents.table import AGENTS
from sessrec.config import projects
from sessrec.config.models import Hook
from sessrec.config.registry import Repo
from sessrec.git import refs
from sessrec.record import journal
from sessrec.record.journal import Journal
from sessrec.record.journal.events import Event

SKIPPED_BY_NO_VERIFY = ("pre-commit", "commit-msg")
_EVENTS_OF_A_COMMIT = (*SKIPPED_BY_NO_VERIFY, "prepare-commit-msg", "post-commit")
# Any other key, such as `if`, may keep a hook from starting in a way that the record can't show.
_UNDERSTOOD_KEYS = frozenset(
    """id source event matcher type command args timeout onFailure env also projects async
    statusMessage name description files if_exists os""".split()
)


def _is_in_projects(hook: Hook, paths: Iterable[str]) -> bool:
    return not hook.projects or bool(projects.of_paths(paths, hook.projects))


def _of_git(db: Journal, repo: Repo, hook: Hook, since: int) -> list[int]:
    if hook.event not in _EVENTS_OF_A_COMMIT:
        return []
    without_hooks = [agent.name for agent in AGENTS.values() if not agent.runs_git_hooks]
    commits = journal.commits.plain_since(db, repo.id, since, without_hooks)
    commits = [commit for commit in commits if not commit.forgotten]  # Their runs went with them.
    # An amended commit has files that were not staged when its hooks ran.
    commits = [commit for commit in commits if commit.action == "commit" or not hook.projects]
    commits = [commit for commit in commits if _is_in_projects(hook, commit.paths)]
    if not commits:
        return []
    # A backup may have brought commits that another machine made.
    entries = [entry for log in refs.reflogs(repo.top, []).values() for entry in log]
    made_here = {entry.sha for entry in entries if entry.message.startswith("commit")}
    return [commit.at for commit in commits if commit.sha in made_here]


def _as_claude_codes(hook: Hook) -> str | None:
    """Return Claude Code's name for the hook's event."""
    if hook.source == hook_names.SOURCE:
        return hook.event
    names = hook_names.EVENTS.get(hook.source, {})
    return next((ours for ours, theirs in names.items() if theirs == hook.event), None)


def _is_matched(hook: Hook, agent: str, tool: str) -> bool:
    if agent != hook.source:
        return tool in hook_names.tools_for(agent, hook.matcher)
    if agent == hook_names.SOURCE:
        return hook_names.matches(hook.matcher, tool)
    is_named = tool in (hook.matcher or "").split("|")
    return tool in hook_names.TOOLS[agent] and (
        is_named or hook_names.matches_everything(hook.matcher)
    )


def _events_of_call(call: Event) -> tuple[str, ...]:
    """Return the hook events that surely came with a call."""
    if call.kind == Kind.EDIT and call.status == Status.OK:
        return ("PreToolUse", "PostToolUse")
    # With this key, it is a command that the user typed.
    if call.kind != Kind.COMMAND or call.exit_code is None or call.key.startswith("shell-"):
        return ()
    return ("PreToolUse", "PostToolUse") if call.exit_code == 0 else ("PreToolUse",)


def _must_have_started(hook: Hook, agent: str, event: Event) -> bool:
    name = _as_claude_codes(hook)
    if not _is_in_projects(hook, [event.text] if event.kind == Kind.EDIT else []):
        return False
    if name in hook_names.TOOL_EVENTS:
        return name in _events_of_call(event) and _is_matched(hook, agent, event.tool or "")
    if not hook_names.matches_everything(hook.matcher):
        return False
    if name in ("SessionStart", "UserPromptSubmit"):
        return event.kind == Kind.PROMPT and not event.text.startswith(("!", "/"))
    # Only a hook's report shows that the agent stopped by itself.
    return name == "Stop" and event.kind == Kind.REPLY and event.hooked


def _of_agent(db: Journal, repo: Repo, hook: Hook, agent: str, since: int) -> list[int]:
    folders = journal.sessions.begun_after(db, agent, since)
    times = []
    for event in journal.events.of_sessions(db, repo.id, folders, since):
        # An agent that is started in another folder may read other settings.
        began_at_top = folders[event.session] == (event.worktree or repo.root)
        if began_at_top and not event.subagent and _must_have_started(hook, agent, event):
            times.append(event.at)
    return times


def times_of(db: Journal, repo: Repo, hook: Hook, caller: str, since: int) -> list[int]:
    """List the times at which an agent or git must have started a hook installed at `since`."""
    if not _UNDERSTOOD_KEYS.issuperset(hook.model_dump(exclude_defaults=True)):
        return []
    if caller == "git":
        return _of_git(db, repo, hook, since)
    return _of_agent(db, repo, hook, caller, since)

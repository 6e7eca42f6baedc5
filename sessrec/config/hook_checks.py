"""The mistakes in a profile's hook that keep the profile from loading."""

import re
from difflib import get_close_matches
from pathlib import Path

from sessrec.agents import hook_names
from sessrec.agents.table import AGENTS
from sessrec.base.errors import suggest
from sessrec.config.models import Hook
from sessrec.config.validation import Location, mistake

# Hooks that git runs in a client's repo, and whether git writes to their standard input.
GIT_EVENTS = {
    "applypatch-msg": False,
    "pre-applypatch": False,
    "post-applypatch": False,
    "pre-commit": False,
    "pre-merge-commit": False,
    "prepare-commit-msg": False,
    "commit-msg": False,
    "post-commit": False,
    "pre-rebase": False,
    "post-checkout": False,
    "post-merge": False,
    "pre-auto-gc": False,
    "sendemail-validate": False,
    "post-index-change": False,
    "pre-push": True,
    "post-rewrite": True,
    "reference-transaction": True,
}
# Git ignores the exit code of these.
GIT_EVENTS_THAT_CANNOT_REFUSE = (
    "post-applypatch",
    "post-commit",
    "post-index-change",
    "post-merge",
    "post-rewrite",
)
# At these, the files of the commit or the push are known.
_GIT_EVENTS_WITH_FILES = (
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "pre-push",
)
_GIT_KEYS = "id enabled source event command env onFailure projects files if_exists os".split()


def _check_git_hook(file: Path, location: Location, hook: Hook) -> None:
    if hook.event not in GIT_EVENTS:
        problem = f"unknown git hook {hook.event!r}. {suggest(hook.event, GIT_EVENTS)}"
        raise mistake(file, [*location, "event"], problem)
    unused_keys = hook.model_fields_set - set(_GIT_KEYS)
    if unused_keys:
        problem = f"a git hook takes only these keys: {', '.join(_GIT_KEYS)}"
        raise mistake(file, [*location, min(unused_keys)], problem)
    if (hook.projects or hook.files) and hook.event not in _GIT_EVENTS_WITH_FILES:
        problem = f"of git's hooks, only these take it: {', '.join(_GIT_EVENTS_WITH_FILES)}"
        raise mistake(file, [*location, "files" if hook.files else "projects"], problem)


def _event_meant(event: str, known_events: frozenset[str]) -> str | None:
    """Return the known event that `event` seems to misspell, if any.

    Agents gain events often, so only a near miss counts as a mistake.
    """
    if event in known_events:
        return None
    by_lower_case = {known.lower(): known for known in known_events}
    near = get_close_matches(event.lower(), by_lower_case, cutoff=0.85)
    if not near:
        return None
    return by_lower_case[near[0]]


def _check_agent_hook(file: Path, location: Location, hook: Hook) -> None:
    agent = AGENTS.get(hook.source)
    if agent is None:
        hint = suggest(hook.source, [*AGENTS, "git"])
        problem = f"expected an agent or 'git', not {hook.source!r}. {hint}"
        raise mistake(file, [*location, "source"], problem)
    if agent.layout == "plugin":
        problem = f"{agent.title} has plugins, not hooks; port one with 'scripts'"
        raise mistake(file, [*location, "source"], problem)
    if hook.also and hook.source != hook_names.SOURCE:
        problem = f"only a hook with source = {hook_names.SOURCE!r} can be translated"
        raise mistake(file, [*location, "also"], problem)
    meant = _event_meant(hook.event, agent.known_events)
    if meant:
        problem = f"unknown event {hook.event!r}. Did you mean {meant!r}?"
        raise mistake(file, [*location, "event"], problem)


def _check_files(file: Path, location: Location, hook: Hook) -> None:
    from pathspec import GitIgnoreSpec

    if hook.type != "command":
        raise mistake(file, location, "only a command can be kept to `files`")
    for pattern in hook.files:
        if {".", ".."}.intersection(pattern.removeprefix("!").split("/")):
            problem = f"{pattern!r} can match nothing; start it with '/' for the repo's top"
            raise mistake(file, location, problem)
    try:
        spec = GitIgnoreSpec.from_lines(hook.files, backend="simple")
    except (ValueError, re.error) as error:
        raise mistake(file, location, f"expected patterns as in .gitignore: {error}") from None
    if not any(pattern.include for pattern in spec.patterns):
        raise mistake(file, location, "these patterns can match nothing; put '*' before them")


def check_hook(file: Path, location: Location, hook: Hook) -> None:
    if hook.files:
        _check_files(file, [*location, "files"], hook)
    if hook.env and hook.type != "command":
        raise mistake(file, [*location, "env"], "only a command can be given variables")
    if hook.source == "git":
        _check_git_hook(file, location, hook)
    else:
        _check_agent_hook(file, location, hook)

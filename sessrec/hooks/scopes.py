"""Keeping a hook to its `projects` and `files`, for an agent's events and for git's.

A scope is a table with those two keys. A hook that several profiles have may have several scopes.
This runs while an agent or git waits, so it imports little.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import Any

Scope = dict[str, list[str]]

_PATH_ARGUMENTS = ("file_path", "notebook_path", "path", "dir_path")
_FILE_NAMES = ("--name-only", "--no-renames", "-z")  # A rename counts with both of its names.


def matching(patterns: list[str], paths: list[str]) -> list[str]:
    """Return the paths that match these .gitignore patterns, or all if there is no pattern."""
    if not patterns:
        return paths
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns, backend="simple")
    return [path for path in paths if spec.match_file(path)]


def has_one_of(scope: Scope, paths: list[str]) -> bool:
    """Tell whether one path is both in a scope's `projects` and among its `files`."""
    if not any(scope.values()):
        return True
    marked = [f"{path}/" if os.path.isdir(path) else path for path in paths]
    in_projects = matching([f"/{project}/" for project in scope["projects"]], marked)
    return bool(matching(scope["files"], in_projects))


# --- An agent's event. ---


def _from_the_top(names: list[str], folder: str) -> list[str]:
    """Return the paths in the checkout that these names lead to. A symlink counts as both ends."""
    top = os.path.join(os.getcwd(), "")
    paths = set()
    for name in set(names):
        parent, last = os.path.split(os.path.normpath(os.path.join(folder, name)))
        link = os.path.join(os.path.realpath(parent), last)
        paths |= {link, os.path.realpath(link)}
    return [path.removeprefix(top) for path in paths if path.startswith(top)]


def cover_event(scopes: Sequence[Scope], payload: dict[str, Any]) -> bool:
    """Tell whether a payload in Claude Code's form is in one of these scopes.

    It concerns a call's file, or else the agent's folder, and each word of a command.
    """
    arguments = payload.get("tool_input") or {}
    named = [arguments.get(key) or payload.get(key) for key in _PATH_ARGUMENTS]
    files = [path for path in named if isinstance(path, str)]
    command = arguments.get("command") or payload.get("command") or ""
    words = re.findall(r"[^\s;&|<>()'\"`=\0]+", str(command))
    if not (files or words or "tool_name" in payload):
        # An event such as Stop never has a file, so `files` would switch the hook off for good.
        scopes = [scope | {"files": []} for scope in scopes]
    paths = _from_the_top([*(files or ["."]), *words], payload.get("cwd") or os.getcwd())
    return any(has_one_of(scope, paths) for scope in scopes)


# --- Git's event. ---


def _git(*arguments: str, sent: bytes = b"") -> bytes:
    return subprocess.run(["git", *arguments], input=sent, capture_output=True, check=True).stdout


def _pushed_commits(remote: str, updates: str) -> bytes:
    """List the commits that a push adds to the remote's refs, or takes from them."""
    commits = b""
    for update in filter(None, updates.split("\n")):
        *_, new, _, old = update.split(" ")
        if not new.strip("0"):
            continue  # The ref is deleted.
        if old.strip("0"):
            commits += _git("rev-list", f"{old}...{new}")
        else:
            commits += _git("rev-list", new, "--not", f"--remotes={remote}")
    return commits


def _changed_files(event: str, remote: str, updates: str) -> bytes:
    if event == "pre-push":
        commits = _pushed_commits(remote, updates)
    elif event == "post-commit":
        commits = _git("rev-parse", "HEAD")
    else:
        return _git("diff", "--cached", *_FILE_NAMES)
    options = ("--stdin", "-r", "-m", "--root", "--no-commit-id")
    return _git("diff-tree", *options, *_FILE_NAMES, sent=commits)


def cover_change(scopes: Sequence[Scope], event: str, remote: str, updates: str) -> bool:
    """Tell whether a commit or a push changes a file in one of these scopes, or may do so."""
    try:
        names = _changed_files(event, remote, updates)
    except subprocess.CalledProcessError:
        return True
    paths = [os.fsdecode(name) for name in set(names.split(b"\0")) if name]
    return any(has_one_of(scope, paths) for scope in scopes)

"""Writing home folders as `~`, since an export goes to other people."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from sessrec.base.paths import real
from sessrec.views.story.story import Story

_NOT_WITHIN_A_PATH = r"(?<![\w.~-])"
_NAME = r"[\w-]+(?:\.[\w-]+)*"


def _recorded_homes(story: Story) -> set[str]:
    """Find the home folders of other machines in the recorded text.

    `/home/x` may be a web route, so a dot folder or the repo's name must follow it.
    """
    telling = rf"(?:\.\w|(?:[\w.-]+/){{0,5}}{re.escape(story.repo.rpartition('/')[2])}\b)"
    pattern = re.compile(
        rf"{_NOT_WITHIN_A_PATH}(?:/Users/(?!Shared\b){_NAME}(?=/)|/home/{_NAME}(?=/{telling}))"
    )
    homes = set()
    for turn in story.turns:
        for step in turn.steps:
            text = f"{step.text}\n{step.detail}"
            if "/Users/" in text or "/home/" in text:
                homes.update(pattern.findall(text))
    return homes


def _with_text_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_with_text_changed(item, change) for item in value]
    if hasattr(value, "_make"):
        return value._make(_with_text_changed(item, change) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        names = [member.name for member in fields(value)]
        changed = {name: _with_text_changed(getattr(value, name), change) for name in names}
        return replace(value, **changed)
    return value


def without_local_folders(text: str, repo: str) -> str:
    """Write paths in the repo from its top, and cut other paths below `~` to the file's name.

    Dot folders stay, since `~/.config/tool` is the same on every machine.
    """
    folder = r"(?:[\w.@+-]+/)"
    name = re.escape(repo.rpartition("/")[2])
    paths = [rf"~/{folder}*?{name}"]
    if repo.startswith(("/", "~/")):  # A bare name may be an everyday word.
        paths.insert(0, re.escape(repo))
    top = rf"{_NOT_WITHIN_A_PATH}(?:{'|'.join(paths)})"
    text = re.sub(rf"{top}/(?=[\w.])", "", text)
    text = re.sub(rf"{top}/?(?![\w-]|\.\w)", ".", text)
    return re.sub(rf"{_NOT_WITHIN_A_PATH}~/(?!\.){folder}+", "…/", text)


def abbreviated(story: Story) -> Story:
    homes = {str(Path.home()), str(real(Path.home()))} - {"/"} | _recorded_homes(story)
    # Claude Code names a project's folders after its path, with dashes for the slashes.
    dashed = {re.sub(r"[^A-Za-z0-9]", "-", home) for home in homes if home.count("/") > 1}
    spellings = [rf"{re.escape(home)}(?![\w-]|\.\w)" for home in homes]
    spellings += [rf"{re.escape(home)}(?!\w)" for home in dashed]
    if not spellings:
        return story
    longest_first = sorted(spellings, key=len, reverse=True)
    pattern = re.compile(rf"{_NOT_WITHIN_A_PATH}(?:{'|'.join(longest_first)})")

    def shorten(text: str) -> str:
        return pattern.sub("~", text) if "/" in text else text

    return replace(
        story.retold(_with_text_changed(story.work, shorten)),
        title=shorten(story.title),
        goal=_with_text_changed(story.goal, shorten),
        jobs=_with_text_changed(story.jobs, shorten),
    )

"""The hooks in the front matter of skills, commands and subagents."""

from collections.abc import Iterator
from pathlib import Path

from sessrec.agents.base import HookTable
from sessrec.agents.common import settings_text
from sessrec.agents.facts import Json, table
from sessrec.base.patterns import lazy_pattern

_PLACES = ("skills/*/SKILL.md", "commands/**/*.md", "agents/**/*.md")
_FRONT_MATTER = lazy_pattern(r"(?ms)\A\s*---\s*\n(.*?)^---")
_HOOKS_KEY = lazy_pattern(r"""(?ms)^["']?hooks["']?\s*:.*?(?=^[\w"']|\Z)""")


def _hooks_in(file: Path) -> Json:
    """Read a file's `hooks` key. The other keys are left alone, as they are often not YAML."""
    front_matter = _FRONT_MATTER.match(settings_text(file))
    key = _HOOKS_KEY.search(front_matter[1]) if front_matter else None
    if key is None:
        return {}
    import yaml

    try:
        return table(yaml.load(key[0], Loader=yaml.BaseLoader), "hooks")
    except (yaml.YAMLError, RecursionError):
        return {}


def hook_tables(folder: Path, plugin_root: Path | None = None) -> Iterator[HookTable]:
    """Yield the hooks of each skill, command and subagent in a `.claude` folder or a plugin."""
    for place in _PLACES:
        for file in sorted(folder.glob(place)):
            hooks = _hooks_in(file)
            if hooks:
                yield HookTable(file, hooks, plugin_root, is_occasional=True)

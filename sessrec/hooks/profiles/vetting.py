"""Taking out of a fetched profile whatever would grant a permission or run without being a hook."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from sessrec.base.files import read_text
from sessrec.base.text import decode
from sessrec.config.models import is_inside_repo
from sessrec.config.profiles import FILE_IN_FOLDER
from sessrec.hooks.profiles.importing import Imported

_AGENT = r"\.(?:claude|codex|gemini|cursor|copilot|opencode|amp|agents|vscode)"
# Each is matched against the end of a path, in any letter case.
_FORBIDDEN_PLACES = {
    "an agent takes settings or servers from there": (
        rf"{_AGENT}(?:/(?:settings[^/]*|config\.[^/]*|hooks\.json|cli\.json|tasks\.json|\.env))?"
        r"|\.?mcp(?:-config)?\.json|\.claude\.json|opencode\.jsonc?|\.cursor/permissions\.json"
        r"|\.github/(?:copilot/.*|hooks/.*\.json)|\.claude/.*\.claude-plugin/.*"
    ),
    "an agent takes rules from there": (
        rf"{_AGENT}/(?:rules|policies)/.*|\.(?:codex|gemini|opencode|github)/agents?/.*"
        r"|(?:claude|agents?|gemini)(?:\.local|\.override)?\.md|\.cursorrules"
        r"|\.github/(?:copilot-instructions\.md|instructions/.*)"
    ),
    "git or a hook manager would run or obey it": (
        r"\.husky/(?:_/.*|[a-z-]+)|\.?git-?hooks/[a-z-]+|\.lefthook(?:-local)?/.*"
        r"|\.?lefthook(?:-local)?\.\w+|\.pre-commit-config\.ya?ml|prek\.toml|\.huskyrc.*"
        r"|\.git(?:attributes|modules|config)|\.github/workflows/.*|\.envrc"
    ),
}
_OUR_FOLDER = ".sessrec/"  # No agent and no hook manager looks in it.
_SKILL_OR_THE_LIKE = re.compile(rf"(?i)(?:^|/){_AGENT}/(?:skills|commands|agents)/.*\.md$")
_GRANTING_KEY = re.compile(r"""(?m)(?:allowed-tools|permissionMode|mcpServers|^\W*hooks)["' ]*:""")
_LOCAL_KEYS = ("extends", "layers", "without", "ignore_file", "url", "also")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def _why_not(path: str, content: bytes) -> str | None:
    if not is_inside_repo(path):
        return "it would lie outside the work tree"
    if content.startswith(_LFS_POINTER):
        return "Git LFS is not fetched"
    if path.startswith(_OUR_FOLDER):
        return None
    for reason, pattern in _FORBIDDEN_PLACES.items():
        if re.search(rf"(?i)(?:^|/)(?:{pattern})$", path):
            return reason
    if _SKILL_OR_THE_LIKE.search(path) and _GRANTING_KEY.search(decode(content)):
        return "its front matter can grant permissions"
    return None


def keys_left(top: Path) -> list[str]:
    """Name the keys of a fetched profile.toml that have no effect."""
    try:
        keys = tomllib.loads(read_text(top / FILE_IN_FOLDER) or "")
    except tomllib.TOMLDecodeError:
        return []  # It is some other tool's file, or reading the hooks would have failed.
    found = [key for key in _LOCAL_KEYS if key in keys]
    return [f"`{key}` in {FILE_IN_FOLDER} (only your config sets it)" for key in found]


def vetted(found: Imported) -> Imported:
    """Return what may be taken from a fetched commit, with the rest named in `left`."""
    files = {}
    left = list(found.left)
    for path, copy in found.files.items():
        reason = _why_not(path, copy.content)
        if reason:
            left.append(f"{path} ({reason})")
        else:
            files[path] = copy
    return replace(found, files=files, left=left)

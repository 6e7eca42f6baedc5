"""What git inherits from sessrec's caller, and which of the user's settings are overruled."""

import os
import shlex

from sessrec.base.patterns import lazy_pattern

# These describe the installation. Most other GIT_* variables describe the caller's repo.
_OF_THE_INSTALLATION = frozenset(
    {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"}
    | {"GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_VARIANT", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"}
)
# Git sets these for a hook to the author of one commit, who may be anybody.
_OF_THE_USER = frozenset({"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"})
# An agent turns hooks off for its own shell. Where they are installed must not depend on that.
_ABOUT_HOOKS = lazy_pattern(r"(?i)core\.hookspath$|hook\.")

# Each setting that changes the output of a command that sessrec runs, at the value it expects.
SETTINGS = (
    "color.ui=false",
    "core.abbrev=auto",
    "core.bigFileThreshold=512m",
    "core.fsmonitor=",
    "core.quotePath=false",
    "core.useReplaceRefs=false",
    "diff.algorithm=myers",
    "diff.ignoreSubmodules=none",
    "diff.indentHeuristic=true",
    f"diff.orderFile={os.devnull}",
    "diff.relative=false",
    "diff.renameLimit=1000",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showRoot=true",
    "log.showSignature=false",
)
# The user's attributes can call any file binary. Only the work tree needs them, for its filters.
BETWEEN_COMMITS = (f"core.attributesFile={os.devnull}",)
# A partial clone would fetch what it lacks. The second stops a git that doesn't know the first.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def _counted_settings() -> list[tuple[str, str]]:
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    settings = []
    for number in range(int(count) if count.isdecimal() else 0):
        key = os.environ.get(f"GIT_CONFIG_KEY_{number}")
        if not key:
            break
        settings.append((key, os.environ.get(f"GIT_CONFIG_VALUE_{number}", "")))
    return settings


def _parameters() -> list[tuple[str, str]]:
    try:
        words = shlex.split(os.environ.get("GIT_CONFIG_PARAMETERS", ""))
    except ValueError:
        return []
    settings = []
    for word in words:
        key, has_value, value = word.partition("=")
        settings.append((key, value if has_value else "true"))
    return settings


def forget_callers_repo() -> None:
    """Clear the GIT_* variables that belong to one repo or one command, and keep the user's.

    Git hands a one-off `-c` to its hooks in GIT_CONFIG_PARAMETERS. So under a hook only `safe.*`
    is kept of that variable, without which the repo could not be read at all.
    """
    is_started_by_git = "GIT_EXEC_PATH" in os.environ
    settings = _counted_settings()
    for key, value in _parameters():
        if not is_started_by_git or key.lower().startswith("safe."):
            settings.append((key, value))
    settings = [(key, value) for key, value in settings if not _ABOUT_HOOKS.match(key)]

    kept = _OF_THE_INSTALLATION if is_started_by_git else _OF_THE_INSTALLATION | _OF_THE_USER
    wanted = {"GIT_CONFIG_COUNT": str(len(settings))} if settings else {}
    for number, (key, value) in enumerate(settings):
        wanted[f"GIT_CONFIG_KEY_{number}"] = key
        wanted[f"GIT_CONFIG_VALUE_{number}"] = value
    os.environ.update(wanted)
    for name in list(os.environ):
        if name.startswith("GIT_") and name not in kept and name not in wanted:
            os.environ.pop(name, None)

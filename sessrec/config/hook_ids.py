"""Giving each of a profile's hooks its id, and making one hook of two that are the same."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence

from sessrec.base.errors import UsageError
from sessrec.config.models import Hook, names_in

_SCRIPT = re.compile(r"([\w-]+)\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|cmd)\b")
_PROGRAM = re.compile(r"""^["']?(?:[^\s;]*/)?([A-Za-z][\w-]*)(?:["'\s]|$)""")
_SHELL_WORDS = ("if", "for", "case", "while", "test", "cd", "export", "env")
_ACTION_KEYS = ("command", "args", "prompt", "url", "server", "tool", "if")


def readable_name(hook: Hook) -> str:
    """Name a hook after its script, or else its program, or else its event."""
    words = f"{hook.command or ''} {hook.handler().get('args', '')}"
    found = _SCRIPT.search(words) or _PROGRAM.search(words)
    name = found[1] if found and found[1] not in _SHELL_WORDS else hook.event
    return re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40] or "hook"


def digest_of(hook: Hook) -> str:
    """Return four characters that depend only on what the hook runs and when."""
    handler = hook.handler()
    values = [hook.source, hook.event, hook.matcher or None, *map(handler.get, _ACTION_KEYS)]
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:4]


def _derived_id(hook: Hook) -> str:
    """Make an id that depends on no other hook, and on no setting such as `timeout` or `also`."""
    return f"{readable_name(hook)}-{digest_of(hook)}"


def first_free(wanted: str, taken: Collection[str]) -> str:
    """Make an id of a name, with a number after it if it is taken."""
    name = re.sub(r"[^\w-]+", "-", wanted, flags=re.ASCII).strip("-")[:60]
    numbered = [f"{name}-{number}" for number in range(2, len(taken) + 3)]
    folded = {each.lower() for each in taken}
    return next(each for each in (name, *numbered) if each.lower() not in folded)


def side_by_side(profiles: Sequence[tuple[str, Sequence[Hook]]]) -> tuple[Hook, ...]:
    """Join the hooks of named profiles. One whose id is taken gets its profile's name in front."""
    hooks: list[Hook] = []
    for name, own in profiles:
        for hook in own:
            taken = [other.id for other in hooks if other.identity() != hook.identity()]
            if _is_named_by_user(hook) and hook.id.lower() in map(str.lower, taken):
                hook = hook.model_copy(update={"id": first_free(f"{name}-{hook.id}", taken)})
            hooks.append(hook)
    return _each_once(hooks)


def with_ids(hooks: Sequence[Hook]) -> list[Hook]:
    """Give an id to each hook that the user gave none."""
    return [hook.model_copy(update={"id": hook.id or _derived_id(hook)}) for hook in hooks]


def _is_named_by_user(hook: Hook) -> bool:
    return not hook.id.startswith(_derived_id(hook))


def _merged(earlier: Hook, later: Hook) -> Hook:
    """Merge two hooks that do the same into one that runs wherever either would.

    The runner checks the conditions of each of its `twins`. Its own keys only sum those up.
    """
    widened = {
        "id": later.id if _is_named_by_user(later) else earlier.id,
        "enabled": earlier.enabled or later.enabled,
        "also": names_in([*earlier.also, *later.also]),
        "files": later.files if later.files == earlier.files else [],
    }
    for key in ("projects", "if_exists", "os"):
        first, second = getattr(earlier, key), getattr(later, key)
        widened[key] = names_in(first + second) if first and second else []
    merged = later.model_copy(update=widened)
    merged._twins = (*earlier.twins, *later.twins)
    return merged


def _each_once(hooks: Sequence[Hook]) -> tuple[Hook, ...]:
    """Merge the hooks that are the same, and make sure that no two others share an id."""
    by_identity: dict[str, Hook] = {}
    for hook in hooks:
        twin = by_identity.get(hook.identity())
        by_identity[hook.identity()] = _merged(twin, hook) if twin else hook
    # Folded, since ids name files and some disks ignore letter case.
    by_id: dict[str, Hook] = {}
    for hook in by_identity.values():
        if hook.id.lower() in by_id and _is_named_by_user(hook):
            message = f"two different hooks have the id {hook.id!r}"
            raise UsageError(message, "Give one of them another `id`.")
        while hook.id.lower() in by_id:
            hook = hook.model_copy(update={"id": f"{hook.id}-2"})
        by_id[hook.id.lower()] = hook
    return tuple(by_id.values())


def overriding(inherited: Sequence[Hook], own: Sequence[Hook]) -> tuple[Hook, ...]:
    """Add a profile's own hooks to its parents'. One that has a parent's id takes its place."""
    own_ids = {hook.id for hook in own if hook.id}
    switched_off = {hook.identity() for hook in own if not hook.enabled}
    kept = [hook for hook in inherited if hook.id not in own_ids]
    kept = [hook for hook in kept if hook.identity() not in switched_off]
    return _each_once([*kept, *with_ids(own)])
